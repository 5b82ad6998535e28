"""Which triggers prove that a run is over, from when, and for what."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from eks_teardown.documents.request import Source, Trigger
from eks_teardown.model import Power, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.life import deferring, has_lapsed, lived_after, shows_life
from eks_teardown.policy.facts.notice import end_of_notice, is_still_to_announce, needs_notice
from eks_teardown.values.times import ROUNDING


class Age(Enum):
    """A resource is older or newer than a trigger, if we can tell."""

    OLDER = auto()
    UNSURE = auto()  # the read that followed the trigger could not see its kind
    NEWER = auto()


def trigger_in_words(trigger: Trigger) -> str:
    """Returns why it ends a run."""
    return {
        Source.REFUSED_DELETE: "someone tried to delete the cluster, and EKS refused",
        Source.CI_FAILURE: f"CI says that run {trigger.run} failed",
        Source.RUN_OVER: f"CI says that run {trigger.run} is over",
        Source.LOCK: f"run {trigger.run} is over, as CI's lock lets only this job use the name",
        Source.EXPIRY: trigger.detail or "it has expired",
    }.get(trigger.source, "a person asked")


def created_after(resource: Resource, trigger: Trigger) -> bool:
    return bool(resource.created and trigger.at and resource.created > trigger.at + ROUNDING)


def age_of(resource: Resource, trigger: Trigger, case: Case) -> Age:
    entry = case.entry_of(resource)
    if entry is None or created_after(resource, trigger):
        return Age.NEWER
    if entry.look <= trigger.look:
        return Age.OLDER
    if entry.reborn:
        return Age.NEWER
    moment = trigger.at or case.record.started
    if resource.created and resource.created + ROUNDING < moment:
        return Age.OLDER  # the tag index is slow to list what is new
    if resource.created and resource.created > moment + ROUNDING:
        return Age.NEWER
    return Age.UNSURE if case.record.blind.get(resource.kind, 0) >= trigger.look else Age.NEWER


@dataclass(frozen=True)
class SortedTriggers:
    """It sorts the triggers that can allow a finish by where each stands now."""

    ready: list[Trigger]
    waiting: list[Trigger]  # for grace, or for a notice
    overtaken: list[Trigger]  # by a sign of life
    lapsed: list[Trigger]
    deferred: list[Trigger]  # by a sign of life that cancels nothing
    of_cluster: list[Trigger]  # of the ready and the waiting, those that cover the cluster
    unannounced: list[Trigger]

    @property
    def void(self) -> list[Trigger]:
        return [*self.overtaken, *self.lapsed]

    @property
    def ending_cluster(self) -> list[Trigger]:
        return [trigger for trigger in self.ready if trigger in self.of_cluster]


def sorted_triggers(case: Case, declared: Iterable[Resource]) -> SortedTriggers:
    signs = list(filter(shows_life, declared))
    finishing = [
        t for t in case.record.triggers if t.power is Power.FINISH and t.source is not Source.SCHEDULE
    ]
    overtaken = [trigger for trigger in finishing if is_overtaken(trigger, signs, case)]
    earning = [trigger for trigger in finishing if trigger not in overtaken]
    covering = [trigger for trigger in earning if case.pinned and covers(trigger, case.pinned, case)]
    lapsed = [trigger for trigger in covering if has_lapsed(trigger, case)]
    signs_now = deferring(case.run_of(case.live), case) if case.live else []
    put_off = (t for t in covering if any(sign.puts_off(t.at) for sign in signs_now))
    deferred = [trigger for trigger in put_off if not (trigger.by_a_person or trigger in lapsed)]
    standing = [trigger for trigger in earning if trigger not in (*lapsed, *deferred)]
    ready = [trigger for trigger in standing if ready_at(trigger, case) <= case.now]
    waiting = [trigger for trigger in standing if trigger not in ready]
    of_cluster = [] if case.cluster_hold else [trigger for trigger in covering if trigger in standing]
    unannounced = [trigger for trigger in of_cluster if is_still_to_announce(trigger, case)]
    return SortedTriggers(ready, waiting, overtaken, lapsed, deferred, of_cluster, unannounced)


def is_overtaken(trigger: Trigger, resources: Iterable[Resource], case: Case) -> bool:
    """An expiry allows for life by itself, and a request that names no run is judged for each run."""
    if trigger.source is Source.REFUSED_DELETE and case.pinned:
        run = case.run_of(case.pinned)
    elif (run := trigger.run) is None:
        return False
    its_own = (resource for resource in resources if run and case.run_of(resource) == run)
    return lived_after(trigger, run, case) or any(
        age_of(resource, trigger, case) is Age.NEWER for resource in its_own
    )


def ready_at(trigger: Trigger, case: Case) -> datetime:
    """Returns when its finish may start. A plan shows what happens once grace has passed."""
    is_announced = case.pinned and needs_notice(trigger, case) and covers(trigger, case.pinned, case)
    return (
        max(_end_of_grace(trigger, case), end_of_notice(trigger, case))
        if is_announced
        else _end_of_grace(trigger, case)
    )


def _end_of_grace(trigger: Trigger, case: Case) -> datetime:
    record, grace = case.record, case.config.grace
    if case.dry or trigger.at is None:
        return case.now
    if trigger.source is Source.CI_FAILURE:
        return trigger.at + grace
    if trigger.source is Source.REFUSED_DELETE and not record.finishing:
        # Once the cluster goes, the owner's destroy gets on with the rest: give it its time again.
        going = case.now if case.live and case.live.leaving else record.cluster_gone
        # A fresh runner cannot tell when that was.
        return max(trigger.at, trigger.at if record.request.is_from_a_runner else going or trigger.at) + grace
    return case.now


def _is_other_run_of_borrowed_mark(resource: Resource, case: Case) -> bool:
    """Returns True if it has the mark that our cluster borrows from another, and another run's tag."""
    mark = case.config.tags.mark
    is_lent = resource.tags.get(mark) not in (None, case.name, case.record.request.tags.get(mark))
    runs = (None, case.run_of(case.pinned) if case.pinned else None)
    return is_lent and not resource.is_of_cluster and case.run_of(resource) not in runs


def covers(trigger: Trigger, resource: Resource, case: Case) -> bool:
    """Returns True if the trigger speaks of this very resource, leaving ties to the cluster aside."""
    if age_of(resource, trigger, case) is not Age.OLDER:
        return False
    if trigger.source in (Source.REFUSED_DELETE, Source.EXPIRY):
        return resource.ref == case.cluster_ref
    if trigger.run:
        return case.run_of(resource) == trigger.run
    run = case.run_of(resource)
    if _is_other_run_of_borrowed_mark(resource, case):
        return False
    return trigger.by_a_person and not ((run or resource.is_of_cluster) and lived_after(trigger, run, case))
