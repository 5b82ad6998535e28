"""What follows the last attempt: the finish, the check of what is left, and the report."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

from eks_teardown.documents.report import Action, Report, Subject
from eks_teardown.documents.request import Recorded
from eks_teardown.model import DNS_RECORD, Outcome
from eks_teardown.operations.destroy.noted import note_state
from eks_teardown.operations.destroy.root import Root
from eks_teardown.operations.destroy.target import NOT_VERIFIED, WENT, Target
from eks_teardown.operations.listener import Listener
from eks_teardown.operations.root import Member, clear_root
from eks_teardown.policy.destroy.after_success import has_only_stragglers
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.outcome import Verdict
from eks_teardown.reporting.merged import merged
from eks_teardown.terraform.keeping import keeping_by
from eks_teardown.terraform.kubernetes_objects import kubernetes_objects_in
from eks_teardown.terraform.protection import Protection
from eks_teardown.terraform.resource_types import is_item, named_by
from eks_teardown.terraform.state import State
from eks_teardown.terraform.state_resource import StateResource
from eks_teardown.values.names import ClusterName

_BEHIND = "The state still lists what was deleted behind its back. Destroy again, or discard it."
_ONLY_UNBLOCKED = "So we delete nothing but failed node groups. Mend that, and destroy again."
_GONE = (*WENT, Action.ALREADY_GONE)


@dataclass
class Endings:
    root: Root
    targets: list[Target]
    listener: Listener
    time_left: Callable[[], timedelta | None]
    is_informed: bool
    misses_a_cluster: bool

    def after_success(self, lead: str, finish: bool) -> Report:
        return self._judged(lambda: self._succeeded(lead, finish), lead, finish, Outcome.UNBLOCKED)

    def after_failure(self, lead: str, finish: bool) -> Report:
        """End a destroy that Terraform agreed to."""
        return self._with_state_rm(self._judged(lambda: self._failed(lead, finish), lead, finish))

    def without_consent(self, lead: str) -> Report:
        """List what is left, with no command that deletes it: that would overrule Terraform too."""
        lead = f"{lead} {_ONLY_UNBLOCKED}"
        report = self._judged(lambda: self._failed(lead, finish=False), lead, finish=False)
        return replace(
            report, next_command="", resources=[replace(row, command="") for row in report.resources]
        )

    def refused(self, objection: Verdict, consequence: str) -> Report:
        report = self.stopped(f"{objection.reason} {consequence}", objection.outcome)
        return replace(report, next_command=objection.next_command)

    def stopped(self, reason: str, outcome: Outcome = Outcome.BLOCKED) -> Report:
        if not self.targets:
            return Report(outcome=outcome, reason=reason, cluster=Subject("", "", ""))
        return self._merged(reason, [target.unverified(outcome, "") for target in self.targets])

    def _judged(
        self, judge: Callable[[], Report], lead: str, finish: bool, fallback: Outcome = Outcome.BLOCKED
    ) -> Report:
        """If we cannot tell what is left, Terraform's own result stands."""
        if self.is_informed and (self.targets or not self.misses_a_cluster):
            with self.root.setbacks.trying_to("finish or verify" if finish else "verify"):
                return judge()
        return self.stopped(f"{lead} {NOT_VERIFIED}", fallback)

    def _succeeded(self, lead: str, finish: bool) -> Report:
        if not self.targets:
            return self._without_cluster(Outcome.NOT_FOUND, lead)
        if self.root.is_narrowed:
            arguments = self.root.program.arguments
            return self._merged(lead, [target.verify_narrowed(arguments) for target in self.targets])
        for target in self.targets:
            target.forget_what_left(replace(self.root.state, instances=[]))
            if finish:
                self._clear_stragglers(target)
        report = self._merged(lead, [_as_clean(self._verified(target, finish)) for target in self.targets])
        if report.outcome is Outcome.CLEAN and self.misses_a_cluster:
            return replace(report, outcome=Outcome.UNBLOCKED, next_run_can_start=None)
        return report

    def _verified(self, target: Target, finish: bool) -> Report:
        """EKS's log group may come back between two reads, or the first may have failed."""
        report = target.verify(succeeded=True)
        is_news = finish and report.outcome.exit_code and self._clear_stragglers(target)
        return target.verify(succeeded=True) if is_news else report

    def _clear_stragglers(self, target: Target) -> bool:
        if not has_only_stragglers(target.read()):
            return False
        self.listener.say("Clearing what the cluster itself left, as --finish asks.")
        target.carry_out(target.runner.plan(target.request, self.time_left()))
        return True

    def _failed(self, lead: str, finish: bool) -> Report:
        if not self.targets:
            return self._without_cluster(Outcome.BLOCKED, lead)
        if self.root.is_narrowed:
            return self.stopped(f"{lead} -target or -exclude narrowed it, so it never leads to a finish.")
        state = self._pulled_again()
        if finish and self.time_left() != timedelta():
            return self._finished(lead, state)
        report = self._merged(lead, [target.verify(succeeded=False) for target in self.targets])
        # What it failed on may be nothing that we can see.
        return report if report.outcome.exit_code else replace(report, outcome=Outcome.BLOCKED)

    def _finished(self, lead: str, state: State) -> Report:
        self.listener.say("Clearing the rest, as --finish asks.")
        self._keep_the_forgotten()
        for later in self.targets[1:]:  # what its run makes while it waits its turn is a sign of life
            trigger = replace(later.request.trigger, at=self.root.clock.now())
            later.request = replace(later.request, trigger=trigger)
        cleared = clear_root([self._member(target, state) for target in self.targets])
        for target in self.targets:
            target.reports += cleared.turns.get(target.named, [])
        if cleared.was_interrupted:
            raise KeyboardInterrupt
        report = self._merged(lead, list(map(_as_clean, cleared.endings)))
        is_alive = report.outcome is Outcome.UNBLOCKED and not report.is_cleared
        if is_alive and self._keeps_what_was_listed(report):
            return replace(report, outcome=Outcome.BLOCKED)  # its run has shown life, so the failure stands
        if not report.outcome.exit_code and (left := self._out_of_reach(report, state)):
            types = ", ".join(sorted({one.type for one in left}))
            reason = f"{lead} The finish could not reach all that the state lists: {types}. Destroy again."
            return replace(report, outcome=Outcome.BLOCKED, reason=reason, next_run_can_start=None)
        acted = any(row.action in _GONE for row in report.resources)
        return replace(report, warnings=[*report.warnings, *([_BEHIND] if acted else [])])

    def _keeps_what_was_listed(self, report: Report) -> bool:
        kept = {row.ref for row in report.resources if row.action is Action.KEPT}
        return any(not kept.isdisjoint(target.request.managed) for target in self.targets)

    def _keep_the_forgotten(self) -> None:
        keeping = keeping_by(Protection(forgotten=self.root.declared.forgotten), self.root.state.instances)
        for target in self.targets:
            target.request = replace(target.request, keeping=keeping)

    def _member(self, target: Target, state: State) -> Member:
        def plan(gone: list[ClusterName]) -> Plan:
            if gone:
                target.follow(gone, state)
            return target.runner.plan(target.request, self.time_left())

        def plan_again(_first: Plan) -> Plan | None:
            return None if self.time_left() == timedelta() else plan([])

        return Member(target.named, target.runner, plan, plan_again)

    def _out_of_reach(self, report: Report, state: State) -> list[StateResource]:
        """List what Terraform left and we cannot answer for: another kind, or another region's."""
        settled = {row.ref for row in report.resources if row.action in _GONE}
        settled.update(*(target.request.managed for target in self.targets))
        items = (one for one in state.instances if is_item(one.type) and one.get("id") and not one.is_skipped)
        return [one for one in items if not ((known := named_by(one)) and known[0] in settled)]

    def _pulled_again(self) -> State:
        recorded = [target.request.state for target in self.targets]
        goes_by_its_word = any(
            one and (one.stores or one.unchecked or _lists_a_record(one)) for one in recorded
        )
        if goes_by_its_word or len(self.root.state.clusters) > 1:
            with self.root.setbacks.trying_to("read the state again"):  # then all that was noted still counts
                state = note_state(self.root.program.pull(), self.root.config)
                for target in self.targets:
                    target.forget_what_left(state)
                return state
        return self.root.state

    def _with_state_rm(self, report: Report) -> Report:
        """Objects of a cluster that has gone fail every later destroy, and keep all that they depend on."""
        program = self.root.program
        with self.root.setbacks.trying_to("list the state's Kubernetes objects"):
            addresses = kubernetes_objects_in(program.pull()) if self.targets and self.is_informed else []
            if addresses and all(target.is_gone() for target in self.targets):
                command = program.state_rm(addresses)
                advice = (
                    "The cluster has gone, and Terraform cannot destroy its Kubernetes objects. "
                    "Remove them from the state, but none of another cluster's, then destroy again:"
                )
                self.listener.warn(advice)
                self.listener.offer(command)
                warnings = [*(one for one in report.warnings if one != _BEHIND), f"{advice} {command}"]
                return replace(report, warnings=warnings, next_command=report.next_command or command)
        return report

    def _without_cluster(self, outcome: Outcome, lead: str) -> Report:
        reason = f"{lead} {self.root.state.without_cluster()} Nothing was verified."
        return Report(outcome=outcome, reason=reason, cluster=Subject("", "", ""))

    def _merged(self, lead: str, endings: list[Report]) -> Report:
        """With several clusters, the one that fared worst leads."""
        reports = [target.with_what_we_did(one) for target, one in zip(self.targets, endings, strict=True)]
        report = merged(reports)
        return replace(report, reason=" ".join(dict.fromkeys([lead, report.reason])).strip())


def _lists_a_record(state: Recorded) -> bool:
    return any(named.startswith(DNS_RECORD) for named in state.dns)


def _as_clean(report: Report) -> Report:
    """The state showed that there was something, so to find nothing is more than `not_found`."""
    if report.outcome is not Outcome.NOT_FOUND:
        return report
    if report.next_run_can_start is False:
        return replace(report, outcome=Outcome.UNBLOCKED, is_cleared=True)
    return replace(report, outcome=Outcome.CLEAN)
