"""What `plan` shows and `run` carries out, on a person's word: one cluster, or all those of one state."""

from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import timedelta

from eks_teardown.documents.report import Action, Report
from eks_teardown.documents.request import Request
from eks_teardown.model import Outcome, Power, Resource
from eks_teardown.operations.adopt.leftovers import unmarked_beside
from eks_teardown.operations.listener import Listener
from eks_teardown.operations.root import Member, clear_root
from eks_teardown.operations.runner import Ending, Runner, execution_name, interrupted
from eks_teardown.operations.unasked import NOT_SHOWN, decide_unasked
from eks_teardown.policy.names.collisions import names_in, of_the_leading_run
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.rules.gate import refusal_by_name
from eks_teardown.policy.verdict.outcome import Verdict, blind_spots_of, verdict_of
from eks_teardown.reporting.build import (
    INCOMPLETE,
    preview_of,
    report_of,
    report_of_plan,
    report_without_read,
)
from eks_teardown.reporting.merged import merged, severity
from eks_teardown.reporting.text import counted
from eks_teardown.stages.admit import new_record
from eks_teardown.stages.context import Context
from eks_teardown.stages.step import take_in
from eks_teardown.terraform.state import State
from eks_teardown.values.names import ClusterName

_Going = list[tuple[str, Resource]]  # each with its region


@dataclass
class _Cluster:
    """Both inventories are taken before the question, so that nothing made after it goes."""

    named: ClusterName
    runner: Runner
    alone: Plan  # if a cluster before it stays
    shared: Plan  # once those in `after` have gone
    after: list[ClusterName]
    warning: str  # of what has no mark


class Proposal:
    def __init__(self, listener: Listener, timeout: timedelta | None = None) -> None:
        self._listener, self._timeout = listener, timeout
        self._clusters: list[_Cluster] = []

    def add(self, context: Context, request: Request, of: tuple[State, ClusterName] | None = None) -> None:
        """Read one more cluster. `of` places it in a state that has several."""
        runner = Runner(context, self._listener)
        if self._clusters:  # what its run has made while we read the others is a sign of life
            asked = request.trigger.at or self._clusters[0].alone.case.record.started
            request = replace(request, trigger=replace(request.trigger, at=asked))
        going = [one.named for one in self._clusters if _would_be_gone(one.shared)]
        named = of[1] if of else ClusterName(request.cluster)
        last = of[0].inform(request, named, going) if of else request
        with self._listener.watch(context.clock):
            alone = runner.plan(request, self._timeout)
            shared = alone if last == request else runner.plan(last, self._timeout)
        unmarked = unmarked_beside(alone, context, self._listener)
        if unmarked.adoptable:
            asked = request.trigger.at or alone.case.record.started
            request = replace(request, trigger=replace(request.trigger, at=asked))
            alone = shared = runner.plan(replace(request, adoptable=unmarked.adoptable), self._timeout)
        self._clusters.append(_Cluster(named, runner, alone, shared, going, unmarked.warning))

    def preview(self) -> tuple[Report, list[Plan]]:
        """Return what would be done, and the plans that say so."""
        plans = [cluster.shared for cluster in self._clusters]
        if len(plans) > 1:
            report, plans = _preview_of_several(plans, [one.runner.context for one in self._clusters])
        else:
            report = (report_of_plan if plans[0].case.dry else preview_of)(plans[0])
        cautions = (_caution(cluster.runner.context, cluster.shared) for cluster in self._clusters)
        return self._warned(replace(report, warnings=[*filter(None, cautions), *report.warnings])), plans

    def ending_without_a_yes(self) -> Report | None:
        """Where there is nothing to ask about, say how things stand, unless an earlier yes still counts."""
        plans = [cluster.shared for cluster in self._clusters]
        if all(map(_was_cut_short, plans)):
            return None
        return self._warned(merged([report_of(plan) for plan in plans]))

    def carry_out(self) -> Ending:
        cleared = clear_root([_member(cluster) for cluster in self._clusters])
        report = self._warned(cleared.report)
        return interrupted(report) if cleared.was_interrupted else Ending(report)

    def _warned(self, report: Report) -> Report:
        return replace(report, warnings=[*report.warnings, *(c.warning for c in self._clusters if c.warning)])


def refusal_before_any_read(context: Context, request: Request) -> Report | None:
    if refusal := refusal_by_name(request, context.aws.place, context.config, context.unattended):
        record = new_record(context, request, execution_name(), None)
        record.add_trigger(request.trigger)
        return report_without_read(record, Verdict(Outcome.REFUSED, refusal.reason), record.started)
    return None


def _member(cluster: _Cluster) -> Member:
    began = cluster.runner.context.clock.now()

    def plan(gone: list[ClusterName]) -> Plan:
        chosen = cluster.shared if set(cluster.after) <= set(gone) else cluster.alone
        record = chosen.case.record
        record.deadline += began - record.started  # the time spent on the question is not the run's
        return chosen

    def plan_again(first: Plan) -> Plan:
        record = replace(cluster.runner.saved(first), report=None, watch=None)
        return replace(first, case=replace(first.case, record=record))

    return Member(cluster.named, cluster.runner, plan, plan_again)


def _caution(context: Context, plan: Plan) -> str:
    """Say so if only the person's word shows a run to be over."""
    case = plan.case
    if not plan.steps or case.record.request.trigger.power is not Power.FINISH or not plan.run.is_due:
        return ""
    going = {step.resource.ref: step.resource for step in plan.steps}
    holders = [holder for holder in names_in(case).holders if holder.resource.ref in {*going, *plan.stays}]
    if case.live and not plan.run.cluster_is_due:
        holders = [holder for holder in holders if holder.resource.ref in going]
    resources = [holder.resource for holder in of_the_leading_run(holders, case)]
    unasked = decide_unasked(context, case.name, case.survey)
    if not unasked.is_over(resources):
        return f"{NOT_SHOWN}, so what {case.name} has would go on your word alone.{unasked.nearly(resources)}"
    if runs := {run for reference, run in unasked.of_open_runs.items() if reference in going}:
        who = " and ".join(sorted(f"run {run}" if run else "a run with no run tag" for run in runs))
        return f"What {who} made would go too, on your word alone. It may be at work."
    return ""


def _preview_of_several(plans: list[Plan], contexts: list[Context]) -> tuple[Report, list[Plan]]:
    """Each is decided as if all that goes before it had gone."""
    going: _Going = []
    turns = list(zip(contexts, plans, strict=True))
    first = [_foresee(*turn, going) for turn in turns]
    again = [*(_foresee(*turn, going) for turn in turns[:-1]), first[-1]]
    report = merged([preview_of(plan) for plan in again], [preview_of(plan) for plan in first])
    count = sum(row.action is Action.WOULD_DELETE for row in report.resources)
    names = ", ".join(plan.case.name for plan in plans)
    reason = f"{counted(count, 'resource')} would be deleted, for {names}."
    # An ending's own reason counts only what is left for its second turn.
    worst = max(again, key=lambda plan: (bool(blind_spots_of(plan)), severity(verdict_of(plan).outcome)))
    ending = verdict_of(worst)
    if blind_spots_of(worst):
        report = replace(report, reason=f"{ending.reason} {INCOMPLETE} {reason}")
    elif count:
        if ending.outcome.exit_code:
            reason += f" For {worst.case.name}, it would end {ending.outcome}: {ending.reason}"
        report = replace(report, outcome=Outcome.PLANNED, reason=reason, would_end=ending.outcome)
    return replace(report, next_command=""), [*first, *again]


def _foresee(context: Context, plan: Plan, going: _Going) -> Plan:
    case, region = plan.case, plan.case.record.place.region
    gone = {resource.ref for its, resource in going if its == region or resource.is_global}
    clusters = {resource.arn for _, resource in going if resource.is_of_cluster}
    left = {
        reference: resource
        for reference, resource in case.survey.resources.items()
        if reference not in gone and not (resource.neighbour_in and resource.arn in clusters)
    }
    ahead = replace(case, survey=replace(case.survey, resources=left), record=deepcopy(case.record))
    foreseen = take_in(context, ahead, case.survey)
    going += [(region, step.resource) for step in foreseen.steps]
    return foreseen


def _would_be_gone(plan: Plan) -> bool:
    cluster = plan.case.cluster_ref
    return plan.case.survey.confirms_absent(cluster) or any(s.resource.ref == cluster for s in plan.steps)


def _was_cut_short(plan: Plan) -> bool:
    """An earlier run had its yes and deleted everything, but did not end its watch for what comes back."""
    return any(t.power is Power.FINISH for t in plan.case.record.owed) and not blind_spots_of(plan)
