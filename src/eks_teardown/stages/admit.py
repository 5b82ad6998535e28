"""Admit: pass the gate, pin the cluster and save the inventory, before anything is touched."""

from datetime import timedelta

from eks_teardown.config import MAX_DEADLINE
from eks_teardown.model import Outcome
from eks_teardown.policy.case import Case
from eks_teardown.policy.decision import Plan
from eks_teardown.policy.gate import refusal_by_name
from eks_teardown.policy.inheritance import forget_cluster, inherit
from eks_teardown.policy.verdict import Verdict
from eks_teardown.record import Record
from eks_teardown.reporting.build import report_of, report_of_plan, report_without_look
from eks_teardown.request import Request, Source
from eks_teardown.resources.names import FARGATE_PROFILE
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.stages.lease import take_turn
from eks_teardown.stages.step import case_now, note, stage_for, take_in, take_triggers

_FOR_EACH_PROFILE = timedelta(minutes=30)


def admit(context: Context, request: Request, execution: str, timeout: timedelta | None = None) -> Cursor:
    cursor = Cursor(request.cluster, execution, Stage.REPORT)
    record = context.records.load(request.cluster, execution) or new_record(
        context, request, execution, timeout
    )
    if refusal := refusal_by_name(request, record.place, context.config, context.deployed):
        record.add_trigger(request.trigger)
        record.report = report_without_look(
            record, Verdict(Outcome.REFUSED, refusal.reason), context.clock.now()
        )
        context.records.save(record)
        return cursor

    if not request.dry_run and (elsewhere := take_turn(context, record)):
        context.records.save(record)
        return elsewhere

    record.report = record.watch = None
    plan = first_look(context, record)
    if plan.refusal:
        record.report = report_of(plan)
    elif plan.case.dry:
        record.report = report_of_plan(plan)
    else:
        cursor = first_cursor(plan)
    context.records.save(record)
    if not request.dry_run:
        context.records.make_latest(record)
    return cursor


def first_cursor(plan: Plan) -> Cursor:
    # A cluster with nothing attached still passes the node groups' stage, so the graph reads in order.
    first = stage_for(plan)
    stage = Stage.NODEGROUPS if first is Stage.CLUSTER else first
    return Cursor(plan.case.name, plan.case.record.execution, stage)


def new_record(context: Context, request: Request, execution: str, timeout: timedelta | None) -> Record:
    now = context.clock.now()
    deadline = now + (context.config.deadline if timeout is None else timeout)
    place = context.aws.place
    return Record(
        execution=execution, request=request, place=place, started=now, deadline=deadline, triggers=[]
    )


def first_look(context: Context, record: Record) -> Plan:
    """Look and decide, going on from the last execution for this name if it was about the same cluster."""
    is_first = record.looks < record.first_look  # a retried admit keeps the pins it made
    if is_first:
        note(context, record, Stage.ADMIT, "take the inventory")
        if earlier := context.records.latest(record.request.cluster):
            inherit(record, earlier)
    case = case_now(context, record)
    if is_first and case.live and not case.is_pinned(case.live) and (record.cluster or record.owed):
        forget_cluster(record)
        case = case_now(context, record)
    if is_first:
        _allow_for_fargate(case)
    record.add_trigger(record.request.trigger)
    if record.request.trigger.source is Source.SCHEDULE:
        for trigger in record.owed:  # before the desk's copies, which have lost their place among the looks
            record.add_trigger(trigger)
    take_triggers(context, record)
    return take_in(case)


def _allow_for_fargate(case: Case) -> None:
    """Profiles go one at a time, so the configured deadline grows with them. A given timeout does not."""
    record, usual = case.record, case.config.deadline
    profiles = sum(thing.kind == FARGATE_PROFILE for thing in case.survey.resources.values())
    if profiles > 1 and record.deadline - record.started == usual:
        record.deadline = record.started + min(usual + (profiles - 1) * _FOR_EACH_PROFILE, MAX_DEADLINE)
