"""What `destroy` itself does about one cluster: unblock it, finish it, and verify."""

from dataclasses import dataclass, field, replace
from datetime import timedelta

from eks_teardown.aws.calls import AWS_ERRORS, explain, is_gone
from eks_teardown.cli.commands.destroy.objections import objection_to
from eks_teardown.cli.commands.destroy.setbacks import Setbacks
from eks_teardown.cli.commands.run.clear import carry_out
from eks_teardown.cli.output import INTERRUPTED, Output
from eks_teardown.documents.report import Action, Report
from eks_teardown.documents.request import Request
from eks_teardown.model import CLUSTER, Outcome, Power, Ref, ref
from eks_teardown.operations.runner import execution_name
from eks_teardown.policy.case import Case
from eks_teardown.policy.names.collisions import names_in
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.outcome import Verdict, blind_spots_of, run_command
from eks_teardown.reporting.build import report_of, report_without_read
from eks_teardown.resources.unsupported import kind_and_id
from eks_teardown.stages.admit import first_plan, new_record
from eks_teardown.stages.context import Context
from eks_teardown.store.records import MemoryBlobs, Records
from eks_teardown.terraform.arguments import Arguments
from eks_teardown.terraform.state import State
from eks_teardown.values.names import ClusterName

NOT_VERIFIED = "What is left could not be verified."
_READS = 3  # what has just been deleted may still be listed
_GAP = 10.0
_WENT = (Action.DELETED, Action.SCHEDULED)


@dataclass
class Target:
    context: Context
    request: Request
    state: State  # as it was before the first attempt
    named: ClusterName
    output: Output
    reports: list[Report] = field(default_factory=list)  # of each time that we acted
    gone: tuple[ClusterName, ...] = ()  # the root's other clusters, once confirmed absent

    def is_destroyed_by(self, arguments: Arguments) -> bool:
        cluster = self.state.cluster(self.named)
        return cluster is not None and arguments.surely_destroy(cluster.instance.address)

    def objection(self, setbacks: Setbacks) -> Verdict | None:
        """Why Terraform must not make an attempt now."""
        with setbacks.trying_to(f"see whether {self.named.name} is held"):
            return objection_to(self.context, new_record(self.context, self.request, "", None), setbacks)
        return None

    def is_gone(self) -> bool:
        """Confirmed absent, or replaced by the next run's."""
        case = self._read().case
        return not case.survey.is_blind_to(CLUSTER) and not _own_cluster_lives(case)

    def is_absent(self) -> bool:
        case = self._read().case
        return case.survey.confirms_absent(case.cluster_ref)

    def follow(self, gone: list[ClusterName], now: State) -> None:
        """What it shared with these clusters is its own to clear."""
        assert self.request.state
        noted, self.gone = replace(self.state, source=self.request.state.source), tuple(gone)
        self.request = noted.inform(self.request, self.named, gone)
        self.forget_what_left(now)

    def unblock(self, arguments: Arguments, timeout: timedelta | None) -> bool:
        """Says what it found and did. Returns whether it deleted anything."""
        # Terraform is destroying this very cluster, whichever run made it.
        run = None if self.state.cluster(self.named) else self.request.trigger.run
        trigger = replace(self.request.trigger, power=Power.UNBLOCK, run=run)
        strays = self._strays() if self.is_destroyed_by(arguments) else ()
        plan = self._first_plan(replace(self.request, trigger=trigger, stray_nodegroups=strays), timeout)
        if not plan.steps:
            self.output.say(f"Deleted nothing: {_why_nothing(plan)}")
            return False
        for step in plan.steps:
            if not step.automatic:
                self.output.say(f"Found {step.resource}: {step.proof}.")
        report = self._carry_out(plan)
        went = [f"{row.label or row.kind} {row.id}" for row in report.resources if row.action in _WENT]
        rest = "" if report.outcome is Outcome.UNBLOCKED else f" {report.reason}"
        self.output.say(f"Deleted {', '.join(went) or 'nothing'}.{rest}")
        return bool(went)

    def finish(self, timeout: timedelta | None) -> Report:
        plan = self._first_plan(self.request, timeout)
        return report_of(plan) if plan.refusal else self._carry_out(plan)

    def has_only_stragglers(self) -> bool:
        """What the cluster made is in no state, so no destroy removes it. The rest may be another root's."""
        plan = self._read()
        resources = [step.resource for step in plan.steps if not step.automatic and not step.resource.lingers]
        return bool(resources) and not plan.case.live and all(resource.controlled for resource in resources)

    def verify(self, succeeded: bool) -> Report:
        """Read-only. Whatever `run` would still delete is what remains."""
        plan = self._read()
        for _ in range(_READS - 1):
            if not (succeeded and (plan.steps or blind_spots_of(plan))):
                break
            self.context.clock.sleep(self.context.poll or _GAP)
            plan = self._read()
        report = self._what_remains(plan, succeeded)
        if not (succeeded and report.outcome.exit_code) or _shows_a_collision(plan):
            return report
        # Neither a failed read, another run's cluster nor a harmless leftover fails a good destroy.
        is_left = bool(_leftovers_in(plan))
        return replace(
            report,
            outcome=Outcome.UNBLOCKED,
            reason="Nothing that is left is known to collide." if is_left else NOT_VERIFIED,
            warnings=[*report.warnings, report.reason],
            next_command=report.next_command if is_left else "",
        )

    def _what_remains(self, plan: Plan, succeeded: bool) -> Report:
        if plan.refusal or not (plan.steps or plan.case.live):
            return report_of(plan)
        if not plan.case.live or plan.case.state.staleness:
            found = f"Of the run's resources, {sum(not s.automatic for s in plan.steps)} still exist."
        else:
            found = f"The cluster {self.named.name} still exists in {self.context.aws.place}."
            found += " Did the destroy run in another region or account?" if succeeded else ""
        report = report_of(plan, found if plan.steps or not plan.case.state.staleness else "")
        live = None if plan.case.state.staleness else plan.case.live
        if live and self.state.cluster(self.named) and plan.case.run_of(live) != self.request.trigger.run:
            report = replace(report, next_command=run_command(plan, with_run=False))  # it would be refused
        proofs = {step.resource.ref: f"it is still there ({step.proof})" for step in plan.steps}
        return replace(
            report, resources=[replace(r, reason=proofs.get(r.ref, r.reason)) for r in report.resources]
        )

    def verify_narrowed(self, arguments: Arguments) -> Report:
        """The rest was meant to stay, so only a cluster that was a target must be gone."""
        if self.is_destroyed_by(arguments):
            plan = self._read()
            if plan.case.survey.is_blind_to(CLUSTER):
                return self.unverified(
                    Outcome.UNBLOCKED, "The cluster could not be read, so it was not verified."
                )
            if _own_cluster_lives(plan.case):
                found = f"The cluster {self.named.name} still exists in {self.context.aws.place}."
                return self.unverified(Outcome.BLOCKED, found)
        return self.unverified(Outcome.UNBLOCKED, "-target or -exclude narrowed it, so the rest stays.")

    def unverified(self, outcome: Outcome, reason: str) -> Report:
        record = new_record(self.context, self.request, "", None)
        return report_without_read(record, Verdict(outcome, reason), record.started)

    def forget_what_left(self, now: State) -> None:
        """For a kind that we may be unable to ask about, Terraform's word that it is gone is all there is."""
        noted, left = self.request.state, now.inform(self.request, self.named, self.gone).state
        assert noted and left
        stores = tuple(arn for arn in noted.stores if arn in left.stores)
        unchecked = tuple(named for named in noted.unchecked if named in left.unchecked)
        went = {ref(*named) for arn in noted.stores if arn not in stores and (named := kind_and_id(arn))}
        managed = {named: unique_id for named, unique_id in self.request.managed.items() if named not in went}
        state = replace(noted, stores=stores, unchecked=unchecked)
        self.request = replace(self.request, managed=managed, state=state)

    def with_what_we_did(self, report: Report) -> Report:
        told = {row.ref for row in report.resources}
        went = {
            r.ref: r for one in self.reports for r in one.resources if r.action in _WENT and r.ref not in told
        }
        issues = dict.fromkeys(issue for one in (*self.reports, report) for issue in one.nodegroup_issues)
        return replace(report, resources=[*went.values(), *report.resources], nodegroup_issues=list(issues))

    def _strays(self) -> tuple[str, ...]:
        cluster = self.state.cluster(self.named)
        assert cluster is not None
        try:
            listed = self.context.aws.items(
                "eks", "list_nodegroups", "nodegroups", clusterName=self.named.name
            )
        except AWS_ERRORS as error:
            if not is_gone(error):
                self.output.say(f"Could not list the node groups: {explain(error)}", "yellow")
            return ()
        return tuple(sorted(set(listed) - cluster.nodegroups(self.state.instances)))

    def _first_plan(self, request: Request, timeout: timedelta | None) -> Plan:
        return first_plan(self.context, new_record(self.context, request, execution_name(), timeout))

    def _read(self) -> Plan:
        context = replace(self.context, records=Records(MemoryBlobs()))
        return first_plan(context, new_record(context, replace(self.request, dry_run=True), "", None))

    def _carry_out(self, plan: Plan) -> Report:
        self.context.records.save(plan.case.record)
        self.context.records.make_latest(plan.case.record)
        report, code = carry_out(self.context, plan, self.output)
        self.reports.append(report)
        if code == INTERRUPTED:
            raise KeyboardInterrupt
        return report


def _own_cluster_lives(case: Case) -> bool:
    return bool(case.live and not case.state.staleness)


def _leftovers_in(plan: Plan) -> set[Ref]:
    seen = plan.case.survey.resources
    staying = {r for r, stay in plan.stays.items() if stay.blocks_clean and not seen[r].unreadable}
    return staying | {step.resource.ref for step in plan.steps}


def _shows_a_collision(plan: Plan) -> bool:
    colliding = {holder.resource.ref for holder in names_in(plan.case).holders}
    return _own_cluster_lives(plan.case) or bool(colliding & _leftovers_in(plan))


def _why_nothing(plan: Plan) -> str:
    report = report_of(plan)
    if report.outcome in (Outcome.REFUSED, Outcome.BLOCKED):
        return report.reason
    if not plan.case.live:
        return f"there is no cluster {plan.case.name}, so no node group is in the way."
    return f"{plan.case.name} has no node group that has failed, and no stray one is in the way."
