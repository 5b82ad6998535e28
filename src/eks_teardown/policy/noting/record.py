"""The changes to a record that noting a survey and noting a plan both make."""

from copy import copy
from dataclasses import replace

from eks_teardown.documents.record import Entry, Record
from eks_teardown.model import Resource
from eks_teardown.policy.case import Case, entry_key
from eks_teardown.policy.facts.proof import is_declared


def copy_of(record: Record) -> Record:
    """Noting a survey or a plan in the copy leaves the original as it was."""
    return replace(
        record,
        triggers=list(record.triggers),
        issues=list(record.issues),
        blind=dict(record.blind),
        tied_unseen=set(record.tied_unseen),
        entries={key: copy(entry) for key, entry in record.entries.items()},
    )


def entry_for(resource: Resource, case: Case) -> Entry:
    entries, key = case.record.entries, entry_key(resource, case.marks)
    if key not in entries:
        entries[key] = Entry(kind=resource.kind, id=resource.id, first_seen=case.now, look=case.record.looks)
    entry = entries[key]
    entry.label, entry.arn, entry.created = resource.label, resource.arn, resource.created
    entry.stack = resource.part_of if resource.in_stack else entry.stack
    entry.tagged = bool(resource.tags) and is_declared(resource, case) and not resource.claim
    entry.name = resource.name if resource.holds_name else ""
    entry.free_after, entry.writes_logs = resource.free_after, resource.writes_logs
    entry.addresses = resource.addresses or entry.addresses  # AWS drops them while it deletes
    entry.name_tag, entry.link_of = resource.tags.get("Name", ""), resource.link_of
    entry.data = entry.data if entry.requested else resource.data
    entry.hourly_cost = max(entry.hourly_cost, resource.hourly_cost)
    return entry


def withdraw_notice(record: Record) -> None:
    """Whatever ends the run next is announced afresh."""
    record.notice_due, record.finishing = None, False
