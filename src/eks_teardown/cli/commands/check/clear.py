"""`check --clear`: if a run that has expired holds the names, clear it as the schedule would."""

import math
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NoReturn

from eks_teardown.cli.output import INTERRUPTED, Output
from eks_teardown.cli.unattended.executions import Executions
from eks_teardown.deployment import KEEPS_MORE_OUTPUT
from eks_teardown.documents.report import Report
from eks_teardown.documents.request import Request
from eks_teardown.errors import BadInput
from eks_teardown.model import CLUSTER, Outcome, Power
from eks_teardown.policy.facts.ownerless import quiet_at
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.rules.gate import refusal_by_name
from eks_teardown.reporting.merged import merged
from eks_teardown.resources.registry import kinds
from eks_teardown.stages.context import Context
from eks_teardown.values.times import Clock, format_time


def refuse_unused(**options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise BadInput(f"--{name.replace('_', '-')}: it has no effect without --clear.")


def check_and_clear(
    check: Callable[[timedelta], Report],
    local: Context,
    request: Request,
    output: Output,
    patience: timedelta,
    timeout: timedelta | None,
) -> NoReturn:
    """`check` waits as long as it is given. Only its answer decides the exit code."""
    report = check(timedelta())
    if not report.outcome.exit_code:
        output.finish(report)
    output.say(report.reason)
    until = local.clock.now() + patience

    def clear(checked: Report) -> Report | str:
        try:
            return _clear(local, request, checked, output, timeout, until)
        except BadInput as error:
            return str(error)

    teardown = clear(report)
    if isinstance(teardown, str) and patience:
        report, patience = check(max(until - local.clock.now(), timedelta())), timedelta()
        if report.next_run_can_start is False:  # the run may have expired meanwhile
            teardown = clear(report)
    if isinstance(teardown, str):
        told = f"Nothing was cleared. {teardown}"
        output.say(told, "yellow")  # the report's warnings come after a long list
        output.finish(replace(report, warnings=[*report.warnings, told]))

    output.show_others([teardown])
    _wait_for_barred_names(teardown, local.clock, output)
    try:
        report = check(patience)
    except BadInput as error:  # which would say that nothing was touched
        report = replace(report, reason=f"Could not check again: {error}", next_run_can_start=None)
    if report.outcome.exit_code and teardown.outcome is Outcome.BLOCKED and teardown.next_command:
        report = replace(report, next_command=teardown.next_command, next_once=teardown.next_once)
    if teardown.outcome is Outcome.CLEAN:
        output.finish(replace(report, reason=f"{report.reason} An expired run was cleared first."))
    told = f"Clearing ended {teardown.outcome}: {teardown.reason}"
    output.finish(replace(report, warnings=[*report.warnings, told]))


def _wait_for_barred_names(teardown: Report, clock: Clock, output: Output) -> None:
    """AWS refuses a deleted queue's name for a minute, and a read cannot tell that from a free name."""
    bars = {name: kind.free_after for name, kind in kinds().items() if kind.free_after}
    ends = [row.gone + bars[row.kind] for row in teardown.resources if row.gone and row.kind in bars]
    if (left := (max(ends) - clock.now()).total_seconds() if ends else 0) > 0:
        output.say(f"Waiting {math.ceil(left)}s, until AWS allows the deleted names to be used again.")
        clock.sleep(left)


def _clear(
    local: Context,
    request: Request,
    checked: Report,
    output: Output,
    timeout: timedelta | None,
    until: datetime,
) -> Report | str:
    """Or why it did not begin. The request's tags and state prove nothing here, as nobody confirms them."""
    if checked.next_run_can_start is not False:
        return "No name is known to be taken."
    scope = local.config.clusters
    local = replace(local, config=replace(local.config, clusters=scope or (request.cluster,)))
    if refusal := refusal_by_name(request, local.aws.place, local.config, unattended=True):
        return refusal.reason
    if local.config.mode is not Power.FINISH:
        return f'The configuration has mode = "{local.config.mode}", and --clear needs "finish".'
    executions = Executions(local, output, timeout)
    if not scope and (settings := executions.coordinator.stack_outputs.get(KEEPS_MORE_OUTPUT)):
        return f"The deployed stack sets {settings}, to keep more. Give its configuration with --config."
    plan = executions.plan(request.cluster, "check --clear")
    if _why_not(plan, checked) and (quiet := quiet_at(plan.case)):
        if quiet > until:
            return f"The log group is too new to clear before {format_time(quiet)}. --wait can wait for that."
        output.say(f"The log group is too new to clear. Waiting until {format_time(quiet)}.")
        local.clock.sleep(max((quiet - local.clock.now()).total_seconds(), 0))
        plan = executions.plan(request.cluster, "check --clear")
    why = _why_not(plan, checked)
    # The next apply creates the root's other clusters too. Each goes only if it has expired itself.
    others = (
        [] if why and (plan.refusal or plan.case.live) else _expired_clusters_of_the_root(plan, executions)
    )
    if why and not others:
        return why
    earlier = executions.carry_out(others)
    if others and not executions.were_interrupted:
        plan = executions.plan(request.cluster, "check --clear")
    is_due = not (executions.were_interrupted or _why_not(plan, checked))
    report = merged(executions.carry_out([plan]), earlier) if is_due else merged(earlier)
    if executions.were_interrupted:
        output.finish(report, INTERRUPTED)
    return report


def _expired_clusters_of_the_root(plan: Plan, executions: Executions) -> list[Plan]:
    """Only the scope tells one of these from a cluster that copied the root's tags."""
    plans = (executions.plan(name, "check --clear") for name in plan.run.sibling_clusters)
    return [one for one in plans if one.case.live and one.run.is_over]


def _why_not(plan: Plan, checked: Report) -> str:
    """The schedule would unblock a live run too, but that frees no name."""
    if plan.refusal:
        return plan.refusal.reason
    taken = {(one.kind, one.name) for one in checked.names if one.collides}
    if plan.case.live and (CLUSTER, plan.case.name) not in taken:
        return f"The apply does not create {plan.case.name}, so it may build on the one that stands."
    return "" if plan.run.is_over else "No run that holds the names is known to have expired."
