"""The snippets and the Action: a shell runs each, and the commands that it makes are then run for real."""

import json
import os
import re
import signal
import subprocess
from fnmatch import fnmatch
from pathlib import Path

import pytest
import yaml

from eks_teardown.config import TagKeys
from eks_teardown.simulator.worlds import nightly
from tests.every_kind import iam_action
from tests.harness import NAME, REGION, tags
from tests.terraform import plans
from tests.terraform.fake import DESTROYING

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
ARN = f"arn:aws:eks:{REGION}:123456789012:cluster/{NAME}"
CONTEXT = {"github.run_id": "7", "github.run_attempt": "2", "env.CLUSTER": NAME}
# One write for each call, as both ends of a pipe record at once. Then it does what the test says for it.
RECORDER = r"""#!/bin/sh
call=$(printf "%s\037" "${TF_VAR_run_id-}" "${0##*/}" "$@")
printf "%s\036" "$call" >> calls
if [ -f "on-${1:-test}" ]; then . "./on-${1:-test}"; fi
"""


def started(script, **env):
    programs = Path("temp/eks-teardown/bin").absolute()
    programs.mkdir(parents=True, exist_ok=True)
    for program in (programs / "eks-teardown", programs / "terraform", Path("test.sh")):
        program.write_text(RECORDER)
        program.chmod(0o755)
    Path("calls").write_text("")
    env |= {"PATH": f"{programs}:/usr/bin:/bin", "RUNNER_TEMP": "temp", "GITHUB_STEP_SUMMARY": "summary.md"}
    return subprocess.Popen(
        ["bash", "-e", "-c", script], env=env, stdout=subprocess.PIPE, start_new_session=True
    )


def recorded():
    return [call.split("\x1f")[:-1] for call in Path("calls").read_text().split("\x1e")[:-1]]


def shell(script, **env):
    """Returns the exit code, and each command that it ran with the run id that Terraform would have seen."""
    with started(script, **env) as process:
        return process.wait(), recorded()


def expanded(text, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context[match[1]], str(text))


def action(env=None, **given):
    assert given.keys() <= ACTION["inputs"].keys()
    inputs = {name: given.get(name, one.get("default", "")) for name, one in ACTION["inputs"].items()}
    inputs = {name: json.dumps(value) if isinstance(value, bool) else value for name, value in inputs.items()}
    context = {f"inputs.{name}": expanded(value, CONTEXT) for name, value in inputs.items()}
    step = ACTION["runs"]["steps"][-1]
    return shell(step["run"], **(env or {}), **{k: expanded(v, context) for k, v in step["env"].items()})


def github(file):
    job, calls = file["jobs"]["test"], []
    env = {name: expanded(value, CONTEXT) for name, value in job["env"].items()}
    for step in job["steps"]:
        if "run" in step or "eks-teardown" in step["uses"]:
            calls += (shell(step["run"], **env) if "run" in step else action(env, **step["with"]))[1]
    return calls


def buildkite(file):
    scripts = (step["command"].replace("$$", "$") for step in file["steps"])
    return [call for script in scripts for call in shell(script, BUILDKITE_BUILD_ID="7-2", **file["env"])[1]]


def gitlab(file):
    env = {name: value.replace("$CI_PIPELINE_ID", "7-2") for name, value in file["variables"].items()}
    scripts = ("\n".join(file["nightly"][part]) for part in ("script", "after_script"))
    return [call for script in scripts for call in shell(script, CI_PIPELINE_ID="7-2", **env)[1]]


def codebuild(file):
    """Its commands share one shell, and a failed one ends only its own list."""
    (first, *later) = (part for phase in file["phases"].values() for part in phase.values())
    lines = [*first, *(f"{' && '.join(part)} || true" for part in later)]
    return shell("\n".join(lines), CODEBUILD_BUILD_ID="7-2", **file["env"]["variables"])[1]


def jenkins(text):
    env = dict(re.findall(r"""^ +(\w+) = ['"](.*)['"]$""", text.replace("${env.BUILD_NUMBER}", "7-2"), re.M))
    scripts = re.findall(r"^ +sh '(.*)'$", text, re.M)
    return [call for script in scripts for call in shell(script, BUILD_NUMBER="7-2", **env)[1]]


SNIPPETS = {
    "github.yml": github,
    "buildkite.yml": buildkite,
    "gitlab-ci.yml": gitlab,
    "buildspec.yml": codebuild,
    "Jenkinsfile": jenkins,
}


def calls_of(name, edit=lambda text: text):
    text = edit((EXAMPLES / name).read_text())
    return SNIPPETS[name](yaml.safe_load(text) if name.endswith(".yml") else text)


def ours(calls):
    return [words[0] for _, program, *words in calls if program == "eks-teardown"]


@pytest.mark.parametrize("name", SNIPPETS)
def test_a_night_after_a_killed_one_whose_own_destroy_keeps_failing_leaves_nothing(
    sim, cli, terraform, monkeypatch, name
):
    calls, killed = calls_of(name), nightly(sim)
    sim.clock.sleep(86400)
    monkeypatch.setenv("AWS_REGION", REGION)
    terraform.on_destroy = lambda: (1, DESTROYING, "Error: it never works")
    shown = Path(plans.saved(plans.change("aws_eks_cluster", name=NAME))).read_bytes()

    for run_id, program, *words in calls:
        if words[:1] == ["apply"]:
            terraform.runs.append(run := nightly(sim, tags=tags(run_id)))
        elif program == "eks-teardown":
            result = cli(*words, stdin=shown, botocore=words[0] == "run-over")
            assert result.code == 0, result.err

    assert ours(calls) == ["check", "check", "destroy", "run-over"]
    assert not (killed.left() or run.left())
    assert json.loads(sim.writes()[-1].params["Entries"][0]["Detail"]) == {"cluster": NAME, "run": "7-2"}
    if name == "github.yml":
        summary = Path("summary.md").read_text()
        assert "none collides" in summary and "failed 3 times" in summary


@pytest.mark.parametrize("name", ["buildkite.yml", "gitlab-ci.yml", "buildspec.yml"])
@pytest.mark.parametrize(("hung", "limit"), [("apply", " 40m "), ("test", " 3h ")])
def test_a_command_that_hangs_is_stopped_and_the_destroy_still_runs(name, hung, limit):
    Path(f"on-{hung}").write_text("exec sleep 600")

    assert ours(calls_of(name, lambda text: text.replace(limit, " 0.1 ")))[-2:] == ["destroy", "run-over"]


def test_a_cancelled_buildkite_job_says_that_its_run_is_over_while_terraform_is_still_stopping():
    file = yaml.safe_load((EXAMPLES / "buildkite.yml").read_text())
    Path("on-apply").write_text("trap '' TERM; echo applying; exec sleep 600")
    script = file["steps"][0]["command"].replace("$$", "$")

    with started(script, BUILDKITE_BUILD_ID="7-2", **file["env"]) as job:
        job.stdout.readline()
        os.killpg(job.pid, signal.SIGTERM)
        code = job.wait()
        os.killpg(job.pid, signal.SIGKILL)

    assert (code, ours(recorded())) == (143, ["check", "check", "run-over"])


def test_the_workflows_credentials_and_limit_outlast_its_steps():
    job = yaml.safe_load((EXAMPLES / "github.yml").read_text())["jobs"]["test"]
    given = {name: value for step in job["steps"] for name, value in (step | step.get("with", {})).items()}

    assert given["role-duration-seconds"] >= job["timeout-minutes"] * 60
    assert (
        job["timeout-minutes"] >= int(given["timeout"].removesuffix("m")) + 45 + given["timeout-minutes"] + 60
    )


def test_the_crontab_clears_an_expired_run(sim, cli):
    line = (EXAMPLES / "crontab").read_text().splitlines()[-1]
    Path("teardown.toml").write_text('mode = "finish"\nclusters = ["aws-test-*"]')
    run = nightly(sim)
    sim.clock.sleep(86400)

    _, [[_, _, *words]] = shell(line.split(maxsplit=5)[5], HOME=str(Path.cwd()))

    assert (cli(*words).code, run.left()) == (0, set())


def test_the_actions_inputs_never_become_commands():
    odd = '$(touch ran) "; touch ran; `touch ran` *'

    _, [[_, _, *words]] = action(
        command="destroy", cluster=odd, run="", args=f"-auto-approve\n-var=a={odd}\n"
    )

    assert words == [
        "destroy",
        f"--cluster={odd}",
        "--markdown=summary.md",
        "--",
        "-auto-approve",
        f"-var=a={odd}",
    ]
    assert (
        action(command="run")
        == action(command="destroy", finish="yes")
        == action(command="check", clear="1")
        == (2, [])
    )
    assert not Path("ran").exists()
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_the_tags_block_uses_the_default_keys():
    pairs = dict(re.findall(r'"(eks-teardown:\w+)" += (\S+)', (EXAMPLES / "default_tags.tf").read_text()))

    assert pairs == {TagKeys().mark: f'"{NAME}"', TagKeys().run: "var.run_id"}


def test_the_example_policy_is_current(cli):
    example = (EXAMPLES / "ci-role-policy.json").read_text()

    assert cli("ci-policy", ARN).out == example, (
        f"Run: eks-teardown ci-policy {ARN} > examples/ci-role-policy.json"
    )


@pytest.mark.parametrize("flags", [(), ("--finish",)])
def test_the_policy_names_every_action_that_the_job_takes_and_no_finish_unless_asked(
    sim, cli, terraform, flags
):
    printed = json.loads(cli("ci-policy", ARN, *flags).out)
    statements = [one for document in (printed if flags else [printed]) for one in document["Statement"]]
    allowed = {action for one in statements if one["Effect"] == "Allow" for action in one["Action"]}
    terraform.runs.append(run := nightly(sim))
    run.fail_nodegroup()
    terraform.on_destroy = lambda: (1, "", "")

    cli("check", ARN)
    cli("destroy", *flags, "--attempts", "2", "--", "-auto-approve")

    made = {
        iam_action(c.service, c.operation) for c in sim.calls if c.caller == "product" and c.service != "sts"
    }
    assert "eks:DeleteNodegroup" in made
    assert [one for one in made if not any(fnmatch(one, action) for action in allowed)] == []
    assert ("eks:DeleteCluster" in allowed) == ("ec2:DeleteVpc" in allowed) == bool(flags)
