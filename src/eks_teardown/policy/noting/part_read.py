"""What the record keeps of a decision on only some kinds."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from eks_teardown.documents.record import Record
from eks_teardown.model import CLUSTER, Resource
from eks_teardown.policy.case import Case, entry_key

_LONGEST_READ = timedelta(minutes=10)


def note_part(case: Case, noted: Record, resources: Iterable[Resource]) -> None:
    """Keep of a decision on some kinds only what no other kind can alter: the pin, and these resources.

    The read is not counted, so the one that completes it is still the first after the trigger.
    """
    record, marks = case.record, case.marks
    for resource in (*filter(None, [case.live]), *resources):
        record.entries[entry_key(resource, marks)] = noted.entries[entry_key(resource, marks)]
    record.cluster, record.cluster_look, record.cluster_seen = noted.cluster, noted.cluster_look, case.now
    record.vouched, record.life, record.issues = noted.vouched, noted.life, noted.issues
    record.part_read = record.part_read or case.now


def close_part_read(record: Record, now: datetime, kinds: Iterable[str]) -> None:
    """A read that was never completed counts as failed: what turns up later may be older or newer."""
    if record.part_read and now - record.part_read > _LONGEST_READ:
        record.looks, record.part_read = record.looks + 1, None
        record.blind |= dict.fromkeys(kinds, record.looks)


def note_cluster_gone(record: Record, noted: Record) -> None:
    """Of a decision on the cluster alone, keep only that the cluster has gone."""
    record.cluster_gone = noted.cluster_gone
    record.entries |= {key: entry for key, entry in noted.entries.items() if entry.kind == CLUSTER}
