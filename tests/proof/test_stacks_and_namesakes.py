"""CloudFormation deletes a role or a node group by its name, whoever made the one that bears it now."""

from eks_teardown.simulator import worlds
from tests.harness import tags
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
