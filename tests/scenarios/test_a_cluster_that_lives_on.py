"""A cluster outlives one run or one expiry, and not all of its resources are tagged again."""

from datetime import timedelta

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.values.times import format_time
from tests.harness import EXPIRES, HOLD, RUN, Product, ids_left, tag_cluster, tags

pytestmark = pytest.mark.usefixtures("brisk")

HOUR = 3600


@pytest.fixture
def product(sim):
    return Product(sim, delete_data=["buckets", "volumes"], bucket_names=["aws-test-*"])


def apply_again(run, run_id, *, but=()):
    for thing in run.state:
        if RUN in thing.tags and thing.kind not in but:
            thing.tags[RUN] = run_id


@pytest.mark.parametrize("is_held", [False, True])
@pytest.mark.parametrize("source", ["schedule", "run-over"])
def test_what_its_controllers_tagged_with_an_earlier_run_stays(sim, product, stack, source, is_held):
    made = [*worlds.karpenter(stack), worlds.csi_volume(stack), worlds.load_balancer(stack)]
    for thing in sim.cloud.made[stack]:
        if thing.id in made or thing.arn in made:
            thing.tags |= stack.tags  # the root passes its tags to the controllers
    sim.clock.sleep(7 * HOUR)
    apply_again(stack, "101")
    stack.add_nodegroup("more", tags=tags("101"))
    tag_cluster(stack, {HOLD: "dana"} if is_held else {"Team": "db"})
    product.on(source, run="100" if source == "run-over" else None)
    assert sim.writes() == []


@pytest.mark.parametrize("is_held", [False, True])
def test_an_apply_that_fails_before_it_tags_the_cluster_takes_nothing_with_it(sim, product, stack, is_held):
    worlds.bucket(stack, objects=3)
    worlds.queue(stack)
    apply_again(stack, "101", but=("eks:cluster", "eks:nodegroup"))
    tag_cluster(stack, {HOLD: "dana"} if is_held else {"Team": "db"})
    sim.clock.sleep(60)
    product.on("ci-failure", run="101")
    assert sim.writes() == []


@pytest.mark.parametrize("run_id", ["100", None])
def test_a_later_expiry_on_the_cluster_covers_its_run_and_then_all_goes(sim, product, run_id):
    def in_hours(hours):
        return {EXPIRES: format_time(sim.clock.now() + timedelta(hours=hours))}

    run = worlds.nightly(sim, tags=tags(run_id, **in_hours(2)))
    bucket = worlds.bucket(run, objects=3)
    run.create_role("karpenter", {"Service": "ec2.amazonaws.com"})
    tag_cluster(run, in_hours(24))
    sim.clock.sleep(3 * HOUR)
    product.on("schedule")
    assert sim.writes() == [] and bucket in ids_left(run)

    sim.clock.sleep(22 * HOUR)
    assert (product.on("schedule").outcome, run.left()) == ("clean", set())
