"""Night after night against the deployed stack: none lost, none failed by us, and no needless alarm."""

import os
from datetime import UTC, datetime

import pytest

from eks_teardown.simulator import Simulator
from tests.cdk.synthesis import synthesize
from tests.proof.fence import as_toml
from tests.year.account import SETTINGS, Account
from tests.year.nights import FAILURES, Year

SCHEDULE = "3h"  # at the default, a year's ticks alone would cost several minutes
SEED = int(os.environ.get("SEED") or 0)


@pytest.fixture
def year(tmp_path, monkeypatch):
    template = synthesize(as_toml(SETTINGS | {"schedule": SCHEDULE}), tmp_path).template
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with Simulator(seed=SEED, start=datetime(2027, 1, 1, 1, tzinfo=UTC)) as sim:
        yield Year(Account(sim, template, SCHEDULE), SEED)


def assert_meets_the_targets(year):
    assert (year.lost, year.failed_by_us, year.false_alarms) == ([], [], [])
    assert [run.left() for run in year.runs if run.left()] == []
    assert year.pages.count("ExecutionFailed") == year.played["delete_failed_until_a_person_mends_it"] > 0


def test_four_bad_nights(year):
    year.play(
        [Year.log_group_comes_back, Year.volume_left, Year.delete_failed_until_a_person_mends_it, Year.retry]
    )

    assert_meets_the_targets(year)


@pytest.mark.soak
def test_365_nights(year):
    year.play(year.draw(364))

    account = year.account
    print(dict(year.played), year.pages, f"{len(account.reports)} executions, {account.told} messages")
    assert_meets_the_targets(year)
    assert (year.played.total(), len(year.played)) == (365, len(FAILURES) + 1)
