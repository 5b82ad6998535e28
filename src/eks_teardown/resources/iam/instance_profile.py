import re
import shlex
from collections.abc import Iterable

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import Resource, ref, split_ref
from eks_teardown.resources.ec2.template_users import naming_templates
from eks_teardown.resources.grants import in_place_of_owned
from eks_teardown.resources.iam.base import Candidate, IamKind
from eks_teardown.resources.kind import Fence, Grant, Item, TerraformType, refs, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import INSTANCE_PROFILE, ROLE
from eks_teardown.tags import claims

_DELETE = Grant(
    ("iam:DeleteInstanceProfile", "iam:RemoveRoleFromInstanceProfile"), ("iam:instance-profile/*",)
)
_OF_AUTO_MODE = Grant(_DELETE.actions, ("iam:instance-profile/eks-{region}-{cluster}-*",), Fence.NAME)


class InstanceProfile(IamKind):
    name = INSTANCE_PROFILE
    label = "instance profile"
    proof = "the mark; a claim for this region; or Auto Mode's name, with no role but the run's in it"
    terraform = (
        TerraformType(
            "aws_iam_instance_profile", unique_id="unique_id", attributes=("create_date",), plan_name="name"
        ),
    )
    cloudformation = ("AWS::IAM::InstanceProfile",)
    stack_actions = ("iam:DeleteInstanceProfile", "iam:RemoveRoleFromInstanceProfile")
    claims = (claims.COMPUTE, claims.OWNED)
    may_use = (ROLE,)
    questions = (naming_templates,)
    reads = ("iam:ListInstanceProfiles", "iam:GetInstanceProfile")
    grants = (_DELETE, in_place_of_owned(_DELETE, {"karpenter.sh/managed-by": "{cluster}"}), _OF_AUTO_MODE)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        our_roles = {role.id for role in reader.ours(ROLE)}
        items = _by_name(reader)
        karpenters = f"/karpenter/{reader.aws.place.region}/{reader.cluster}/"
        candidates = (
            Candidate(
                name,
                item["Arn"],
                name,
                item["CreateDate"],
                item["Path"].startswith(karpenters) or any(r["RoleName"] in our_roles for r in item["Roles"]),
            )
            for name, item in items.items()
        )
        worth_reading = self.worth_reading(reader, candidates)
        for name, item in items.items():
            resource = (
                reader.read_once(ref(self.name, name))
                if name in worth_reading
                else self._describe(reader, item)
            )
            if resource:
                yield resource

    def read(self, reader: Lookup, identifier: str) -> Resource:
        reply = reader.aws.call("iam", "get_instance_profile", InstanceProfileName=identifier)
        return self._describe(reader, reply["InstanceProfile"])

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return (self.read(reader, listed) for listed in _by_name(reader) if listed.lower() == name)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        iam = reader.aws.client("iam")
        for role in resource.uses:
            with unless_gone():
                iam.remove_role_from_instance_profile(
                    InstanceProfileName=resource.id, RoleName=split_ref(role)[1]
                )
        iam.delete_instance_profile(InstanceProfileName=resource.id)

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        name, tags = item["InstanceProfileName"], tags_of(item.get("Tags"))
        if _region_named_in(item, tags) not in (None, reader.aws.place.region):
            # The claim is for a namesake in that region.
            tags = reader.marks.holds_in(tags)
        of_auto_mode = _is_of_auto_mode(item, reader)
        return self.resource(
            reader,
            name,
            tags,
            arn=item["Arn"],
            claim=f"Auto Mode named it for {reader.cluster}, and it has no stranger's role" * of_auto_mode,
            controlled=of_auto_mode,
            unique_id=item["InstanceProfileId"],
            created=item.get("CreateDate"),
            uses=refs(ROLE, *(role["RoleName"] for role in item["Roles"])),
            remedy=shlex.join(["aws", "iam", "get-instance-profile", "--instance-profile-name", name]),
        )


def _is_of_auto_mode(item: Item, reader: Lookup) -> bool:
    """EKS has no right to tag it. It is empty once Terraform has deleted the node role."""
    name, prefix = item["InstanceProfileName"], f"eks-{reader.aws.place.region}-{reader.cluster}-"
    if not re.fullmatch(re.escape(prefix) + "[0-9]{12,}", name):
        return False
    roles = (reader.read(ref(ROLE, role["RoleName"])) for role in item["Roles"])
    return all(role and reader.may_be_ours(role) for role in roles)


def _by_name(reader: Lookup) -> dict[str, Item]:
    listed = reader.items(
        "iam", "list_instance_profiles", "InstanceProfiles", PaginationConfig={"PageSize": 1000}
    )
    return {item["InstanceProfileName"]: item for item in listed}


def _region_named_in(item: Item, tags: dict[str, str]) -> str | None:
    path = item["Path"].split("/")
    in_path = path[2] if len(path) > 3 and path[1] == "karpenter" else None
    return tags.get("topology.kubernetes.io/region", in_path)
