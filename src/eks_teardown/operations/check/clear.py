"""`check --clear`: if a run that has expired holds the names, clear it as the schedule would."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from eks_teardown.documents.report import Report
from eks_teardown.errors import BadInput
from eks_teardown.model import CLUSTER, Outcome, Power, ref, split_ref
from eks_teardown.operations.check.barred import wait_for_barred_names
from eks_teardown.operations.check.wait import Check
from eks_teardown.operations.deployed_stack import find_deployment
from eks_teardown.operations.root import Cleared, Member, clear_root
from eks_teardown.operations.runner import Ending, interrupted
from eks_teardown.operations.unattended import Unattended, what_the_stack_keeps, with_scope
from eks_teardown.policy.facts.ownerless import quiet_at
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.rules.gate import refusal_by_name
from eks_teardown.reporting.merged import merged
from eks_teardown.resources.names import LOG_GROUP
from eks_teardown.values.names import ClusterName
from eks_teardown.values.times import format_time


class NotCleared(Exception):
    """Says why no clearing began."""


def check_and_clear(check: Check, patience: timedelta, timeout: timedelta | None) -> Ending:
    """Check, clear and check again, waiting as long as `patience`. Only the check decides the outcome."""
    clock, listener = check.context.clock, check.listener
    report = check.within(timedelta())
    if not report.outcome.exit_code:
        return Ending(report)
    listener.say(report.reason)
    until = clock.now() + patience
    try:
        try:
            unattended, cleared = _clear(check, report, timeout, until)
        except NotCleared:
            if not patience:
                raise
            report, patience = check.within(max(until - clock.now(), timedelta())), timedelta()
            if report.next_run_can_start is not False:
                raise
            unattended, cleared = _clear(check, report, timeout, until)  # the run may have expired meanwhile
    except NotCleared as reason:
        told = f"Nothing was cleared. {reason}"
        listener.warn(told)  # the report's warnings come after a long list
        return Ending(replace(report, warnings=[*report.warnings, told]))

    *others, last = cleared.endings
    teardown = merged([last], others) if last.cluster.name == check.request.cluster else cleared.report
    if cleared.was_interrupted:
        return interrupted(teardown)
    listener.show_others([teardown])
    try:
        records = filter(None, (unattended.context.records.latest(named.name) for named in cleared.turns))
        wait_for_barred_names((entry for one in records for entry in one.entries.values()), clock, listener)
        report = check.within(patience)
    except KeyboardInterrupt:
        return interrupted(teardown)
    except BadInput as error:  # which would say that nothing was touched
        report = replace(report, reason=f"Could not check again: {error}", next_run_can_start=None)
    return Ending(_after(teardown, report))


def _after(teardown: Report, report: Report) -> Report:
    if report.outcome.exit_code and teardown.outcome is Outcome.BLOCKED and teardown.next_command:
        report = replace(report, next_command=teardown.next_command, next_once=teardown.next_once)
    if teardown.outcome is Outcome.CLEAN:
        return replace(report, reason=f"{report.reason} An expired run was cleared first.")
    told = f"Clearing ended {teardown.outcome}: {teardown.reason}"
    return replace(report, warnings=[*report.warnings, told])


def _clear(
    check: Check, checked: Report, timeout: timedelta | None, until: datetime
) -> tuple[Unattended, Cleared]:
    """The request's tags and state prove nothing here, as nobody confirms them."""
    if checked.next_run_can_start is not False:
        raise NotCleared("No name is known to be taken.")
    try:
        unattended = _unattended_for(check, timeout)
        return unattended, clear_root(_members(check, checked, unattended, until), side_by_side=True)
    except BadInput as error:
        raise NotCleared(str(error)) from None


def _unattended_for(check: Check, timeout: timedelta | None) -> Unattended:
    local = with_scope(check.context, check.request.cluster)
    if refusal := refusal_by_name(check.request, local.aws.place, local.config, unattended=True):
        raise NotCleared(refusal.reason)
    if local.config.mode is not Power.FINISH:
        raise NotCleared(f'The configuration has mode = "{local.config.mode}", and --clear needs "finish".')
    stack = find_deployment(local.aws)
    if kept := what_the_stack_keeps(check.context, stack):
        raise NotCleared(
            f"The deployed stack sets {kept}, to keep more. Give its configuration with --config."
        )
    return Unattended(local, stack, check.listener, timeout)


def _members(check: Check, checked: Report, unattended: Unattended, until: datetime) -> list[Member]:
    name, clock = check.request.cluster, check.context.clock
    in_plan = [ref(one.kind, one.name) for one in checked.names if one.collides] if check.plan else []
    creates = tuple(r for r in in_plan if split_ref(r)[0] == LOG_GROUP)
    plan_for = partial(unattended.plan, why="check --clear", creates=creates)
    plan = plan_for(name)
    if _why_not(plan, checked) and (quiet := quiet_at(plan.case)):
        when = format_time(quiet)
        if quiet > until:
            raise NotCleared(f"The log group is too new to clear before {when}. --wait can wait for that.")
        check.listener.say(f"The log group is too new to clear. Waiting until {when}.")
        clock.sleep(max((quiet - clock.now()).total_seconds(), 0))
        plan = plan_for(name)
    why = _why_not(plan, checked)
    # The next apply creates the root's other clusters too. Each goes only if it has expired itself.
    siblings = () if why and plan.case.live else plan.run.sibling_clusters
    others = [one for one in map(plan_for, siblings) if one.case.live and one.run.is_over]
    if why and not others:
        raise NotCleared(why)

    def plan_last(_gone: list[ClusterName]) -> Plan | None:
        try:
            last = plan_for(name) if others else plan
        except BadInput as error:  # too late to say that nothing was cleared
            check.listener.warn(f"Could not go on to {name}: {error}")
            return None
        return None if _why_not(last, checked) else last

    def member(other: Plan) -> Member:
        return Member(ClusterName(other.case.name), unattended.runner, lambda _gone: other)

    return [*map(member, others), Member(ClusterName(name), unattended.runner, plan_last)]


def _why_not(plan: Plan, checked: Report) -> str:
    """The schedule would unblock a live run too, but that frees no name."""
    if plan.refusal:
        return plan.refusal.reason
    taken = {(one.kind, one.name) for one in checked.names if one.collides}
    if plan.case.live and (CLUSTER, plan.case.name) not in taken:
        return f"The apply does not create {plan.case.name}, so it may build on the one that stands."
    not_over = f"No run that holds the names is known to have expired.{plan.run.life_in_words}"
    return "" if plan.run.is_over else not_over
