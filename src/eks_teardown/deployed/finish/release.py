"""The end of an execution: announce it once, free the lease, and start one for any trigger left."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from eks_teardown.aws.calls import AWS_ERRORS, explain
from eks_teardown.deployed.leases import execution_arn, machine_of
from eks_teardown.deployed.notify.channels import TOPIC
from eks_teardown.deployed.notify.delivery import deliver, repeat
from eks_teardown.deployed.notify.news import (
    digest_of,
    is_news,
    needs_a_person,
    only_kept_in,
    setbacks_after,
    strands_a_name,
)
from eks_teardown.deployed.runtime import Runtime
from eks_teardown.deployed.strays import leave_to_the_last
from eks_teardown.deployed.telemetry import NEEDS_A_PERSON, Json, emit, logger
from eks_teardown.documents.record import Record
from eks_teardown.documents.report import Action, Report
from eks_teardown.documents.request import Source, Trigger
from eks_teardown.model import Outcome
from eks_teardown.stages.recent_refusals import REFUSAL
from eks_teardown.store.items import REMINDER_GAP, Announced, ClusterItem, stands_for
from eks_teardown.triggers.notice import Notice

_ANSWERS_KEPT = 200  # a waiter that finds none does the work itself
_LONGEST_REST_BESIDE_LIFE = timedelta(hours=1)  # a node group may fail, or history name a scanner


@dataclass(frozen=True)
class EndedExecution:
    execution: str
    report: Report
    record: Record | None = None  # None if it broke off: then it has served no request
    in_table: bool = True  # not so for bad input, a dry run, or a name that is not ours


def close(runtime: Runtime, ending: EndedExecution) -> Json:
    """The table can fail here without harm: the lease lapses, and the schedule takes up what is asked."""
    report, leases = ending.report, runtime.leases
    if not ending.in_table:
        return deliver(runtime, report).output
    if report.execution != ending.execution:  # the holder's report, which the holder has told
        return repeat(runtime, report)
    cluster, now, before = report.cluster.name, runtime.context.clock.now(), ClusterItem()
    try:
        before = leases.item(cluster)
    except AWS_ERRORS as error:
        logger.warning("Could not read what was last announced", error=explain(error))
    kept = only_kept_in(report, ending.record)
    announce = is_news(report, before, now, kept)
    is_told_with_others = leave_to_the_last(runtime, ending.record, report, announce)
    delivered = deliver(runtime, report, announce=announce and not is_told_with_others)
    if needs_a_person(report, ending.record, before, now):
        emit(runtime, NEEDS_A_PERSON)

    def release(item: ClusterItem) -> Notice | None:
        # Only the topic counts, or one broken channel would make all the others repeat themselves.
        if announce and TOPIC not in delivered.missed:
            item.announced = Announced(report.outcome, digest_of(report), now)
            item.reminded = now if report.reminders else item.reminded
            item.told_kept = kept or item.told_kept
        item.asked = [asked for asked in item.asked if asked.waiter != ending.execution]
        if item.holder == ending.execution:
            _settle(item, ending, bool(kept))
            item.rests_until = _rest_after(item, ending, runtime.context.config.max_runtime_of(cluster), now)
        notice = _next_in_line(item, ending)
        if notice and not item.holder:
            item.lease_to(execution_arn(machine, notice), now)
        return notice if notice and item.holder == execution_arn(machine, notice) else None

    machine = machine_of(ending.execution)
    try:
        if notice := leases.change(cluster, release):
            leases.start_holder(machine, notice)
    except AWS_ERRORS as error:
        logger.warning("Could not free the lease or hand it on", error=explain(error))
    return delivered.output


def _settle(item: ClusterItem, ending: EndedExecution, only_kept: bool) -> None:
    report, record = ending.report, ending.record
    served = [asked for asked in item.asked if record and _has_served(record, asked.trigger)]
    answers = item.answers | {asked.waiter: ending.execution for asked in served if asked.waiter}
    item.answers = dict(list(answers.items())[-_ANSWERS_KEPT:])
    item.asked = [asked for asked in item.asked if asked not in served]
    item.holder = ""
    if record:
        item.note_life(record.life)  # the schedule cannot tell when most resources were made
        _note_refusals(item, record)
    if report.outcome is Outcome.BLOCKED or (record and _still_owes(record)):
        item.leave_unfinished(only_kept)
    elif record and record.alive_until:
        # The schedule's own read cannot see such life. It is no leak, and no try that failed.
        item.unfinished = item.only_kept = bool(record.owed)
        item.tries, item.not_before, item.leak_since = 0, None, None
    else:
        item.unfinished = item.only_kept = False
    is_a_setback = report.outcome is Outcome.BLOCKED and not only_kept
    item.setbacks = setbacks_after(report, item) if is_a_setback else 0
    item.would_delete = any(row.action is Action.WOULD_DELETE for row in report.resources)
    item.nothing_left = report.leaves_nothing
    if (item.unfinished and not only_kept) or item.would_delete:
        item.leak_since = item.leak_since or report.started
    elif item.nothing_left or only_kept or report.outcome is Outcome.UNBLOCKED:
        item.leak_since = None


def _note_refusals(item: ClusterItem, record: Record) -> None:
    """The schedule will find in history what an event has told of, and must not start on it again."""
    if record.request.trigger.detail == REFUSAL and any(one.try_again for one in record.recalled.values()):
        item.refused = None  # history failed this execution, so the next round asks for another
    for trigger in record.triggers:
        if trigger.source is Source.REFUSED_DELETE:
            item.note_refusal(trigger.at)


def _rest_after(
    item: ClusterItem, ending: EndedExecution, max_runtime: timedelta, now: datetime
) -> datetime | None:
    """Returns until when another try would find the same, if the schedule sees no change."""
    report, record = ending.report, ending.record
    if record is None or (item.unfinished and not item.only_kept):
        return None
    if record.alive_until:
        return min(record.alive_until, now + _LONGEST_REST_BESIDE_LIFE)
    is_routine = report.outcome is Outcome.REFUSED and record.request.trigger.source is Source.SCHEDULE
    if not (item.only_kept or report.reminders or is_routine or strands_a_name(report)):
        return None
    # What stays for want of proof may go once it has expired. Data stays at any age.
    blocking = {row.ref: row for row in report.resources if row.blocks_clean}
    causes = {row.ref for row in blocking.values() if not row.data and row.held_by not in blocking}
    ages = (entry.first_seen + max_runtime for entry in record.entries.values() if entry.ref in causes)
    return min(now + REMINDER_GAP, max((end for end in ages if end > now), default=now + REMINDER_GAP))


def _has_served(record: Record, trigger: Trigger) -> bool:
    """What came once the next run had the name is about that run, which this execution left alone."""
    if record.succeeded and trigger.at and trigger.at >= record.succeeded.replace(microsecond=0):
        return stands_for(record.request.trigger, trigger)
    return any(stands_for(known, trigger) for known in record.triggers)


def _still_owes(record: Record) -> bool:
    if record.leaves_nothing:
        return False
    # An expiry is withdrawn when its run shows life, and the schedule finds the next one by itself.
    owed = (trigger for trigger in record.owed if trigger.source is not Source.EXPIRY)
    return not all(any(stands_for(known, one) for known in record.triggers) for one in owed)


def _next_in_line(item: ClusterItem, ending: EndedExecution) -> Notice | None:
    """After a crash it is left to the schedule, which backs off where we would spin."""
    trigger = next((asked.trigger for asked in item.asked if not asked.waiter), None)
    if not (trigger and trigger.at and ending.record and item.last_admitted == ending.execution):
        return None
    return Notice(
        cluster=ending.report.cluster.name,
        source=trigger.source,
        at=trigger.at,
        run=trigger.run,
        detail=trigger.detail,
        occurrence=f"after {ending.execution}",
    )
