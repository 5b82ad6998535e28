"""Before its first read, an execution waits for the one that is at work on the same name."""

from datetime import timedelta

from eks_teardown.documents.record import Record, Watch
from eks_teardown.model import Outcome
from eks_teardown.policy.verdict.outcome import Verdict
from eks_teardown.reporting.build import report_without_read
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.stages.step import note
from eks_teardown.values.times import format_duration

_GAP = 60  # the longest deadline then takes about half of an execution's steps
_FIRST_GAP, _FIRST_MINUTES = 10, timedelta(minutes=2)


def take_turn(context: Context, record: Record) -> Cursor | None:
    """Where to go instead of reading, or None once the turn is ours."""
    name, now, trigger = record.request.cluster, context.clock.now(), record.request.trigger
    turn = context.coordinator.enter(record)
    holder = context.records.load(name, turn.answered_by) if turn.answered_by else None
    if holder and holder.report:
        record.report = holder.report
        return Cursor(name, record.execution, Stage.REPORT)

    waiting_for = turn.waiting_for or (turn.answered_by and "the report of the execution that had the lease")
    if waiting_for and now < record.deadline:
        record.watch = Watch(
            stage=Stage.ADMIT, about=waiting_for, since=record.started, until=record.deadline
        )
        note(context, record, Stage.ADMIT, f"wait for {waiting_for}")
        gap = _FIRST_GAP if now - record.started < _FIRST_MINUTES else _GAP
        return Cursor(name, record.execution, Stage.WAIT, gap, waiting_for)

    if waiting_for:
        span = format_duration(record.deadline - record.started)
        reason = f"Time ran out after {span}, while waiting for {waiting_for}."
    elif trigger.by_a_person and trigger.at and now - trigger.at > context.config.deadline:
        # A redrive, days later: the person never saw what has the mark now.
        reason = f"The request is {format_duration(now - trigger.at)} old. Start a new execution."
    else:
        return None
    record.add_trigger(trigger)
    command = f"eks-teardown status --region {record.place.region}"
    record.report = report_without_read(record, Verdict(Outcome.BLOCKED, reason, command), now)
    return Cursor(name, record.execution, Stage.REPORT)
