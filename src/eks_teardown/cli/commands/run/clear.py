"""One read, the question, then the stages. That read is the baseline: nothing made after it goes."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import NoReturn

from eks_teardown.cli.commands.run.question import confirm
from eks_teardown.cli.narrator import Narrator
from eks_teardown.cli.output import INTERRUPTED, Output
from eks_teardown.cli.progress import Progress
from eks_teardown.documents.report import Action, Report
from eks_teardown.documents.request import Request
from eks_teardown.model import DataClass, Outcome, Power
from eks_teardown.operations.runner import Runner, execution_name
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.rules.gate import refusal_by_name
from eks_teardown.policy.verdict.outcome import Verdict, blind_spots_of
from eks_teardown.reporting.build import preview_of, report_of, report_without_read
from eks_teardown.reporting.sections import FOR_GOOD, loses_data
from eks_teardown.reporting.text import counted
from eks_teardown.stages.admit import first_plan, new_record
from eks_teardown.stages.context import Context

_MOST_STORES = 10


def clear(
    context: Context,
    request: Request,
    output: Output,
    yes: bool,
    timeout: timedelta | None,
    on_yes: Callable[[], None] = lambda: None,
) -> NoReturn:
    record = new_record(context, request, execution_name(), timeout)
    if refusal := refusal_by_name(request, record.place, context.config, context.unattended):
        output.finish(report_without_read(record, Verdict(Outcome.REFUSED, refusal.reason), record.started))
    with Progress(output.stderr, context.clock):
        plan = first_plan(context, record)
    if plan.refusal or not (plan.steps or yes or _was_cut_short(plan)):
        output.finish(report_of(plan))

    if plan.steps:
        shown = preview_of(plan)
        output.preview(replace(shown, next_command=""))
        if not (yes or is_confirmed(output, [plan], shown)):
            output.finish(replace(shown, reason="Declined. No write was made."), brief=True)

    # The time spent on the question is not the run's.
    on_yes()
    record.deadline += context.clock.now() - record.started
    output.finish(*carry_out(context, plan, output))


def _was_cut_short(plan: Plan) -> bool:
    """An earlier run had its yes and deleted everything, but did not end its watch for what comes back."""
    return any(t.power is Power.FINISH for t in plan.case.record.owed) and not blind_spots_of(plan)


def is_confirmed(output: Output, plans: list[Plan], shown: Report) -> bool:
    return confirm(output, _question(plans, shown), _data_at_stake(shown))


def _question(plans: list[Plan], shown: Report) -> str:
    what = counted(sum(row.action is Action.WOULD_DELETE for row in shown.resources), "resource")
    if stores := sum(map(loses_data, shown.resources)):
        what += f" ({stores:,} with data)"
    if any(map(blind_spots_of, plans)):
        data_too = " data included," if any(map(plans[0].case.config.deletes, DataClass)) else ""
        what += f", and whatever of the run's turns up among what could not be seen,{data_too}"
    places = " and ".join(dict.fromkeys(str(plan.case.record.place) for plan in plans))
    return f"Delete {what} in {places}?"


def _data_at_stake(shown: Report) -> list[str]:
    """Said again beside the question, as the plan may have scrolled away."""
    stores = [
        f"  {row.label or row.kind} {row.id} ({row.data})" for row in shown.resources if loses_data(row)
    ]
    if len(stores) > _MOST_STORES:
        stores[_MOST_STORES:] = [f"  and {len(stores) - _MOST_STORES:,} more, listed above"]
    return [f"Data would be deleted. {FOR_GOOD}", *stores] if stores else []


def carry_out(context: Context, plan: Plan, output: Output) -> tuple[Report, int | None]:
    runner = Runner(context, Narrator(output))
    (report,) = runner.carry_out([plan])
    return report, INTERRUPTED if runner.was_interrupted else None
