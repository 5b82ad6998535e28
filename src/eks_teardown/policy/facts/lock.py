"""`--exclusive-run`: CI's lock lets only one job use the name, so the pipeline's other runs are over."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from eks_teardown.evidence import HISTORY_LATENESS
from eks_teardown.model import Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.proof import is_declared

_FOR_HISTORY_TO_RECOVER = timedelta(minutes=5)


@dataclass(frozen=True)
class Unlocked:
    """The lock says nothing of a run, for this reason."""

    why: str
    until: datetime | None = None  # if only history is late


def runs_under_the_lock(case: Case, proved: Iterable[Resource]) -> dict[str, Unlocked | None]:
    """Returns each other run that has left something, with None if the lock shows that it is over."""
    ours = case.record.request.exclusive_run
    runs: dict[str, list[Resource]] = defaultdict(list)
    for resource in proved if ours else ():
        if is_declared(resource, case) and not resource.spent and (run := case.run_of(resource)):
            runs[run].append(resource)
    return {run: _why_not(run, resources, case) for run, resources in runs.items() if run != ours}


def _why_not(run: str, resources: Collection[Resource], case: Case) -> Unlocked | None:
    evidence, caller = case.survey.evidence, case.survey.evidence.caller
    clusters = [one for one in evidence.clusters if one.run == run]
    creators = [one.creator for one in clusters]
    if case.live in resources and case.live:
        creators.append(evidence.creator_of(case.live.created))
    makers = [evidence.made[one.ref].actor for one in resources if one.ref in evidence.made]
    # One root may make some resources under a second role.
    known = [one for one in creators if one] or [one for one in makers if not one.is_aws]
    if known and not any(caller and caller.is_same_as(one) for one in known):
        return Unlocked(f"history shows that {known[0]} made run {run}, and we are {caller}")
    if borrower := _run_that_built_on(run, resources, case):
        return Unlocked(f"run {borrower} built on the network of run {run}, so it may be meant to last")
    if known or _was_to_go(resources, case):
        return None
    began = case.record.request.trigger.at or case.record.started
    if case.history_may_recover and case.now < (until := began + _FOR_HISTORY_TO_RECOVER):
        return Unlocked(f"history cannot say just now who made run {run} ({evidence.gap})", until)
    if clusters or any(one.named_after_cluster for one in resources):
        return None
    # Another root, with our tags pasted in, may be building its network. By then it would have a cluster.
    first = min((one.created for one in resources if one.created), default=None)
    if first and first + HISTORY_LATENESS <= case.now:
        return None
    return Unlocked(f"nothing shows yet who made run {run}", first and first + HISTORY_LATENESS)


def _run_that_built_on(run: str, resources: Collection[Resource], case: Case) -> str | None:
    seen = ((one.vpc, case.run_of(one)) for one in filter(None, (case.live, case.pinned)))
    known = (*seen, *((one.vpc, one.run) for one in case.survey.evidence.clusters))
    vpcs = set() if case.live in resources else {one.ref for one in resources if one.ref == one.vpc}
    return next((its for vpc, its in known if vpc in vpcs and its not in (None, run)), None)


def _was_to_go(resources: Iterable[Resource], case: Case) -> bool:
    """What showed whose they are is among what we delete."""
    return any(entry and entry.proof for entry in map(case.entry_of, resources))
