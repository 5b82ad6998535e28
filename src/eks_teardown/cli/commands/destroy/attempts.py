"""The loop round `terraform destroy`, and how it ends."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from eks_teardown.cli.commands.destroy.saved_state import note_state
from eks_teardown.cli.commands.destroy.setbacks import Setbacks
from eks_teardown.cli.commands.destroy.target import NOT_VERIFIED, Target
from eks_teardown.cli.output import INTERRUPTED, Output
from eks_teardown.config import Config
from eks_teardown.documents.report import Action, Report, Subject
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome
from eks_teardown.reporting.merged import merged
from eks_teardown.reporting.terminal import Page
from eks_teardown.terraform.kubernetes_objects import kubernetes_objects_in
from eks_teardown.terraform.program import Attempt, Program
from eks_teardown.terraform.resource_types import is_item, named_by
from eks_teardown.terraform.state import State
from eks_teardown.terraform.state_resource import StateResource
from eks_teardown.values.names import ClusterName
from eks_teardown.values.times import Clock

_PAUSE = 30.0  # with nothing to unblock, only time can help: AWS is slow to release an interface
_BEHIND = "The state still lists what was deleted behind its back. Destroy again, or discard it."
_GONE = (Action.DELETED, Action.SCHEDULED, Action.ALREADY_GONE)


@dataclass
class Destroy:
    program: Program
    state: State
    targets: list[Target]
    config: Config
    output: Output
    clock: Clock
    poll: float | None
    deadline: datetime | None
    setbacks: Setbacks
    is_informed: bool = True  # of the configuration, the state and the region, so we may delete and verify
    misses_a_cluster: bool = False  # one in the state is out of our reach

    def carry_out(self, attempts: int, finish: bool) -> tuple[Report, int | None]:
        """The report, and the exit code if it is not the outcome's."""
        self.output.writes_have_begun = True
        code = None
        try:
            report = self._attempts(attempts, finish)
        except KeyboardInterrupt:
            report, code = self._stopped("Interrupted, so nothing more was deleted or verified."), INTERRUPTED
        except BadInput as error:  # too late to say that nothing was touched
            report = self._stopped(f"Stopped: {error}")
        return replace(report, warnings=[*self.setbacks.warnings, *report.warnings]), code

    def _attempts(self, most: int, finish: bool) -> Report:
        what = f"{self.program.name} destroy"
        for number in range(1, most + 1):
            self.output.say(f"{what}, attempt {number} of {most}", "bold")
            attempt = self._attempt()
            if attempt.stopped:
                return self._stopped(f"{what} {attempt.stopped}, so nothing more was deleted.")
            if not attempt.code:
                lead = f"{what} succeeded{f' at attempt {number}' if number > 1 else ''}."
                return self._ending(self._after_success, lead, finish, Outcome.UNBLOCKED)
            self.output.say(f"{what} failed with exit code {attempt.code}.", "yellow")
            if number == most or self._time_is_up:
                break
            self._unblock()
            # Waiting takes minutes, in which a hold or the next run's cluster may have come.
            if objection := next(filter(None, (t.objection(self.setbacks) for t in self.targets)), None):
                stopped = self._stopped(f"{objection.reason} {what} was not tried again.")
                return replace(stopped, outcome=objection.outcome)
            if self._time_is_up:
                break
        failed = f"{what} failed {'once' if number == 1 else f'{number} times'}"
        lead = f"{failed}{', and time ran out' if self._time_is_up else ''}."
        return self._with_state_rm(self._ending(self._after_failure, lead, finish, Outcome.BLOCKED))

    def _ending(
        self, judge: Callable[[str, bool], Report], lead: str, finish: bool, fallback: Outcome
    ) -> Report:
        """If we cannot tell what is left, Terraform's own result stands."""
        if self.is_informed and (self.targets or not self.misses_a_cluster):
            with self.setbacks.trying_to("finish or verify" if finish else "verify"):
                return judge(lead, finish)
        return self._stopped(f"{lead} {NOT_VERIFIED}", fallback)

    def _attempt(self) -> Attempt:
        sys.stdout.flush()
        sys.stderr.flush()
        out = sys.stderr if self.output.as_json else sys.stdout
        try:
            attempt = self.program.destroy(out.buffer, sys.stderr.buffer)
        except OSError as error:
            raise BadInput(f"cannot run {self.program.name}: {error.strerror}.") from None
        if attempt.interrupted:
            raise KeyboardInterrupt
        return attempt

    def _unblock(self) -> None:
        deleted = []
        for target in self.targets if self.is_informed else ():
            with self.setbacks.trying_to(f"unblock {target.named.name}"):
                deleted.append(target.unblock(self.program.arguments, self._time_left))
        if not (self.targets and self.is_informed):
            self.output.say("Deleted nothing: no cluster is known that we can act on.")
        if not any(deleted):
            pause, left = self.poll or _PAUSE, self._time_left
            self.clock.sleep(pause if left is None else min(pause, left.total_seconds()))

    def _after_success(self, lead: str, finish: bool) -> Report:
        arguments = self.program.arguments
        if not self.targets:
            return self._without_cluster(Outcome.NOT_FOUND, lead)
        if arguments.narrowing:
            return self._merged(lead, [target.verify_narrowed(arguments) for target in self.targets])
        for target in self.targets:
            target.forget_what_left(replace(self.state, instances=[]))
            if finish and target.has_only_stragglers():
                self.output.say("Clearing what the cluster itself left, as --finish asks.", "bold")
                target.finish(self._time_left)
        report = self._merged(lead, [_as_clean(target.verify(succeeded=True)) for target in self.targets])
        if report.outcome is Outcome.CLEAN and self.misses_a_cluster:
            return replace(report, outcome=Outcome.UNBLOCKED, next_run_can_start=None)
        return report

    def _after_failure(self, lead: str, finish: bool) -> Report:
        if not self.targets:
            return self._without_cluster(Outcome.BLOCKED, lead)
        if self.program.arguments.narrowing:
            return self._stopped(f"{lead} -target or -exclude narrowed it, so it never leads to a finish.")
        self._pull_again()
        if finish and not self._time_is_up:
            self.output.say("Clearing the rest, as --finish asks.", "bold")
            report = self._merged(lead, self._finish_each())
            if not report.outcome.exit_code and (left := self._out_of_reach(report)):
                types = ", ".join(sorted({one.type for one in left}))
                reason = (
                    f"{lead} The finish could not reach all that the state lists: {types}. Destroy again."
                )
                return replace(report, outcome=Outcome.BLOCKED, reason=reason, next_run_can_start=None)
            acted = any(row.action in _GONE for row in report.resources)
            return replace(report, warnings=[*report.warnings, *([_BEHIND] if acted else [])])
        report = self._merged(lead, [target.verify(succeeded=False) for target in self.targets])
        # What it failed on may be nothing that we can see.
        return report if report.outcome.exit_code else replace(report, outcome=Outcome.BLOCKED)

    def _finish_each(self) -> list[Report]:
        """What clusters share goes with the last. Then the others try again for what that one was using."""
        *others, _ = self.targets
        gone: list[ClusterName] = []
        reports = []
        for target in self.targets:
            if gone:
                target.follow(gone, self.state)
            reports.append(target.finish(self._time_left))
            gone += [target.named] if target in others and target.is_absent() else []
        for number, target in enumerate(others):
            if target.named in gone and reports[number].outcome is Outcome.BLOCKED and not self._time_is_up:
                reports[number] = target.finish(self._time_left)
        return list(map(_as_clean, reports))

    def _out_of_reach(self, report: Report) -> list[StateResource]:
        """What Terraform failed to destroy and we cannot answer for: another kind, or another region's."""
        settled = {row.ref for row in report.resources if row.action in _GONE}
        settled.update(*(target.request.managed for target in self.targets))
        items = (
            one for one in self.state.instances if is_item(one.type) and one.get("id") and not one.is_skipped
        )
        return [one for one in items if not ((known := named_by(one)) and known[0] in settled)]

    def _pull_again(self) -> None:
        recorded = [target.request.state for target in self.targets]
        if len(self.state.clusters) > 1 or any(one and (one.stores or one.unchecked) for one in recorded):
            with self.setbacks.trying_to("read the state again"):  # then all that was noted still counts
                self.state = note_state(self.program, self.config)
                for target in self.targets:
                    target.forget_what_left(self.state)

    def _with_state_rm(self, report: Report) -> Report:
        """Objects of a cluster that has gone fail every later destroy, and keep all that they depend on."""
        with self.setbacks.trying_to("list the state's Kubernetes objects"):
            addresses = (
                kubernetes_objects_in(self.program.pull()) if self.targets and self.is_informed else []
            )
            if addresses and all(target.is_gone() for target in self.targets):
                command = self.program.state_rm(addresses)
                advice = (
                    "The cluster has gone, and Terraform cannot destroy its Kubernetes objects. "
                    "Remove them from the state, but none of another cluster's, then destroy again:"
                )
                self.output.say(advice, "yellow")
                Page(self.output.stderr).command(command, indent="")
                warnings = [*(one for one in report.warnings if one != _BEHIND), f"{advice} {command}"]
                return replace(report, warnings=warnings, next_command=report.next_command or command)
        return report

    def _stopped(self, reason: str, outcome: Outcome = Outcome.BLOCKED) -> Report:
        if not self.targets:
            return Report(outcome=outcome, reason=reason, cluster=Subject("", "", ""))
        return self._merged(reason, [target.unverified(outcome, "") for target in self.targets])

    def _without_cluster(self, outcome: Outcome, lead: str) -> Report:
        reason = f"{lead} {self.state.without_cluster()} Nothing was verified."
        return Report(outcome=outcome, reason=reason, cluster=Subject("", "", ""))

    def _merged(self, lead: str, endings: list[Report]) -> Report:
        """With several clusters, the one that fared worst leads."""
        reports = [target.with_what_we_did(one) for target, one in zip(self.targets, endings, strict=True)]
        report = merged(reports)
        return replace(report, reason=" ".join(dict.fromkeys([lead, report.reason])).strip())

    @property
    def _time_left(self) -> timedelta | None:
        return None if self.deadline is None else max(self.deadline - self.clock.now(), timedelta())

    @property
    def _time_is_up(self) -> bool:
        return self.deadline is not None and self.clock.now() >= self.deadline


def _as_clean(report: Report) -> Report:
    """The state showed that there was something, so to find nothing is more than `not_found`."""
    if report.outcome is not Outcome.NOT_FOUND:
        return report
    return replace(report, outcome=Outcome.CLEAN)
