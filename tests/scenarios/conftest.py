import pytest

from eks_teardown.simulator.worlds import nightly
from tests.harness import Product


@pytest.fixture
def product(sim):
    return Product(sim)


@pytest.fixture
def stack(sim):
    """Run 100, whole: no destroy was tried."""
    return nightly(sim)


@pytest.fixture
def brisk(sim):
    """Where EKS's long waits are not the point. A node group still outlasts its nodes' interfaces."""
    durations = sim.durations
    durations.nodegroup_delete = 95
    durations.cluster_delete = durations.capability_delete = durations.disruption_budget_delay = 10
