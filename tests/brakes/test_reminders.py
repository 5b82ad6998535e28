"""What a tag keeps past max_runtime is said once a day, and costs one execution a day."""

from datetime import timedelta
from itertools import pairwise

import pytest

from eks_teardown.simulator.services.registry import tag_list
from eks_teardown.simulator.worlds import collide, nightly
from tests.brakes.stack import DAY, HOUR, Stack, bare_run, clusters, retag
from tests.harness import EXPIRES, HOLD, NAME, state_of, tags

MISTYPED = [{EXPIRES: "4h"}, {EXPIRES: ""}, {EXPIRES: "1798286400000"}, {HOLD: "false"}]
MAX_RUNTIME = timedelta(hours=6)


def first_is_quick(first, *others):
    """Each plays a week, so the others are left to the soak."""
    return [first, *(pytest.param(other, marks=pytest.mark.soak) for other in others)]


@pytest.fixture
def stack(sim):
    return Stack(sim, schedule="1h", notify={"mute_successes": True})


def marked_vpc(sim, **more):
    marks = tag_list(tags(**more))
    specification = [{"ResourceType": "vpc", "Tags": marks}]
    return sim.client("ec2").create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=specification)["Vpc"][
        "VpcId"
    ]


def assert_said_daily(stack, made, tag, days):
    ((key, value),) = tag.items()
    told = [call.time for call in stack.sim.calls if call.operation == "Publish"]
    starts = [one.started for one in stack.engine.executions if one.started > made + MAX_RUNTIME]
    assert (len(told), len(starts), stack.deletes) == (days, days, [])
    assert MAX_RUNTIME < told[0] - made < MAX_RUNTIME + timedelta(hours=3)
    for times in (told, starts):
        assert all(later - earlier >= timedelta(days=1) for earlier, later in pairwise(times))
    for message in stack.messages:
        assert message.subject.endswith("is overdue")
        assert f"{key}={value}" in message.text.partition("Kept past max_runtime:")[2]


@pytest.mark.parametrize("tag", first_is_quick(*MISTYPED), ids=str)
def test_a_cluster_that_a_tag_keeps_is_said_daily_for_a_week(sim, stack, tag):
    made = sim.clock.now()
    retag(bare_run(sim), **tag)

    stack.run_on_schedule(7 * DAY)

    assert_said_daily(stack, made, tag, days=7)
    assert {result.status for result in stack.results} == {"SUCCEEDED"}
    assert set(stack.metric("OldestLeakAge")) == {0}


@pytest.mark.parametrize("tag", first_is_quick(*reversed(MISTYPED), {EXPIRES: "2020-01-01"}), ids=str)
def test_so_is_a_leftover(sim, stack, tag):
    made = sim.clock.now()
    marked_vpc(sim, **tag)

    stack.run_on_schedule(7 * DAY)

    assert_said_daily(stack, made, tag, days=7)


def test_what_a_held_leftover_keeps_with_it_is_not_tried_more_often(sim, stack):
    marks = tag_list(tags(**{HOLD: "yes"}))
    sim.client("ec2").create_subnet(
        VpcId=marked_vpc(sim),
        CidrBlock="10.0.1.0/24",
        TagSpecifications=[{"ResourceType": "subnet", "Tags": marks}],
    )
    made = sim.clock.now()

    stack.run_on_schedule(3 * DAY)

    assert_said_daily(stack, made, {HOLD: "yes"}, days=3)


def test_a_released_leftover_goes_within_hours_and_then_all_is_quiet(sim, stack):
    vpc = marked_vpc(sim, **{HOLD: "yes"})
    stack.run_on_schedule(10 * HOUR)

    sim.client("ec2").delete_tags(Resources=[vpc], Tags=[{"Key": HOLD}])
    stack.run_on_schedule(3 * HOUR)

    assert [call.operation for call in stack.deletes] == ["DeleteVpc"]
    assert stack.is_quiet_for(2 * DAY)


def test_a_released_cluster_gets_its_notice_and_goes_and_then_all_is_quiet(sim, stack):
    run = bare_run(sim)
    retag(run, **{HOLD: "yes"})
    stack.run_on_schedule(10 * HOUR)

    sim.client("eks").untag_resource(resourceArn=run.cluster_arn, tagKeys=[HOLD])
    stack.run_on_schedule(HOUR)

    assert (clusters(sim), len(stack.notices)) == ([], 1)
    assert stack.is_quiet_for(2 * DAY)


def test_a_reminder_that_the_topic_refuses_is_not_tried_at_every_tick(sim, stack):
    retag(bare_run(sim), **{HOLD: "yes"})
    denial = sim.faults.add("sns", "Publish", "deny")
    stack.run_on_schedule(DAY)
    sim.faults.remove(denial)
    stack.run_on_schedule(DAY)

    assert (len(stack.results), len(stack.messages)) == (2, 1)


def test_a_held_cluster_does_not_hide_another_runs_leftovers(sim, stack):
    first = nightly(sim, NAME, tags=tags("100"), interface_endpoints=0)
    retag(first, **{HOLD: "yes"})
    second, before = collide(sim, tags=tags("101"), interface_endpoints=0), state_of(sim, first)

    stack.run_on_schedule(10 * HOUR)

    assert (second.left(), state_of(sim, first)) == (set(), before)
