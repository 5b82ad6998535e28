"""One root makes a hub and a spoke. A neighbour has copied its tags."""

import re
from datetime import timedelta
from pathlib import Path

import pytest

from eks_teardown.config import config_from
from eks_teardown.demo.simulated_stack import SimulatedDeployment
from eks_teardown.simulator import worlds
from tests.harness import EXPIRES, HOLD, NAME, REGION, ids_left, state_of, tags
from tests.terraform.fake import DESTROYING
from tests.terraform.states import saved

SPOKE = "aws-test-spoke-eks"


def root(sim, marks=None, **more):
    sim.durations.shorten(5)
    hub = worlds.nightly(sim, tags=marks or tags("100"), **more)
    return hub, worlds.nightly(sim, SPOKE, prefix="spoke", tags=hub.tags, vpc=hub, **more)


@pytest.fixture
def neighbour(sim):
    """Called with the tags that it copies."""
    found = {}

    def add(copied):
        run = worlds.nightly(sim, "staging", prefix="staging", tags=copied, nodegroups=False)
        sim.clock.sleep(60)
        found[run] = state_of(sim, run)

    yield add
    assert {run: state_of(sim, run) for run in found} == found


@pytest.mark.parametrize("marks", [None, {"Stack": "test"}], ids=["marked", "unmarked"])
def test_run_takes_all_of_a_state_and_deletes_what_the_plan_said(sim, cli, neighbour, marks):
    hub, spoke = root(sim, marks)
    neighbour(marks or tags("7"))
    state = saved(hub, spoke)

    planned = cli("plan", "--state", state, "--json")
    assert (planned.code, planned.report["would_end"], sim.writes()) == (0, "clean", [])
    result = cli("run", "--state", state, "--json", answer="y")

    assert (hub.left(), spoke.left(), result.code) == (set(), set(), 0), result.report["reason"]
    assert set(result.ids("deleted", "scheduled")) <= set(planned.ids("would_delete"))
    assert result.err.count("[y/N]") == 1
    assert all(result.report["started"] <= row["gone"] for row in result.report["resources"] if row["gone"])


@pytest.mark.parametrize("when", ["before the question", "during it"])
def test_what_they_share_stays_with_a_cluster_that_is_held(sim, cli, when):
    runs = root(sim, {"Stack": "test"}, nodegroups=False)
    hub, before = runs[0], runs[0].left()  # with no mark, the first by name goes first

    def hold():
        sim.client("eks").tag_resource(resourceArn=hub.cluster_arn, tags={HOLD: "alice"})
        return "y"

    result = cli("run", "--state", saved(*runs), answer=hold if when == "during it" else hold())

    assert (bool(result.code), hub.left(), SPOKE in ids_left(runs[1])) == (True, before, False)


@pytest.mark.parametrize("is_denied", [False, True])
def test_a_plan_for_both_has_one_count_and_the_cost_of_both(sim, cli, is_denied):
    hub, spoke = root(sim, nodegroups=False)
    worlds.database(hub)
    state = saved(hub, spoke)
    if is_denied:
        sim.faults.add("ec2", "DescribeNatGateways", "deny")

    result = cli("plan", "--state", state, "--json")

    report, count = result.report, len(result.ids("would_delete"))
    assert re.findall(r"(\d+) resources? would be deleted", report["reason"]) == [str(count)]
    assert (report["would_end"], "incomplete" in report["reason"]) == ("blocked", is_denied)
    counts = {charge["label"]: charge["count"] for charge in report["cost"]["charges"]}
    assert (counts["cluster"], counts["database"]) == (2, 1)


def test_destroy_finish_clears_what_they_share(sim, cli, terraform, neighbour):
    terraform.runs += (runs := root(sim))
    neighbour(tags("7"))
    terraform.on_destroy = lambda: (1, DESTROYING, "Error\n")

    result = cli("destroy", "--finish", "--attempts", "1", "--json", "--", "-auto-approve")

    assert ([run.left() for run in runs], result.code) == ([set(), set()], 0), result.report["reason"]


def test_check_clear_takes_the_expired_clusters_of_the_root_that_are_in_scope(sim, cli, neighbour):
    runs = root(sim, tags("100", **{EXPIRES: (sim.clock.now() + timedelta(hours=2)).isoformat()}))
    neighbour(tags("7"))
    Path("teardown.toml").write_text('mode = "finish"\nclusters = ["aws-test-*"]\ngrace = "1m"')
    sim.clock.sleep(3 * 3600)

    result = cli("check", NAME, "--clear", "--region", REGION, "--json")

    assert ([run.left() for run in runs], result.code) == ([set(), set()], 0), result.report["reason"]


@pytest.mark.soak
def test_a_neighbour_with_the_very_same_tags_loses_nothing(sim, cli, neighbour):
    runs = root(sim)
    neighbour(runs[0].tags)

    result = cli("run", "--state", saved(*runs), "--yes", "--json")

    assert ([run.left() for run in runs], result.code) == ([set(), set()], 1)
    assert "may belong to the living cluster staging" in result.report["reason"]


@pytest.mark.parametrize("lag", [0, *(pytest.param(lag, marks=pytest.mark.soak) for lag in (40, 200))])
@pytest.mark.parametrize("order", [(NAME, SPOKE), pytest.param((SPOKE, NAME), marks=pytest.mark.soak)])
def test_two_executions_side_by_side_leave_nothing(sim, neighbour, order, lag):
    runs = root(sim)
    neighbour(tags("7"))
    config = config_from({"mode": "finish", "clusters": ["aws-test-*"], "settle": "10s"})
    stack = SimulatedDeployment(sim, config, direct=True)

    for name in order:
        stack.start({"cluster": name, "run": "100"})
        stack.engine.run(lag or 0.001)
    stack.engine.run()

    assert [run.left() for run in runs] == [set(), set()], [one.report.reason for one in stack.results]
    assert stack.results[-1].report.outcome == "clean" or stack.results[0].report.outcome == "clean"
