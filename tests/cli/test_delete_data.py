"""Opting in to deleting data: the flag, the settings, and the mistakes that people make with them."""

# ruff: noqa: F811 (`terraform` is an imported fixture)

import re
import shlex
from pathlib import Path

import pytest

from eks_teardown.cli.inputs import read_config
from eks_teardown.config import Config, check_config
from eks_teardown.demo.rehearsal import Rehearsal
from eks_teardown.errors import BadInput
from eks_teardown.model import DataClass
from eks_teardown.simulator import worlds
from tests.cdk.synthesis import run_app
from tests.harness import HOLD, NAME
from tests.terraform.conftest import terraform  # noqa: F401
from tests.terraform.fake import DESTROYING
from tests.terraform.test_examples import action

ARN = f"arn:aws:eks:us-east-1:123456789012:cluster/{NAME}"
CHOICES = ", ".join(DataClass)
COMMANDS = {
    "plan": ["plan", NAME],
    "run": ["run", NAME, "--yes"],
    "destroy": ["destroy", "--finish"],
    "ci-policy": ["ci-policy", ARN, "--finish"],
}
BUCKETS_WITHOUT_NAMES = 'regions = ["us-east-1"]\nclusters = ["aws-test-*"]\ndelete_data = ["buckets"]'


def assert_refused(result, *parts):
    assert (result.code, result.out, len(result.err.splitlines())) == (2, "", 1)
    assert [part for part in parts if part not in result.err] == []


@pytest.fixture
def stores(leak):
    return worlds.database(leak, protected=False), worlds.bucket(leak, objects=5)


def standing(sim):
    databases = sim.client("rds").describe_db_instances()["DBInstances"]
    buckets = sim.client("s3").list_buckets()["Buckets"]
    return [*(one["DBInstanceIdentifier"] for one in databases), *(one["Name"] for one in buckets)]


def test_the_question_names_the_data_and_a_no_keeps_it(cli, sim, stores):
    result = cli("run", NAME, "--delete-data", "all", answer="n\n")

    asked = result.err.partition("Data would be deleted. This cannot be undone.")[2].partition("[y/N]")[0]
    database, bucket = stores
    assert re.search(rf"{database} \(databases.* GB", asked) and re.search(rf"{bucket} \(buckets.*5", asked)
    assert "(2 with data)" in asked
    assert sim.writes() == []


def test_the_question_counts_the_data_that_it_has_no_room_for(cli, leak):
    for _ in range(12):
        worlds.csi_volume(leak)

    asked = cli("run", NAME, "--delete-data", "volumes", answer="n\n").err.partition("Data would be")[2]

    assert asked.count("(volumes") == 10 and "and 2 more" in asked and "(12 with data)" in asked


def test_the_question_says_that_what_could_not_be_seen_may_hold_data(cli, sim, leak):
    sim.faults.add("ec2", "DescribeVolumes", "deny")

    assert (
        "could not be seen, data included," in cli("run", NAME, "--delete-data", "volumes", answer="n\n").err
    )
    assert "data included" not in cli("run", NAME, answer="n\n").err


def test_run_deletes_only_the_class_that_it_is_given(cli, sim, stores):
    database, bucket = stores

    result = cli("run", NAME, "--yes", "--delete-data", "buckets")

    assert (result.code, standing(sim)) == (1, [database])
    assert re.search(rf"Deleted data \(1\)\n.*cannot be undone.\n.*{bucket} \(buckets", result.out)


@pytest.mark.parametrize("finish", [[], ["--finish"]])
def test_destroy_deletes_the_files_classes_and_the_flags_only_to_finish(
    cli, sim, terraform, leak, stores, finish
):
    Path("teardown.toml").write_text('delete_data = ["databases"]')
    terraform.runs.append(leak)
    terraform.without = ("aws_db_instance", "aws_db_subnet_group", "aws_s3_bucket")  # the mark proves them
    terraform.on_destroy = lambda: (1, DESTROYING, "")

    result = cli("destroy", *finish, "--attempts", "1", "--delete-data", "buckets", "--", "-auto-approve")

    assert (result.code, standing(sim)) == ((0, []) if finish else (1, list(stores)))


def test_the_flag_adds_to_the_files_classes():
    Path("teardown.toml").write_text('delete_data = ["queues"]')

    assert read_config(None, delete_data=["databases", "queues"]).delete_data == ("queues", "databases")
    assert set(read_config(None, delete_data=["all"]).delete_data) == set(DataClass)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("word", ["database", "", "databases,buckets", "ALL"])
def test_an_unknown_class_in_the_flag_stops_a_command_before_it_starts(cli, sim, terraform, command, word):
    result = cli(*COMMANDS[command], "--delete-data", "all", "--delete-data", word)

    assert_refused(result, f"--delete-data: '{word}'", f"{CHOICES}, all")
    assert (sim.calls, terraform.commands) == ([], [])


@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "destroy"])  # that one warns
@pytest.mark.parametrize("value", ['["database"]', '["all"]', '"databases"', "true", '[["buckets"]]'])
def test_so_does_a_mistake_in_the_file(cli, sim, terraform, command, value):
    Path("teardown.toml").write_text(f"delete_data = {value}")

    assert_refused(cli(*COMMANDS[command]), "teardown.toml: delete_data: ", CHOICES)
    assert (sim.calls, terraform.commands) == ([], [])


@pytest.mark.parametrize("classes", [("all",), ("database",), "databases"])
def test_a_configuration_built_in_code_is_held_to_the_same_classes(classes):
    with pytest.raises(BadInput, match=f"^delete_data: .*{CHOICES}"):
        check_config(Config(delete_data=classes))


@pytest.mark.parametrize("pattern", ["*", "s3://aws-test-data", "AWS-test-*", ""])
def test_a_bucket_pattern_must_be_one_and_leave_some_buckets_out(cli, pattern):
    Path("teardown.toml").write_text(f'bucket_names = ["{pattern}"]')

    assert_refused(cli("ci-policy", ARN), f"bucket_names: '{pattern}'", '"aws-test-*"')


def test_an_event_is_planned_by_the_file_alone(cli, sim):
    assert_refused(cli("plan", "--event", "-", "--delete-data", "buckets"), "Leave out --delete-data")
    assert sim.calls == []


@pytest.mark.parametrize("word", ["buckets", "all"])
def test_the_ci_policy_takes_buckets_only_with_their_names(cli, word):
    words = [*COMMANDS["ci-policy"], "--delete-data", word]
    assert_refused(cli(*words), "bucket_names: it is missing")

    Path("teardown.toml").write_text('bucket_names = ["aws-test-*"]')
    assert "arn:aws:s3:::aws-test-*" in cli(*words).out
    assert "s3:DeleteObject" in cli(*words).out and "s3:DeleteObject" not in cli(*COMMANDS["ci-policy"]).out
    assert "s3:DeleteBucket" in cli(*COMMANDS["ci-policy"]).out  # an empty one


def test_the_app_refuses_buckets_without_their_names(tmp_path):
    result = run_app(BUCKETS_WITHOUT_NAMES, tmp_path)

    assert result.returncode == 2 and not (tmp_path / "cdk.out").exists()
    assert re.fullmatch("error: bucket_names: it is missing.*\n", result.stderr)


@pytest.mark.xdist_group("cdk")
def test_so_does_the_construct():
    from aws_cdk import Stack

    from eks_teardown.cdk import EksTeardown

    Path("teardown.toml").write_text(BUCKETS_WITHOUT_NAMES)
    with pytest.raises(BadInput, match=r"^bucket_names: it is missing"):
        EksTeardown(Stack(), "Teardown", config="teardown.toml")


def test_so_does_the_rehearsal(cli, sim):
    Path("teardown.toml").write_text(BUCKETS_WITHOUT_NAMES)
    account = Rehearsal(sim, Path("teardown.toml"), (said := []).append)

    assert cli("status").code == 2
    assert account.stacks == {} and said[0].startswith("Not deployed: bucket_names: it is missing")


def test_the_next_command_carries_the_flag(cli, leak):
    report = cli("plan", NAME, "--delete-data", "buckets", "--json").report

    assert report["next_command"] == f"eks-teardown run {NAME} --region us-east-1 --delete-data buckets"


def test_the_next_command_of_a_plan_has_every_class_that_it_needs(cli, sim, leak, stores):
    worlds.secret(leak)
    worlds.table(leak)
    worlds.queue(leak, "empty")

    report = cli("plan", NAME, "--json").report

    words = shlex.split(report["next_command"])
    assert (report["would_end"], report["next_once"]) == ("blocked", "you have decided that its data may go")
    assert set(words) & set(DataClass) == {"databases", "buckets", "secrets", "tables"}
    assert (cli(*words[1:], "--yes", "--json").report["outcome"], leak.left()) == ("clean", set())


def test_a_plan_of_nothing_but_data_has_a_next_command_unless_that_is_held(cli, leak):
    bucket = worlds.bucket(leak, objects=1)
    cli("run", NAME, "--yes")
    assert cli("plan", NAME, "--json").report["next_command"].endswith("--delete-data buckets")

    leak.thing("s3:bucket", bucket).tags[HOLD] = "true"
    assert cli("plan", NAME, "--json").report["next_command"] == ""


@pytest.mark.parametrize("command", ["plan", "run", "check", "reap", "destroy", "ci-policy"])
def test_help_lists_every_class(cli, command):
    assert re.sub(r"\s", "", f"{CHOICES} or all") in re.sub(r"\s", "", cli(command, "--help").out)


@pytest.mark.parametrize("given", ["databases buckets", "databases, buckets", "databases\nbuckets\n"])
def test_the_action_gives_each_class_its_own_flag(given):
    _, [words] = action(command="destroy", finish=True, **{"delete-data": given})

    assert [word for word in words if "data" in word] == ["--delete-data=databases", "--delete-data=buckets"]
