"""When a run is over by the clock alone."""

from datetime import datetime

from eks_teardown.config import Config
from eks_teardown.model import Power, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.life import signs_of
from eks_teardown.policy.facts.proof import is_own_vpc
from eks_teardown.tags.marks import Marks, Tags, end_in
from eks_teardown.values.times import format_duration


def expiry_counts(case: Case) -> bool:
    """A person gets what they asked for, and no more."""
    return any(t.power is Power.FINISH and not t.by_a_person for t in case.record.triggers)


def expiry_of(resource: Resource, case: Case) -> str:
    for sign in signs_of(case.run_of(resource), case):
        if case.now < sign.until and (sign.only_defers or not case.marks.expiries_in(resource.tags)):
            return ""
    return why_expired(
        case.marks, resource.tags, case.born(resource), _active_at(resource, case), case.config, case.now
    )


def why_expired(
    marks: Marks, tags: Tags, born: datetime | None, active: datetime | None, config: Config, now: datetime
) -> str:
    """Returns nothing if it has not. An unreadable expiry never comes, and of several the last counts."""
    if stated := marks.expiries_in(tags):
        ends = [end_in(value, born, now) for value in stated.values()]
        return f"it expired at {max(stated.values())}" if all(end and end <= now for end in ends) else ""
    limit = config.max_runtime_of(marks.cluster)
    return (
        f"it is older than max_runtime ({format_duration(limit)})" if active and now - active > limit else ""
    )


def is_overdue(resource: Resource, case: Case) -> bool:
    """It would have expired, had it no tag that says otherwise."""
    return bool(why_expired(case.marks, {}, None, _active_at(resource, case), case.config, case.now))


def _active_at(resource: Resource, case: Case) -> datetime | None:
    """With no creation time, it counts from its last change or our first sight. Life restarts it."""
    entry = case.entry_of(resource)
    seen = resource.there_by or (entry.first_seen if entry else None)
    born = resource.created or min(filter(None, (_date_of_run(resource, case), seen)), default=None)
    return born and max(born, case.record.life.last_sign_of(case.run_of(resource)) or born)


def _date_of_run(resource: Resource, case: Case) -> datetime | None:
    """Its run's newest dated resource dates it. What appears while we work is new, whatever its run."""
    record, entry, run = case.record, case.entry_of(resource), case.run_of(resource)
    if not (record.request.dates_by_run and entry and case.survey.saw_whole_region):
        return None
    if entry.look > record.first_look:
        return None
    if run and run in record.life.active:
        return record.life.active[run]
    # With no run tag, an old role says nothing of a VPC that tonight's apply has just made. History does.
    recorded = None if case.live else _on_record(resource, case)
    return recorded and max(recorded, case.last_made.get(run, recorded))


def _on_record(resource: Resource, case: Case) -> datetime | None:
    """Returns when history last shows it made, or a cluster made on it or in the VPC that it is part of."""
    evidence, footing = case.survey.evidence, set() if resource.reusable_id else {resource.ref}
    footing |= {resource.vpc} if is_own_vpc(resource.vpc, case) else set()
    clusters = [one for one in evidence.clusters if footing.intersection(one.uses)]
    if clusters and clusters[0].run not in (None, case.run_of(resource)):
        return None  # another run has tagged it since, and nothing says when
    made = (evidence.made[one].time for one in (resource.ref, *footing) if one in evidence.made)
    return max([*made, *(one.created for one in clusters)], default=None)
