"""Both go through botocore, which validates every parameter of a whole run."""

from datetime import UTC, datetime

from eks_teardown.cli import main
from eks_teardown.cli.outside import Outside
from eks_teardown.config import Config
from eks_teardown.demo import SimulatedDeployment
from eks_teardown.model import Power
from eks_teardown.simulator import Simulator
from eks_teardown.simulator.worlds import nightly

REPORTING = ("s3", "sns", "dynamodb", "events")


def writes_of(clear):
    """The same seed and start give both worlds the same ids."""
    with Simulator(start=datetime(2026, 1, 31, tzinfo=UTC)) as sim:
        run = nightly(sim)
        run.fail_nodegroup()
        before = len(sim.calls)
        clear(sim, run.name)
        assert run.left() == set()
        writes = [call for call in sim.calls[before:] if call.is_write and call.service not in REPORTING]
        return [(call.service, call.operation, call.params) for call in writes]


def test_run_makes_the_same_writes_as_the_state_machine_in_the_same_order():
    def command_line(sim, name):
        main(["run", name, "--yes"], Outside(lambda _profile: sim.session(), sim.clock))

    def state_machine(sim, name):
        config = Config(mode=Power.FINISH, regions=("us-east-1",), clusters=(name,))
        SimulatedDeployment(sim, config).execute({"cluster": name})

    assert writes_of(command_line) == writes_of(state_machine)
