"""CloudFormation stacks. A member is left to its stack, and the stack goes only on opt-in."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from eks_teardown.model import STACK, Deletion, Ref, Resource, ref
from eks_teardown.resources import names
from eks_teardown.resources.cloudformation.member_types import PART_ACTIONS, why_member_keeps_stack
from eks_teardown.resources.kind import (
    Fence,
    Grant,
    Item,
    Kind,
    TerraformType,
    Unique,
    aws_command,
    ref_if,
    tags_of,
)
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kinds
from eks_teardown.tags import claims

_ARNS = ("cloudformation:stack/*/*",)


class Stack(Kind):
    name = STACK
    label = "stack"
    proof = "the mark or eksctl's claim, and only with `delete_stacks`"
    unique = Unique.ID
    deletion = Deletion.SLOW
    not_found = ("ValidationError: does not exist",)
    terraform = (TerraformType("aws_cloudformation_stack", plan_name="name"),)
    claims = (claims.EKSCTL,)
    # These have no tag that names their stack.
    may_use = (names.IAM, names.KEY, names.ALIAS, names.LAUNCH_TEMPLATE)
    reads = (
        "cloudformation:DescribeStacks",
        "cloudformation:ListStacks",
        "cloudformation:ListStackResources",
    )

    @property
    def grants(self) -> tuple[Grant, ...]:  # type: ignore[override]
        # A stack with no service role deletes its members with our rights.
        for_members = tuple(action for kind in kinds().values() for action in kind.stack_actions)
        return (
            Grant(("cloudformation:DeleteStack",), _ARNS, when=lambda config: config.delete_stacks),
            Grant(
                ("cloudformation:UpdateTerminationProtection",),
                _ARNS,
                when=lambda config: config.lift_termination_protection,
            ),
            Grant(
                (*for_members, *PART_ACTIONS), ("*",), Fence.STACK, when=lambda config: config.delete_stacks
            ),
        )

    def find(self, reader: Lookup) -> Iterable[Resource]:
        for item in reader.items("cloudformation", "describe_stacks", "Stacks"):
            listed = self._describe(reader, item)
            if listed and not reader.may_be_ours(listed):
                yield listed
            elif listed and (
                ours := reader.read(listed.ref)
            ):  # the listing leaves termination protection out
                yield _with_members(ours, reader)

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        items = reader.aws.items("cloudformation", "describe_stacks", "Stacks", StackName=identifier)
        return self._describe(reader, items[0]) if items else None

    def delete(self, reader: Lookup, resource: Resource) -> None:
        client = reader.aws.client("cloudformation")
        if resource.facts["protected"]:
            client.update_termination_protection(StackName=resource.arn, EnableTerminationProtection=False)
        client.delete_stack(StackName=resource.arn)

    def named_in_state(self, its_type: TerraformType, get: Callable[[str], str]) -> tuple[str, str]:
        stack_id = get("id")
        return (stack_id.split("/")[1], stack_id) if stack_id.count("/") == 2 else ("", "")

    def _describe(self, reader: Lookup, item: Item) -> Resource | None:
        name, status, config = item["StackName"], item["StackStatus"], reader.config
        if status == "DELETE_COMPLETE":
            return None
        protected = bool(item.get("EnableTerminationProtection"))
        commands = [
            aws_command(reader, "cloudformation", *action, "--stack-name", name)
            for action in (["delete-stack"], ["wait", "stack-delete-complete"])
        ]
        if protected:
            lift = (
                "update-termination-protection",
                "--no-enable-termination-protection",
                "--stack-name",
                name,
            )
            commands.insert(0, aws_command(reader, "cloudformation", *lift))
        blocked = protected and config.delete_stacks and not config.lift_termination_protection
        parent = item.get("ParentId", "").split("/")
        return self.resource(
            reader,
            name,
            tags_of(item.get("Tags")),
            arn=item["StackId"],
            unique_id=item["StackId"],
            created=item.get("CreationTime"),
            status=status,
            leaving=status == "DELETE_IN_PROGRESS",
            note=item.get("StackStatusReason"),
            part_of=ref_if(STACK, parent[1] if len(parent) > 1 else None),
            protected="termination protection, and lift_termination_protection is not set" if blocked else "",
            spared="" if config.delete_stacks else "stacks go only with delete_stacks = true",
            facts={"protected": protected},
            remedy=" && ".join(commands),
        )


def _with_members(stack: Resource, reader: Lookup) -> Resource:
    listed = reader.aws.items(
        "cloudformation", "list_stack_resources", "StackResourceSummaries", StackName=stack.arn
    )
    members = [m for m in listed if m.get("PhysicalResourceId") and m["ResourceStatus"] != "DELETE_COMPLETE"]
    # A member of one of our kinds says for itself whether it may go.
    others = (member for member in members if not _kind_of(member["ResourceType"]))
    reasons = (
        why_member_keeps_stack(m["ResourceType"], m["PhysicalResourceId"], reader.config) for m in others
    )
    spared = next(filter(None, reasons), "")
    touched = {part: m["LastUpdatedTimestamp"] for m in members if (part := _member_ref(m, reader.cluster))}
    # eksctl's other stacks import from the cluster's, which CloudFormation therefore deletes last.
    main = f"eksctl-{reader.cluster}-cluster"
    uses = (ref(STACK, main),) if stack.claim and stack.id != main else ()
    facts = {**stack.facts, "touched": touched}
    return replace(stack, parts=tuple(touched), uses=uses, spared=stack.spared or spared, facts=facts)


def _kind_of(member_type: str) -> Kind | None:
    return next((kind for kind in kinds().values() if member_type in kind.cloudformation), None)


def _member_ref(member: Item, cluster: str) -> Ref:
    kind = _kind_of(member["ResourceType"])
    return ref(kind.name, kind.id_in_stack(member["PhysicalResourceId"], cluster)) if kind else ""
