"""What `destroy` itself does about one cluster: unblock it, finish it, and verify."""

from dataclasses import dataclass, field, replace

from eks_teardown.aws.calls import AWS_ERRORS, explain, is_gone
from eks_teardown.documents.record import Record
from eks_teardown.documents.report import Action, Report
from eks_teardown.documents.request import Request
from eks_teardown.model import CLUSTER, DNS_RECORD, NODEGROUP, Outcome, Power, Resource, Survey, ref
from eks_teardown.operations.destroy.noted import save_state
from eks_teardown.operations.destroy.throttling import patiently
from eks_teardown.operations.runner import Runner
from eks_teardown.policy.case import Case
from eks_teardown.policy.destroy.after_success import fails_a_good_destroy, leftovers_in, own_cluster_lives
from eks_teardown.policy.destroy.holds import covers_this_root
from eks_teardown.policy.facts.state import is_same_cluster
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.outcome import Verdict, blind_spots_of
from eks_teardown.policy.verdict.way_past import run_command
from eks_teardown.reporting.build import report_of, report_without_read
from eks_teardown.resources.names import MAPPING
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.unsupported import kind_and_id
from eks_teardown.stages.admit import new_record
from eks_teardown.stages.context import Context
from eks_teardown.store.records import MemoryBlobs, Records
from eks_teardown.terraform.arguments import Arguments
from eks_teardown.terraform.state import State
from eks_teardown.terraform.state_resource import StateResource
from eks_teardown.values.names import ClusterName

NOT_VERIFIED = "What is left could not be verified."
_READS = 3  # what has just been deleted may still be listed
_GAP = 10.0
WENT = (Action.DELETED, Action.SCHEDULED)


@dataclass
class Target:
    runner: Runner
    request: Request
    state: State  # as it was before the first attempt
    named: ClusterName
    reports: list[Report] = field(default_factory=list)  # of each time that we acted
    gone: tuple[ClusterName, ...] = ()  # the root's other clusters, once confirmed absent
    _live: Resource | None = None  # the cluster, as `why_stale` last saw it

    def __post_init__(self) -> None:
        self._began = self.context.clock.now()

    @property
    def context(self) -> Context:
        return self.runner.context

    def save_state(self) -> None:
        assert self.request.state
        source = save_state(self.state, self.named.name, self.context.aws.place)
        self.request = replace(self.request, state=replace(self.request.state, source=source))

    def is_destroyed_by(self, arguments: Arguments) -> bool:
        cluster = self.state.cluster(self.named)
        return cluster is not None and arguments.surely_destroy(cluster.instance.address)

    def why_stale(self) -> str:
        """Say why the live cluster of this name is not the state's. Raises if it cannot see."""
        context, name = self.context, self.named.name
        record, self._live = self._blank_record(), None
        reader = Reader(context.aws, context.config, record)
        self._live = patiently(lambda: reader.read(ref(CLUSTER, name)), context.clock, context.poll)
        if self._live and is_same_cluster(record.known_cluster, self._live) is False:
            stale = f"The state is stale: the live {name} is not the cluster that it recorded."
            return f"{stale} Terraform would destroy it by name."
        return ""

    def cluster_outside_the_state(self) -> list[StateResource]:
        """Return the named cluster, if the state lacks it and a hold on it would cover the state's run."""
        context, name, live = self.context, self.named.name, self._live
        record = self._blank_record()
        case = Case(Survey({live.ref: live} if live else {}), record, context.config, record.started, False)
        if self.state.cluster(self.named) or (live and not covers_this_root(case, live)):
            return []
        values = {"id": name, "arn": context.aws.place.arn("eks", f"cluster/{name}")}
        values |= {"created_at": live.created.isoformat()} if live and live.created else {}
        return [StateResource("aws_eks_cluster", name, values)]

    def is_gone(self) -> bool:
        """Returns True if it is confirmed absent, or replaced by the next run's."""
        case = self.read().case
        return not case.survey.is_blind_to(CLUSTER) and not own_cluster_lives(case)

    def follow(self, gone: list[ClusterName], now: State) -> None:
        """What it shared with these clusters is its own to clear."""
        assert self.request.state
        noted, self.gone = replace(self.state, source=self.request.state.source), tuple(gone)
        self.request = noted.inform(self.request, self.named, gone)
        self.forget_what_left(now)

    @property
    def was_seen(self) -> bool:
        return self._live is not None

    def lists(self, group: Resource) -> bool:
        cluster = self.state.cluster(self.named)
        return cluster is not None and group.id in cluster.nodegroups(self.state.instances)

    def nodegroups(self, context: Context) -> list[Resource]:
        reader = Reader(context.aws, context.config, self._blank_record())
        return list(filter(None, (reader.read(ref(NODEGROUP, name)) for name in self._listed(context))))

    def to_unblock(self, strays_too: bool) -> Request:
        """A stray is a healthy node group that the state lacks."""
        # Terraform is destroying this very cluster, whichever run made it.
        run = None if self.state.cluster(self.named) else self.request.trigger.run
        trigger = replace(self.request.trigger, power=Power.UNBLOCK, run=run, at=self._began)
        return replace(self.request, trigger=trigger, stray_nodegroups=self._strays() if strays_too else ())

    def to_unblock_only(self, groups: list[Resource]) -> Request:
        return replace(self.to_unblock(strays_too=False), unblock_only=tuple(one.ref for one in groups))

    def verify(self, succeeded: bool) -> Report:
        """Report what `run` would still delete. It only reads."""
        plan = self.read()
        for _ in range(_READS - 1):
            if not (succeeded and (plan.steps or blind_spots_of(plan))):
                break
            self.context.clock.sleep(self.context.poll or _GAP)
            plan = self.read()
        report = self._what_remains(plan, succeeded)
        if not (succeeded and report.outcome.exit_code) or fails_a_good_destroy(plan):
            return report
        is_left = bool(leftovers_in(plan))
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
            found = self._still_exists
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
            plan = self.read()
            if plan.case.survey.is_blind_to(CLUSTER):
                return self.unverified(
                    Outcome.UNBLOCKED, "The cluster could not be read, so it was not verified."
                )
            if own_cluster_lives(plan.case):
                return self.unverified(Outcome.BLOCKED, self._still_exists)
        return self.unverified(Outcome.UNBLOCKED, "-target or -exclude narrowed it, so the rest stays.")

    def unverified(self, outcome: Outcome, reason: str) -> Report:
        record = self._blank_record()
        return report_without_read(record, Verdict(outcome, reason), record.started)

    def forget_what_left(self, now: State) -> None:
        """For a kind that we may be unable to ask about, Terraform's word that it is gone is all there is."""
        later = now.inform(self.request, self.named, self.gone)
        noted, left = self.request.state, later.state
        assert noted and left
        stores = tuple(arn for arn in noted.stores if arn in left.stores)
        unchecked = tuple(named for named in noted.unchecked if named in left.unchecked)
        went = {ref(*named) for arn in noted.stores if arn not in stores and (named := kind_and_id(arn))}
        went |= {named for named in noted.dns.keys() - left.dns.keys() if named.startswith(DNS_RECORD)}
        # Older providers give a mapping no ARN.
        went |= {named for named in self.request.managed.keys() - later.managed if named.startswith(MAPPING)}
        managed = {named: unique_id for named, unique_id in self.request.managed.items() if named not in went}
        state = replace(noted, stores=stores, unchecked=unchecked)
        self.request = replace(self.request, managed=managed, state=state)

    def with_what_we_did(self, report: Report) -> Report:
        told = {row.ref for row in report.resources}
        rows = [row for one in self.reports for row in one.resources if row.ref not in told]
        is_cut_short = report.outcome.exit_code and not told  # so no read shows how our deletes ended
        went = {r.ref: r for r in rows if is_cut_short and r.requested and r.action is Action.UNKNOWN}
        went |= {r.ref: r for r in rows if r.action in WENT}
        issues = dict.fromkeys(issue for one in (*self.reports, report) for issue in one.nodegroup_issues)
        started = min((one.started for one in (*self.reports, report) if one.started), default=None)
        resources = [*went.values(), *report.resources]
        return replace(report, resources=resources, nodegroup_issues=list(issues), started=started)

    def _blank_record(self) -> Record:
        return new_record(self.context, self.request, "", None)

    @property
    def _still_exists(self) -> str:
        return f"The cluster {self.named.name} still exists in {self.context.aws.place}."

    def _strays(self) -> tuple[str, ...]:
        cluster = self.state.cluster(self.named)
        assert cluster is not None
        try:
            listed = self._listed(self.context)
        except AWS_ERRORS as error:
            if not is_gone(error):
                self.runner.listener.warn(f"Could not list the node groups: {explain(error)}")
            return ()
        return tuple(sorted(set(listed) - cluster.nodegroups(self.state.instances)))

    def _listed(self, context: Context) -> list[str]:
        return context.aws.items("eks", "list_nodegroups", "nodegroups", clusterName=self.named.name)

    def read(self) -> Plan:
        """Read and decide afresh, with no earlier inventory."""
        context = replace(self.context, records=Records(MemoryBlobs()))
        return Runner(context).plan(replace(self.request, dry_run=True))

    def carry_out(self, plan: Plan) -> Report:
        self.reports += self.runner.carry_out([plan])
        if self.runner.was_interrupted:
            raise KeyboardInterrupt
        return self.reports[-1]
