"""Starting executions as the schedule does, and driving them side by side."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from eks_teardown.aws.calls import AWS_ERRORS, explain
from eks_teardown.cli.local import execution_name
from eks_teardown.cli.output import Output
from eks_teardown.cli.progress import Progress
from eks_teardown.cli.unattended.brakes import LocalCoordinator
from eks_teardown.documents.report import Report
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.outcome import Verdict
from eks_teardown.reporting.build import report_of, report_of_plan, report_without_read
from eks_teardown.stages.admit import first_cursor, first_plan, new_record
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.stages.drive import STAGES

# Apart from `run`'s inventories, or a person's yes would be taken up again with nobody there.
SUBFOLDER = "unattended"


class Executions:
    def __init__(self, local: Context, output: Output, timeout: timedelta | None) -> None:
        self._output, self._timeout = output, timeout
        self.coordinator = LocalCoordinator(local)
        self.context = replace(local, unattended=True, coordinator=self.coordinator, announce=self._announce)
        self.were_interrupted = False

    def plan(self, cluster: str, why: str, dry_run: bool = False) -> Plan:
        trigger = Trigger(Source.SCHEDULE, self.context.clock.now(), detail=why)
        request = Request(cluster=cluster, trigger=trigger, dry_run=dry_run, dates_by_run=True)
        return first_plan(self.context, new_record(self.context, request, execution_name(), self._timeout))

    def carry_out(self, plans: list[Plan]) -> list[Report]:
        """One report for each plan."""
        reports, cursors = {}, {}
        for plan in plans:
            if report := self._report_with_no_write(plan):
                reports[plan.case.name] = plan.case.record.report = report
            else:
                cursors[plan.case.name] = first_cursor(plan)
            self.context.records.save(plan.case.record)
            self.context.records.make_latest(plan.case.record)
        self._output.writes_have_begun = bool(cursors)
        reports |= self._drive(cursors)
        return [reports[plan.case.name] for plan in plans]

    def _report_with_no_write(self, plan: Plan) -> Report | None:
        if plan.refusal:
            return report_of(plan)
        if plan.case.dry:
            return report_of_plan(plan)
        paused = (plan.steps or plan.run.ready_at) and self.coordinator.why_paused()
        return report_of(plan, f"{paused}.") if paused else None

    def _drive(self, started: Mapping[str, Cursor]) -> dict[str, Report]:
        """Each stage runs when it is due, so that no cluster waits for another's grace or deletion."""
        clock, cursors, stops = self.context.clock, dict(started), {}
        due = dict.fromkeys(cursors, clock.now())
        progress = {name: Progress(self._output.stderr, clock, live=False) for name in cursors}
        try:
            while due:
                name = min(due, key=due.__getitem__)
                clock.sleep(max((due.pop(name) - clock.now()).total_seconds(), 0))
                context = replace(self.context, on_write=progress[name].on_write)
                try:
                    cursors[name] = cursor = STAGES[cursors[name].next](context, cursors[name])
                except (BadInput, *AWS_ERRORS) as error:
                    stops[name] = f"Stopped ({explain(error).rstrip('.')})"
                    continue
                if cursor.next is not Stage.REPORT:
                    named = replace(cursor, waiting_for=f"{cursor.waiting_for} ({name})")
                    progress[name].on_step(named, self._end_of_wait(cursor))
                    due[name] = clock.now() + timedelta(seconds=cursor.wait)
        except KeyboardInterrupt:
            self.were_interrupted = True
        return {name: self._report(c, stops.get(name, "Interrupted")) for name, c in cursors.items()}

    def _end_of_wait(self, cursor: Cursor) -> datetime | None:
        """Grace and the watch for what comes back last a set time. Other waits end when AWS is done."""
        with suppress(BadInput):  # the next stage reports a record that cannot be read
            record = self.context.records.load(cursor.cluster, cursor.execution)
            if record and record.watch and record.watch.stage == Stage.VERIFY:
                return record.watch.until
        return None

    def _report(self, cursor: Cursor, stop: str) -> Report:
        record = self.context.records.load(cursor.cluster, cursor.execution)
        assert record is not None  # this process saved it, and keeps a copy in memory
        reason = f"{stop}. Deletions that AWS has accepted carry on. Run it again to see what is left."
        verdict = Verdict(Outcome.BLOCKED, reason)
        return record.report or report_without_read(record, verdict, self.context.clock.now())

    def _announce(self, notice: Report) -> str:
        self._output.preview(notice)
        return ""
