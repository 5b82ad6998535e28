import shlex
from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import Ref, Resource, ref, split_ref
from eks_teardown.resources.iam.base import Candidate, IamKind, attached_by_root
from eks_teardown.resources.kind import Grant, Item, TerraformType, refs, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import POLICY, ROLE, USER


class Policy(IamKind):
    name = POLICY
    label = "policy"
    terraform = (
        TerraformType("aws_iam_policy", unique_id="policy_id", plan_name="name"),
        TerraformType("aws_iam_role_policy_attachment", None, attributes=("role", "policy_arn")),
    )
    cloudformation = ("AWS::IAM::ManagedPolicy",)
    created_by = ("CreatePolicy",)
    stack_actions = ("iam:DeletePolicy", "iam:DeletePolicyVersion")
    reads = ("iam:ListPolicies", "iam:GetPolicy", "iam:ListEntitiesForPolicy", "iam:ListPolicyVersions")
    grants = (Grant(("iam:DeletePolicy", "iam:DeletePolicyVersion"), ("iam:policy/*",)),)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        holders = (*reader.ours(ROLE), *reader.ours(USER))
        on_our_own = {used for holder in holders for used in holder.uses}
        candidates = (
            Candidate(
                i["Arn"], i["Arn"], i["PolicyName"], i["CreateDate"], ref(POLICY, i["Arn"]) in on_our_own
            )
            for i in _listed(reader)
        )
        return filter(
            None, (reader.read(ref(POLICY, arn)) for arn in sorted(self.worth_reading(reader, candidates)))
        )

    def read(self, reader: Lookup, identifier: str) -> Resource:
        item = reader.aws.call("iam", "get_policy", PolicyArn=identifier)["Policy"]
        resource = self.resource(
            reader,
            identifier,
            tags_of(item.get("Tags")),
            arn=identifier,
            unique_id=item["PolicyId"],
            created=item.get("CreateDate"),
            remedy=shlex.join(["aws", "iam", "list-entities-for-policy", "--policy-arn", identifier]),
        )
        return _with_users(resource, reader) if reader.may_be_ours(resource) else resource

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        """The name is unique whatever the path."""
        return (
            self.read(reader, item["Arn"]) for item in _listed(reader) if item["PolicyName"].lower() == name
        )

    def delete(self, reader: Lookup, resource: Resource) -> None:
        for role in resource.facts.get("lent_to", ()):
            with unless_gone():
                reader.aws.call(
                    "iam", "detach_role_policy", RoleName=split_ref(role)[1], PolicyArn=resource.id
                )
        for version in reader.aws.items("iam", "list_policy_versions", "Versions", PolicyArn=resource.id):
            if not version["IsDefaultVersion"]:
                with unless_gone():
                    reader.aws.call(
                        "iam", "delete_policy_version", PolicyArn=resource.id, VersionId=version["VersionId"]
                    )
        reader.aws.call("iam", "delete_policy", PolicyArn=resource.id)


def _listed(reader: Lookup) -> list[Item]:
    return reader.items(
        "iam", "list_policies", "Policies", Scope="Local", PaginationConfig={"PageSize": 1000}
    )


def _with_users(resource: Resource, reader: Lookup) -> Resource:
    pages = reader.aws.client("iam").get_paginator("list_entities_for_policy").paginate(PolicyArn=resource.id)
    listed = list(pages)
    users = refs(USER, *(user["UserName"] for page in listed for user in page.get("PolicyUsers", ())))
    groups = [group["GroupName"] for page in listed for group in page.get("PolicyGroups", ())]
    roles = refs(ROLE, *(role["RoleName"] for page in listed for role in page.get("PolicyRoles", ())))
    is_in_state = reader.record.request.managed.get(resource.ref) in ("", resource.unique_id)
    lent_to = [role for role in roles if is_in_state and role in attached_by_root(reader, resource.ref)]
    holders = (*(role for role in roles if role not in lent_to), *users)
    return replace(
        resource,
        used_by=holders,
        after=tuple(lent_to),
        facts={"lent_to": lent_to},
        spared=f"still in use by the group {groups[0]}" if groups else "",
        remedy=" && ".join(_to_detach(resource.id, holder) for holder in holders) or resource.remedy,
    )


def _to_detach(policy: str, holder: Ref) -> str:
    kind, name = split_ref(holder)
    noun = kind.removeprefix("iam:")
    return shlex.join(["aws", "iam", f"detach-{noun}-policy", "--policy-arn", policy, f"--{noun}-name", name])
