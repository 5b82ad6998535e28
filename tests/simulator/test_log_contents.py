"""What a log group holds, and how late AWS tells of it."""

from eks_teardown.simulator import worlds
from eks_teardown.simulator.worlds.builder import Owner
from tests.harness import NAME

GROUP, HOUR = f"/aws/eks/{NAME}/cluster", 3600


def told(run):
    logs = run.client("logs")
    (group,) = logs.describe_log_groups(logGroupNamePrefix=GROUP)["logGroups"]
    streams = logs.describe_log_streams(logGroupName=GROUP)["logStreams"]
    return group["storedBytes"], [
        (s["lastEventTimestamp"] - s["firstEventTimestamp"]) // 1000 for s in streams
    ]


def test_a_group_seems_empty_and_idle_at_first(sim):
    run = worlds.nightly(sim)
    sim.clock.sleep(HOUR / 2)
    assert told(run) == (0, [0])
    sim.clock.sleep(24 * HOUR)
    size, (seconds,) = told(run)
    assert size > 10**7 and seconds > 23 * HOUR


def test_the_group_that_comes_back_holds_the_last_minute(sim):
    run = worlds.nightly(sim)
    sim.clock.sleep(HOUR)
    run.destroy()
    sim.clock.sleep(24 * HOUR)
    assert told(run) == (120_000, [60])


def test_each_night_adds_to_a_group_that_no_root_made(sim):
    worlds.old_logs(Owner(sim, "us-west-2", {}), GROUP, nights=3)
    for _ in range(2):
        run = worlds.nightly(sim, region="us-west-2", own_log_group=False, nodegroups=False)
        run.destroy()
        sim.clock.sleep(24 * HOUR)
    size, streams = told(run)
    assert size > 8 * 10**9 and len(streams) == 5
    assert worlds.names_taken(sim, region="us-west-2", own_log_group=False) == []


def test_a_subscription_is_listed(sim):
    run = worlds.nightly(sim)
    worlds.subscription(run, GROUP)
    (one,) = run.client("logs").describe_subscription_filters(logGroupName=GROUP)["subscriptionFilters"]
    assert one["destinationArn"].endswith("deliverystream/archive")
