"""What every scenario needs: a deployment, a way to tell what it does, and checks that can fail."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from eks_teardown.config import Config
from eks_teardown.demo.simulated_stack import SimulatedDeployment
from eks_teardown.documents.report import Report
from eks_teardown.model import Outcome, Power
from eks_teardown.reporting.text import counted
from eks_teardown.simulator import Simulator
from eks_teardown.simulator.engine import Visit
from eks_teardown.values.times import format_duration

CONFIG = Config(mode=Power.FINISH, regions=("us-east-1",), clusters=("aws-test-*",))


class DemoFailed(Exception):
    """The simulated account did not end as the demo says that it does."""


class Theatre:
    def __init__(self, sim: Simulator, show: Callable[[str], None]) -> None:
        self.sim, self.show = sim, show

    def check(self, holds: object, claim: str) -> None:
        if not holds:
            raise DemoFailed(f"The demo's check failed: {claim}")
        self.show(f"  ok  {claim}")

    def deliver(self, event: dict[str, Any], expected: Outcome, config: Config = CONFIG) -> Report:
        """Hand an event to intake, and tell each state of the execution that it starts."""
        deployment = SimulatedDeployment(self.sim, config, direct=True)
        deployment.engine.on_visit = _Narrator(self.show, self.sim.clock.now()).hear
        self.show("")
        self.show(
            "CloudTrail's event of the refusal starts the state machine (simulated minutes and seconds):"
        )
        answer = deployment.invoke("intake", event)
        if not deployment.results:
            raise DemoFailed(f"The event started no execution: {answer['reason']}")
        result = deployment.results[0]
        if result.report is None or result.report.outcome is not expected:
            reason = result.cause or (result.report and result.report.reason)
            raise DemoFailed(f"The execution should have ended {expected}, and did not: {reason}")
        self.show("")
        self.show("Read back from the simulated account:")
        return result.report


class _Narrator:
    """One line for each step that works, and one for each stretch of waiting and reading again."""

    def __init__(self, show: Callable[[str], None], start: datetime) -> None:
        self._show, self._start = show, start
        self._waits: list[Visit] = []

    def hear(self, visit: Visit) -> None:
        if visit.type == "Wait":
            self._waits.append(visit)
        elif visit.type not in ("Choice", "Pass") and not visit.state.startswith("Look again"):
            self._tell_waits(until=visit.at)
            self._tell(visit)

    def _tell_waits(self, until: datetime) -> None:
        if self._waits:
            first = self._waits[0]
            reads = f"{counted(len(self._waits), 'read')} in {format_duration(until - first.at)}"
            self._tell(first, f": {first.input['waiting_for']} ({reads})")
            self._waits = []

    def _tell(self, visit: Visit, detail: str = "") -> None:
        minutes, seconds = divmod(round((visit.at - self._start).total_seconds()), 60)
        self._show(f"  {minutes:3}:{seconds:02}  {visit.state}{detail}")
