"""Consent and holds, round the real programs and the real AWS provider."""

import json
import subprocess
import sys
from pathlib import Path
from threading import Thread
from wsgiref.simple_server import make_server

import pytest

from tests.e2e.terraform import PATIENCE, TOOLS, environment
from tests.e2e.test_never_worse import NEWER, PROGRAMS
from tests.harness import HOLD, NAME

pytestmark = pytest.mark.e2e

EACH_TOOL = ["terraform-1.13", "tofu", "terragrunt"]
EXAMPLE = Path(__file__).parents[2] / "examples" / "default_tags.tf"
PROVIDER = """
terraform {
  required_providers { aws = { source = "registry.terraform.io/hashicorp/aws" } }
}
"""
MAIN = """
variable "far_endpoint" { default = null }
provider "aws" {
  alias       = "far"
  max_retries = 1
  endpoints { sts = var.far_endpoint }
}
resource "aws_cloudwatch_log_group" "far" {
  provider = aws.far
  name     = "/far"
}
module "logs" {
  source   = "./logs"
  for_each = toset(["a.b", "c"])
  name     = each.key
}
"""
MODULE = """
variable "name" {}
resource "aws_cloudwatch_log_group" "this" {
  name = "/kept/${var.name}"
  lifecycle { prevent_destroy = %s }
}
"""
RUN = "-var=run_id=100"
UNREACHABLE = "-var=far_endpoint=http://127.0.0.1:9"
KEPT = {"/kept/a.b", "/kept/c"}


class Root:
    """Three marked log groups, under the example's provider block."""

    def __init__(self, folder, endpoint, program, backend=""):
        self.program, self.folder = PROGRAMS[program], folder / "root"
        (self.folder / "logs").mkdir(parents=True)
        (self.folder / "terragrunt.hcl").touch()
        (self.folder / "main.tf").write_text(PROVIDER + EXAMPLE.read_text() + MAIN + backend)
        self.protect("false")
        mirror = json.dumps(str(TOOLS / "plugins"))
        (folder / "offline.tfrc").write_text(
            f"provider_installation {{\nfilesystem_mirror {{ path = {mirror} }}\n}}\n"
        )
        self.env = environment(endpoint, "ci") | {
            "HOME": str(folder),
            "TF_CLI_CONFIG_FILE": str(folder / "offline.tfrc"),
            "TF_INPUT": "0",
            "AWS_REGION": "us-east-1",
        }
        self.env["PATH"] = f"{NEWER}:{self.env['PATH']}"
        self.own = folder / self.program.name  # so that the simulator tells Terraform's calls from ours
        self.own.write_text(f'#!/bin/sh\nAWS_ACCESS_KEY_ID=ci exec "{self.program}" "$@"\n')
        self.own.chmod(0o755)
        self.run("init")
        self.run("apply", "-auto-approve", RUN)

    def protect(self, flag):
        (self.folder / "logs" / "main.tf").write_text(PROVIDER + MODULE % flag)

    def run(self, *words):
        subprocess.check_output([self.program, *words], cwd=self.folder, env=self.env, timeout=PATIENCE)

    def destroy(self, *words, **variables):
        ours = ["--terraform", self.own, "--cluster", NAME, "--finish", "--attempts", "1", "--json"]
        quickly = ["--poll", "0.1s", "--settle", "1s"]
        result = subprocess.run(
            [
                Path(sys.executable).with_name("eks-teardown"),
                "destroy",
                *ours,
                *quickly,
                "--",
                "-auto-approve",
                *words,
            ],
            cwd=self.folder,
            env=self.env | {"AWS_ACCESS_KEY_ID": "product"} | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        return result.returncode, json.loads(result.stdout)


def groups(sim):
    """Whether each log group is held."""
    logs = sim.client("logs")
    listed = logs.describe_log_groups()["logGroups"]
    tags = (logs.list_tags_for_resource(resourceArn=one["logGroupArn"])["tags"] for one in listed)
    return {one["logGroupName"]: HOLD in its for one, its in zip(listed, tags, strict=True)}


def release(sim):
    for name in KEPT:
        arn = f"arn:aws:logs:us-east-1:{sim.account}:log-group:{name}"
        sim.client("logs").untag_resource(resourceArn=arn, tagKeys=[HOLD])


@pytest.mark.parametrize("program", EACH_TOOL)
def test_only_an_unreachable_provider_in_an_unprotected_root_ends_in_a_finish(
    sim, endpoint, tmp_path, program
):
    root = Root(tmp_path, endpoint, program)
    root.protect("true")
    saved = {"/far": False} | dict.fromkeys(KEPT, True)

    for words, why in (([], "required variable"), ([RUN, UNREACHABLE], "could not refresh"), ([RUN], "met")):
        code, report = root.destroy(*words)
        assert (code, why in report["reason"], groups(sim)) == (1, True, saved), report
        assert "prevent_destroy" in report["reason"]
        release(sim)

    root.protect("false")
    # Each of these changes the form of the output.
    form = {"tofu": ["-json"], "terraform-1.13": ["-no-color"]}.get(program, [])
    code, report = root.destroy(RUN, UNREACHABLE, *form, TG_TF_FORWARD_STDOUT="false")
    assert (code, groups(sim)) == (0, {}), report


@pytest.mark.parametrize("program", EACH_TOOL)
def test_an_apply_leaves_a_hold_and_terraforms_refresh_shows_it(sim, endpoint, tmp_path, program):
    root = Root(tmp_path, endpoint, program)
    arn, key = f"arn:aws:logs:us-east-1:{sim.account}:log-group:/far", "EKS-Teardown/Hold"
    sim.client("logs").tag_resource(resourceArn=arn, tags={HOLD: "alice", f"{HOLD}-reason": "why"})
    root.run("apply", "-auto-approve", "-var=run_id=101")
    assert {HOLD, f"{HOLD}-reason"} <= set(sim.client("logs").list_tags_for_resource(resourceArn=arn)["tags"])
    assert root.destroy(RUN)[0] == 3

    sim.client("logs").tag_resource(resourceArn=arn, tags={key: "alice"})
    sim.faults.add(kind="deny", caller="product")
    code, report = root.destroy(RUN)
    assert (code, key in report["reason"], len(groups(sim))) == (3, True, 3), report


@pytest.fixture
def backend():
    """Terraform's `http` backend. Once `refuses`, it lets the state be read but not locked."""
    kept = {"state": b"", "refuses": False}

    def answer(request, start):
        method, body = (
            request["REQUEST_METHOD"],
            request["wsgi.input"].read(int(request["CONTENT_LENGTH"] or 0)),
        )
        kept["state"] = body if method == "POST" else kept["state"]
        start("403 Forbidden" if kept["refuses"] and method != "GET" else "200 OK", [])
        return [kept["state"] if method == "GET" else b""]

    with make_server("127.0.0.1", 0, answer) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        settings = "".join(f'{name} = "{url}"\n' for name in ("address", "lock_address", "unlock_address"))
        yield kept, f'terraform {{\nbackend "http" {{\n{settings}}}\n}}\n'
        server.shutdown()


@pytest.mark.parametrize("program", EACH_TOOL)
def test_a_backend_that_refuses_costs_the_run_nothing(sim, endpoint, tmp_path, backend, program):
    kept, block = backend
    root = Root(tmp_path, endpoint, program, block)
    kept["refuses"] = True

    code, report = root.destroy(RUN, UNREACHABLE)

    assert (code, len(groups(sim)), report["next_command"]) == (1, 3, ""), report
