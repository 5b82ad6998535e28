from datetime import timedelta
from itertools import pairwise

import pytest

from eks_teardown.simulator.services.registry import tag_list
from eks_teardown.simulator.worlds import break_aws_auth, collide, nightly, try_deleting
from eks_teardown.values.times import format_time
from tests.brakes.stack import HOUR, Stack, bare_run, clusters, retag, whole_run
from tests.harness import EXPIRES, HOLD, MARK, NAME, state_of, tags


def test_a_quiet_account_costs_a_few_reads_and_no_execution(sim, stack):
    whole_run(sim).destroy()  # its key is pending deletion, and the tag index still lists it
    nightly(sim, "prod", interface_endpoints=0).fail_nodegroup()
    sim.clock.sleep(7 * HOUR)

    assert stack.tick() == []

    assert sorted(call.operation for call in sim.calls if call.caller == "schedule") == [
        "DescribeAutoScalingGroups",
        "DescribeKey",
        "DescribeLogGroups",
        "GetAccountAuthorizationDetails",
        "GetResources",
        "GetResources",
        "ListAliases",
        "ListClusters",
        "Scan",
    ]
    assert (stack.metric("ScheduleRuns"), stack.metric("OldestLeakAge")) == ([1], [0])


@pytest.mark.parametrize(
    "spared", [{MARK: "another"}, {MARK: "another", HOLD: "yes"}, {EXPIRES: "2999-01-01"}]
)
def test_an_old_cluster_that_is_unmarked_or_expires_later_starts_nothing(sim, stack, spared):
    retag(bare_run(sim), **spared)
    sim.clock.sleep(48 * HOUR)
    assert stack.tick() == []


def test_a_cluster_goes_once_its_own_expiry_has_passed(sim, stack):
    retag(bare_run(sim), **{EXPIRES: format_time(sim.clock.now() + timedelta(hours=1))})
    assert stack.tick() == []
    sim.clock.sleep(HOUR)
    assert (stack.tick(), clusters(sim)) == ([NAME], [])


def test_a_group_that_failed_to_delete_is_found_though_no_delete_cluster_was_refused(sim, stack):
    run = whole_run(sim)
    before = state_of(sim, run)
    group = run.add_nodegroup("stuck")
    break_aws_auth(run, group)
    try_deleting(run, group)
    assert run.nodegroup(group).data["status"] == "DELETE_FAILED"
    run.nodegroup(group).memory["aws_auth_broken"] = False

    assert (stack.tick(), stack.tick()) == ([NAME], [])
    assert (stack.outcomes, state_of(sim, run)) == (["unblocked"], before)


def test_leftovers_with_no_cluster_and_no_creation_time_age_from_their_first_sighting(sim, stack):
    marks = tag_list(tags())
    specification = [{"ResourceType": "vpc", "Tags": marks}]
    sim.client("ec2").create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=specification)
    made = sim.clock.now()

    stack.run_on_schedule(0.5 * HOUR)
    assert stack.engine.executions == []  # it may be an apply on its way to the cluster
    stack.run_on_schedule(7 * HOUR)

    (delete,) = stack.deletes
    assert timedelta(hours=6) < delete.time - made < timedelta(hours=7)
    assert (stack.outcomes, len(stack.messages)) == (["unblocked", "clean"], 1)


def test_a_marked_role_alone_is_found(sim, stack):
    marks = [{"Key": MARK, "Value": NAME}]
    sim.client("iam").create_role(RoleName="left", AssumeRolePolicyDocument="{}", Tags=marks)
    sim.clock.sleep(7 * HOUR)

    stack.run_on_schedule(HOUR)

    assert [call.operation for call in stack.deletes] == ["DeleteRole"]


def test_what_is_kept_by_choice_is_no_leak(sim):
    stack, expired = Stack(sim, keep_logs=True), tags(**{EXPIRES: "2020-01-01"})
    sim.client("logs").create_log_group(logGroupName=f"/aws/eks/{NAME}/cluster", tags=expired)

    stack.run_on_schedule(0.5 * HOUR + 1)

    assert (set(stack.metric("OldestLeakAge")), stack.deletes, stack.messages) == ({0}, [], [])


def test_the_roles_of_a_run_in_another_region_start_nothing(sim):
    stack = Stack(sim, regions=["us-east-1", "eu-west-1"])
    nightly(sim, region="eu-west-1", interface_endpoints=0)
    stack.run_on_schedule(HOUR)
    assert stack.engine.executions == []


def test_a_killed_runs_leftovers_go_beside_a_cluster_that_lives_on(sim):
    stack = Stack(sim, max_runtime="20m")
    first = nightly(sim, tags=tags("100", **{EXPIRES: "2999-01-01"}), interface_endpoints=0)
    second, before = collide(sim, tags=tags("101"), interface_endpoints=0), state_of(sim, first)

    stack.run_on_schedule(2 * HOUR)

    assert (second.left(), state_of(sim, first)) == (set(), before)


def test_blocked_work_is_retried_ever_less_often_told_once_and_measured(sim):
    stack = Stack(sim, deadline="5h")  # after which the request would lapse
    bare_run(sim)
    denial = sim.faults.add("eks", "DeleteCluster", "deny")
    stack.execute({"cluster": NAME})

    stack.run_on_schedule(2 * HOUR)

    starts = [execution.started for execution in stack.engine.executions[1:]]
    assert [(b - a) // timedelta(minutes=1) for a, b in pairwise(starts)] == [30, 60]
    assert (set(stack.outcomes), len(stack.messages)) == ({"blocked"}, 1)
    assert 1.75 * HOUR <= stack.metric("OldestLeakAge")[-1] < 2 * HOUR

    sim.faults.remove(denial)
    stack.run_on_schedule(2 * HOUR)
    assert (clusters(sim), len(stack.messages), stack.metric("OldestLeakAge")[-1]) == ([], 2, 0)


def test_a_leaks_age_starts_again_once_its_run_is_not_known_to_be_over(sim):
    stack = Stack(sim, schedule="3h")
    nightly(sim, interface_endpoints=0).fail_nodegroup()
    sim.clock.sleep(HOUR)  # so it has expired by the third round
    denial = sim.faults.add("eks", "DeleteNodegroup", "deny")
    stack.run_on_schedule(3 * HOUR)
    sim.faults.remove(denial)

    stack.run_on_schedule(9 * HOUR)

    assert stack.outcomes == ["blocked", "unblocked", "clean"]
    assert max(stack.metric("OldestLeakAge")) < 4 * HOUR


def test_a_search_that_fails_stops_no_other_and_does_not_count_as_a_run(sim, stack):
    bare_run(sim)
    sim.clock.sleep(7 * HOUR)
    sim.faults.add("*", "GetResources", "deny", caller="schedule")

    assert (stack.tick(), clusters(sim), stack.metric("ScheduleRuns")) == ([NAME], [], [0])
