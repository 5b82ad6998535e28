import pytest

from eks_teardown.simulator import worlds
from tests.simulator.errors import refused


@pytest.fixture
def run(sim):
    return worlds.nightly(sim, nodegroups=False)


@pytest.fixture
def elb(sim):
    return sim.client("elbv2")


def test_a_target_groups_name_is_refused_unless_the_settings_are_the_same(elb, run):
    request = {"Name": "web", "VpcId": run.vpc_id, "Port": 80}
    first = elb.create_target_group(**request)["TargetGroups"]
    assert elb.create_target_group(**request)["TargetGroups"] == first
    with refused("DuplicateTargetGroupName"):
        elb.create_target_group(**request | {"Port": 81})
    assert elb.describe_target_groups()["TargetGroups"] == first


def test_a_balancers_name_is_refused_unless_the_settings_are_the_same(elb, run):
    request = {"Name": "web", "Subnets": run.subnet_ids}
    first = elb.create_load_balancer(**request)["LoadBalancers"]
    assert elb.create_load_balancer(**request)["LoadBalancers"] == first
    with refused("DuplicateLoadBalancerName"):
        elb.create_load_balancer(**request, Type="network")


def test_a_target_group_is_in_use_until_its_last_listener_goes(elb, run):
    balancer = worlds.load_balancer(run)
    (first,) = elb.describe_listeners(LoadBalancerArn=balancer)["Listeners"]
    request = {"LoadBalancerArn": balancer, "DefaultActions": first["DefaultActions"]}
    with refused("DuplicateListener"):
        elb.create_listener(**request, Port=first["Port"], Protocol="HTTPS")
    (second,) = elb.create_listener(**request, Port=81)["Listeners"]
    group = {"TargetGroupArn": first["DefaultActions"][0]["TargetGroupArn"]}

    elb.delete_listener(ListenerArn=first["ListenerArn"])
    with refused("ResourceInUse"):
        elb.delete_target_group(**group)
    elb.delete_listener(ListenerArn=second["ListenerArn"])
    elb.delete_target_group(**group)

    assert elb.describe_target_groups()["TargetGroups"] == []


def test_a_listener_is_in_the_tag_index_and_goes_with_its_balancer(sim, elb, run):
    balancer = worlds.load_balancer(run)
    arn = elb.describe_listeners(LoadBalancerArn=balancer)["Listeners"][0]["ListenerArn"]
    elb.add_tags(ResourceArns=[arn], Tags=[{"Key": "Team", "Value": "web"}])
    found = sim.client("resourcegroupstaggingapi").get_resources(TagFilters=[{"Key": "Team"}])
    assert [row["ResourceARN"] for row in found["ResourceTagMappingList"]] == [arn]

    elb.delete_load_balancer(LoadBalancerArn=balancer)

    with refused("ListenerNotFound"):
        elb.describe_listeners(ListenerArns=[arn])
