"""Life overrules death: "over" is withdrawn as easily as it is given."""

from collections.abc import Iterable
from datetime import datetime

from eks_teardown.model import Phase, Resource
from eks_teardown.policy.case import Case
from eks_teardown.record import Life
from eks_teardown.request import Trigger
from eks_teardown.times import ROUNDING


def life_in(case: Case, declared: Iterable[Resource]) -> Life:
    """What each run last made. An untagged resource counts for no run, unless it is the cluster's own."""
    made: dict[str, datetime] = {}
    attached = [thing for thing in case.survey.resources.values() if thing.phase is Phase.ATTACHED]
    runs = [(case.run_of(thing), thing) for thing in declared if case.run_of(thing) and shows_life(thing)]
    runs += [(case.run_of(case.live), thing) for thing in attached] if case.live else []
    for run, thing in runs:
        if thing.created:
            made[run or ""] = max(thing.created, made.get(run or "", thing.created))
    return Life(active=made)


def shows_life(thing: Resource) -> bool:
    """What a controller or AWS makes can appear at any time."""
    return not thing.controlled and (not thing.part_of or thing.in_stack)


def lived_after(trigger: Trigger, run: str | None, case: Case) -> bool:
    active = case.record.life.active.get(run or "")
    return active is not None and active > (trigger.at or case.record.started) + ROUNDING


def is_healthy(case: Case) -> bool:
    """It stands, and nothing of it is broken. Node groups come and go in a healthy cluster too."""
    things = [
        thing for thing in case.survey.resources.values() if thing.is_of_cluster and not thing.neighbour_in
    ]
    return case.live is not None and not (case.live.leaving or any(thing.failed for thing in things))


def has_lapsed(trigger: Trigger, case: Case) -> bool:
    """So that a later change of mode collects no old debts."""
    record = case.record
    if not (case.deployed and trigger.at) or record.request.dry_run or not is_healthy(case):
        return False
    has_begun = record.finishing and any(entry.tied and entry.requested for entry in record.entries.values())
    deadline, due = trigger.at + case.config.deadline, record.notice_due
    if due and due - case.config.grace <= deadline:  # a later notice is another trigger's
        deadline = max(deadline, due + case.config.deadline)
    return not has_begun and case.now > deadline
