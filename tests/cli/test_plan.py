import shlex

import pytest

from eks_teardown.cli.connection import connect
from eks_teardown.cli.outside import Outside
from eks_teardown.simulator.worlds import nightly


def test_a_plan_writes_nothing_and_leaves_no_file(cli, sim, leak, state_home):
    result = cli("plan", leak.name, "--json", botocore=True)

    assert (result.code, result.report["outcome"]) == (0, "planned")
    assert {leak.name, leak.vpc_id, leak.key_id} <= set(result.ids("would_delete"))
    assert result.report["reason"].endswith("would be deleted. No write was made.")
    assert sim.writes() == []
    assert not state_home.exists()


def test_the_place_comes_first_and_the_report_is_alone_on_stdout(cli, leak):
    result = cli("plan", leak.name)

    assert result.err.splitlines()[0] == "Account 123456789012, region us-east-1"
    assert result.out.startswith(f"PLANNED  {leak.name}")


def test_the_next_command_of_a_plan_deletes_what_the_plan_listed(cli, sim):
    run = nightly(sim, tags={"Stack": "two words"})
    plan = cli("plan", run.name, "--tag", "Stack=two words", "--json")

    result = cli(*shlex.split(plan.report["next_command"])[1:], "--yes", "--json")

    assert set(result.ids("deleted", "scheduled", "already_gone")) == set(plan.ids("would_delete"))
    assert run.left() == set()


def test_commands_to_paste_keep_the_profile_and_the_configuration(cli, leak, tmp_path):
    (tmp_path / "my.toml").write_text("key_deletion_days = 7")
    flags = ("--profile", "ci admin", "--config", "my.toml", "--json")

    assert cli("plan", leak.name, *flags).report["next_command"].endswith(shlex.join(flags[:4]))
    rows = cli("run", leak.name, "--yes", *flags).report["resources"]
    (undo,) = [row["command"] for row in rows if row["action"] == "scheduled"]
    assert undo.count("aws --profile 'ci admin' --endpoint-url http://127.0.0.1:9 kms ") == 2


def test_a_plan_to_unblock_lists_only_the_failed_group(cli, sim):
    run = nightly(sim)
    failed = run.fail_nodegroup()

    (listed,) = cli("plan", run.name, "--unblock", "--json").ids("would_delete")

    assert listed.endswith(failed)


def test_a_plan_that_could_not_look_is_blocked(cli, sim, leak):
    sim.faults.add("eks", "ListNodegroups", "deny")

    result = cli("plan", leak.name)

    assert result.code == 1
    assert "ListNodegroups" in result.out


@pytest.mark.parametrize(
    "words, environment, region",
    [
        (["x", "--region", "eu-west-1"], {"AWS_REGION": "eu-west-2"}, "eu-west-1"),
        (["arn:aws:eks:eu-west-1:123456789012:cluster/x"], {"AWS_REGION": "eu-west-2"}, "eu-west-1"),
        (["x"], {"AWS_REGION": "eu-west-2", "AWS_DEFAULT_REGION": "eu-west-3"}, "eu-west-2"),
        (["x"], {"AWS_DEFAULT_REGION": "eu-west-3"}, "eu-west-3"),
    ],
)
def test_the_region_is_the_most_explicit_one(cli, sim, monkeypatch, words, environment, region):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)

    report = cli("plan", *words, "--json").report

    assert (report["outcome"], report["cluster"]["region"]) == ("not_found", region)
    assert next(call.region for call in sim.calls if call.operation == "DescribeCluster") == region


@pytest.mark.parametrize("command", [["plan"], ["run", "--yes"]])
@pytest.mark.parametrize("place", ["eu-west-1:123456789012", "us-east-1:210987654321"])
def test_an_arn_of_another_place_is_refused(cli, sim, leak, command, place):
    result = cli(*command, f"arn:aws:eks:{place}:cluster/{leak.name}", "--region", "us-east-1", "--json")

    assert (result.code, result.report["outcome"]) == (3, "refused")
    assert {call.service for call in sim.calls if call.caller == "product"} == {"sts"}


def test_the_partition_is_the_callers(sim):
    def in_china(parsed, **_):
        parsed["Arn"] = parsed["Arn"].replace("arn:aws:", "arn:aws-cn:")

    session = sim.session()
    session.events.register("after-call.sts", in_china)

    assert connect(Outside(lambda _profile: session), None, "cn-north-1").place.partition == "aws-cn"
