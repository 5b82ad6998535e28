"""What cannot be tagged. Only its name, or a given state, points to it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from eks_teardown.aws.calls import AWS_ERRORS, explain
from eks_teardown.model import CLUSTER, Resource
from eks_teardown.resources.kind import Kind, Unique
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.undeleted.row_kind import RowKind, row_kinds
from eks_teardown.resources.undeleted.rows import rows
from eks_teardown.values.names import CLUSTER_NAME


class Untaggable(Kind):
    name = "tag:untaggable"
    label = "what cannot be tagged"
    proof = "never deleted"
    in_tag_index = False
    unique = Unique.ID
    reads = tuple(row.action[0] for row in rows().values() if not row.takes_tags)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        """Beside the cluster the answer is "no" anyway, and once it has gone nothing makes more of these."""
        record, found = reader.record, list[Resource]()
        is_for_one_name = CLUSTER_NAME.fullmatch(reader.cluster)  # a scan's shared read is not
        by_name = bool(is_for_one_name and record.no_untaggable_in != record.execution) and not reader.of(
            CLUSTER
        )
        for kind in (kind for kind in row_kinds().values() if not kind.row.takes_tags):
            in_state = reader.in_state(kind.name)
            if by_name or in_state:
                found += _listed(reader, kind, in_state)
        if by_name and not (found or reader.names_unread):
            record.no_untaggable_in = record.execution
        return found


def _listed(reader: Lookup, kind: RowKind, in_state: set[str]) -> Iterator[Resource]:
    """A failed read fails nothing, as older roles lack these rights. It only leaves the answer open."""
    try:
        items = kind.items(reader, {})
    except AWS_ERRORS as error:
        reader.names_unread.append(f"Did not look for a {kind.label} of the run's: {explain(error)}")
        for name in sorted(in_state):
            yield replace(
                kind.describe(reader, {"id": name}, {}, {}), only_indexed=True, unreadable=explain(error)
            )
        return
    for item in items:
        name = item.get(kind.row.id, "")
        if name in in_state or reader.cluster.lower() in name.lower():
            resource = kind.describe(reader, {"id": name, "arn": item.get("Arn", "")}, {}, item)
            # Even what the next create overwrites is worth a doubt: a region takes ten Logs policies.
            yield resource if name in in_state else replace(resource, holds_name=True)
