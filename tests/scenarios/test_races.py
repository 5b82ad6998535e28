"""What changes between our look and our write, or while we watch for what comes back."""

import pytest

from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.operations.runner import Runner
from eks_teardown.simulator import worlds
from eks_teardown.simulator.worlds.builder import Owner
from eks_teardown.stages.admit import admit
from tests.harness import HOLD, NAME, after_call, ids_left, kinds_left, operations, state_of, tag_ec2, tags


def test_a_hold_placed_on_a_group_during_the_sweep_saves_its_rules(sim, product, stack):
    groups = (stack.node_security_group_id, stack.control_plane_group_id)
    after_call(sim, "DeleteNatGateway", lambda: [tag_ec2(sim, group, HOLD) for group in groups])

    assert product.run().outcome == "blocked"
    assert "RevokeSecurityGroupIngress" not in operations(sim)


def test_a_held_launch_template_keeps_the_security_group_that_it_names(sim, product, stack):
    tag_ec2(sim, stack.launch_template_id, HOLD)

    assert product.run().outcome == "blocked"
    assert stack.node_security_group_id in ids_left(stack)


def test_a_hold_placed_during_the_sweep_saves_what_the_thing_stands_on(sim, product, stack):
    after_call(sim, "DeleteNatGateway", lambda: tag_ec2(sim, stack.launch_template_id, HOLD))

    assert product.run().outcome == "blocked"
    assert "RevokeSecurityGroupIngress" not in operations(sim)


def test_a_hold_on_the_log_group_that_came_back_does_not_make_it_anothers(sim, product, stack):
    def hold(call):
        group = stack.aws.find("logs:log-group", stack.log_group)
        if group and not group.tags:
            group.tags[HOLD] = "reading it"

    sim.before_call(hold)
    report = product.on("run-over", run="100")

    assert (report.outcome, ids_left(stack)) == ("blocked", {stack.log_group})


def test_the_next_runs_start_does_not_make_clean_what_had_to_stay(sim, product, stack):
    volume = worlds.csi_volume(stack)

    def start_when_the_names_are_free():
        if ids_left(stack) == {volume}:
            worlds.nightly(sim, tags=tags("101"))
        else:
            sim.clock.at(45, start_when_the_names_are_free)

    after_call(sim, "DeleteVpc", lambda: sim.clock.at(1, start_when_the_names_are_free))
    report = product.on("run-over", run="100")

    assert (report.outcome, ids_left(stack)) == ("refused", {volume})


def test_a_re_run_under_the_same_id_restarts_max_runtime(sim, product, stack):
    sim.clock.sleep(7 * 3600)
    again = worlds.collide(sim, tags=tags("100"))
    before = state_of(sim, again)
    sim.clock.sleep(60)

    product.on("schedule")

    assert (sim.writes(), state_of(sim, again)) == ([], before)
    sim.clock.sleep(6 * 3600)
    product.on("schedule")
    assert "DeleteCluster" in operations(sim)


@pytest.mark.parametrize(("run_id", "outcome"), [("101", "clean"), (None, "blocked")])
def test_a_network_built_between_a_persons_request_and_our_first_look_stays(sim, product, run_id, outcome):
    first = worlds.nightly(sim, tags=tags(run_id and "100"))
    asked = sim.clock.now()
    sim.clock.sleep(5)
    following = worlds.collide(sim, tags=tags(run_id))
    before = state_of(sim, following)

    report = product.on("person", at=asked)

    assert (report.outcome, first.left()) == (outcome, set())
    assert state_of(sim, following) == before


@pytest.mark.parametrize(("source", "run_id"), [(Source.SCHEDULE, None), (Source.CI_FAILURE, "99")])
def test_a_later_trigger_about_no_such_run_does_not_expose_a_re_run(sim, product, leak, source, run_id):
    refusal = Trigger(Source.REFUSED_DELETE, sim.clock.now())
    sim.clock.sleep(60)
    again = worlds.collide(sim, tags=tags("100"))
    before, context = state_of(sim, again), product.context(deployed=True)
    cursor = admit(context, Request(cluster=NAME, trigger=refusal), "late")
    later = Trigger(source, sim.clock.now(), run_id)
    context.coordinator.triggers = lambda _record: [later]

    Runner(context).follow(cursor)

    assert "DeleteCluster" not in operations(sim)
    assert state_of(sim, again) == before


def test_a_second_trigger_in_its_grace_does_not_leave_the_log_group_that_came_back(sim, product, stack):
    stack.client("eks").delete_nodegroup(clusterName=NAME, nodegroupName=stack.nodegroups[0])
    stack.client("eks").delete_nodegroup(clusterName=NAME, nodegroupName=stack.nodegroups[1])
    sim.clock.sleep(300)
    stack.delete_cluster()
    sim.clock.sleep(600)
    context, now = product.context(deployed=True), sim.clock.now()
    context.coordinator.triggers = lambda _record: [Trigger(Source.CI_FAILURE, now, "100")]
    request = Request(cluster=NAME, trigger=Trigger(Source.RUN_OVER, now, "100"))

    report = Runner(context).follow(admit(context, request, "over"))

    assert (report.outcome, stack.left()) == ("clean", set())


@pytest.mark.parametrize("run_ids", [("100", "101"), (None, None)])
def test_what_could_not_be_seen_stays_tied_once_the_thing_that_named_it_has_gone(sim, product, run_ids):
    leak = worlds.nightly(sim, tags=tags(run_ids[0]))
    leak.fail_nodegroup()
    assert leak.delete_cluster()
    refused_at = sim.clock.now()
    sim.clock.sleep(5)
    anothers = Owner(sim, "us-east-1", tags(run_ids[1]))
    anothers.create_ec2("allocate_address", "elastic-ip")
    denial = sim.faults.add("ec2", "DescribeAddresses", "deny")
    assert product.on("refused-delete", at=refused_at).outcome == "blocked"
    assert "ec2:natgateway" not in kinds_left(leak) and "ec2:elastic-ip" in kinds_left(leak)
    sim.faults.remove(denial)

    product.on("refused-delete", at=refused_at)

    assert (leak.left(), kinds_left(anothers)) == (set(), {"ec2:elastic-ip"})
