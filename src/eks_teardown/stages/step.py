"""What every stage does: load the record, read and decide, and say what comes next."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import wraps

from eks_teardown.documents.record import Record
from eks_teardown.documents.report import Moment
from eks_teardown.model import Phase, Survey
from eks_teardown.policy.case import Case
from eks_teardown.policy.decide import decide
from eks_teardown.policy.noting.part_read import close_part_read
from eks_teardown.policy.plan import Plan
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.users import with_users
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.stages.looking_for_a_refusal import with_refusal
from eks_teardown.stages.looking_for_life import with_activity
from eks_teardown.values.times import format_duration


def stage(body: Callable[[Context, Record, Cursor], Cursor]) -> Callable[[Context, Cursor], Cursor]:
    """Run `body` on the execution's record, and save that even if it is interrupted."""

    @wraps(body)
    def run(context: Context, cursor: Cursor) -> Cursor:
        onward = replace(cursor, wait=0, waiting_for="", steps=cursor.steps + 1, bound_for=None)
        if cursor.bound_for:
            return replace(onward, next=cursor.bound_for)
        record = context.records.load(cursor.cluster, cursor.execution)
        if record is None:
            raise LookupError(f"The inventory of {cursor.cluster} is missing.")
        record.report = None  # a redrive goes on from a stop that has been reported
        close_part_read(record, context.clock.now(), kinds())
        try:
            return body(context, record, onward)
        finally:
            context.records.save(record)

    return run


def take_triggers(context: Context, record: Record) -> bool:
    """Returns whether any was news."""
    news = context.coordinator.news(record)
    known, record.life, record.desk_digest = record.life, record.life.merged(news.life), news.digest
    return any([known != record.life, *map(record.add_trigger, news.triggers)])


def case_now(context: Context, record: Record) -> Case:
    return case_from(context, Reader(context.aws, context.config, record))


def case_from(context: Context, reader: Reader, only: Iterable[str] | None = None) -> Case:
    survey = reader.survey(only)
    case = Case(survey, reader.record, context.config, context.clock.now(), context.unattended)
    return with_a_closer_look(case, reader) if only is None else case


def with_a_closer_look(case: Case, reader: Reader) -> Case:
    """After a whole read: has the run ended unheard, and has it shown life since?"""
    return with_activity(with_refusal(case, reader), reader)


def with_answers(context: Context, case: Case, seen: Survey | None = None) -> tuple[Plan, Record]:
    """Decide, ask who uses what would go, and decide again if that matters.

    Where the case looks ahead, `seen` is the read that also has what will have gone by then.
    """
    survey = replace(case.survey, users={}, users_unknown={})
    plan, record = decide(replace(case, survey=survey))
    going, seen = {step.resource.ref: step.resource for step in plan.steps}, seen or survey
    reader = Reader(context.aws, context.config, case.record, case.marks).knowing(seen)
    asked = with_users(reader, seen, going.values())
    gone = seen.resources.keys() - survey.resources.keys()
    users = {r: tuple(user for user in its if user.ref not in gone) for r, its in asked.users.items()}
    if not asked.users_unknown and all(user.ref in going for its in users.values() for user in its):
        return plan, record
    return decide(replace(case, survey=replace(survey, users=users, users_unknown=asked.users_unknown)))


def take_in(context: Context | None, case: Case, seen: Survey | None = None) -> Plan:
    """Decide, and go on with the record that follows. With no context, nothing is asked of AWS."""
    plan, record = with_answers(context, case, seen) if context else decide(case)
    vars(case.record).update(vars(record))
    return replace(plan, case=replace(case, not_the_runs=plan.case.not_the_runs))


def read_and_decide(context: Context, record: Record) -> Plan:
    take_triggers(context, record)
    return decide_on(context, case_now(context, record))


def decide_on(context: Context, case: Case) -> Plan:
    plan, record = take_in(context, case), case.record
    if case.live and not case.is_pinned(case.live) and not record.succeeded:
        retagged = case.pinned and case.pinned.pin == case.live.pin
        record.succeeded = case.now if retagged else case.live.created
    return plan


def stage_for(plan: Plan) -> Stage:
    """The earliest stage that has work to do."""
    if plan.steps_in(Phase.ATTACHED):
        return Stage.NODEGROUPS
    if plan.steps_in(Phase.CLUSTER):
        return Stage.CLUSTER
    return Stage.SWEEP if plan.steps else Stage.VERIFY


def to_stage_for(plan: Plan, cursor: Cursor) -> Cursor:
    """A cluster with nothing attached still passes the node groups' stage, so the graph reads in order."""
    if (needed := stage_for(plan)) is Stage.CLUSTER:
        return replace(cursor, next=Stage.NODEGROUPS, bound_for=needed)
    return replace(cursor, next=needed)


def time_is_up(context: Context, record: Record, cursor: Cursor) -> str:
    """Why the execution must end now, or nothing."""
    if record.ousted:
        return record.ousted
    if context.clock.now() >= record.deadline:
        return f"Time ran out after {format_duration(record.deadline - record.started)}"
    if context.max_steps and cursor.steps >= context.max_steps:
        return f"The execution used up its {context.max_steps} steps"
    return ""


def note(context: Context, record: Record, stage: Stage, text: str) -> None:
    if not record.timeline or (record.timeline[-1].stage, record.timeline[-1].text) != (stage, text):
        record.timeline.append(Moment(context.clock.now(), stage, text))
