"""Opting in to deleting data: the flag, the settings, and the mistakes that people make with them."""

# ruff: noqa: F811 (`terraform` is an imported fixture)

import re
from pathlib import Path

import pytest

from eks_teardown.cli.inputs import read_config
from eks_teardown.config import Config, check_config
from eks_teardown.demo.rehearsal import Rehearsal
from eks_teardown.errors import BadInput
from eks_teardown.model import DataClass
from tests.cdk.synthesis import run_app
from tests.harness import NAME
from tests.terraform.conftest import terraform  # noqa: F401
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


@pytest.mark.parametrize("command", COMMANDS)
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
    assert cli(*words).code == 0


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


@pytest.mark.parametrize("given", ["databases buckets", "databases, buckets", "databases\nbuckets\n"])
def test_the_action_gives_each_class_its_own_flag(given):
    _, [words] = action(command="destroy", finish=True, **{"delete-data": given})

    assert [word for word in words if "data" in word] == ["--delete-data=databases", "--delete-data=buckets"]
