"""A hold on anything in the state keeps Terraform from starting, whoever has to read it."""

import json
from datetime import timedelta

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.values.times import format_time
from tests.every_kind import all_that_goes
from tests.harness import HOLD, tag_cluster
from tests.simulators import sim_with_no_late_logs  # noqa: F401
from tests.terraform.fake import DESTROYING
from tests.terraform.states import SECRET, resource

NO_REFRESH = (1, "", "")


@pytest.fixture
def run(sim, terraform):
    sim.durations.shorten(5)
    terraform.runs.append(worlds.nightly(sim))
    return terraform.runs[0]


@pytest.fixture
def database(sim, terraform, run):
    """The state is as the apply left it, and the tag index is as late, so neither has a later hold."""
    found = run.thing("rds:db", worlds.database(run, protected=False))
    as_applied = terraform.state()
    terraform.on_pull, sim.durations.tag_index_lag = lambda: (0, as_applied, ""), 10**6
    return found


def destroy(cli, *flags):
    return cli("destroy", "--json", "--finish", *flags, "--", "-auto-approve")


def test_each_kind_that_we_read_is_asked_itself(sim, cli, terraform):
    terraform.runs.append(run := all_that_goes(sim))
    as_applied, sim.durations.tag_index_lag = terraform.state(), 10**6
    terraform.on_pull = lambda: (0, as_applied, "")
    terraform.on_destroy = terraform.on_show = lambda: NO_REFRESH
    missed = set()
    for thing in {one.kind: one for one in run.state if one.tags}.values():
        thing.tags[HOLD] = "alice"
        if destroy(cli, "--attempts", "1").code != 3 or terraform.destroys:
            missed.add(thing.kind)
        del thing.tags[HOLD]
        terraform.commands.clear()

    assert missed == {"rds:snapshot", "rds:cluster-snapshot"}  # for these, the refresh is the witness


@pytest.mark.parametrize("without", [(), ("aws_eks_cluster", "aws_eks_node_group")])
def test_a_held_database_stops_terraform(sim, cli, terraform, database, without):
    database.tags["EKS_Teardown/Hold"] = "alice"
    terraform.without, terraform.on_pull = without, lambda: (0, terraform.state(), "")

    result = destroy(cli)

    assert (result.code, terraform.destroys, sim.writes(), result.report["next_command"]) == (3, [], [], "")
    assert database.arn in result.report["reason"]


def test_a_hold_that_comes_during_an_attempt_stops_the_next(cli, terraform, database):
    terraform.on_destroy = lambda: database.tags.update({HOLD: "alice"}) or (1, DESTROYING, "")

    assert (destroy(cli).code, len(terraform.destroys)) == (3, 1)


def test_a_hold_that_has_lapsed_or_that_only_the_state_remembers_stops_nothing(sim, cli, terraform, database):
    database.tags[HOLD] = "alice"
    remembered = terraform.state()
    terraform.on_pull = lambda: (0, remembered, "")
    database.tags[HOLD] = format_time(sim.clock.now() + timedelta(minutes=1))
    sim.clock.sleep(120)

    assert destroy(cli).code == 0


@pytest.mark.parametrize(("args", "code"), [(["-target=module.app"], 0), ([], 3)])
def test_last_weeks_hold_has_lapsed_on_a_network_that_outlives_each_run(sim, cli, terraform, run, args, code):
    run.thing("ec2:vpc", run.vpc_id).tags[HOLD] = format_time(sim.clock.now() - timedelta(days=7))
    terraform.on_destroy = lambda: (0, "Destroy complete!\n", "")

    assert cli("destroy", "--", "-auto-approve", *args).code == code


@pytest.mark.parametrize("times", [7, None])
@pytest.mark.parametrize("throttled", [("eks", "DescribeCluster"), ("eks", "*"), ("*", "*")])
def test_a_throttled_read_is_never_no_hold(sim, cli, terraform, run, database, throttled, times):
    tag_cluster(run, {HOLD: "alice"})
    terraform.on_show = lambda: NO_REFRESH
    sim.faults.add(*throttled, "throttle", times=times, caller="product")

    assert (destroy(cli).code, terraform.destroys) == (3, [])


@pytest.mark.parametrize(("times", "refreshes"), [(7, False), (None, True)])
def test_throttling_fails_no_good_night(sim, cli, terraform, run, database, times, refreshes):
    sim.faults.add("rds", "*", "throttle", times=times, caller="product")
    if not refreshes:
        terraform.on_show = lambda: NO_REFRESH

    assert (destroy(cli).code, run.left()) == (0, set())


@pytest.mark.parametrize("denied", ["rds", "*"])
def test_where_we_may_not_read_terraforms_refresh_is_the_witness(sim, cli, terraform, database, denied):
    database.tags[HOLD] = "alice"
    sim.faults.add(denied, "*", "deny", caller="product")

    result = destroy(cli)
    assert (result.code, terraform.destroys, SECRET in result.out + result.err) == (3, [], False)

    del database.tags[HOLD]
    assert destroy(cli).code == 0


@pytest.mark.parametrize(
    ("ignored", "is_blind"),
    [
        ({"keys": {"constant_value": [HOLD]}}, True),
        ({"key_prefixes": {"constant_value": ["eks-teardown:"]}}, True),
        ({"keys": {"references": ["var.ignored"]}}, True),
        ({"key_prefixes": {"constant_value": ["kubernetes.io/"]}}, False),
    ],
)
@pytest.mark.parametrize("fault", ["throttle", "deny"])
def test_a_refresh_that_ignores_the_tag_is_no_witness(
    sim, cli, terraform, database, ignored, is_blind, fault
):
    providers = {"aws": {"name": "aws", "expressions": {"ignore_tags": [ignored]}}}
    shown = json.loads(terraform.shown_plan()) | {"configuration": {"provider_config": providers}}
    terraform.on_show = lambda: (0, json.dumps(shown), "")
    sim.faults.add("rds", "*", fault, caller="product")

    result = destroy(cli)

    assert result.code == (3 if is_blind and fault == "throttle" else 0)
    assert ("ignore_tags" in " ".join(result.report["warnings"])) is (is_blind and fault == "deny")


def test_the_refresh_is_the_witness_for_a_kind_that_we_do_not_read(cli, terraform, database):
    tags = {}
    terraform.more = [resource("aws_sfn_state_machine", id="m", tags_all=tags)]
    as_applied = terraform.state()
    terraform.on_pull = lambda: (0, as_applied, "")
    tags[HOLD] = "alice"

    assert (destroy(cli).code, terraform.destroys) == (3, [])


def test_a_good_night_needs_no_refresh_and_few_calls(sim, cli, terraform, run):
    calls = []
    terraform.on_destroy = lambda: calls.extend(sim.calls[before:]) or terraform.destroy()
    before = len(sim.calls)

    assert (destroy(cli).code, len(terraform.commands)) == (0, 2)
    assert len(calls) < len(run.state), [call.operation for call in calls]
