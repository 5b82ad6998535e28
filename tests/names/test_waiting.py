"""`check --wait` waits only for what something will clear."""

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.simulator.worlds.run import Run
from tests.harness import HOLD, NAME, REGION, tags
from tests.terraform.test_check import check


def waited(sim, cli, **options):
    """The exit code, the whole minutes that passed, and the reason."""
    began = sim.clock.now()
    result = check(cli, "--wait", "10m", **options)
    return result.code, (sim.clock.now() - began).total_seconds() // 60, result.report["reason"]


def role(sim, **more):
    run = Run(sim, REGION, tags("100") | more, name=NAME, prefix="aws-test-dev")
    run.create_role("fixed", {"Service": "ec2.amazonaws.com"})
    return run


@pytest.mark.parametrize(
    ("age", "its_tags", "minutes", "words"),
    [
        (60, {}, 10, "Waited 10m"),
        (86400, {}, 1, "nothing is clearing them"),
        (60, {HOLD: "dana"}, 1, "as the role fixed is held"),
    ],
)
def test_it_waits_only_while_the_run_may_still_destroy_it(sim, cli, age, its_tags, minutes, words):
    role(sim, **its_tags)
    sim.clock.sleep(age)

    code, passed, reason = waited(sim, cli)

    assert (code, passed, words in reason) == (1, minutes, True)


def test_a_read_that_keeps_failing_is_not_waited_for(sim, cli):
    sim.faults.add("eks", "DescribeCluster", "deny")

    assert waited(sim, cli)[:2] == (1, 1)


def test_it_stops_once_the_stack_has_done_what_it_can(sim, cli, stack):
    worlds.bucket(role(sim))
    sim.clock.sleep(86400)

    code, passed, reason = waited(sim, cli, botocore=True)

    assert (code, passed < 10, "has not freed them" in reason, len(stack.results)) == (1, True, True, 1)
