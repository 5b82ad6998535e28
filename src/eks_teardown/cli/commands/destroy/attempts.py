"""The loop round `terraform destroy`, and how it ends."""

import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from eks_teardown.cli.commands.destroy.saved_state import note_state
from eks_teardown.cli.commands.destroy.target import Target
from eks_teardown.cli.output import INTERRUPTED, Output
from eks_teardown.config import Config
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome
from eks_teardown.report import Action, Report, Subject
from eks_teardown.terraform.program import Attempt, Program
from eks_teardown.terraform.resource_types import is_item, named_by
from eks_teardown.terraform.state import State
from eks_teardown.terraform.state_resource import StateResource
from eks_teardown.times import Clock

_PAUSE = 30.0  # with nothing to unblock, only time can help: AWS is slow to release an interface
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

    def carry_out(self, attempts: int, finish: bool) -> tuple[Report, int | None]:
        """The report, and the exit code if it is not the outcome's."""
        self.output.writes_have_begun = True
        try:
            return self._attempts(attempts, finish), None
        except KeyboardInterrupt:
            return self._stopped("Interrupted, so nothing more was deleted or verified."), INTERRUPTED
        except BadInput as error:  # too late to say that nothing was touched
            return self._stopped(f"Stopped: {error}"), None

    def _attempts(self, most: int, finish: bool) -> Report:
        what = f"{self.program.name} destroy"
        for number in range(1, most + 1):
            self.output.say(f"{what}, attempt {number} of {most}", "bold")
            attempt = self._attempt()
            if attempt.stopped:
                return self._stopped(f"{what} {attempt.stopped}, so nothing more was deleted.")
            if not attempt.code:
                lead = f"{what} succeeded{f' at attempt {number}' if number > 1 else ''}."
                return self._after_success(lead, finish)
            self.output.say(f"{what} failed with exit code {attempt.code}.", "yellow")
            if number == most or self._time_is_up:
                break
            self._unblock()
            # Waiting takes minutes, in which a hold or the next run's cluster may have come.
            if objection := next(filter(None, (target.objection() for target in self.targets)), None):
                stopped = self._stopped(f"{objection.reason} {what} was not tried again.")
                return replace(stopped, outcome=objection.outcome)
            if self._time_is_up:
                break
        failed = f"{what} failed {'once' if number == 1 else f'{number} times'}"
        return self._after_failure(f"{failed}{', and time ran out' if self._time_is_up else ''}.", finish)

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
        deleted = [target.unblock(self.program.arguments, self._time_left) for target in self.targets]
        if not self.targets:
            self.output.say("Deleted nothing: no cluster is known.")
        if not any(deleted):
            pause, left = self.poll or _PAUSE, self._time_left
            self.clock.sleep(pause if left is None else min(pause, left.total_seconds()))

    def _after_success(self, lead: str, finish: bool) -> Report:
        arguments = self.program.arguments
        if not self.targets:
            return self._without_cluster(Outcome.NOT_FOUND, lead)
        if arguments.narrowing:
            return self._merged(lead, [target.verify_narrowed(arguments) for target in self.targets])
        self._pull_again()
        for target in self.targets:
            if finish and target.has_only_stragglers():
                self.output.say("Clearing what the cluster itself left, as --finish asks.", "bold")
                target.finish(self._time_left)
        return self._merged(lead, [_as_clean(target.verify(succeeded=True)) for target in self.targets])

    def _after_failure(self, lead: str, finish: bool) -> Report:
        if not self.targets:
            return self._without_cluster(Outcome.BLOCKED, lead)
        if self.program.arguments.narrowing:
            return self._stopped(f"{lead} -target or -exclude narrowed it, so it never leads to a finish.")
        self._pull_again()
        if finish and not self._time_is_up:
            self.output.say("Clearing the rest, as --finish asks.", "bold")
            report = self._merged(lead, [_as_clean(t.finish(self._time_left)) for t in self.targets])
            if not report.outcome.exit_code and (left := self._out_of_reach(report)):
                types = ", ".join(sorted({one.type for one in left}))
                reason = (
                    f"{lead} The finish could not reach all that the state lists: {types}. Destroy again."
                )
                return replace(report, outcome=Outcome.BLOCKED, reason=reason, next_run_can_start=None)
            behind = "The state still lists what was deleted behind its back. Destroy again, or discard it."
            acted = any(row.action in _GONE for row in report.resources)
            return replace(report, warnings=[*report.warnings, *([behind] if acted else [])])
        report = self._merged(lead, [target.verify(succeeded=False) for target in self.targets])
        # What it failed on may be nothing that we can see.
        return report if report.outcome.exit_code else replace(report, outcome=Outcome.BLOCKED)

    def _out_of_reach(self, report: Report) -> list[StateResource]:
        """What Terraform failed to destroy and we cannot answer for: another kind, or what clusters share."""
        settled = {row.ref for row in report.resources if row.action in _GONE}
        settled.update(*(target.request.managed for target in self.targets))
        items = (
            one for one in self.state.instances if is_item(one.type) and one.get("id") and not one.is_skipped
        )
        return [one for one in items if not ((known := named_by(one)) and known[0] in settled)]

    def _pull_again(self) -> None:
        recorded = [target.request.state for target in self.targets]
        if len(self.state.clusters) > 1 or any(one and (one.stores or one.unchecked) for one in recorded):
            with suppress(BadInput):  # then all that was noted still counts
                self.state = note_state(self.program, self.config)
                for target in self.targets:
                    target.forget_what_left(self.state)

    def _stopped(self, reason: str) -> Report:
        if not self.targets:
            return Report(outcome=Outcome.BLOCKED, reason=reason, cluster=Subject("", "", ""))
        return self._merged(reason, [target.unverified(Outcome.BLOCKED, "") for target in self.targets])

    def _without_cluster(self, outcome: Outcome, lead: str) -> Report:
        reason = f"{lead} {self.state.without_cluster()} Nothing was verified."
        return Report(outcome=outcome, reason=reason, cluster=Subject("", "", ""))

    def _merged(self, lead: str, endings: list[Report]) -> Report:
        """With several clusters, the one that fared worst leads."""
        reports = [target.with_what_we_did(one) for target, one in zip(self.targets, endings, strict=True)]
        reports.sort(key=lambda report: -report.outcome.exit_code)
        return replace(
            reports[0],
            reason=" ".join(dict.fromkeys([lead, *(report.reason for report in reports)])).strip(),
            resources=[row for report in reports for row in report.resources],
            nodegroup_issues=[issue for report in reports for issue in report.nodegroup_issues],
            warnings=[warning for report in reports for warning in report.warnings],
        )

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
