"""CloudFormation stacks. A member is left to its stack, and the stack goes only on opt-in."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from eks_teardown.aws.calls import unless_gone
from eks_teardown.config import Config
from eks_teardown.model import CLUSTER, STACK, Deletion, Ref, Resource
from eks_teardown.resources import names
from eks_teardown.resources.cloudformation import cdk
from eks_teardown.resources.cloudformation.member_types import PART_ACTIONS
from eks_teardown.resources.cloudformation.members import (
    failed_in_the_cluster,
    made_the_cluster,
    with_members,
)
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
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.states import States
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
    states = States(
        "cloudformation:Stack.StackStatus",
        delete=(
            *("CREATE_COMPLETE", "UPDATE_COMPLETE", "IMPORT_COMPLETE", "REVIEW_IN_PROGRESS"),
            *("ROLLBACK_COMPLETE", "UPDATE_ROLLBACK_COMPLETE", "IMPORT_ROLLBACK_COMPLETE"),
        ),
        wait=(
            *("CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS", "IMPORT_IN_PROGRESS"),
            *("ROLLBACK_IN_PROGRESS", "UPDATE_ROLLBACK_IN_PROGRESS", "IMPORT_ROLLBACK_IN_PROGRESS"),
            *("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS"),
        ),
        lasting=(
            *("CREATE_FAILED", "UPDATE_FAILED", "DELETE_FAILED"),
            *("ROLLBACK_FAILED", "UPDATE_ROLLBACK_FAILED", "IMPORT_ROLLBACK_FAILED"),
        ),
        leaving=("DELETE_IN_PROGRESS",),
        gone=("DELETE_COMPLETE",),
    )
    reads = (
        "cloudformation:DescribeStacks",
        "cloudformation:ListStacks",
        "cloudformation:ListStackResources",
    )

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        return Prospect(
            obstacle="" if config.delete_stacks else "stacks need an opt-in. Set delete_stacks = true"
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
        items = reader.items("cloudformation", "describe_stacks", "Stacks")
        listed = {one.ref: one for one in self._standing(reader, items)}
        ours = [one for one in listed.values() if reader.may_be_ours(one)]
        owner = next((one for one in ours if made_the_cluster(one, reader)), None)
        owner = owner or _unproved_owner(reader, listed)
        for stack in listed.values():
            lineage = _lineage(stack, listed)
            if owner not in lineage and not any(one in ours for one in lineage):
                yield stack
            elif fresh := reader.read(stack.ref):  # the listing leaves termination protection out
                yield with_members(fresh, reader, is_with_the_cluster=owner in lineage)

    def shields(self, reader: Lookup) -> tuple[str, ...]:
        may_be_a_member = any(map(cdk.has_a_stacks_role, reader.of(CLUSTER)))
        return (*self.may_use, CLUSTER) if may_be_a_member else self.may_use

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        items = reader.aws.items("cloudformation", "describe_stacks", "Stacks", StackName=identifier)
        return next(self._standing(reader, items), None)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        client = reader.aws.client("cloudformation")
        if resource.facts["protected"]:
            client.update_termination_protection(StackName=resource.arn, EnableTerminationProtection=False)
        # With no cluster to ask, these fail at every try.
        retained = failed_in_the_cluster(resource, reader)
        client.delete_stack(StackName=resource.arn, **({"RetainResources": retained} if retained else {}))

    def named_in_state(self, its_type: TerraformType, get: Callable[[str], str]) -> tuple[str, str]:
        stack_id = get("id")
        return (stack_id.split("/")[1], stack_id) if stack_id.count("/") == 2 else ("", "")

    def _standing(self, reader: Lookup, items: Iterable[Item]) -> Iterator[Resource]:
        return (self._describe(reader, item) for item in self.states.standing(items))

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        name, config = item["StackName"], reader.config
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
            status=self.states.of(item),
            note=item.get("StackStatusReason"),
            part_of=ref_if(STACK, parent[1] if len(parent) > 1 else None),
            protected="termination protection, and lift_termination_protection is not set" if blocked else "",
            spared="" if config.delete_stacks else "stacks go only with delete_stacks = true",
            facts={"protected": protected},
            remedy=" && ".join(commands),
        )


def _lineage(stack: Resource, listed: Mapping[Ref, Resource]) -> list[Resource]:
    """Returns the stack, and each stack that it is nested in."""
    parent = listed.get(stack.part_of)
    return [stack, *(_lineage(parent, listed) if parent else ())]


def _unproved_owner(reader: Lookup, listed: Mapping[Ref, Resource]) -> Resource | None:
    """CDK's cluster does not name its stack. Even one that we may not delete must not lose its cluster."""
    unplaced = any(not cluster.in_stack for cluster in reader.of(CLUSTER))
    parents = (
        listed.get(one.part_of) for one in listed.values() if unplaced and cdk.is_a_cluster_provider(one)
    )
    for parent in filter(None, parents):
        with unless_gone(Stack.not_found):
            if made_the_cluster(parent, reader):
                return parent
    return None
