"""An account that may use one region, which is not us-east-1."""

from pathlib import Path

import pytest

from eks_teardown.aws.calls import Aws
from eks_teardown.resources.marked_names import marked_names
from eks_teardown.simulator import worlds
from eks_teardown.simulator.services.registry import tag_list
from eks_teardown.values.names import Place
from tests.harness import MARK, NAME

OPEN, CLOSED = "eu-west-1", ("us-east-1", "ap-south-1")
HERE = ("--region", OPEN, "--json")


@pytest.fixture(autouse=True)
def regions(sim, monkeypatch):
    sim.cloud.enabled_regions[:] = [OPEN, *CLOSED]
    sim.durations.shorten(5)
    monkeypatch.setenv("AWS_REGION", OPEN)


def policy(iam, name, tags=()):
    iam.create_policy(PolicyName=name, PolicyDocument="{}", Tags=list(tags))


@pytest.mark.parametrize("kind", ["scp", "error500"])
def test_check_passes_in_an_empty_account(sim, cli, kind):
    sim.faults.add(kind=kind, when=lambda call: call.region in CLOSED)

    assert cli("check", NAME, *HERE).code == 0


def test_run_clears_all_and_reads_each_strangers_policy_once(sim, cli):
    run = worlds.nightly(sim, region=OPEN)
    with run.owning():
        policy(run.client("iam"), "named-like-nothing-else", tag_list(run.tags))
    sim.clock.sleep(60)
    for number in range(40):
        policy(sim.client("iam"), f"team-{number:02}")
        sim.clock.sleep(60)
    sim.faults.deny_region(*CLOSED)

    result = cli("run", NAME, *HERE, "--yes")

    assert (result.report["outcome"], run.left()) == ("clean", set())
    assert "Did not check us-east-1" in str(result.report["warnings"])
    reads = [call for call in sim.calls if call.operation == "GetPolicy" and "team-00" in str(call.params)]
    assert len(reads) == 1
    assert len(sim.client("iam").list_policies(Scope="Local")["Policies"]) == 40


def test_scan_leaves_out_a_closed_region_unless_it_is_named(sim, cli):
    worlds.nightly(sim, region=OPEN)
    sim.faults.deny_region(*CLOSED)

    result = cli("scan", "--json")

    assert (result.code, result.report["regions"]) == (0, [OPEN])
    assert [row["name"] for row in result.report["clusters"]] == [NAME]
    assert cli("scan", "--region", CLOSED[0]).code == 1


def test_the_schedules_search_meets_no_error(sim):
    worlds.nightly(sim, region=OPEN)
    sim.faults.deny_region(*CLOSED)

    found = marked_names(Aws(sim.direct_session(OPEN), Place(sim.account, OPEN)), MARK)

    assert (list(found.resources), found.blind_spots) == ([NAME], ())


def test_a_round_clears_a_lone_role_though_a_listed_region_is_closed(sim, cli):
    Path("teardown.toml").write_text(
        f'mode = "finish"\nclusters = ["aws-test-*"]\nregions = {[OPEN, *CLOSED]}\n'
    )
    iam = sim.client("iam")
    iam.create_role(RoleName="left", AssumeRolePolicyDocument="{}", Tags=tag_list({MARK: NAME}))
    sim.clock.sleep(24 * 3600)
    sim.faults.deny_region(*CLOSED)

    assert cli("reap", *HERE, "--yes", "--grace", "0").code == 0
    assert "left" not in {role["RoleName"] for role in iam.list_roles()["Roles"]}
