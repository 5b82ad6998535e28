"""What a stack would take with it, and whether that allows it to go."""

from collections.abc import Iterator
from dataclasses import replace

from eks_teardown.model import CLUSTER, STACK, Ref, Resource, ref, split_ref
from eks_teardown.resources.cloudformation import cdk
from eks_teardown.resources.cloudformation.member_types import why_member_keeps_stack
from eks_teardown.resources.kind import Item, Kind
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.unsupported import kind_and_id


def rows_of(stack: Resource, reader: Lookup) -> list[Item]:
    rows = reader.items(
        "cloudformation", "list_stack_resources", "StackResourceSummaries", StackName=stack.arn
    )
    return [row for row in rows if row.get("PhysicalResourceId")]


def made_the_cluster(stack: Resource, reader: Lookup) -> bool:
    """A stack counts even if it has since deleted the cluster."""
    return any(_ref_of(row, reader) == ref(CLUSTER, reader.cluster) for row in rows_of(stack, reader))


def with_members(stack: Resource, reader: Lookup, is_with_the_cluster: bool) -> Resource:
    """With `is_with_the_cluster`, it or a stack that it is in made the cluster, so kubectl acts on that."""
    members = [row for row in rows_of(stack, reader) if row["ResourceStatus"] != "DELETE_COMPLETE"]
    reasons = _reasons_to_stay(members, reader, is_with_the_cluster)
    for_its_members = next(filter(None, reasons), "")
    touched = {part: row["LastUpdatedTimestamp"] for row in members if (part := _ref_of(row, reader))}
    # No kind of ours deletes these, or it would take them for data. The stack has answered for them.
    scaffolding = [_ref_of(row, reader) for row in members if not _kind_of(row) or cdk.is_the_barrier(row)]
    # eksctl's other stacks import from the cluster's, which CloudFormation therefore deletes last.
    main = f"eksctl-{reader.cluster}-cluster"
    facts = {"touched": touched, "scaffolding": scaffolding, "for_its_members": for_its_members}
    return replace(
        stack,
        parts=tuple(touched),
        uses=(ref(STACK, main),) if stack.claim and stack.id != main else (),
        spared="; ".join(filter(None, (stack.spared, for_its_members))),
        facts={**stack.facts, **facts},
    )


def failed_in_the_cluster(stack: Resource, reader: Lookup) -> list[str]:
    """Returns the logical ids of what kubectl could not remove from a cluster that the stack takes anyway."""
    rows = rows_of(stack, reader) if stack.status == "DELETE_FAILED" else []
    failed = [row for row in rows if row["ResourceStatus"] == "DELETE_FAILED" and cdk.is_in_the_cluster(row)]
    return [row["LogicalResourceId"] for row in failed] if failed and made_the_cluster(stack, reader) else []


def _reasons_to_stay(members: list[Item], reader: Lookup, is_with_the_cluster: bool) -> Iterator[str]:
    """A member of one of our kinds says for itself whether it may go. Another cluster is in no survey."""
    for kind, name in (split_ref(_ref_of(row, reader)) for row in members):
        if kind == CLUSTER and name != reader.cluster and reader.read_once(ref(CLUSTER, name)):
            yield f"it would take another cluster with it: {name}"
    for row in (row for row in members if not _kind_of(row)):
        if not (is_with_the_cluster and cdk.is_in_the_cluster(row)):
            yield why_member_keeps_stack(row["ResourceType"], row["PhysicalResourceId"], reader.config)
        elif reader.of(CLUSTER):
            yield cdk.why_kubectl_may_not_run(reader)


def _kind_of(row: Item) -> Kind | None:
    return next((kind for kind in kinds().values() if row["ResourceType"] in kind.cloudformation), None)


def _ref_of(row: Item, reader: Lookup) -> Ref:
    physical_id = row["PhysicalResourceId"]
    if kind := _kind_of(row):
        return ref(kind.name, kind.id_in_stack(physical_id, reader.cluster))
    named = kind_and_id(physical_id)
    return ref(*named) if named and named[0] not in kinds() else ""
