"""Consent and holds, round the real programs and the real AWS provider."""

import json
import subprocess
import sys
from pathlib import Path
from threading import Thread
from wsgiref.simple_server import make_server

import pytest

from eks_teardown.simulator import worlds
from tests.e2e.terraform import PATIENCE, TOOLS, environment
from tests.e2e.test_never_worse import NEWER, PROGRAMS
from tests.harness import HOLD, NAME
from tests.terraform.states import as_json, resources_of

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
    """Two log groups under the example's provider block, and one under a plain one."""

    def __init__(self, folder, endpoint, program):
        self.program, self.folder = PROGRAMS[program], folder / "root"
        (self.folder / "logs").mkdir(parents=True)
        (self.folder / "terragrunt.hcl").touch()
        (self.folder / "main.tf").write_text(PROVIDER + EXAMPLE.read_text() + MAIN)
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

    def applied(self):
        self.run("init")
        self.run("apply", "-auto-approve", RUN)
        return self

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
    root = Root(tmp_path, endpoint, program).applied()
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


def hold(sim, name, *keys):
    arn = f"arn:aws:logs:us-east-1:{sim.account}:log-group:{name}"
    sim.client("logs").tag_resource(resourceArn=arn, tags=dict.fromkeys(keys, "alice"))
    return lambda: set(sim.client("logs").list_tags_for_resource(resourceArn=arn)["tags"])


def test_the_examples_provider_leaves_a_hold_and_hides_it_from_its_refresh(sim, endpoint, tmp_path):
    root = Root(tmp_path, endpoint, "terraform-1.13").applied()
    keys_now = hold(sim, "/kept/c", HOLD, f"{HOLD}-reason")

    root.run("apply", "-auto-approve", "-var=run_id=101")

    assert ({HOLD, f"{HOLD}-reason"} <= keys_now(), root.destroy(RUN)[0]) == (True, 3)
    sim.faults.add(kind="deny", caller="product")
    _, report = root.destroy(RUN, "-taget=so-that-nothing-goes")
    assert any("ignore_tags hides a hold" in warning for warning in report["warnings"]), report


@pytest.mark.parametrize("program", ["tofu", "terragrunt"])
def test_with_no_right_to_read_terraforms_refresh_shows_a_hold(sim, endpoint, tmp_path, program):
    root = Root(tmp_path, endpoint, program).applied()
    hold(sim, "/far", HOLD)
    sim.faults.add(kind="deny", caller="product")

    code, report = root.destroy(RUN)

    assert (code, "/far" in report["reason"], len(groups(sim))) == (3, True, 3), report


WORKSPACE = {
    "name": "nightly",
    "operations": True,
    "execution-mode": "remote",
    "terraform-version": "latest",
    "permissions": {"can-update": True, "can-queue-apply": True, "can-queue-run": True},
    "vcs-repo": {"identifier": "acme/nightly"},
}
HCP_ANSWERS = {
    "ping": ("pings", {}),
    "organizations/acme/entitlement-set": ("entitlement-sets", {"operations": True}),
    "organizations/acme/workspaces/nightly": ("workspaces", WORKSPACE),
}


@pytest.fixture
def run(sim):
    sim.durations.shorten(0.1)
    return worlds.nightly(sim)


@pytest.fixture
def hcp(run):
    """Enough of HCP Terraform for a workspace that is connected to a VCS, and has the run's state."""
    builtin = 'provider["terraform.io/builtin/terraform"]'  # so that none has to be installed
    resources = [one | {"name": f"n{at}", "provider": builtin} for at, one in enumerate(resources_of(run))]
    state = json.loads(as_json(resources)) | {"outputs": {}, "serial": 1, "lineage": "nightly"}

    def answer(request, start):
        path = request["PATH_INFO"].removeprefix("/api/v2/")
        version = {"hosted-state-download-url": f"http://{request['HTTP_HOST']}/state"}
        answers = HCP_ANSWERS | {"workspaces/ws-1/current-state-version": ("state-versions", version)}
        kind, attributes = answers.get(path, ("", {}))
        start("200 OK" if kind or path == "/state" else "404 Not Found", [("TFP-API-Version", "2.6")])
        body = state if path == "/state" else {"data": {"id": "ws-1", "type": kind, "attributes": attributes}}
        return [json.dumps(body).encode()]

    with make_server("127.0.0.1", 0, answer) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("program", EACH_TOOL)
def test_a_backend_that_refuses_to_apply_costs_only_a_failed_group(
    sim, endpoint, tmp_path, run, hcp, program
):
    failed, root = run.fail_nodegroup(), Root(tmp_path, endpoint, program)
    backend = f'hostname = "{hcp}"\norganization = "acme"\nworkspaces {{ name = "nightly" }}'
    (root.folder / "main.tf").write_text(f'terraform {{\nbackend "remote" {{\n{backend}\n}}\n}}\n')
    Path(root.env["TF_CLI_CONFIG_FILE"]).write_text(
        f'host "{hcp}" {{ services = {{ "tfe.v2.1" = "http://{hcp}/api/v2/" }} }}\n'
        f'credentials "{hcp}" {{ token = "testing" }}\n'
    )
    root.run("init")

    code, report = root.destroy()

    assert (code, "VCS connection" in report["reason"], report["next_command"]) == (1, True, ""), report
    assert [call.params["nodegroupName"] for call in sim.writes()] == [failed]
