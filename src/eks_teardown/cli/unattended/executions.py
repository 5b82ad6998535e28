"""Starting executions as the schedule does, and driving them side by side."""

from dataclasses import replace
from datetime import timedelta

from eks_teardown.cli.narrator import Narrator
from eks_teardown.cli.output import Output
from eks_teardown.cli.unattended.brakes import LocalCoordinator
from eks_teardown.documents.report import Report
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.operations.runner import Runner
from eks_teardown.policy.plan import Plan
from eks_teardown.stages.context import Context

# Apart from `run`'s inventories, or a person's yes would be taken up again with nobody there.
SUBFOLDER = "unattended"


class Executions:
    def __init__(self, local: Context, output: Output, timeout: timedelta | None) -> None:
        self._output, self._timeout = output, timeout
        self.coordinator = LocalCoordinator(local)
        self.context = replace(local, unattended=True, coordinator=self.coordinator, announce=self._announce)
        self.runner = Runner(self.context, Narrator(output))

    def plan(self, cluster: str, why: str, dry_run: bool = False) -> Plan:
        trigger = Trigger(Source.SCHEDULE, self.context.clock.now(), detail=why)
        request = Request(cluster=cluster, trigger=trigger, dry_run=dry_run, dates_by_run=True)
        return self.runner.plan(request, self._timeout)

    @property
    def were_interrupted(self) -> bool:
        return self.runner.was_interrupted

    def carry_out(self, plans: list[Plan]) -> list[Report]:
        return self.runner.carry_out(plans)

    def _announce(self, notice: Report) -> str:
        self._output.preview(notice)
        return ""
