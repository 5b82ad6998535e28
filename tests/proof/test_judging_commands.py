"""The judges of the command line can fail: each here meets a `main` that is wrong in one way."""

import json
import subprocess

import pytest

from tests.harness import NAME, REGION
from tests.proof import command_trial
from tests.proof.stories import HOUR, Story
from tests.proof.telling import violations_in


def says(code, **fields):
    def wrong(_outside):
        print(json.dumps({"outcome": "clean", "reason": "", "next_run_can_start": True, **fields}))
        return code

    return wrong


def runs_terraform_and(then):
    def wrong(outside):
        for words in (("state", "pull"), ("destroy", "-auto-approve")):
            subprocess.run(["terraform", *words], capture_output=True)
        return then(outside)

    return wrong


def holds_the_cluster(outside):
    eks = outside.open_session(None).client("eks", region_name=REGION)
    arn = eks.describe_cluster(name=NAME)["cluster"]["arn"]
    eks.tag_resource(resourceArn=arn, tags={"eks-teardown:hold": "ours"})
    return says(1)(outside)


def after(*events, ending="alive", **world):
    return Story(commands=True, ending=ending, events=events, **world)


DESTROY, CHECK = (5, "destroy"), (HOUR, "night")
GOOD = {"switches": {"log_group_returns": "never"}}
NEXT_RUN = ((5, "terraform"), (HOUR, "nightly"))
CASES = {
    "a good night failed: Terraform never ran": (after(DESTROY), says(1)),
    "a good night failed: nothing is left, `destroy": (after(DESTROY, **GOOD), runs_terraform_and(says(1))),
    "a good night failed: nothing is left, `check": (
        after(NEXT_RUN[0], CHECK, ending="died", **GOOD),
        says(1),
    ),
    "a failure exits 0: Terraform": (after((5, "destroy", ("lock",))), runs_terraform_and(says(0))),
    "a failure exits 0: [": (after((5, "destroy", ("helm refresh",))), runs_terraform_and(says(0))),
    "a failure exits 0: the cluster stands": (after(CHECK), says(0)),
    "a failure exits 0: `reap": (after((5, "reap")), says(0, outcome="blocked")),
    "no finish": (after((5, "destroy", ("helm provider",))), runs_terraform_and(says(1))),
    "false free": (after(CHECK, ending="cluster gone"), says(0)),
    "false clean": (after((7 * HOUR, "reap")), says(0)),
    "a needless tag": (after(DESTROY), holds_the_cluster),
    "Terraform deleted the next run's cluster": (
        after(*NEXT_RUN, (5, "destroy", (), None, 0, "works", "the first run's"), ending="died", **GOOD),
        runs_terraform_and(says(1)),
    ),
}


@pytest.mark.parametrize("complaint", CASES)
def test_a_wrong_command_draws_its_complaint(monkeypatch, complaint):
    story, wrong = CASES[complaint]
    commands = iter([wrong, says(1)])  # the second is the check with which every story ends
    monkeypatch.setattr(command_trial, "main", lambda _words, outside: next(commands)(outside))
    found = violations_in(story)
    assert any(violation.startswith(complaint) for violation in found), found
