"""What a reader should know of holds, expiries and failed reads: none is silent."""

from collections.abc import Collection, Iterator
from datetime import datetime

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.expiry import is_overdue
from eks_teardown.tags.marks import Marks, Tags, end_in
from eks_teardown.values.times import format_time

_MOST_TO_NAME = 10


def remarks_on(marks: Marks, tags: Tags, born: datetime | None, now: datetime) -> Iterator[str]:
    """Each remark goes on from the resource's name."""
    for key, value in marks.holds_in(tags).items():
        until = end_in(value, born, now)
        if until is None:
            # Words are a reason, as `hold` writes one. Only what was meant as a time needs explaining.
            why = ", as that is no time after its creation" if value[:1].isdigit() else ""
            yield f"is held until the tag {key}={value} is removed{why}"
        elif until > now:
            yield f"is held until {format_time(until)}, by the tag {key}"
        else:
            yield f"had a hold that lapsed at {format_time(until)}"
    for key, value in marks.expiries_in(tags).items():
        if end_in(value, born, now) is None:
            yield f"never expires, as {key}={value} is no time after its creation"


def is_kept_by_a_tag(marks: Marks, tags: Tags, born: datetime | None, now: datetime) -> bool:
    """True if it has a hold, or an expiry that cannot be read."""
    unreadable = any(end_in(value, born, now) is None for value in marks.expiries_in(tags).values())
    return unreadable or bool(marks.hold_on(tags, now, born))


def decided_without(case: Case) -> Iterator[str]:
    """The reads that failed, and stop nothing."""
    yield from case.record.unasked
    if gap := case.record.history_gap:
        yield f"CloudTrail's history could not be read in full, so we decided without it: {gap}"


def reminders_in(case: Case, proofs: Collection[Ref]) -> list[str]:
    """Someone should hear daily of a resource if only a tag keeps it past max_runtime."""
    resources = (case.survey.resources[reference] for reference in proofs)
    kept = (t for t in resources if is_kept_by_a_tag(case.marks, t.tags, case.born(t), case.now))
    return remarks_in(case, [resource.ref for resource in kept if is_overdue(resource, case)])


def remarks_in(case: Case, proofs: Collection[Ref]) -> list[str]:
    """A root's tags are on all its resources, so each remark is made once, of the first that has it."""
    bearers: dict[str, list[Resource]] = {}
    resources = [case.survey.resources[reference] for reference in proofs]
    for resource in sorted(resources, key=lambda resource: (resource.ref != case.cluster_ref, resource.ref)):
        if not resource.spent:
            for remark in remarks_on(case.marks, resource.tags, case.born(resource), case.now):
                bearers.setdefault(remark, []).append(resource)
    return [
        f"The {first} {remark}." + (f" The same goes for {len(rest)} more." if rest else "")
        for remark, (first, *rest) in list(bearers.items())[:_MOST_TO_NAME]
    ]
