"""A test file that imports one of these has it as its `sim`."""

import pytest

from eks_teardown.simulator import Simulator, Switches


@pytest.fixture(name="sim")
def sim_with_no_late_logs():
    """Whether EKS writes its log group again is a race, which most tests are not about."""
    with _with_no_late_logs() as simulator:
        yield simulator


@pytest.fixture(name="sim")
def quick_sim_with_no_late_logs():
    with _with_no_late_logs() as simulator:
        simulator.durations.shorten(5)
        yield simulator


def _with_no_late_logs():
    return Simulator(Switches(log_group_returns="never"))
