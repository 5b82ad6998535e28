"""`check --plan` on what real Terraform prints, against what its apply then does."""

import json
import re
from pathlib import Path

import pytest

from tests.cli.conftest import cli, state_home  # noqa: F401

pytestmark = pytest.mark.e2e

ROOT = Path(__file__).with_name("planned")


def test_it_names_the_resources_on_which_the_apply_fails(sim, night, cli):  # noqa: F811
    for region, names in {
        "us-east-1": ("here", "never-shown", "imported"),
        "eu-west-1": ("far", "own-region"),
    }.items():
        for name in names:
            sim.client("logs", region).create_log_group(logGroupName=name)
    vpc = sim.client("ec2").create_default_vpc()["Vpc"]["VpcId"]
    sim.client("ec2").create_security_group(GroupName="Nodes", Description="-", VpcId=vpc)
    terraform = night(root=ROOT)
    terraform.succeed("plan", "-out=tfplan")
    shown = terraform.succeed("show", "-json", "tfplan").encode()

    result = cli("check", "--plan", "-", "--region", "us-east-1", "--json", stdin=shown)

    said = {one["reason"].split()[0] for one in result.report["names"] if one["collides"]}
    failed = set(re.findall(r"with (\S+), on ", terraform.fail("apply", "tfplan")))
    assert (result.code, said, len(failed)) == (1, failed, 5)
    unsure = [one["name"] for one in result.report["names"] if one["collides"] is None]
    assert unsure == ["aws_cloudwatch_log_group.late"]
    assert "never-shown" not in result.out + result.err


def test_it_warns_of_what_a_run_then_leaves(night, cli):  # noqa: F811
    terraform = night(root=ROOT.with_name("advised"))

    def plan():
        terraform.succeed("plan", "-out=tfplan")
        return terraform.succeed("show", "-json", "tfplan")

    shown = plan().encode()
    terraform.succeed("apply")

    def advice(*flags):
        report = cli("check", "aws-test-ci", "--plan", "-", "--json", *flags, stdin=shown).report
        return " ".join(one for one in report["warnings"] if "would" in one)

    def left_by_a_run(*flags):
        cli("run", "aws-test-ci", "--yes", *flags)
        changes = json.loads(plan())["resource_changes"]
        kept = {one["address"] for one in changes if "create" not in one["change"]["actions"]}
        return {one.removesuffix(".testers") for one in kept} - {"terraform_data.late", "aws_s3_object.seed"}

    told = advice()
    assert set(re.findall(r"aws_\w+(?:\.\w+)?", told)) == left_by_a_run()
    assert "recovery_window_in_days" in told and "never-shown" not in told
    flags = re.search("`(--delete-data.*?)`", told)[1].split()
    staying = {"aws_cloudwatch_log_group.untagged", "aws_cloudwatch_log_group.anothers", "aws_iam_group"}
    assert set(re.findall(r"aws_\w+(?:\.\w+)?", advice(*flags))) == left_by_a_run(*flags) == staying
