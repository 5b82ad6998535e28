"""A root with far more than a cluster, in a wrapper module, killed and cleared beside a living copy.

Settings are the defaults, but for the opt-ins. Each job has a fresh runner, whose region is not the root's.
"""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.simulator.deleting import is_deleted
from tests.e2e.hurried import hurried
from tests.e2e.stores import own_by_caller
from tests.e2e.terraform import PATIENCE

pytestmark = [pytest.mark.e2e, pytest.mark.long]

ROOT = Path(__file__).with_name("wrapped")
NAME, LIVING, REGION = "aws-test-ci", "aws-test-ci-2", "eu-west-1"
AN_HOUR = 3600
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
STREAM = {"aws_kinesis_stream.events"}
# The provider retries a function's create for five minutes before it tells of the collision.
SLOW_TO_FAIL = {"aws_lambda_function.worker"}
OPTED_IN = {"aws_dynamodb_table.orders", "aws_route53_record.ingress", "aws_secretsmanager_secret.token"}


class Company:
    """What stands from night to night."""

    def __init__(self, sim):
        self.network = worlds.shared_network(sim, region=REGION)
        self.zone_id = worlds.hosted_zone(self.network, "example.com", public=True)
        self.variable = {
            "zone_id": self.zone_id,
            "transit_gateway_id": self.network.create_ec2("create_transit_gateway", "transit-gateway"),
            "runners_vpc_id": self.network.vpc_id,
        }


class Job:
    """Its checkout is also its home. We and Terraform have one role, in a session named after the run."""

    def __init__(self, sim, night, company, run_id, name=NAME, cidr="10.20.0.0/16"):
        self.sim, self.run_id, self.caller = sim, run_id, f"ci/{run_id}"
        variables = {"name": name, "run_id": run_id, "cidr": cidr, "company": company.variable}
        self.root = night(root=ROOT, caller=self.caller, **variables)

    def plan(self):
        """The state is empty, so one plan holds whatever becomes of the account."""
        self.root.succeed("plan", "-out=tfplan")
        self.shown = self.root.succeed("show", "-json", "tfplan")
        return json.loads(self.shown)

    def apply(self, *plan):
        self.root.succeed("apply", "-parallelism=50", *plan)

    def fail_to_apply(self, addresses):
        """Returns the resources on which it fails."""
        errors = self.root.fail("apply", "-parallelism=50", *(f"-target={one}" for one in addresses))
        return set(map(_in_its_module, re.findall(r"with (\S+), on ", errors)))

    def clear(self):
        return self._check(NAME, "--clear", "--exclusive-run", self.run_id, "--region", REGION)

    def collisions(self):
        """The resources that `check --plan` says will fail."""
        report = self._check("--plan", "-", stdin=self.shown)
        said = {_in_its_module(one["reason"].split()[0]) for one in report["names"] if one["collides"]}
        assert report["next_run_can_start"] is (not said), report["warnings"]
        return said

    def _check(self, *words, stdin=""):
        runner = {"cwd": self.root.folder, "env": self.root.env | {"AWS_REGION": "us-east-1"}}
        with hurried(self.sim, ("check", *words, "--json"), **runner, **PIPES) as process:
            out, log = process.communicate(stdin, timeout=PATIENCE)
        assert out, log
        report = json.loads(out)
        assert process.returncode == (report["next_run_can_start"] is False), report
        return report


def _in_its_module(address):
    return ".".join(address.split(".")[-2:])


def left(sim, *jobs):
    return sorted(one.kind for job in jobs for one in sim.cloud.made[job.caller] if not is_deleted(one))


def test_it_is_cleared_as_far_as_it_is_opted_in_and_each_answer_is_true(sim, night):
    company = Company(sim)
    own_by_caller(sim)
    living = Job(sim, night, company, "99", LIVING, "10.21.0.0/16")
    killed, careless, job = (Job(sim, night, company, run_id) for run_id in ("100", "101", "102"))
    # The provider sleeps through most of an apply, so it costs little to do more beside it.
    with ThreadPoolExecutor() as pool:
        planning = pool.submit(job.plan)
        living.apply()
    plan = planning.result()
    assert "module.stack.module.services:aws" in plan["configuration"]["provider_config"]
    before = sim.snapshot()
    assert job.collisions() == set()

    killed.apply()
    said = job.collisions()
    # This job does not clear. So it dies on the names, and leaks a second network.
    addresses = [one["address"] for one in plan["resource_changes"] if "aws_lambda_" not in one["address"]]
    assert said == careless.fail_to_apply(addresses) | SLOW_TO_FAIL
    assert said > OPTED_IN | STREAM

    sim.clock.sleep(AN_HOUR)
    assert job.clear()["next_run_can_start"] is False
    assert job.collisions() == OPTED_IN | STREAM
    assert left(sim, killed, careless) == ["dynamodb:table", "kinesis:stream", "secretsmanager:secret"]

    # The record's address has gone by now, so only this runner's inventory proves it.
    opt_ins = f'delete_data = ["tables", "secrets"]\ndns_zones = ["{company.zone_id}"]\n'
    (job.root.folder / "teardown.toml").write_text(opt_ins)
    report = job.clear()
    assert (report["next_run_can_start"], left(sim, killed, careless)) == (False, ["kinesis:stream"]), report
    assert job.collisions() == STREAM

    assert f"kinesis delete-stream --stream-name {NAME}-events --region {REGION}" in report["next_command"]
    sim.client("kinesis", REGION).delete_stream(StreamName=f"{NAME}-events")
    assert job.clear()["next_run_can_start"] is True
    assert job.collisions() == set()
    assert sim.snapshot() == before

    with ThreadPoolExecutor() as pool:
        unchanged = pool.submit(living.root.succeed, "plan", "-detailed-exitcode")
        job.apply("tfplan")
    unchanged.result()
