"""Private repositories, with their images."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import is_denied, unless_gone
from eks_teardown.config import Config
from eks_teardown.model import DataClass, Resource, User
from eks_teardown.resources.grants import opted_in
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Grant, Item, TerraformType, Unique, aws_command, reverse, tags_of
from eks_teardown.resources.lambda_.listing import LIST_FUNCTIONS, every_function
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY, key_refs
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.resource_policy import admitted_by
from eks_teardown.resources.stores import as_empty, bytes_in_words
from eks_teardown.tags.marks import Tags

_OPTED_IN = opted_in(DataClass.REPOSITORIES)
_EACH_GB = "repository, each GB"


@reverse(LIST_FUNCTIONS, "lambda:GetFunction", when=_OPTED_IN)
def _functions(reader: Lookup, repository: Resource) -> Iterable[User]:
    for arn in (item["FunctionArn"] for item in every_function(reader) if item.get("PackageType") == "Image"):
        image = reader.once(f"image of {arn}", partial(_image_of, reader, arn))
        if image.startswith(tuple(repository.facts["uri"] + mark for mark in ":@")):
            yield User(arn, "runs its image")


@reverse("ecr:GetRepositoryPolicy", on="ecr:repository/*")
def _admitted(reader: Lookup, repository: Resource) -> Iterable[User]:
    with unless_gone(["RepositoryPolicyNotFoundException"]):
        reply = reader.aws.call("ecr", "get_repository_policy", repositoryName=repository.id)
        yield from admitted_by(reply.get("policyText"), reader)


class Repository(Indexed):
    name = "ecr:repository"
    label = "repository"
    proof = "the mark. If it has images, only with `repositories`"
    prices = {_EACH_GB: 0.000137}
    terraform = (TerraformType("aws_ecr_repository", "arn", options=("force_delete",), plan_name="name"),)
    cloudformation = ("AWS::ECR::Repository",)
    created_by = ("CreateRepository",)
    unique = Unique.ID
    data_class = DataClass.REPOSITORIES
    busy = ("RepositoryNotEmptyException",)
    not_found = ("RepositoryNotFoundException",)
    may_use = (KEY,)
    questions = (_functions, _admitted)
    reads = ("ecr:DescribeRepositories", "ecr:DescribeImages", "ecr:ListTagsForResource", "tag:GetResources")
    grants = (Grant(("ecr:DeleteRepository",), ("ecr:repository/*",)),)

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        return Prospect(data_class=self.data_class, goes_if_empty=True)

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        items = reader.aws.items("ecr", "describe_repositories", "repositories", repositoryNames=[identifier])
        if not items:
            return None
        try:
            return self._with_images(reader, self._of(reader, items[0], _tags_of(reader, items[0])))
        except ClientError as error:
            if _OPTED_IN(reader.config) or not is_denied(error):
                raise
        # It then stays whatever its tags, so the index's will do.
        unread = self._of(reader, items[0], reader.hints().get(items[0]["repositoryArn"], {}))
        return replace(unread, size="contents unknown, as we may not list it")

    def delete(self, reader: Lookup, resource: Resource) -> None:
        force = _OPTED_IN(reader.config) and _may_force(reader, resource)
        reader.aws.call("ecr", "delete_repository", repositoryName=resource.id, force=force)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("ecr", f"repository/{identifier}")

    def _of(self, reader: Lookup, item: Item, tags: Tags) -> Resource:
        name = item["repositoryName"]
        return self.resource(
            reader,
            name,
            tags,
            arn=item["repositoryArn"],
            created=item.get("createdAt"),
            uses=key_refs(item.get("encryptionConfiguration", {}).get("kmsKey")),
            facts={"uri": item.get("repositoryUri", "")},
            remedy=aws_command(reader, "ecr", "describe-images", "--repository-name", name),
        )

    def _with_images(self, reader: Lookup, resource: Resource) -> Resource:
        page = reader.aws.call("ecr", "describe_images", repositoryName=resource.id, maxResults=1000)
        images, has_more = page["imageDetails"], "nextToken" in page
        if not (images or has_more or resource.in_stack):  # a stack's delete may force it
            return as_empty(resource)
        size = sum(image.get("imageSizeInBytes", 0) for image in images)
        count = f"{len(images):,} image{'s' * (len(images) != 1)}"
        is_refused = (images or has_more) and not _may_force(reader, resource)
        return replace(
            resource,
            size=f"{'more than ' * has_more}{count}, {bytes_in_words(size)}",
            hourly_cost=self.prices[_EACH_GB] * (size // 10**9),
            spared="it has images, and the state does not say force_delete" if is_refused else "",
        )


def _image_of(reader: Lookup, function: str) -> str:
    with unless_gone():
        reply = reader.aws.call("lambda", "get_function", FunctionName=function)
        return str(reply["Code"]["ImageUri"])
    return ""


def _tags_of(reader: Lookup, item: Item) -> Tags:
    reply = reader.aws.call("ecr", "list_tags_for_resource", resourceArn=item["repositoryArn"])
    return tags_of(reply.get("tags"))


def _may_force(reader: Lookup, resource: Resource) -> bool:
    options = reader.options_in_state(resource.ref)
    return options is None or options["force_delete"] == "true"
