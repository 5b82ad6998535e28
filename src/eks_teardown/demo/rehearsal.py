"""A simulated account on loopback, in which a person can go through the first hour."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from eks_teardown.config_file import load_config
from eks_teardown.demo.environment import neutral_environment
from eks_teardown.demo.root import apply_root, destroy_cut_short
from eks_teardown.demo.stand_in import StandIn
from eks_teardown.deployment import STACK_NAME, require_regions, require_scope
from eks_teardown.errors import BadInput
from eks_teardown.simulator import Simulator
from eks_teardown.simulator.calls import Call
from eks_teardown.simulator.worlds import nightly

REGION = "us-east-1"
EXPIRED = "aws-test-upgrade-eks"
UNMARKED = "legacy-test-eks"
_OLDEST, _YESTERDAY = timedelta(days=12), timedelta(hours=26)
_HOUR = 3600
_TICK = 0.1
_SPEED = 60  # an execution's minute takes a second, which leaves time to pause it


class Rehearsal:
    """Saving the configuration stands for `cdk deploy`: it counts once a command asks for the stack."""

    def __init__(self, sim: Simulator, file: Path, show: Callable[[str], None]) -> None:
        self.sim, self.file, self.show = sim, file, show
        self.stacks: dict[str, StandIn] = {}
        self._deployed = b""
        self._lock = threading.RLock()
        sim.before_call(self._deploy_if_changed)

    def pass_time(self, seconds: float) -> None:
        """Only while an execution runs, so that the account's clock keeps close to its users'."""
        with self._lock:
            for stack in self.stacks.values():
                if any(execution.status == "RUNNING" for execution in stack.engine.executions):
                    stack.engine.run(seconds)

    def run_until(self, stop: threading.Event, speed: float = _SPEED) -> None:
        while not stop.wait(_TICK):
            self.pass_time(_TICK * speed)

    def _deploy_if_changed(self, call: Call) -> None:
        if (call.operation, call.params.get("StackName")) != ("DescribeStacks", STACK_NAME):
            return
        with self._lock:
            try:
                if self.file.exists() and (text := self.file.read_bytes()) != self._deployed:
                    self._deployed = text
                    self._deploy()
            except (BadInput, OSError) as error:
                self.show(f"Not deployed: {error}")

    def _deploy(self) -> None:
        config = load_config(self.file)
        require_scope(config)
        require_regions(config)
        for region in config.regions:
            if region in self.stacks:
                self.stacks[region].deploy(config)
            else:
                self.stacks[region] = StandIn(self.sim, config, region)
        self.show(f"Deployed {self.file.name} to {', '.join(config.regions)}, in {config.mode} mode.")


@contextmanager
def rehearsal(file: Path, port: int, show: Callable[[str], None]) -> Iterator[tuple[Rehearsal, str]]:
    """Also gives the endpoint."""
    now = datetime.now(UTC)
    with neutral_environment(), Simulator(start=now - _OLDEST) as sim, ExitStack() as stack:
        _build_account(sim)
        sim.clock.sleep((now - sim.clock.now()).total_seconds())
        try:
            url = stack.enter_context(sim.serve(port, real_time=True))
        except OSError as error:
            raise BadInput(f"--port: cannot serve on {port}: {error.strerror}.") from None
        yield Rehearsal(sim, file, show), url


def environment_for(url: str) -> dict[str, str]:
    return {
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
    }


def _build_account(sim: Simulator) -> None:
    """An old unmarked leak, a cluster that is none of our business, an expired run, and today's leak."""
    old = nightly(sim, UNMARKED, tags={"Team": "platform"}, caller="ci/nightly-4711")
    old.fail_nodegroup()
    old.delete_cluster()
    sim.clock.sleep((_OLDEST - _YESTERDAY).total_seconds())
    nightly(sim, "production", tags={"Team": "payments"}, caller="deploy/release-12")
    apply_root(sim, EXPIRED, run_id="99", nodegroups=False).delete_cluster()
    sim.clock.sleep(24 * _HOUR)
    leak = apply_root(sim)
    leak.fail_nodegroup()
    destroy_cut_short(leak)
