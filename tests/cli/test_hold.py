"""`hold` and `release`, judged by the tags that they leave and by what a teardown then does."""

import shlex
from datetime import timedelta
from pathlib import Path

import pytest

from eks_teardown.permissions.fence import enforces_hold
from eks_teardown.simulator.worlds import nightly
from eks_teardown.values.times import format_time, parse_time
from tests.harness import HOLD, NAME, operations, tag_cluster

HERE = ("--region", "us-east-1")
HOUR, YEAR = 3600, 365 * 86400


@pytest.fixture
def run(sim):
    return nightly(sim)


@pytest.fixture
def hold(cli):
    return lambda *words, **options: cli("hold", NAME, *HERE, "--json", *words, **options)


def holds_on(run):
    tags = run.client("eks").describe_cluster(name=NAME)["cluster"]["tags"]
    return {key: value for key, value in tags.items() if "hold" in key.lower() or "keep" in key}


def is_held(cli):
    return cli("plan", NAME, *HERE).code == 3


def test_a_hold_stops_a_teardown_until_the_printed_command_releases_it(sim, cli, hold, run):
    result = hold("--reason", "debugging", botocore=True)

    assert (result.code, result.report["held"], result.report["until"]) == (0, True, None)
    assert holds_on(run) == {HOLD: "debugging"} and "run 100" in result.report["reason"]
    assert (cli("run", NAME, *HERE, "--yes").code, operations(sim)) == (3, ["TagResource"])
    assert cli(*shlex.split(result.report["next_command"])[1:], botocore=True).code == 0
    assert (cli("run", NAME, *HERE, "--yes").code, run.left()) == (0, set())


@pytest.mark.parametrize("fast", [timedelta(), timedelta(days=3), timedelta(hours=-9)])
def test_a_timed_hold_with_a_reason_lapses_when_it_says_whatever_the_local_clock(sim, cli, hold, run, fast):
    end = sim.clock.now() + timedelta(hours=8)

    told = hold("--for", "8h", "--reason", "debugging", fast=fast).report

    assert abs(parse_time(told["until"]) - end) <= timedelta(seconds=1) and told["until"] in told["reason"]
    assert holds_on(run) == {HOLD: told["until"], f"{HOLD}-reason": "debugging"}
    assert "IAM does not enforce" in " ".join(told["warnings"])
    sim.clock.sleep(8 * HOUR - 60)
    assert is_held(cli)
    sim.clock.sleep(120)
    assert not is_held(cli)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y%m%d", "%Y-%m-%dT%H:%M:%SZ", "%s", "(%Y-%m-%d)", "", "?!"])
def test_no_reason_makes_a_hold_lapse_or_hides_it_from_iam(sim, cli, hold, run, form):
    assert hold("--reason", (sim.clock.now() + timedelta(days=2)).strftime(form)).code == 0
    sim.clock.sleep(YEAR)
    assert is_held(cli) and enforces_hold(holds_on(run)[HOLD])


def test_what_a_tag_refuses_is_left_out_of_the_reason_and_that_is_said(hold, run):
    result = hold("--reason", "Zoë's bug (#12), again")
    assert holds_on(run) == {HOLD: "Zoës bug 12 again"}
    assert "Zoës bug 12 again" in result.report["warnings"][0]


@pytest.mark.parametrize("key", [HOLD, "EKS-Teardown/Hold"])
@pytest.mark.parametrize("value", ["alice", "2999-01-01", "2001-01-01"])
def test_a_longer_hold_stays_and_is_named(sim, cli, hold, run, key, value):
    tag_cluster(run, {key: value})

    result = hold("--for", "1h")

    assert (result.code, holds_on(run)[key]) == (0, value)
    assert f"{key}={value}" in result.report["warnings"][0]
    sim.clock.sleep(2 * HOUR)
    assert is_held(cli)


def test_a_shorter_hold_is_lengthened(sim, hold, run):
    tag_cluster(run, {HOLD: format_time(sim.clock.now() + timedelta(hours=1))})
    assert hold("--for", "2h").report["until"] == holds_on(run)[HOLD]
    assert hold().report["until"] is None and enforces_hold(holds_on(run)[HOLD])


def test_release_removes_every_spelling_of_the_configured_key_and_no_other_tag(sim, cli, hold, run):
    Path("teardown.toml").write_text('tags.hold = "keep"')
    tag_cluster(run, {"keep ": "a", "keep_": "", "keeper": "bob"})
    hold("--for", "1h", "--reason", "why")
    assert {"keep", "keep-reason"} < holds_on(run).keys()
    sim.clock.sleep(7 * HOUR)

    result = cli("release", NAME, *HERE, "--json")

    assert (result.code, result.report["held"], holds_on(run)) == (0, False, {"keeper": "bob"})
    assert "may now delete it" in result.report["warnings"][0]


def test_releasing_what_is_not_held_writes_nothing(sim, cli, run):
    result = cli("release", NAME, *HERE)
    assert (result.code, sim.writes(), "was not held" in result.out) == (0, [], True)


def test_a_deletion_under_way_is_warned_of(sim, hold, run):
    for name in run.nodegroups:
        run.client("eks").delete_nodegroup(clusterName=NAME, nodegroupName=name)
    assert "under way" in hold().report["warnings"][0]

    sim.clock.sleep(600)
    assert run.delete_cluster() is None
    result = hold()
    assert (result.code, result.report["held"]) == (1, False) and "being deleted" in result.report["reason"]


@pytest.mark.parametrize("command", ["hold", "release"])
def test_with_no_cluster_or_in_another_account_nothing_is_written(sim, cli, run, command):
    missing = cli(command, NAME, "--region", "eu-west-1", "--json")
    assert (missing.code, missing.report["outcome"]) == (1, "not_found")
    assert cli(command, run.cluster_arn.replace(sim.account, "210987654321")).code == 3
    assert sim.writes() == []


@pytest.mark.parametrize(
    "words",
    [
        *(("--for", span) for span in ("", "0", "8", "-1h", "400d", "tomorrow")),
        *(("--reason", text) for text in ("a\nb", "x" * 201)),
        ("--config", "missing.toml"),
    ],
)
def test_bad_input_changes_nothing(sim, hold, run, words):
    assert (hold(*words).code, sim.writes()) == (2, [])


def test_a_denied_write_is_never_called_a_hold(sim, hold, run):
    sim.faults.add("eks", "TagResource", "deny")
    result = hold()
    assert (result.code, holds_on(run)) == (2, {}) and "not in place" in result.report["reason"]
