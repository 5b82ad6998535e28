"""Night after night against the deployed stack: none lost, none failed by us, and no needless alarm.

Each night starts with `check --wait 45m`, under `mode = "finish"` and `schedule = "3h"`. The tag index and
history run late, and events get lost. A person acts two hours after an alarm. The root has no database, and
its applies are the simulator's.
"""

import os

import pytest

from tests.cdk.synthesis import synthesize
from tests.proof.fence import as_toml
from tests.proof.stories import STANDING
from tests.year.account import SETTINGS
from tests.year.nights import FAILURES, year_in

SCHEDULE = "3h"  # at the default, a year's ticks alone would cost several minutes
SEED = int(os.environ.get("SEED") or 0)


@pytest.mark.soak
@pytest.mark.long
@pytest.mark.parametrize(
    ("nights", "standing", "logs"),
    [
        pytest.param(365, ("ci role", "key"), "months of insights", id="a-year"),
        pytest.param(1 + 4 * len(FAILURES), STANDING, "months, sent on", id="in-a-standing-network"),
    ],
)
def test_no_night_is_lost(tmp_path, nights, standing, logs):
    template = synthesize(as_toml(SETTINGS | {"schedule": SCHEDULE}), tmp_path).template

    with year_in(tmp_path, template, SCHEDULE, SEED, standing, logs) as year:
        year.play(year.draw(nights - 1))
        year.assert_meets_the_targets()

    account = year.account
    print(dict(year.played), year.pages, f"{len(account.reports)} executions, {account.told} messages")
    assert (year.played.total(), len(year.played)) == (nights, len(FAILURES) + 1)
