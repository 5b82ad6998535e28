"""`check` and the report are held to what the next run's creates really meet."""

import pytest

from tests.names.roots import leaked_root
from tests.terraform.test_check import check

SOAK = (pytest.param(seed, marks=pytest.mark.soak) for seed in range(24, 300))


@pytest.mark.parametrize("seed", [*range(24), *SOAK])
def test_check_fails_exactly_when_the_next_runs_creates_do(sim, cli, product, seed):
    root = leaked_root(sim, seed)

    result, plan = check(cli), product.plan()
    refused = root.apply("4101")

    unique = (block for block in root.leaked if root.shared_vpc or not block.type.in_vpc)
    unique = (block for block in unique if block.type.terraform != "aws_cloudwatch_event_rule")  # overwritten
    if_free = None if any(block.style in ("random_id", "run") for block in unique) else True
    assert (result.code, result.report["next_run_can_start"]) == ((1, False) if refused else (0, if_free))
    assert plan.next_run_can_start is result.report["next_run_can_start"]
    assert sum(name["collides"] is True for name in result.report["names"]) == len(refused)
