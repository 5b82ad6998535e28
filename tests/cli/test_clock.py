"""This machine's clock is wrong, and AWS's decides."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.values.times import AwsClock, format_time
from tests.harness import EXPIRES, HOLD, NAME, after_call, state_of, tags

HERE = ("--region", "us-east-1")
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
SKEWS = [timedelta(days=3), timedelta(days=-3)]


def corrected(local, date):
    reply = {"ResponseMetadata": {"HTTPHeaders": {"date": date} if date else {}}}
    return AwsClock(SimpleNamespace(now=lambda: local)).set_by(reply).now()


@pytest.mark.parametrize(("ahead", "is_kept"), [(0.99, True), (1.3, True), (2, False), (-240, False)])
def test_only_an_offset_beyond_the_headers_rounding_counts(ahead, is_kept):
    local = NOON + timedelta(seconds=ahead)
    assert corrected(local, "Sun, 01 Mar 2026 12:00:00 GMT") == (local if is_kept else NOON)


@pytest.mark.parametrize("date", [None, "soon"])
def test_without_a_date_the_local_clock_stands(date):
    assert corrected(NOON, date) == NOON


def test_a_fast_clock_does_not_give_us_the_run_that_starts_during_the_teardown(sim, cli, leak):
    started = []

    def start_the_next_run():
        sim.clock.sleep(10)
        run = worlds.collide(sim, tags=tags("101"))
        started.append((run, state_of(sim, run)))

    after_call(sim, "GetCallerIdentity", start_the_next_run)

    cli("run", NAME, *HERE, "--yes", fast=timedelta(minutes=4))

    ((run, before),) = started
    assert before and state_of(sim, run) == before
    assert "eks:cluster" not in {kind for _, kind, _ in leak.left()}


@pytest.mark.parametrize("fast", SKEWS)
def test_a_hold_lapses_on_aws_s_clock(sim, cli, fast):
    run = worlds.nightly(sim, tags=tags("100", **{HOLD: format_time(sim.clock.now() + timedelta(hours=2))}))
    assert (cli("run", NAME, *HERE, "--yes", fast=fast).code, sim.writes()) == (3, [])

    sim.clock.sleep(2 * 3600)
    assert (cli("run", NAME, *HERE, "--yes", fast=fast).code, run.left()) == (0, set())


@pytest.mark.parametrize("fast", SKEWS)
@pytest.mark.parametrize("is_tagged", [True, False], ids=["expires", "max_runtime"])
def test_a_run_expires_on_aws_s_clock(sim, cli, fast, is_tagged):
    expiry = {EXPIRES: format_time(sim.clock.now() + timedelta(hours=2))} if is_tagged else {}
    worlds.nightly(sim, tags=tags("100", **expiry))

    def verdicts():
        (row,) = cli("scan", *HERE, "--json", fast=fast).report["clusters"]
        waited = cli("check", NAME, *HERE, "--wait", "1m", "--json", fast=fast).report
        return row["would"], "no clean-up could be started" in str(waited["warnings"]).lower()

    assert verdicts() == ("wait", False)
    sim.clock.sleep(7 * 3600)
    assert verdicts() == ("finish", True)
