"""CloudFormation deletes a role or a node group by its name, whoever made the one that bears it now."""

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.simulator.worlds.builder import Owner, policy_document
from tests.harness import NAME, REGION, Product, tags
from tests.proof.trial import Trial


def test_a_stack_stays_while_the_next_run_bears_a_members_name():
    with Trial(poll=120, delete_stacks=True, lift_termination_protection=True) as trial:
        first = trial.nightly(tags("100"), build=worlds.eksctl)
        first.destroy()  # behind the stacks' backs
        trial.nightly(tags("101"))

        report = trial.attempt(trial.signal("operator", "100"))

        kept = {row.id: row.reason for row in report.resources if row.action == "kept"}
        assert (report.outcome, set(first.stacks) - set(kept)) == ("blocked", {first.stacks[-1]})
        assert "would take the node group" in kept[first.stacks[1]]


@pytest.mark.parametrize("operation", ["ListNodegroups", "DescribeNodegroup"])
def test_a_stack_stays_while_a_members_name_cannot_be_looked_up(sim, operation):
    sim.durations.log_group_return = 10**7
    worlds.eksctl(sim).destroy()
    sim.clock.sleep(3600)
    second = worlds.nightly(sim, tags=tags("101"))
    before = second.left()
    sim.faults.add("eks", operation, "deny")

    report = Product(sim, delete_stacks=True, lift_termination_protection=True).run(run="100")
    sim.clock.sleep(3600)

    assert (report.outcome, second.left()) == ("blocked", before)


@pytest.mark.parametrize("kind", ["role", "policy"])
def test_a_stack_stays_while_a_stranger_bears_a_members_name(sim, kind):
    run = worlds.eksctl(sim)
    run.destroy()
    sim.clock.sleep(3600)
    stranger = Owner(sim, REGION, {})
    with stranger.owning():
        if kind == "role":
            stranger.create_role(f"{NAME}-cluster", {"Service": "eks.amazonaws.com"})
        else:
            name, iam = run.policy_arn.rpartition("/")[2], stranger.client("iam")
            iam.create_policy(PolicyName=name, PolicyDocument=policy_document())
            for number in range(20):  # likelier ones, among which it would not be read
                iam.create_policy(PolicyName=f"{NAME}-{number}", PolicyDocument=policy_document())
                sim.clock.sleep(1)
    before = stranger.left()

    report = Product(sim, delete_stacks=True, lift_termination_protection=True).run()

    assert (report.outcome, stranger.left()) == ("blocked", before)
    assert "newer than the stack's own" in report.reason
