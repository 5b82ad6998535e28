"""The one loop over the stages outside the state machine."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from uuid import uuid4

from eks_teardown.aws.calls import AWS_ERRORS
from eks_teardown.documents.record import Record
from eks_teardown.documents.report import Report
from eks_teardown.documents.request import Request
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome, Survey
from eks_teardown.operations.listener import Listener, Watcher
from eks_teardown.operations.stopped import report_of_stop
from eks_teardown.policy.plan import Plan
from eks_teardown.reporting.build import report_of
from eks_teardown.reporting.notice import grace_in_words
from eks_teardown.stages.admit import begin, first_plan, new_record
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.stages.table import STAGES

_Stops = dict[str, BaseException]  # what cut each cluster's execution short


def execution_name() -> str:
    return f"command-line-{uuid4().hex[:12]}"


@dataclass(frozen=True)
class Ending:
    report: Report
    was_interrupted: bool = False


def interrupted(report: Report) -> Ending:
    """Ctrl-C may have come between two steps that each went well. The whole has not."""
    if not report.outcome.exit_code:
        reason = "Interrupted. Run it again to see what is left."
        report = replace(report, outcome=Outcome.BLOCKED, reason=reason, next_run_can_start=None)
    return Ending(report, was_interrupted=True)


@dataclass
class Runner:
    context: Context
    listener: Listener = field(default_factory=Listener)
    was_interrupted: bool = field(default=False, init=False)

    def plan(self, request: Request, timeout: timedelta | None = None, seen: Survey | None = None) -> Plan:
        """Read and decide, and save nothing. This read is the baseline: nothing made after it goes."""
        return first_plan(self.context, new_record(self.context, request, execution_name(), timeout), seen)

    def carry_out(self, plans: Sequence[Plan]) -> list[Report]:
        """Save the plans, drive them side by side, and return a report for each.

        An error ends only its own plan, and Ctrl-C ends them all and sets `was_interrupted`. Neither is
        raised: resources may have been deleted, so every ending says where they stand.
        """
        cursors = [cursor for plan in plans if (cursor := self.begin(plan)).next is not Stage.REPORT]
        if cursors:
            self.listener.before_writes()
        stops, driven = self._drive(cursors), {cursor.cluster for cursor in cursors}
        records = (self.saved(plan) if plan.case.name in driven else plan.case.record for plan in plans)
        return [
            record.report or report_of_stop(plan, record, stops[plan.case.name], self.context.clock.now())
            for plan, record in zip(plans, records, strict=True)
        ]

    def follow(self, cursor: Cursor) -> Report:
        """Go on from what `admit` returned, to the report. Whatever cuts that short is raised."""
        for stop in self._drive([cursor] if cursor.next is not Stage.REPORT else []).values():
            raise stop
        record = self.context.records.load(cursor.cluster, cursor.execution)
        assert record is not None and record.report is not None  # a stage leads here only with a report
        return record.report

    def saved(self, plan: Plan) -> Record:
        """Return the plan's record as the last stage left it."""
        with suppress(BadInput):  # if the folder is what failed, the first read still knows what was to go
            return self.context.records.load(plan.case.name, plan.case.record.execution) or plan.case.record
        return plan.case.record

    def advance(self, cursor: Cursor, watcher: Watcher) -> Cursor:
        """Run one stage. The caller does the waiting."""
        return STAGES[cursor.next](replace(self.context, on_write=watcher.on_write), cursor)

    def begin(self, plan: Plan) -> Cursor:
        if plan.refusal and not self.context.unattended:  # a person's refused request leaves no trace
            plan.case.record.report = report_of(plan)
            return Cursor(plan.case.name, plan.case.record.execution, Stage.REPORT)
        has_work = (plan.steps or plan.run.ready_at) and not (plan.refusal or plan.case.dry)
        if has_work and (wait := grace_in_words(plan)):
            self.listener.say(wait)
        return begin(self.context, plan, self.context.coordinator.why_paused() if has_work else "")

    def _drive(self, cursors: Sequence[Cursor]) -> _Stops:
        """Run each stage when it is due, so that no cluster waits for another's grace or deletion."""
        clock, is_one = self.context.clock, len(cursors) == 1
        alone = is_one and not self.context.unattended
        stops: _Stops = {}
        try:
            with ExitStack() as stack:
                watchers = {
                    c.cluster: stack.enter_context(self.listener.watch(clock, alone)) for c in cursors
                }
                queue = [self._queued(cursor, watchers[cursor.cluster], is_one) for cursor in cursors]
                while queue:
                    queue.sort(key=lambda waiting: waiting[0])
                    due, cursor = queue.pop(0)
                    if (left := (due - clock.now()).total_seconds()) > 0:
                        clock.sleep(left)
                    watcher = watchers[cursor.cluster]
                    try:
                        cursor = self.advance(cursor, watcher)
                    except (BadInput, *AWS_ERRORS) as error:
                        stops[cursor.cluster] = error
                        continue
                    if cursor.next is not Stage.REPORT:
                        queue.append(self._queued(cursor, watcher, is_one))
        except KeyboardInterrupt as interrupt:
            self.was_interrupted = True
            return {cursor.cluster: interrupt for cursor in cursors} | stops
        return stops

    def _queued(self, cursor: Cursor, watcher: Watcher, is_one: bool) -> tuple[datetime, Cursor]:
        is_plain = is_one or cursor.waiting_for.endswith(f" {cursor.cluster}")
        named = (
            cursor if is_plain else replace(cursor, waiting_for=f"{cursor.waiting_for} ({cursor.cluster})")
        )
        is_timed = cursor.next is Stage.WAIT and (self.context.unattended or not is_one)
        watcher.on_step(named, self._end_of_wait(cursor) if is_timed else None)
        return self.context.clock.now() + timedelta(seconds=cursor.wait), cursor

    def _end_of_wait(self, cursor: Cursor) -> datetime | None:
        """Grace and the watch for what comes back last a set time. Other waits end when AWS is done."""
        with suppress(BadInput):  # the next stage reports a record that cannot be read
            record = self.context.records.load(cursor.cluster, cursor.execution)
            if record and record.watch and record.watch.stage == Stage.VERIFY:
                return record.watch.until
        return None
