"""Twenty runs a day under one name, with nothing deployed: none is lost, and none is failed by us."""

import os

import pytest

from tests.month.account import Account
from tests.month.pipeline import FAILURES, RUNS_A_DAY, Pipeline

SEED = int(os.environ.get("SEED") or 0)
WEEKS = (8, 8, 7, 7)  # a month's days, so that each of CI's four shares has one part


def play(days, seed):
    with Account(seed) as account:
        pipeline = Pipeline(account, seed)
        pipeline.play(days)
        assert pipeline.misses() == []
    assert pipeline.played.total() == days * RUNS_A_DAY + 1
    assert len(pipeline.played) == len(FAILURES) + 1


def test_no_run_is_lost_in_three_days():
    play(3, seed=0)


@pytest.mark.soak
@pytest.mark.long
@pytest.mark.parametrize("week", range(len(WEEKS)))
def test_no_run_is_lost_in_a_week(week):
    play(WEEKS[week], seed=SEED + 1 + week)
