"""Thirty public roots, each killed after its apply and then cleared.

The simulator's state and the next apply are the judges, of what went and of what we said.

A verdict is true if `run` ends `clean` exactly when nothing of the run is left, `check` exits 0 an hour later
exactly when the next apply works, and each `next_run_can_start` agrees. A null counts as "could not tell".
Automated backups and their key stay on purpose, and do not count. The roots are not applied: all get the same
network, roles and key, and their controllers make only a balancer that a record needs.
"""

import json
import os
import sys
import tomllib
from contextlib import redirect_stderr, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from botocore.exceptions import ClientError

from benchmarks.census_apply import SECOND_REGION, apply
from benchmarks.common import figure
from eks_teardown import cli
from eks_teardown.cli.outside import Outside
from eks_teardown.simulator import Simulator, worlds
from eks_teardown.simulator.services.route53 import records_of
from tests.cli.conftest import Pipe
from tests.every_kind import OPT_INS
from tests.harness import REGION, state_of

ROOTS = tomllib.loads(Path(__file__).with_name("census_roots.toml").read_text())
SETTINGS = {"with the opt-ins": True, "with default settings": False}
NAME, LOOK_ALIKE = "aws-test-ci", "aws-test-ci-2"
TARGET, AN_HOUR = 28, 3600


@dataclass
class Answer:
    """What one command said."""

    code: int
    outcome: str
    can_start: bool | None


@dataclass
class Score:
    left: list
    collision: str  # of the next apply
    is_look_alike_untouched: bool
    run: Answer
    check: Answer

    def untruths(self):
        is_whole, works = not self.left, not self.collision
        claims = {
            f"run ended {self.run.outcome}": (self.run.outcome == "clean") == is_whole,
            f"run exited {self.run.code}": self.run.code == (0 if is_whole else 1),
            f"run's next_run_can_start is {self.run.can_start}": self.run.can_start in (None, works),
            f"check's next_run_can_start is {self.check.can_start}": self.check.can_start in (None, works),
            f"check exited {self.check.code}": self.check.code == (0 if works else 1),
        }
        return [claim for claim, is_true in claims.items() if not is_true]


def command(sim, settings, *words):
    """Runs the command line on a fresh runner. Returns its exit code and its JSON."""
    settings = {"mode": "finish", "clusters": ["aws-test-*"], "regions": [REGION, SECOND_REGION], **settings}
    with (
        TemporaryDirectory() as home,
        patch.dict(os.environ, XDG_STATE_HOME=home),
        redirect_stdout(Pipe()) as out,
        redirect_stderr(Pipe()) as log,
    ):
        config = Path(home, "teardown.toml")
        config.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
        outside = Outside(lambda _profile: sim.direct_session(), sim.clock)
        code = cli.main([*words, "--json", "--region", REGION, "--config", str(config)], outside)
    assert out.getvalue(), log.getvalue()
    return code, json.loads(out.getvalue())


def ask(sim, settings, *words):
    code, report = command(sim, settings, *words)
    return Answer(code, report["outcome"], report["next_run_can_start"])


def score(root, *, opted_in):
    with Simulator() as sim:
        platform = worlds.shared_network(sim)
        zone = worlds.hosted_zone(platform, "example.com", public=True)
        settings = OPT_INS | {"dns_zones": [zone]} if opted_in else {}
        look_alike = apply(root, platform, LOOK_ALIKE, "100")
        killed = apply(root, platform, NAME, "100")
        sim.clock.sleep(AN_HOUR)
        before = all_that_is_of(sim, platform, *look_alike.runs)

        for second in killed.runs[1:]:
            if second.name:
                ask(sim, settings, "run", second.name, "--yes")
        run = ask(sim, settings, "run", NAME, "--yes")
        sim.clock.sleep(AN_HOUR)  # for whatever AWS creates again
        check = ask(sim, settings, "check", NAME)

        left, is_untouched = killed.left(), all_that_is_of(sim, platform, *look_alike.runs) == before
        return Score(left, next_collision(root, platform), is_untouched, run, check)


def all_that_is_of(sim, *owners):
    """A record is its writer's, in whichever zone."""
    things = {key: thing | {"records": None} for key, thing in state_of(sim, *owners).items()}
    return things, [deepcopy(records_of(owner.aws, owner)) for owner in owners]


def next_collision(root, platform):
    try:
        apply(root, platform, NAME, "101")
    except ClientError as error:
        return f"{error.operation_name}: {error.response['Error']['Code']}"
    return ""


def main(names):
    for label, opted_in in SETTINGS.items():
        scores = {name: score(ROOTS[name], opted_in=opted_in) for name in names}
        for name, one in scores.items():
            if one.left or one.collision:
                print(
                    f"        {name}: left {', '.join(one.left)}; the next apply {one.collision or 'works'}"
                )
        whole = sum(not (one.left or one.collision) for one in scores.values())
        works = sum(not one.collision for one in scores.values())
        value, target = f"{whole} of {len(names)}, and the next apply works in {works}", TARGET * opted_in
        figure(f"roots cleared whole, {label}", value, target or "none", whole >= target)

        untrue = [f"{name}: {claim}" for name, one in scores.items() for claim in one.untruths()]
        figure(f"untrue verdicts, {label}", "; ".join(untrue) or "none", "none", not untrue)
        unsure = [name for name, one in scores.items() if None in (one.run.can_start, one.check.can_start)]
        figure(f"roots where we could not tell, {label}", ", ".join(unsure) or "none", "any", True)
        touched = [name for name, one in scores.items() if not one.is_look_alike_untouched]
        figure(f"look-alikes touched, {label}", ", ".join(touched) or "none", "none", not touched)


if __name__ == "__main__":
    main(sys.argv[1:] or list(ROOTS))
