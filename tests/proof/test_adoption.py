"""Random accounts with one unmarked leak. `adopt` is judged, and then what `run` makes of its marks."""

import random

import pytest

from benchmarks.census import all_that_is_of, command
from eks_teardown.operations.adopt.search import Search
from eks_teardown.policy.adoption.dating import Dates
from eks_teardown.policy.adoption.makers import Makers
from eks_teardown.policy.adoption.tracing import Tracing
from eks_teardown.simulator import Simulator, Switches, worlds
from eks_teardown.simulator.worlds import impolite, users
from eks_teardown.simulator.worlds.builder import Owner
from tests.defaults.test_a_vanished_cluster import vanish
from tests.every_kind import OPT_INS
from tests.harness import NAME, REGION
from tests.proof.adoption import AdoptionJudge

DAY = 86400
CALLERS = ("ci/GitHubActions#{}", "ci/job-{}", "user/jenkins", "runner/i-0123456789abcdef0")
EXTRAS = (
    lambda run: worlds.queue(run, f"{run.name}-queue"),
    lambda run: worlds.bucket(run, f"{run.name}-bucket", objects=1, encrypted=True),
    lambda run: worlds.database(run, f"{run.name}-db", protected=False, own_group=True),
    lambda run: worlds.function(run, f"{run.name}-function", in_vpc=True),
    lambda run: worlds.load_balancer(run, "application"),
    worlds.karpenter,
)
# What another team does with the leak's things a day later.
BORROWINGS = (
    lambda team, leak: team.create_ec2(
        "run_instances", "instance", MinCount=1, MaxCount=1, SubnetId=leak.subnet_ids[0]
    ),
    lambda team, leak: team.create_ec2(
        "create_security_group", "security-group", GroupName="db", Description="db", VpcId=leak.vpc_id
    ),
    lambda team, leak: team.client("secretsmanager").create_secret(Name="billing", KmsKeyId=leak.key_arn),
    lambda team, leak: users.template_of(team, SecurityGroupIds=[leak.node_security_group_id]),
    lambda team, leak: team.create_role(f"{NAME}-viewer", {"Service": "lambda.amazonaws.com"}),
)


def build(sim, draw):
    """Returns the leak, and everyone else. The neighbour is born with it, from the same root and role."""
    tags, caller = draw.choice(({}, {"Team": "ci"})), draw.choice(CALLERS)
    platform = worlds.shared_network(sim)
    others = [platform, *([impolite.hand_tagged(platform, NAME)] if draw.random() < 0.3 else [])]
    sim.clock.sleep(draw.choice((1, 100)) * DAY)

    def apply(name, job, vpc):
        run = worlds.nightly(sim, name, tags=tags, caller=caller.format(job), vpc=vpc)
        for add in draw.sample(EXTRAS, 2):
            with run.owning():
                add(run)
        return run

    neighbour = apply(f"{NAME}-2", 1, draw.choice((None, platform)))
    leak = apply(NAME, 2, draw.choice((None, None, platform, neighbour)))
    others += [neighbour, *([apply("guest", 3, leak)] if draw.random() < 0.2 else [])]
    leak.fail_nodegroup()
    draw.choice((leak.delete_cluster, leak.delete_cluster, lambda: vanish(leak)))()
    sim.clock.sleep(DAY)
    others.append(team := Owner(sim, REGION, {"Team": "billing"}, caller="billing/deploy"))
    for borrow in draw.sample(BORROWINGS, draw.choice((0, 0, 1, 2))):
        with team.owning():
            borrow(team, leak)
    sim.clock.sleep(draw.choice((1, 1, 100)) * DAY)
    return leak, others


def violations_in(seed):
    draw = random.Random(seed)
    with Simulator(seed=seed, switches=Switches(history_gaps=draw.choice(("none", "some", "many")))) as sim:
        leak, others = build(sim, draw)
        if trouble := draw.choice((None, None, None, "deny", "error500")):
            sim.faults.add("cloudtrail", "LookupEvents", trouble)
        before, judge = all_that_is_of(sim, *others), AdoptionJudge(sim, leak)
        if failure := draw.choice((None, None, "deny", "lose_reply")):
            sim.faults.add("*", "Tag*", failure, after=draw.randrange(12), times=1)
        for _ in range(2 if failure else 1):
            with judge.watching(NAME):
                judge.hears(command(sim, {}, "adopt", NAME, "--yes")[1])
        command(sim, OPT_INS, "run", NAME, "--yes")
        return judge.violations + ["another's was touched"] * (all_that_is_of(sim, *others) != before)


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.soak) for n in range(4, 60))]
)
def test_nothing_of_anothers_is_proposed_marked_or_deleted(seed):
    assert violations_in(seed) == []


@pytest.mark.soak
@pytest.mark.parametrize(
    "safeguards",
    [
        [(Dates, "doubt_about", None)],
        [(Makers, "doubt_about_the_session", ""), (Tracing, "_bar_on", ""), (Search, "_objections", {})],
    ],
    ids=["dates", "others"],
)
def test_the_judge_can_fail(monkeypatch, safeguards):
    for owner, name, answer in safeguards:
        monkeypatch.setattr(owner, name, lambda *_, answer=answer: answer)
    assert any(violations_in(seed) for seed in range(30))
