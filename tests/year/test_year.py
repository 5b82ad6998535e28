"""Night after night against the deployed stack: none lost, none failed by us, and no needless alarm."""

import os

import pytest

from tests.cdk.synthesis import synthesize
from tests.proof.fence import as_toml
from tests.year.account import SETTINGS
from tests.year.nights import FAILURES, year_in

SCHEDULE = "3h"  # at the default, a year's ticks alone would cost several minutes
SEED = int(os.environ.get("SEED") or 0)


@pytest.mark.soak
def test_365_nights(tmp_path):
    template = synthesize(as_toml(SETTINGS | {"schedule": SCHEDULE}), tmp_path).template

    with year_in(tmp_path, template, SCHEDULE, SEED) as year:
        year.play(year.draw(364))
        year.assert_meets_the_targets()

    account = year.account
    print(dict(year.played), year.pages, f"{len(account.reports)} executions, {account.told} messages")
    assert (year.played.total(), len(year.played)) == (365, len(FAILURES) + 1)
