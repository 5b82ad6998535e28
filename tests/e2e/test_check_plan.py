"""`check --plan` on what real Terraform prints, against what its apply then does."""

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
