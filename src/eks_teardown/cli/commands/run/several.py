"""All the clusters of one state, under one question. What they share goes with the last."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import NoReturn

from eks_teardown.cli.commands.run.clear import is_confirmed
from eks_teardown.cli.narrator import Narrator
from eks_teardown.cli.output import INTERRUPTED, Output
from eks_teardown.cli.progress import Progress
from eks_teardown.cli.refusals import refuse_elsewhere
from eks_teardown.cli.selection import Selection, chosen_in, request_in
from eks_teardown.documents.report import Action, Report
from eks_teardown.documents.request import Request
from eks_teardown.model import Outcome, Resource
from eks_teardown.operations.root import Member, clear_root
from eks_teardown.operations.runner import Runner, execution_name
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.outcome import blind_spots_of, verdict_of
from eks_teardown.reporting.build import INCOMPLETE, preview_of, report_of
from eks_teardown.reporting.merged import merged
from eks_teardown.reporting.text import counted
from eks_teardown.stages.admit import first_plan, new_record
from eks_teardown.stages.context import Context
from eks_teardown.stages.step import take_in
from eks_teardown.terraform.state import State
from eks_teardown.values.names import ClusterName

_Going = list[tuple[str, Resource]]  # each with its region


@dataclass
class _Member:
    """Both inventories are taken before the question, so that nothing made after it goes."""

    named: ClusterName
    context: Context
    alone: Plan  # if a cluster before it stays
    shared: Plan  # once those in `after` have gone
    after: list[ClusterName]


class Root:
    def __init__(
        self,
        state: State,
        asked: Selection,
        context_in: Callable[[str | None], Context],
        output: Output,
        timeout: timedelta | None = None,
    ) -> None:
        self._output, self._timeout = output, timeout
        self._members: list[_Member] = []
        going: list[ClusterName] = []
        for cluster in state.in_order:
            named = chosen_in(state, replace(asked, cluster=cluster), output)
            output.about(named.name)
            context, request = context_in(named.region), request_in(state, named, asked)
            output.announce(context.aws.place)
            refuse_elsewhere(request, context.aws, context.config, output)
            alone, last = self._read(context, request), state.inform(request, named, going)
            shared = alone if last == request else self._read(context, last)
            self._members.append(_Member(named, context, alone, shared, list(going)))
            going += [named] * _would_be_gone(shared)

    def preview(self) -> tuple[Report, list[Plan]]:
        """Each is decided as if all that goes before it had gone."""
        going: _Going = []
        first = [_foresee(member.shared, going) for member in self._members]
        again = [*(_foresee(member.shared, going) for member in self._members[:-1]), first[-1]]
        endings = [preview_of(plan) for plan in again]
        report = merged(endings, [preview_of(plan) for plan in first])
        count = sum(row.action is Action.WOULD_DELETE for row in report.resources)
        names = ", ".join(member.named.name for member in self._members)
        reason = f"{counted(count, 'resource')} would be deleted, for {names}."
        # An ending's own reason counts only what is left for its second turn.
        worst = max(again, key=lambda plan: (bool(blind_spots_of(plan)), verdict_of(plan).outcome.exit_code))
        ending = verdict_of(worst)
        if blind_spots_of(worst):
            report = replace(report, reason=f"{ending.reason} {INCOMPLETE} {reason}")
        elif count:
            if ending.outcome.exit_code:
                reason += f" For {worst.case.name}, it would end {ending.outcome}: {ending.reason}"
            report = replace(report, outcome=Outcome.PLANNED, reason=reason, would_end=ending.outcome)
        return replace(report, next_command=""), [*first, *again]

    def clear(self, yes: bool, on_yes: Callable[[], None]) -> NoReturn:
        shown, plans = self.preview()
        if any(plan.steps for plan in plans):
            self._output.preview(shown)
            if not (yes or is_confirmed(self._output, plans, shown)):
                self._output.finish(replace(shown, reason="Declined. No write was made."), brief=True)
        elif not yes:
            self._output.finish(merged([report_of(member.shared) for member in self._members]))
        on_yes()
        cleared = clear_root([self._turns_of(member) for member in self._members])
        self._output.finish(cleared.report, INTERRUPTED if cleared.was_interrupted else None)

    def _turns_of(self, member: _Member) -> Member:
        runner, began = Runner(member.context, Narrator(self._output)), member.context.clock.now()

        def plan(gone: list[ClusterName]) -> Plan:
            chosen = member.shared if set(member.after) <= set(gone) else member.alone
            chosen.case.record.deadline += began - chosen.case.record.started
            return chosen

        def plan_again(first: Plan) -> Plan:
            record = replace(runner.saved(first), report=None, watch=None)
            return replace(first, case=replace(first.case, record=record))

        return Member(member.named, runner, plan, plan_again)

    def _read(self, context: Context, request: Request) -> Plan:
        with Progress(self._output.stderr, context.clock):
            return first_plan(context, new_record(context, request, execution_name(), self._timeout))


def _foresee(plan: Plan, going: _Going) -> Plan:
    case, region = plan.case, plan.case.record.place.region
    gone = {resource.ref for its, resource in going if its == region or resource.is_global}
    clusters = {resource.arn for _, resource in going if resource.is_of_cluster}
    left = {
        reference: resource
        for reference, resource in case.survey.resources.items()
        if reference not in gone and not (resource.neighbour_in and resource.arn in clusters)
    }
    foreseen = take_in(
        replace(case, survey=replace(case.survey, resources=left), record=deepcopy(case.record))
    )
    going += [(region, step.resource) for step in foreseen.steps]
    return foreseen


def _is_absent(plan: Plan) -> bool:
    return plan.case.survey.confirms_absent(plan.case.cluster_ref)


def _would_be_gone(plan: Plan) -> bool:
    return _is_absent(plan) or any(step.resource.ref == plan.case.cluster_ref for step in plan.steps)
