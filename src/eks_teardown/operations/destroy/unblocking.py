"""Executions that delete node groups. No step of theirs sleeps, so they can go on while Terraform runs."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from eks_teardown.aws.calls import AWS_ERRORS
from eks_teardown.documents.report import Report
from eks_teardown.documents.request import Request
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome
from eks_teardown.operations.destroy.root import Root
from eks_teardown.operations.destroy.target import WENT, Target
from eks_teardown.operations.listener import Listener, Watcher
from eks_teardown.operations.runner import Runner
from eks_teardown.operations.stopped import report_of_stop
from eks_teardown.policy.plan import Plan
from eks_teardown.reporting.build import report_of
from eks_teardown.stages.cursor import Cursor, Stage


@dataclass(eq=False)
class Execution:
    target: Target
    plan: Plan
    cursor: Cursor
    due: datetime


@dataclass
class Unblocking:
    root: Root
    listener: Listener
    under_way: list[Execution] = field(default_factory=list)
    deleted: int = 0

    def begin(self, target: Target, runner: Runner, request: Request, timeout: timedelta | None) -> None:
        plan = runner.plan(request, timeout)
        if not plan.steps:
            runner.listener.say(f"Deleted nothing: {_why_nothing(plan)}")
            return
        for step in plan.steps:
            if not step.automatic:
                runner.listener.say(f"Found {step.resource}: {step.proof}.")
        self.under_way.append(Execution(target, plan, runner.begin(plan), self.root.clock.now()))

    def advance(self, one: Execution, runner: Runner, watcher: Watcher) -> None:
        """Run its next stage. An error ends only this execution."""
        try:
            if one.cursor.next is not Stage.REPORT:
                one.cursor = runner.advance(one.cursor, watcher)
        except (BadInput, *AWS_ERRORS) as error:
            self._end(one, runner.listener, self._stopped(one, error))
        except Exception:
            self.under_way.remove(one)
            raise
        else:
            one.due = self.root.clock.now() + timedelta(seconds=one.cursor.wait)
            if one.cursor.next is Stage.REPORT:
                report = runner.saved(one.plan).report
                assert report is not None  # a stage leads here only with a report
                self._end(one, runner.listener, report)

    def wait(self, patience: timedelta | None = None) -> None:
        """Drive them side by side to their ends. What outlasts `patience` stays under way."""
        clock, began = self.root.clock, self.root.clock.now()
        if not self.under_way:
            return
        with self.listener.watch(clock) as watcher:
            while self.under_way:
                one = min(self.under_way, key=lambda one: one.due)
                if patience is not None and one.due > began + patience and one.cursor.next is Stage.WAIT:
                    return
                if one is self.under_way[0]:  # a line for each turn of each would flood the log
                    watcher.on_step(one.cursor)
                if (left := (one.due - clock.now()).total_seconds()) > 0:
                    clock.sleep(left)
                with self.root.setbacks.trying_to(f"unblock {one.target.named.name}"):
                    self.advance(one, one.target.runner, watcher)

    def abandon(self) -> None:
        """Keep how far each got, for the report."""
        for one in list(self.under_way):
            self._end(one, Listener(), self._stopped(one, KeyboardInterrupt()))

    def _stopped(self, one: Execution, stop: BaseException) -> Report:
        return report_of_stop(one.plan, one.target.runner.saved(one.plan), stop, self.root.clock.now())

    def _end(self, one: Execution, listener: Listener, report: Report) -> None:
        self.under_way.remove(one)
        one.target.reports.append(report)
        went = {r.ref: str(r) for r in report.resources if r.action in WENT}
        self.deleted += len(went)
        is_done = all(step.automatic or step.resource.ref in went for step in one.plan.steps)
        rest = "" if is_done or report.outcome is Outcome.UNBLOCKED else f" {report.reason}"
        listener.say(f"Deleted {', '.join(went.values()) or 'nothing'}.{rest}")


def _why_nothing(plan: Plan) -> str:
    report = report_of(plan)
    if report.outcome in (Outcome.REFUSED, Outcome.BLOCKED):
        return report.reason
    if not plan.case.live:
        return f"there is no cluster {plan.case.name}, so no node group is in the way."
    return f"{plan.case.name} has no node group that has failed, and no stray one is in the way."
