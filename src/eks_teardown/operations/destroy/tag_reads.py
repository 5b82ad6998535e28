"""The tags that a state's resources have now, by their own services and by the tag index."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

from eks_teardown.aws.calls import AWS_ERRORS, Aws, in_batches, is_gone, unless_gone
from eks_teardown.config import Config
from eks_teardown.documents.record import blank_record
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.errors import BadInput
from eks_teardown.operations.destroy.located import Located
from eks_teardown.resources.kind import tags_of
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.registry import kinds
from eks_teardown.tags.marks import Marks, Tags

_IDS_IN_A_FILTER = 200
_ARNS_IN_A_CALL = 100

Answers = dict[Located, Tags | Exception]  # what has gone has no tags
_Question = tuple[list[Located], Callable[[], list[Tags]]]


class _Direct(Reader):
    def hints(self, region: str | None = None) -> dict[str, Tags]:
        """Some kinds fall back on the tag index, which cannot show that there is no hold."""
        raise BadInput("its own service does not show its tags")


def ask_services(aws: Aws, resources: list[Located], config: Config, cluster: str, now: datetime) -> Answers:
    """Leave out what is in another account, or of a kind that we do not read."""
    questions: list[_Question] = []
    for region, here in _by(resources, aws, lambda one: one.place.region).items():
        there = aws.in_region(region)
        request = Request(
            cluster=cluster,
            trigger=Trigger(source=Source.OPERATOR),
            managed={one.reference: "" for one in here if one.reference},
        )
        record = blank_record(request, there.place, now)
        questions += _questions(
            _Direct(there, _reading_tags(config), record, Marks(cluster, config.tags)), here
        )
    return {one: tags for answers in aws.side_by_side(_answer, questions) for one, tags in answers.items()}


def ask_tag_index(aws: Aws, resources: list[Located]) -> dict[Located, Tags]:
    """The index lags and lacks some kinds, so it can show a hold, but never that there is none."""
    listed: dict[str, Tags] = {}
    with_arns = [one for one in resources if one.arn]
    for region, here in _by(with_arns, aws, lambda one: one.taggable.tagging_region).items():
        for some in in_batches(here, _ARNS_IN_A_CALL):
            call = ("resourcegroupstaggingapi", "get_resources", "ResourceTagMappingList")
            try:
                items = aws.items(*call, region=region, ResourceARNList=sorted({one.arn for one in some}))
            except (BadInput, *AWS_ERRORS):
                continue
            listed |= {item["ResourceARN"]: tags_of(item.get("Tags")) for item in items}
    return {one: listed[one.arn] for one in with_arns if one.arn in listed}


def _reading_tags(config: Config) -> Config:
    """Some kinds ask for tags only under their opt-in. Nothing is deleted with this configuration."""
    needed = (
        kind.data_class
        for kind in kinds().values()
        if kind.data_class and any("Tags" in action for one in kind.opt_in_reads for action in one.actions)
    )
    return replace(config, delete_data=tuple(needed))


def _by(resources: list[Located], aws: Aws, region_of: Callable[[Located], str]) -> dict[str, list[Located]]:
    found = defaultdict(list)
    for one in resources:
        if one.place.account == aws.place.account:
            found[region_of(one)].append(one)
    return found


def _questions(reader: Reader, resources: list[Located]) -> Iterator[_Question]:
    for some in in_batches([one for one in resources if one.ec2_id], _IDS_IN_A_FILTER):
        yield some, partial(_in_ec2, reader.aws, some)
    for one in resources:
        if one.instance.type.startswith("aws_eks_"):
            yield [one], partial(_in_eks, reader.aws, one)
        elif one.reference and not one.ec2_id:
            yield [one], partial(_by_its_kind, reader, one)


def _answer(question: _Question) -> Answers:
    resources, ask = question
    try:
        return dict(zip(resources, ask(), strict=True))
    except Exception as error:  # whatever it is, the other resources must still be read
        return dict.fromkeys(resources, error)


def _in_ec2(aws: Aws, resources: list[Located]) -> list[Tags]:
    by_id = [{"Name": "resource-id", "Values": [one.ec2_id for one in resources]}]
    rows = aws.items("ec2", "describe_tags", "Tags", Filters=by_id)
    return [tags_of(row for row in rows if row["ResourceId"] == one.ec2_id) for one in resources]


def _in_eks(aws: Aws, one: Located) -> list[Tags]:
    """Either of two calls will do. A node group that failed may have no ARN in the state."""
    cluster, _, group = one.instance.get("id").partition(":")
    with unless_gone():
        try:
            if one.instance.type == "aws_eks_cluster":
                name = one.instance.get("name") or cluster
                return [aws.call("eks", "describe_cluster", name=name)["cluster"].get("tags") or {}]
            if one.instance.type == "aws_eks_node_group":
                reply = aws.call("eks", "describe_nodegroup", clusterName=cluster, nodegroupName=group)
                return [reply["nodegroup"].get("tags") or {}]
        except AWS_ERRORS as error:
            if is_gone(error) or not one.arn:
                raise
            with suppress(*AWS_ERRORS):
                return [_listed_by_eks(aws, one)]
            raise
        return [_listed_by_eks(aws, one)]
    return [{}]


def _listed_by_eks(aws: Aws, one: Located) -> Tags:
    return dict(aws.call("eks", "list_tags_for_resource", resourceArn=one.arn).get("tags") or {})


def _by_its_kind(reader: Reader, one: Located) -> list[Tags]:
    resource = reader.read(one.reference)
    if resource and resource.unreadable and not resource.tags:
        raise BadInput(resource.unreadable)
    return [resource.tags if resource else {}]
