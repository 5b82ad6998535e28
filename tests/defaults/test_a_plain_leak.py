"""Safety must not be bought by refusing to work."""

import pytest

from eks_teardown.simulator.worlds import names_taken
from tests.brakes.stack import HOUR


@pytest.mark.parametrize("command", ["clear", "reap"])
def test_an_expired_leak_is_cleared(sim, leak, either_way, command):
    sim.clock.sleep(24 * HOUR)
    report = getattr(either_way, command)()
    assert not report.outcome.exit_code
    assert not leak.left()
    assert not names_taken(sim)
