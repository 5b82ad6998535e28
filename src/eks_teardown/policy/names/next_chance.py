"""When the run that holds a name may next count as over, and why not before."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from eks_teardown.evidence import HISTORY_LATENESS
from eks_teardown.model import NODEGROUP, Resource
from eks_teardown.policy.facts.expiry import expires_at
from eks_teardown.policy.facts.lock import Unlocked, runs_under_the_lock
from eks_teardown.policy.facts.ownerless import quiet_at
from eks_teardown.policy.plan import Plan
from eks_teardown.values.times import ROUNDING, format_time


@dataclass(frozen=True)
class Chance:
    why: str  # a sentence
    at: datetime | None = None  # None: waiting will not help
    awaits_aws: bool = False  # the run seems to have ended, and only the evidence is late


def next_chance(plan: Plan, holders: Sequence[Resource], began: datetime) -> Chance:
    """`holders` are of one run. `began` is when we first found their names taken."""
    case, life = plan.case, plan.run.life
    quiet = quiet_at(case)
    if quiet and all(one.controlled for one in holders):
        return Chance("The log group is so new that an apply may have just made it.", quiet, awaits_aws=True)
    if plan.refusal or plan.run.is_over_for(holders):
        return Chance(plan.refusal.reason if plan.refusal else "")
    if life:
        words = f"It shows life: {life.words}. That counts until {format_time(life.until)}."
        return Chance(words, life.until, awaits_aws=life.is_in_doubt)
    run, locked = case.run_of(holders[0]), case.record.request.exclusive_run
    runs = runs_under_the_lock(case, plan.standings.facts.graph.seen(plan.proofs))
    unlocked = runs.get(run or "")
    # What has no run of its own, as EKS's log group, stays while any run may be alive.
    awaited = [unlocked] if run else runs.values()
    if late := next((one for one in awaited if one and one.until), None):
        return Chance(f"{_capital(late.why)}.", late.until, awaits_aws=True)
    if _seems_to_have_been_refused(plan) and case.now < (told := began + HISTORY_LATENESS):
        return Chance("A destroy seems to have failed, and history may yet show that.", told, awaits_aws=True)
    if not run and all(one.controlled for one in holders):
        return _of_what_has_no_run(plan, holders[0], next(filter(None, runs.values()), None))
    if not locked:
        lock = "If CI's lock lets only this job use the name, say so with --exclusive-run." * bool(run)
    elif unlocked or run in (None, locked):
        why = unlocked.why if unlocked else "it has this job's own run tag" if run else "it has no run tag"
        lock = f"--exclusive-run does not end it, as {why}."
    else:
        stay = plan.stays.get(holders[0].ref)
        return Chance(f"The {holders[0]} stays: {stay.reason.rstrip('.')}." if stay else "")
    ends = [expires_at(one, case) for one in holders if one.ref in plan.proofs and not one.controlled]
    end = max(filter(None, ends), default=None)
    if not (end and all(ends) and end > case.now):
        return Chance(f"No run that holds the names is known to be over. {lock}".strip())
    return Chance(f"Its run does not expire before {format_time(end)}. {lock}".strip(), end + ROUNDING)


def _of_what_has_no_run(plan: Plan, holder: Resource, unlocked: Unlocked | None) -> Chance:
    """AWS made it and gave it no run tag, so the cause is whatever keeps it."""
    stay = plan.stays.get(holder.ref)
    why = (
        f"The {holder} stays: {stay.reason.rstrip('.')}."
        if stay
        else "No run that holds the names is known to be over."
    )
    return Chance(f"{why} --exclusive-run does not end that run, as {unlocked.why}." if unlocked else why)


def _seems_to_have_been_refused(plan: Plan) -> bool:
    """Terraform deletes the node groups that it knows, and only then asks for the cluster."""
    case = plan.case
    groups = [one for one in case.survey.resources.values() if one.kind == NODEGROUP]
    # A job that was killed may have deleted the last group, which had failed.
    has_nodes = any(
        one.controlled and one.hourly_cost and one.tenant for one in case.survey.resources.values()
    )
    is_bare = not (groups or has_nodes)
    has_failed = case.record.issues or is_bare or any(one.failed for one in groups)
    may_be_told = case.live and case.live.status != "CREATING" and not case.survey.evidence.is_denied
    return bool(may_be_told and has_failed) and all(one.failed or one.leaving for one in groups)


def _capital(words: str) -> str:
    return words[:1].upper() + words[1:]
