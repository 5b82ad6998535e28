"""Each of these was found by a random world, and shrunk."""

import pytest

from tests.proof.stories import HOUR, MINUTE, Story
from tests.proof.telling import violations_in

STORIES = {
    "Auto Mode's profile goes although Terraform took its role out": Story(
        ending="died", extras=("auto_mode",), events=((5, "terraform"),)
    ),
    "a notice that is sent on a retry gets its whole grace": Story(
        ending="died",
        deployed=True,
        events=((0, "strike", "kill", "report", 3, 2), (21 * MINUTE, "deliver", 0)),
    ),
    "a node group that someone deletes revives no lapsed request": Story(
        ending="died",
        events=(
            (7 * HOUR, "ask", "schedule", False),
            (5, "ask", "operator", False),
            (0, "deliver", 0),
            (0, "deliver", 9),
        ),
    ),
    "a VPC that a neighbour borrowed is not given away to it": Story(
        ending="died",
        others=("borrowed network",),
        events=(
            (35 * MINUTE, "terraform"),
            (5, "end", "cluster gone"),
            (21 * MINUTE, "nightly"),
            (7 * HOUR, "nightly"),
        ),
    ),
    "a twin does not keep our stack for a role that our cluster does not use": Story(
        ending="died", shared=("role",), others=("twin",), stacks=True
    ),
    "we remember where the cluster ran after deleting what showed it": Story(
        ending="died",
        shared=("network",),
        extras=("orphan_interface", "classic_load_balancer"),
        others=("longer name",),
        events=((21 * MINUTE, "terraform"), (35 * MINUTE, "ask", "person", False)),
    ),
    "a misnamed controller's security group in a shared VPC does not block": Story(
        shared=("network",), others=("misnamed controller next door",)
    ),
    "beside a borrowed network, a marked VPC is not the next run's copy": Story(
        run_ids="none", shared=("network",), stores=("peering",), events=((0, "deliver", 0),)
    ),
    "a twin's network in our region stays": Story(others=("twin with a network here",)),
    "an old refusal does not end a run that was re-tagged since": Story(
        events=((5, "deliver", 0), (5, "retry", "re-tags"), (21 * MINUTE, "nightly"), (MINUTE, "deliver", 0))
    ),
    "the notice of an expiry does not revive a request that has lapsed": Story(
        ending="died", events=((7 * HOUR, "ask", "schedule", False), (0, "deliver", 1))
    ),
    "the schedule goes on when a hold ends beside an unreadable expiry": Story(
        ending="cluster gone",
        expires="empty",
        deployed=True,
        events=((5, "wish", "compact", "ec2:subnet", 0), (7 * HOUR, "deliver", 0), (21 * MINUTE, "plan")),
    ),
}


@pytest.mark.parametrize("name", STORIES)
def test_a_world_that_once_failed_breaks_no_invariant(name):
    assert violations_in(STORIES[name]) == []
