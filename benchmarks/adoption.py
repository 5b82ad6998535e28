"""The census's roots with no mark, each killed after its apply, then adopted and cleared a week later.

Each stands beside a living copy and a standing shared network. One CI role and one session name serve every
job, as on GitHub. Each command has a fresh runner, and nobody names what is unsure.
"""

import sys
from dataclasses import dataclass

from benchmarks.census import AN_HOUR, LOOK_ALIKE, NAME, ROOTS, all_that_is_of, ask, command, next_collision
from benchmarks.census_apply import apply
from benchmarks.common import figure
from eks_teardown.simulator import Simulator, worlds
from tests.every_kind import OPT_INS
from tests.proof.adoption import AdoptionJudge

A_WEEK, TARGET = 7 * 24 * AN_HOUR, 26
HISTORIES = {"with history": True, "with history denied": False}
# What costs money however idle it is.
BILLED = (
    *("eks:cluster", "ec2:natgateway", "ec2:elastic-ip", "ec2:instance", "ec2:volume", "ec2:vpc-endpoint"),
    *("elbv2:loadbalancer", "kms:key", "rds:db", "rds:cluster", "elasticache:replicationgroup"),
    *("opensearch:domain", "efs:file-system", "s3:bucket", "secretsmanager:secret", "ecr:repository"),
    *("route53:hostedzone", "backup:backup-vault", "ecr-public:repository", "logs:log-group"),
)


@dataclass
class Score:
    left: list
    collision: str
    outcome: str  # of the last `run`
    wrongs: list  # what the judge has against `adopt`
    is_the_rest_untouched: bool

    @property
    def is_cleared(self):
        return not (self.collision or set(self.left).intersection(BILLED))


def score(root, *, has_history):
    with Simulator() as sim:
        platform = worlds.shared_network(sim)
        zone = worlds.hosted_zone(platform, "example.com", public=True)
        sim.clock.sleep(A_WEEK)
        copy = apply(root, platform, LOOK_ALIKE, "100", marked=False)
        killed = apply(root, platform, NAME, "100", marked=False)
        sim.clock.sleep(A_WEEK)
        if not has_history:
            sim.faults.add("cloudtrail", "LookupEvents", "deny")
        before, judge = all_that_is_of(sim, platform, *copy.runs), AdoptionJudge(sim, *killed.runs)

        settings = OPT_INS | {"dns_zones": [zone]}
        for name in reversed([run.name for run in killed.runs if run.name]):
            with judge.watching(name):
                judge.hears(command(sim, settings, "adopt", name, "--yes")[1])
            run = ask(sim, settings, "run", name, "--yes")
        sim.clock.sleep(AN_HOUR)

        left, is_untouched = killed.left(), all_that_is_of(sim, platform, *copy.runs) == before
        return Score(left, next_collision(root, platform), run.outcome, judge.violations, is_untouched)


def main(names):
    for label, has_history in HISTORIES.items():
        scores = {name: score(ROOTS[name], has_history=has_history) for name in names}
        for name, one in scores.items():
            if one.left or one.collision:
                next_apply = one.collision or "works"
                print(
                    f"        {name}: {one.outcome}; left {', '.join(one.left)}; the next apply {next_apply}"
                )
        cleared, works = (sum(map(test, scores.values())) for test in (_is_cleared, _works))
        value, target = (
            f"{cleared} of {len(names)}, and the next apply works in {works}",
            TARGET * has_history,
        )
        figure(
            f"roots with nothing left that bills or collides, {label}",
            value,
            target or "none",
            cleared >= target,
        )

        wrongs = [f"{name}: {wrong}" for name, one in scores.items() for wrong in one.wrongs]
        figure(f"wrongly proposed, {label}", "; ".join(wrongs) or "none", "none", not wrongs)
        touched = [name for name, one in scores.items() if not one.is_the_rest_untouched]
        figure(f"copies and networks touched, {label}", ", ".join(touched) or "none", "none", not touched)


def _is_cleared(score):
    return score.is_cleared


def _works(score):
    return not score.collision


if __name__ == "__main__":
    main(sys.argv[1:] or list(ROOTS))
