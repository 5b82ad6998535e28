"""Looking at a run's names until they are free, or the wait is over."""

from dataclasses import replace
from datetime import datetime, timedelta

from eks_teardown.cli.commands.check.plan import check_plan
from eks_teardown.cli.commands.check.read import look_at_names
from eks_teardown.cli.commands.check.report import report_of_names
from eks_teardown.cli.deployed_stack import find_deployment
from eks_teardown.cli.output import Output
from eks_teardown.cli.progress import REMINDER_EVERY
from eks_teardown.errors import BadInput
from eks_teardown.policy.collisions import Names
from eks_teardown.report import Report
from eks_teardown.request import Request, Source
from eks_teardown.resources.reader import Reader
from eks_teardown.stages.admit import new_record
from eks_teardown.stages.context import Context
from eks_teardown.terraform.plan import SavedPlan
from eks_teardown.times import format_duration, format_time

_GAP = 30.0


def check_names(
    context: Context, request: Request, output: Output, patience: timedelta, plan: SavedPlan | None = None
) -> Report:
    record, clock = new_record(context, request, "", patience), context.clock
    asked, next_word, barred_for = "", record.started, 0.0
    while True:
        names, report = _check_once(Reader(context.aws, context.config, record), plan, clock.now())
        left = record.deadline - clock.now()
        if names.are_free and barred_for:  # it has only just gone, and AWS does not take its name yet
            clock.sleep(barred_for)
        if names.are_free or not patience:
            return report
        barred_for = max([barred_for, *(holder.thing.free_after or 0 for holder in names.holders)])
        if left <= timedelta():
            reason = f"{report.reason} Waited {format_duration(patience)}."
            return replace(report, reason=reason, warnings=[*report.warnings, *filter(None, [asked])])
        if clock.now() >= next_word:
            output.say(f"{report.reason} Waiting up to {format_duration(left)}.")
            next_word = clock.now() + REMINDER_EVERY
        if names.expiry and not asked:
            output.say(asked := _ask_the_stack(context, names))
        clock.sleep(min(context.poll or _GAP, left.total_seconds()))


def _check_once(reader: Reader, plan: SavedPlan | None, now: datetime) -> tuple[Names, Report]:
    if plan:
        return check_plan(plan, reader, now)
    names = look_at_names(reader, now)
    return names, report_of_names(names)


def _ask_the_stack(context: Context, names: Names) -> str:
    """As the schedule would, so that the stack wants proof. A person's request would need none."""
    trigger = {"source": Source.SCHEDULE, "at": format_time(context.clock.now()), "detail": "check --wait"}
    try:
        deployment = find_deployment(context.aws)
        if deployment is None:
            return f"No stack is deployed in {context.aws.place}, so no clean-up could be started."
        arn = deployment.start({"cluster": names.case.name, "trigger": trigger})
    except BadInput as error:
        return f"No clean-up could be started: {error}"
    return f"Asked the deployed stack to clear what has expired: {arn}"
