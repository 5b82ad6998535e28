from dataclasses import replace

import pytest

from eks_teardown.demo import SimulatedDeployment
from eks_teardown.demo.theatre import CONFIG


@pytest.fixture
def deploy(sim):
    return lambda **settings: SimulatedDeployment(sim, replace(CONFIG, **settings), direct=True)


@pytest.fixture
def cloud_writes(sim):
    """What the functions changed, or tried to, beyond their own bucket and topic."""
    return lambda: [
        call
        for call in sim.writes(None)
        if call.caller not in ("ci", "test") and call.service not in ("s3", "sns", "events", "dynamodb")
    ]
