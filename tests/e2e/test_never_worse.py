"""`destroy` round the real programs, on roots so small that they need no provider."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.e2e.terraform import PATIENCE, TOOLS, environment

pytestmark = pytest.mark.e2e

NEWER = TOOLS.with_name("opentofu") / "bin"
PROGRAMS = {
    "terraform-1.13": TOOLS / "bin" / "terraform",
    "terraform-1.15": NEWER / "terraform",
    "tofu": NEWER / "tofu",
    "terragrunt": NEWER / "terragrunt",
}
WORDS = "Interrupt received.\\nDestroy cancelled.\\nInstance cannot be destroyed\\na.b: Destroying...\\n"
ENCRYPTED = """
terraform {
  encryption {
    key_provider "pbkdf2" "this" { passphrase = var.needed }
    method "aes_gcm" "this" { keys = key_provider.pbkdf2.this }
    state { method = method.aes_gcm.this }
  }
}
variable "needed" {}
"""
PLAIN = 'variable "needed" {}\n'
CONSTANT = 'variable "needed" { const = true }\nmodule "this" { source = var.needed }\n'


def on_destroy(command):
    return f'provisioner "local-exec" {{\nwhen = destroy\ncommand = {json.dumps(command)}\n}}'


class Root:
    """One resource, whose value holds Terraform's own words."""

    def __init__(self, tmp_path, program, inside="", beside="", variables=()):
        self.program, self.folder, self.variables = PROGRAMS[program], tmp_path / "root", variables
        self.env = environment("http://127.0.0.1:9", "ci") | {"HOME": str(tmp_path)}
        self.env["PATH"] = f"{NEWER}:{self.env['PATH']}"
        (self.folder / "a-module-with-a-long-name").mkdir(parents=True)
        (self.folder / "a-module-with-a-long-name" / "main.tf").write_text("locals {}\n")
        (self.folder / "terragrunt.hcl").touch()
        resource = f'resource "terraform_data" "this" {{\ninput = "{WORDS}"\n{inside}\n}}\n'
        (self.folder / "main.tf").write_text(resource + beside)
        self.run("init", *variables)
        self.run("apply", "-auto-approve", *variables)

    def run(self, *words):
        return subprocess.check_output(
            [self.program, *words], cwd=self.folder, env=self.env, timeout=PATIENCE
        )

    def destroy(self, *words, answer=""):
        ours = ["--terraform", self.program, "--chdir", "root", "--attempts", "2", "--poll", "0.1s", "--json"]
        result = subprocess.run(
            [Path(sys.executable).with_name("eks-teardown"), "destroy", *ours, "--", *words],
            cwd=self.folder.parent,
            env=self.env,
            input=answer,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        return result.returncode, json.loads(result.stdout), result.stderr


@pytest.mark.parametrize("program", ["terraform-1.13", "terragrunt"])
def test_it_asks_obeys_a_no_and_tries_again_after_a_yes(tmp_path, program):
    once = tmp_path / "failed-once"
    root = Root(tmp_path, program, on_destroy(f"test -e '{once}' || {{ touch '{once}'; exit 1; }}"))

    code, report, log = root.destroy(answer="no\n")
    assert (code, "was declined" in report["reason"], once.exists()) == (1, True, False)
    assert "Do you really want to destroy" in log and "attempt 2" not in log

    code, report, log = root.destroy(answer="yes\n")
    assert (code, once.exists(), "attempt 2" in log) == (1, True, True)  # where nobody answers

    code, report, log = root.destroy("-auto-approve")
    assert (code, report["warnings"], "1 destroyed" in log) == (0, [], True)


@pytest.mark.parametrize(
    ("program", "beside"),
    [
        ("terraform-1.13", PLAIN),
        ("terraform-1.15", CONSTANT),
        ("tofu", ENCRYPTED),
        ("terragrunt", PLAIN),
    ],
    ids=list(PROGRAMS),
)
def test_the_state_is_read_with_the_destroys_variables(tmp_path, program, beside):
    (tmp_path / "ci.tfvars").write_text('needed = "./a-module-with-a-long-name"\n')
    root = Root(tmp_path, program, beside=beside, variables=[f"-var-file={tmp_path / 'ci.tfvars'}"])

    code, report, log = root.destroy("-auto-approve", *root.variables)

    assert (code, report["outcome"], report["warnings"], "1 destroyed" in log) == (0, "not_found", [], True)


@pytest.mark.parametrize("program", PROGRAMS)
def test_prevent_destroy_and_an_unknown_flag_stop_it(tmp_path, program):
    root = Root(tmp_path, program, "lifecycle { prevent_destroy = true }")

    for more, why in (([], "met prevent_destroy"), (["-taget=a.b"], "did not accept its arguments")):
        code, report, log = root.destroy("-auto-approve", *more)
        assert (code, why in report["reason"], "attempt 2" in log) == (1, True, False), report["reason"]


def test_terragrunts_own_prevent_destroy_stops_it(tmp_path):
    root = Root(tmp_path, "terragrunt")
    (root.folder / "terragrunt.hcl").write_text("prevent_destroy = true\n")

    code, report, log = root.destroy("-auto-approve")

    assert (code, "was refused" in report["reason"], "attempt 2" in log) == (1, True, False)


@pytest.mark.parametrize("program", ["terraform-1.13", "tofu"])
def test_a_locked_state_stops_it(tmp_path, program):
    root = Root(tmp_path, program)
    asking = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": root.folder, "env": root.env}
    with subprocess.Popen([root.program, "destroy"], **asking) as other:
        next(line for line in other.stdout if b"Do you really want" in line)
        code, report, log = root.destroy("-auto-approve")
        other.communicate(b"no\n")

    assert (code, "could not lock" in report["reason"], "attempt 2" in log) == (1, True, False)


@pytest.mark.parametrize("program", ["terraform-1.13", "tofu"])
def test_an_interrupt_that_only_terraform_gets_stops_it(tmp_path, program):
    root = Root(tmp_path, program, on_destroy("kill -INT $PPID; exec sleep 5"))

    code, _, log = root.destroy("-auto-approve")

    assert (code, "attempt 2" in log) == (130, False)
