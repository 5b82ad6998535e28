"""Life overrules death: "over" is withdrawn as easily as it is given."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from eks_teardown.documents.record import Life
from eks_teardown.documents.request import Trigger
from eks_teardown.model import Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.rules.signs import SIGNS, Sign
from eks_teardown.values.times import ROUNDING

_LAST_READ = timedelta(minutes=5)


def life_in(case: Case, declared: Iterable[Resource]) -> Life:
    """Returns when each run last made something. What is untagged counts only if it is the cluster's."""
    made: dict[str, datetime] = {}
    runs = [
        (case.run_of(resource), resource)
        for resource in declared
        if case.run_of(resource) and shows_life(resource)
    ]
    runs += [(case.run_of(case.live), resource) for resource in case.attached] if case.live else []
    for run, resource in runs:
        if resource.created:
            made[run or ""] = max(resource.created, made.get(run or "", resource.created))
    return Life(active=made)


def shows_life(resource: Resource) -> bool:
    """What a controller or AWS makes can appear at any time, and a date that has moved shows nothing new."""
    return not (resource.controlled or resource.redated_by) and (not resource.part_of or resource.in_stack)


def signs_of(run: str | None, case: Case) -> list[Sign]:
    """Returns the signs at the standing cluster, if it is this run's."""
    activity = case.survey.evidence.activity
    is_its_cluster = case.live and case.run_of(case.live) == (run or None)
    return SIGNS.all(activity, case) if activity and is_its_cluster else []


def deferring(run: str | None, case: Case) -> list[Sign]:
    return [sign for sign in signs_of(run, case) if sign.only_defers and case.now < sign.until]


def lived_after(trigger: Trigger, run: str | None, case: Case) -> bool:
    signs = (sign.at for sign in signs_of(run, case) if not sign.only_defers)
    active = max(filter(None, (case.record.life.active.get(run or ""), *signs)), default=None)
    return active is not None and active > (trigger.at or case.record.started) + ROUNDING


def is_healthy(case: Case) -> bool:
    """It stands, and nothing of it is broken. Node groups come and go in a healthy cluster too."""
    resources = [
        resource
        for resource in case.survey.resources.values()
        if resource.is_of_cluster and not resource.neighbour_in
    ]
    return case.live is not None and not (case.live.leaving or any(resource.failed for resource in resources))


def has_lapsed(trigger: Trigger, case: Case) -> bool:
    """A trigger on a healthy cluster lapses, so that a later change of mode collects no old debts."""
    record = case.record
    has_no_debts = record.request.dry_run or record.request.is_from_a_runner
    if not (case.unattended and trigger.at) or has_no_debts or not is_healthy(case):
        return False
    deadline, due = trigger.at + case.config.deadline, record.notice_due
    if trigger.is_like(record.request.trigger) and record.started <= deadline:
        # Its own execution must end as out of time, and not as if there had been nothing to do.
        deadline = max(deadline, record.started + case.config.deadline + _LAST_READ)
    if due and due - case.config.grace <= deadline:  # a later notice is another trigger's
        deadline = max(deadline, due + case.config.deadline)
    return not record.has_begun_to_finish and case.now > deadline
