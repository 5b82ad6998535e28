"""How each deletion is getting on, and when to give up on it."""

from datetime import timedelta

from eks_teardown.documents.record import Entry
from eks_teardown.model import Deletion, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.names.collisions import collides
from eks_teardown.values.times import format_duration

_MAX_ACCEPTED_DELETES = 3
_LINGERING_LIMIT = timedelta(minutes=20)


def note_progress(entry: Entry, resource: Resource, case: Case) -> None:
    entry.spent, entry.remedy = resource.spent, resource.remedy
    if entry.in_the_way or (resource.holds_name and resource.deletion is Deletion.SCHEDULED):
        entry.in_the_way = collides(resource, case)
    entry.gone = (entry.gone or case.now) if resource.spent else None
    entry.doubts = 0 if resource.leaving else max(entry.doubts - 1, 0)
    if not entry.proof or entry.failure or resource.spent:
        return
    if entry.accepted >= _MAX_ACCEPTED_DELETES and not (resource.leaving or entry.doubts):
        causes = "; ".join(f"{i.code}: {i.message}" for i in resource.issues) or resource.note
        state = resource.status or "still there"
        entry.failure = f"{state} after {entry.accepted} deletes" + (f": {causes}" if causes else "")
    limit = max(_LINGERING_LIMIT, timedelta(seconds=resource.lingers_for))
    if not resource.lingers or resource.part_of in case.survey.resources:
        entry.lingering_since = None
    elif entry.lingering_since and case.now - entry.lingering_since >= limit:
        waited, why = format_duration(limit), resource.facts.get("lingers_as")
        entry.failure = (
            f"after {waited}, {why}" if why else f"only AWS may remove it, and after {waited} it has not"
        )
