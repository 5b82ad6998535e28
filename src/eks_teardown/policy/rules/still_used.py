"""A role or a key can be in use although nothing that we read stands on it."""

from datetime import datetime

from eks_teardown.evidence import Use
from eks_teardown.model import Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.clusters import is_the_pipeline
from eks_teardown.policy.facts.use import SESSION, is_the_caller, use_by_others, use_in_words
from eks_teardown.policy.rules.in_use import Stay
from eks_teardown.policy.select import Selection
from eks_teardown.tags.marks import end_in


def still_used(resource: Resource, selection: Selection) -> Stay | None:
    """We run as it, or it is a role, user or key that something else used after the run was last alive."""
    case = selection.case
    if is_the_caller(resource, case):
        return Stay(f"we are running as this {resource.label}", firm=True)
    if error := case.survey.evidence.use_unread.get(resource.ref):
        return Stay(f"could not ask who last used it: {error}", unanswered=True)
    if resource.ref not in case.survey.evidence.used:
        return None
    use = use_by_others(resource, _last_alive(resource, selection), case, selection.standings.facts.graph)
    use = use and _that_lasts(use, resource, case)
    return Stay(f"{use_in_words(use)}, after its run", held_by=resource.ref) if use else None


def _last_alive(resource: Resource, selection: Selection) -> datetime:
    case = selection.case
    born = resource.created or case.now
    active = max(born, case.record.life.last_sign_of(case.run_of(resource)) or born)
    stated = (end_in(value, born, case.now) for value in case.marks.expiries_in(resource.tags).values())
    expiry = max(filter(None, stated), default=active + case.max_runtime)
    return min([expiry, *(t.at for t in selection.standings.facts.triggers.ready if t.at and t.at > born)])


def _that_lasts(use: Use, resource: Resource, case: Case) -> Use | None:
    """The next run tries a leaked role by its name, and so does whoever looks into the leak.

    Nothing is lost with a role. With a key, all that it encrypted is.
    """
    if not use.calls:
        return use
    calls = [call for call in use.calls if not is_the_pipeline(call.actor, case)]
    if resource.is_global:
        calls = [call for call in calls if not call.actor.is_person or case.now - call.time < SESSION]
    return Use(use.time if calls[0] is use.calls[0] else calls[0].time, tuple(calls)) if calls else None
