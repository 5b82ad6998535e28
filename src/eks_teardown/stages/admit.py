"""Admit: pass the gate, identify the cluster and save the inventory, before anything is touched."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from eks_teardown.config import MAX_DEADLINE
from eks_teardown.documents.record import Record
from eks_teardown.documents.request import Request, Source
from eks_teardown.errors import BadInput
from eks_teardown.model import NODEGROUP, Outcome, Survey
from eks_teardown.policy.case import Case
from eks_teardown.policy.inheritance import forget_cluster, inherit
from eks_teardown.policy.noting.part_read import close_part_read
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.rules.gate import refusal_by_name
from eks_teardown.policy.verdict.outcome import Verdict
from eks_teardown.reporting.build import report_of, report_of_plan, report_without_read
from eks_teardown.resources.names import FARGATE_PROFILE
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.route53.listed_zones import require_zones
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.stages.lease import take_turn
from eks_teardown.stages.step import case_from, note, take_in, take_triggers, to_stage_for, with_a_closer_look
from eks_teardown.stages.unblock import note_failed_groups

_FOR_EACH_PROFILE = timedelta(minutes=30)
_OF_EKS = (NODEGROUP, FARGATE_PROFILE)


def admit(context: Context, request: Request, execution: str, timeout: timedelta | None = None) -> Cursor:
    cursor = Cursor(request.cluster, execution, Stage.REPORT)
    record = context.records.load(request.cluster, execution) or new_record(
        context, request, execution, timeout
    )
    if verdict := _turned_away(context, record):
        record.add_trigger(request.trigger)
        record.report = report_without_read(record, verdict, context.clock.now())
        context.records.save(record)
        return cursor

    if not request.dry_run and (elsewhere := take_turn(context, record)):
        context.records.save(record)
        return elsewhere

    record.report = record.watch = None
    reader = _begin_first_read(context, record)
    if note_failed_groups(case_from(context, reader, _OF_EKS)):
        _save_as_latest(context, record)
        return replace(cursor, next=Stage.NODEGROUPS)  # which completes the read
    return begin(context, take_in(context, case_from(context, reader)))


def _turned_away(context: Context, record: Record) -> Verdict | None:
    if refusal := refusal_by_name(record.request, record.place, context.config, context.unattended):
        return Verdict(Outcome.REFUSED, refusal.reason)
    try:
        require_zones(context.aws, context.config)
    except BadInput as error:
        return Verdict(Outcome.BAD_INPUT, str(error))
    return None


def begin(context: Context, plan: Plan, paused: str = "") -> Cursor:
    """Save an execution's first plan, and say where it leads. One that may not write has its report now."""
    record = plan.case.record
    if plan.refusal:
        record.report = report_of(plan)
    elif plan.case.dry:
        record.report = report_of_plan(plan)
    elif paused:
        record.report = report_of(plan, f"{paused}.")
    _save_as_latest(context, record)
    cursor = Cursor(plan.case.name, record.execution, Stage.REPORT)
    return cursor if record.report else to_stage_for(plan, cursor)


def _save_as_latest(context: Context, record: Record) -> None:
    context.records.save(record)
    if not record.request.dry_run:
        context.records.make_latest(record)


def new_record(context: Context, request: Request, execution: str, timeout: timedelta | None) -> Record:
    now = context.clock.now()
    deadline = now + (context.config.deadline if timeout is None else timeout)
    place = context.aws.place
    return Record(
        execution=execution, request=request, place=place, started=now, deadline=deadline, triggers=[]
    )


def first_plan(context: Context, record: Record, seen: Survey | None = None) -> Plan:
    """Read and decide, going on from the last execution for this name if it was about the same cluster.

    A whole read that has just been `seen` is not made again. A dry run then asks about no users either.
    """
    case = _case(context, _begin_first_read(context, record, seen), seen)
    return take_in(None if seen and record.request.dry_run else context, case)


def _case(context: Context, reader: Reader, seen: Survey | None, only: Iterable[str] | None = None) -> Case:
    if seen is None:
        return case_from(context, reader, only)
    case = Case(seen, reader.record, context.config, context.clock.now(), context.unattended)
    return with_a_closer_look(case, reader) if only is None else case


def _begin_first_read(context: Context, record: Record, seen: Survey | None = None) -> Reader:
    close_part_read(record, context.clock.now(), kinds())
    reader = Reader(context.aws, context.config, record)
    if record.looks < record.first_look and not record.part_read:  # a retried admit keeps what it identified
        note(context, record, Stage.ADMIT, "take the inventory")
        if earlier := context.records.latest(record.request.cluster):
            close_part_read(earlier, context.clock.now(), kinds())
            inherit(record, earlier)
        case = _case(context, reader, seen, _OF_EKS)
        if case.live and not case.is_pinned(case.live) and (record.cluster or record.owed):
            forget_cluster(record)
            reader = Reader(context.aws, context.config, record)
        _allow_for_fargate(case)
    record.add_trigger(record.request.trigger)
    if record.request.trigger.source is Source.SCHEDULE:
        # Before the coordinator's copies, which have lost their place among the reads.
        for trigger in record.owed:
            record.add_trigger(trigger)
    take_triggers(context, record)
    return reader


def _allow_for_fargate(case: Case) -> None:
    """Profiles go one at a time, so the configured deadline grows with them. A given timeout does not."""
    record, usual = case.record, case.config.deadline
    profiles = sum(resource.kind == FARGATE_PROFILE for resource in case.survey.resources.values())
    if profiles > 1 and record.deadline - record.started == usual:
        record.deadline = record.started + min(usual + (profiles - 1) * _FOR_EACH_PROFILE, MAX_DEADLINE)
