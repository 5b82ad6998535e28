"""The loop round `terraform destroy`."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import BinaryIO

from eks_teardown.documents.report import Report
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome
from eks_teardown.operations.destroy.background import Background
from eks_teardown.operations.destroy.endings import Endings
from eks_teardown.operations.destroy.held import objection_by_holds
from eks_teardown.operations.destroy.lookout import Lookout
from eks_teardown.operations.destroy.protected import Holding
from eks_teardown.operations.destroy.root import Root
from eks_teardown.operations.destroy.target import Target
from eks_teardown.operations.destroy.unblocking import Unblocking
from eks_teardown.operations.listener import Listener
from eks_teardown.policy.destroy.consent import How, why_no_consent
from eks_teardown.policy.verdict.outcome import Verdict
from eks_teardown.terraform.program import Attempt
from eks_teardown.terraform.protection import Protection, block_of

_PAUSE = 30.0  # with nothing to unblock, only time can help: AWS is slow to release an interface


@dataclass(kw_only=True)
class Destroy:
    root: Root
    targets: list[Target]
    listener: Listener
    background: Background
    streams: tuple[BinaryIO, BinaryIO]  # for Terraform's stdout and stderr
    deadline: datetime | None
    is_informed: bool  # of the configuration, the state and the region, so we may delete and verify
    misses_a_cluster: bool  # one in the state is out of our reach
    was_interrupted: bool = field(default=False, init=False)
    _failed: list[Attempt] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self._what = f"{self.root.program.name} destroy"
        self._endings = Endings(
            self.root, self.targets, self.listener, self._time_left, self.is_informed, self.misses_a_cluster
        )
        self._unblocking = Unblocking(self.root, self.listener)
        doomed = [one for one in self.targets if one.is_destroyed_by(self.root.program.arguments)]
        self._lookout = Lookout(
            self.root, doomed if self.is_informed else [], self._unblocking, self.background, self._time_left
        )

    def carry_out(self, attempts: int, finish: bool) -> Report:
        if objection := self._objection():
            report = self._endings.refused(objection, "Terraform was not started.")
        else:
            # Only now: a state that is refused must not replace one that was noted.
            for target in self.targets:
                with self.root.setbacks.trying_to("save the state's identifiers for a later `run --state`"):
                    target.save_state()
            self.listener.before_writes()
            try:
                if self.root.is_narrowed:  # it may succeed, or be killed, without ever meeting them
                    self._hold_what_is_spared()
                report = self._attempts(attempts, finish)
            except KeyboardInterrupt:
                self.was_interrupted = True
                self._unblocking.abandon()
                report = self._endings.stopped("Interrupted, so nothing more was deleted or verified.")
            except BadInput as error:  # too late to say that nothing was touched
                self._unblocking.abandon()
                report = self._endings.stopped(f"Stopped: {error}")
        return replace(report, warnings=[*self.root.setbacks.warnings, *report.warnings])

    def _attempts(self, most: int, finish: bool) -> Report:
        # Waiting takes minutes, in which a hold or the next run's cluster may come.
        if self._lookout.go_first() and (objection := self._objection()):
            self._unblocking.abandon()
            return self._endings.refused(objection, "Terraform was not started.")
        for number in range(1, most + 1):
            self.listener.say(f"{self._what}, attempt {number} of {most}")
            deleted = self._unblocking.deleted
            attempt = self._attempt()
            if not attempt.failure:
                self._unblocking.wait()  # their cluster has gone, so they only have to see that
                lead = f"{self._what} succeeded{f' at attempt {number}' if number > 1 else ''}."
                return self._endings.after_success(lead, finish)
            self._failed.append(attempt)
            if attempt.failure.how is How.STOPPED:
                self._unblocking.abandon()
                reason = f"{self._what} {attempt.failure.words}, so nothing more was deleted."
                return self._with_holds(self._endings.stopped(reason))
            self.listener.warn(f"{self._what} failed with exit code {attempt.code}.")
            if number == most or self._time_is_up or self._cannot_succeed:
                break
            self._unblocking.wait()
            self._unblock()
            if self._unblocking.deleted == deleted:
                pause, left = self.root.poll or _PAUSE, self._time_left()
                self.root.clock.sleep(pause if left is None else min(pause, left.total_seconds()))
            if objection := self._objection():
                return self._with_holds(
                    self._endings.refused(objection, f"{self._what} was not tried again.")
                )
            if self._time_is_up:
                break
        self._unblocking.abandon()
        failed = f"{self._what} failed {'once' if number == 1 else f'{number} times'}"
        lead = f"{failed}{', and time ran out' if self._time_is_up else ''}."
        if why := self._why_no_consent():
            return self._without_consent(f"{lead} It {why}.", unblock=number == 1 and not self._time_is_up)
        return self._endings.after_failure(lead, finish)

    def _without_consent(self, lead: str, unblock: bool) -> Report:
        try:
            if unblock:
                self._unblock()
            report = self._endings.without_consent(lead)
        except KeyboardInterrupt:
            self._place_holds(self._protection)
            raise
        return self._with_holds(report)  # last, as a hold of ours on the cluster would refuse both

    def _attempt(self) -> Attempt:
        try:
            with self._lookout.watching(self.listener) as onlooker:
                return self.root.program.destroy(*self.streams, onlooker)
        except OSError as error:
            raise BadInput(f"cannot run {self.root.program.name}: {error.strerror}.") from None

    def _objection(self) -> Verdict | None:
        """Say why Terraform must not make an attempt now."""
        named = []
        for target in self.targets:
            with self.root.setbacks.trying_to("check that the state is not stale"):
                if stale := target.why_stale():
                    return Verdict(Outcome.REFUSED, stale)
            named += target.cluster_outside_the_state()
        objection = None
        with self.root.setbacks.trying_to("see whether anything in the state is held"):
            objection = objection_by_holds(self.root, named)
        if objection:  # that hold may lapse, and prevent_destroy does not
            self._hold_what_is_spared()
        return objection

    def _unblock(self) -> None:
        """Terraform has failed, so what it would have deleted itself goes too."""
        if not (self.targets and self.is_informed):
            self.listener.say("Deleted nothing: no cluster is known that we can act on.")
            return
        agreed = not self._why_no_consent()
        groups = (one for one in self.root.state.instances if one.type == "aws_eks_node_group")
        if any(self._protection.may_cover(one.address) for one in groups) and not agreed:
            self.listener.say("Deleted nothing: a node group may have prevent_destroy.")
            return
        for target in self.targets:
            with self.root.setbacks.trying_to(f"unblock {target.named.name}"):
                strays_too = agreed and target.is_destroyed_by(self.root.program.arguments)
                self._unblocking.begin(
                    target, target.runner, target.to_unblock(strays_too), self._time_left()
                )
        self._unblocking.wait()

    def _why_no_consent(self) -> str:
        failures = [attempt.failure for attempt in self._failed if attempt.failure]
        saved = self._protection.in_words if self._cannot_succeed else ""
        return why_no_consent(failures, self._protection.in_words, saved)

    @property
    def _protection(self) -> Protection:
        found = self.root.declared
        if self._failed[-1].plans_whole and not self.root.is_narrowed:
            found = replace(found, unread="")
        for attempt in self._failed:
            found |= attempt.protection
        return found

    @property
    def _cannot_succeed(self) -> bool:
        """Returns True if the destroy takes in something that has prevent_destroy."""
        covers = self._protection.covers
        return not self.root.is_narrowed and any(covers(one.address) for one in self.root.state.instances)

    def _hold_what_is_spared(self) -> None:
        """Before any attempt, only the configuration tells, and much of it may not be in the state."""
        declared, instances = self.root.declared, self.root.state.instances
        blocks = declared.blocks & {block_of(one.address) for one in instances}
        holding = self._place_holds(Protection(blocks, whole_unit=declared.whole_unit))
        for command in holding.commands:
            self.listener.offer(command)

    def _place_holds(self, protection: Protection) -> Holding:
        holding = Holding(self.root)
        with self.root.setbacks.trying_to("put a hold on what has prevent_destroy"):
            holding.place(protection)
        return holding

    def _with_holds(self, report: Report) -> Report:
        if not self._why_no_consent():
            return report
        holding = self._place_holds(self._protection)
        reason = f"{report.reason} {holding.in_words}".strip()
        command = " && ".join(holding.commands) or report.next_command
        return replace(report, reason=reason, next_command=command)

    def _time_left(self) -> timedelta | None:
        return None if self.deadline is None else max(self.deadline - self.root.clock.now(), timedelta())

    @property
    def _time_is_up(self) -> bool:
        return self._time_left() == timedelta()
