import json
import os
import subprocess
import sys

import pytest

from eks_teardown.demo import SCENARIOS, DemoFailed, play
from eks_teardown.demo.theatre import Theatre
from eks_teardown.errors import BadInput


def test_the_story_is_on_stderr_and_the_json_on_stdout_whatever_the_users_settings(tmp_path):
    """In a process of its own, because libraries read some settings as they are imported."""
    broken = tmp_path / "teardown.toml"
    broken.write_text("neither TOML nor INI")
    settings = {
        "AWS_PROFILE": "no-such-profile",
        "AWS_CONFIG_FILE": str(broken),
        "AWS_REGION": "eu-west-1",
        "AWS_MAX_ATTEMPTS": "many",
        "POWERTOOLS_LOG_LEVEL": "loud",
    }
    command = [sys.executable, "-m", "eks_teardown.cli", "demo", "--json"]

    done = subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True)

    assert (done.returncode, json.loads(done.stdout)["outcome"]) == (0, "clean")
    story = [
        "simulated",
        "nodegroups attached",
        "Admit",
        "Wait for",
        "Sweep",
        "Succeed",
        "untouched",
        "clean",
    ]
    positions = [done.stderr.index(part) for part in story]
    assert positions == sorted(positions)
    assert done.stderr.startswith("AWS and time") and len(done.stderr.splitlines()) < 40


def test_the_demo_fails_if_the_neighbour_is_touched(sim):
    def show(line):
        if line.endswith("Succeed"):
            sim.client("logs").delete_log_group(logGroupName="/aws/eks/aws-test-dev-eks-2/cluster")

    with pytest.raises(DemoFailed, match="look-alike"):
        SCENARIOS["incident"](Theatre(sim, show))


def test_the_demo_fails_if_the_clean_up_does(sim):
    sim.faults.add("eks", "DeleteNodegroup", "deny")

    with pytest.raises(DemoFailed, match="should have ended clean"):
        SCENARIOS["incident"](Theatre(sim, lambda _line: None))


def test_an_unknown_scenario_lists_the_known():
    with pytest.raises(BadInput, match="is not one of incident"):
        play("incidnet", print)


@pytest.mark.parametrize(
    ("scenario", "outcome"),
    [("stuck", "clean"), ("everything", "clean"), ("database", "blocked"), ("held", "refused")],
)
def test_each_scenario_ends_as_it_says(scenario, outcome):
    assert play(scenario, lambda _line: None).outcome == outcome
