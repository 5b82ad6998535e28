"""Targets, closed regions, and the builders of what is not the run's or outlives it."""

import pytest
from botocore.exceptions import ClientError

from eks_teardown.simulator import worlds
from eks_teardown.simulator.worlds.controllers import nodes_of


def targets(sim):
    elb = sim.client("elbv2")
    (group,) = elb.describe_target_groups()["TargetGroups"]
    rows = elb.describe_target_health(TargetGroupArn=group["TargetGroupArn"])["TargetHealthDescriptions"]
    return {row["Target"]["Id"]: row["TargetHealth"]["State"] for row in rows}


def end_nodes(run):
    for name in run.nodegroups:
        run.client("eks").delete_nodegroup(clusterName=run.name, nodegroupName=name)
    run.sim.clock.sleep(900)


def test_a_terminated_node_is_no_longer_a_target(sim):
    run = worlds.nightly(sim)
    worlds.misnamed_balancer(run, "another")
    worlds.classic_load_balancer(run)

    def registered():
        (classic,) = sim.client("elb").describe_load_balancers()["LoadBalancerDescriptions"]
        return set(targets(sim)), {instance["InstanceId"] for instance in classic["Instances"]}

    nodes = {node.id for node in nodes_of(run)}
    assert nodes
    assert registered() == (nodes, nodes)
    end_nodes(run)
    assert registered() == (set(), set())


def test_an_address_stays_a_target_when_nothing_answers_there(sim):
    run = worlds.nightly(sim)
    worlds.load_balancer(run, target_type="ip")
    addresses = [node.data["PrivateIpAddress"] for node in nodes_of(run)]
    assert targets(sim) == dict.fromkeys(addresses, "healthy")
    end_nodes(run)
    assert targets(sim) == dict.fromkeys(addresses, "unhealthy")


def test_a_closed_region_says_that_an_scp_denies_it_and_iam_still_answers(sim):
    sim.faults.deny_region("us-east-1")
    with pytest.raises(ClientError, match="with an explicit deny in a service control policy"):
        sim.client("eks").list_clusters()
    assert sim.client("eks", "us-west-2").list_clusters()["clusters"] == []
    assert sim.client("iam").list_roles()["Roles"] == []


@pytest.mark.parametrize("role_stays", [True, False])
def test_lambda_lets_go_of_its_interface_only_while_it_has_its_role(sim, role_stays):
    run = worlds.nightly(sim)
    interface = run.thing("ec2:network-interface", worlds.lambda_interface(run, lingers=3000))
    if not role_stays:
        run.destroy()
    sim.clock.sleep(3000)
    assert interface.gone == role_stays


def test_a_snapshot_names_the_key_of_its_volume(sim):
    run = worlds.nightly(sim)
    (snapshot,) = sim.client("ec2").describe_snapshots(SnapshotIds=[worlds.ebs_snapshot(run)])["Snapshots"]
    assert snapshot["KmsKeyId"] == run.key_arn


def test_a_hand_tagged_group_is_its_team_s_with_its_template_and_instance(sim):
    team = worlds.hand_tagged(worlds.shared_network(sim), "n")
    tagged = {kind for _, kind, id in team.left() if "kubernetes.io/cluster/n" in team.thing(kind, id).tags}
    assert tagged == {"autoscaling:group", "ec2:launch-template", "ec2:instance"}


def test_a_retained_member_outlives_its_stack(sim):
    run = worlds.eksctl(sim, protected=False)
    group, stack = worlds.retained_member(run), worlds.unmodelled_member(run)
    for name in reversed(run.stacks):
        sim.client("cloudformation").delete_stack(StackName=name)
        sim.clock.sleep(1800)
    rows = sim.client("cloudformation").list_stack_resources(StackName=stack)["StackResourceSummaries"]
    assert [row["PhysicalResourceId"] for row in rows if row["ResourceStatus"] == "DELETE_SKIPPED"] == [group]
    assert run.thing("cloudformation:stack", stack).gone
    assert not run.thing("logs:log-group", group).gone


def test_the_tag_index_can_be_late_with_a_new_thing_and_with_a_new_tag(sim):
    def indexed():
        reply = sim.client("resourcegroupstaggingapi").get_resources(ResourceTypeFilters=["ec2:vpc"])
        return [{tag["Key"] for tag in row["Tags"]} for row in reply["ResourceTagMappingList"]]

    sim.durations.tag_index_lag = 30
    network = worlds.shared_network(sim)
    assert indexed() == []
    sim.clock.sleep(30)
    sim.client("ec2").create_tags(Resources=[network.vpc_id], Tags=[{"Key": "New", "Value": ""}])
    assert indexed() == [{"Name", "Team"}]
    sim.clock.sleep(30)
    assert indexed() == [{"Name", "Team", "New"}]
