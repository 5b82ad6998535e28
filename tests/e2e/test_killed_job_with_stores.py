"""Jobs that never reach their destroy, on a root with a database and buckets. Each apply starts the next."""

from datetime import UTC, datetime, timedelta

import pytest

from eks_teardown.simulator import Simulator
from tests.e2e.stores import CONFIG, OPT_IN, Nights

pytestmark = pytest.mark.e2e

TAG_THAT_BOTH_COPIES_BEAR = ("--tag", "Environment=dev")


@pytest.fixture
def sim():
    """The state machine's waits move this clock on, and must not take it past the command line's."""
    with Simulator(start=datetime.now(UTC) - timedelta(hours=1)) as simulator:
        yield simulator


def test_a_killed_job_is_cleared_whole_on_the_opt_in_and_keeps_only_its_stores_without(
    sim, endpoint, tmp_path
):
    nights = Nights(sim, endpoint, tmp_path, CONFIG + OPT_IN)

    code, report = nights.run(
        *TAG_THAT_BOTH_COPIES_BEAR, "--delete-data", "databases", "--delete-data", "buckets"
    )

    assert (code, report["outcome"]) == (0, "clean"), report["reason"]
    nights.assert_nothing_is_left()

    nights.apply_from_empty_state()
    result = nights.say_the_run_is_over()

    assert (result.status, result.report.outcome) == ("SUCCEEDED", "clean"), result.report.reason
    nights.assert_nothing_is_left()

    nights.apply_from_empty_state()
    code, report = nights.run(*TAG_THAT_BOTH_COPIES_BEAR)

    assert (code, report["outcome"]) == (1, "blocked"), report["reason"]
    nights.assert_only_the_stores_and_their_needs_are_left()
