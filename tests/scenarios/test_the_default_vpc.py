"""A root can tag the default VPC, or have it in its state. It stays everyone's, so that changes nothing."""

import pytest

from eks_teardown.model import ref
from eks_teardown.simulator import worlds
from eks_teardown.simulator.services.registry import tag_list
from tests.harness import NAME, ids_left, kinds_left, state_of

pytestmark = pytest.mark.usefixtures("brisk")


@pytest.fixture
def default(sim):
    network = worlds.shared_network(sim)
    network.thing("ec2:vpc", network.vpc_id).data["IsDefault"] = True
    for subnet in network.subnet_ids:
        network.thing("ec2:subnet", subnet).data["DefaultForAz"] = True
    groups = sim.client("ec2").describe_security_groups()["SecurityGroups"]
    (network.group_id,) = (one["GroupId"] for one in groups if one["GroupName"] == "default")
    return network


@pytest.fixture
def run(sim, default):
    return worlds.nightly(sim, vpc=default)


@pytest.fixture(params=["leaves it alone", "tags it", "has it in its state"])
def tear_down(request, sim, product, default, run):
    kinds = {default.vpc_id: "ec2:vpc", default.group_id: "ec2:security-group"}
    kinds |= dict.fromkeys(default.subnet_ids, "ec2:subnet")
    if request.param == "tags it":
        sim.client("ec2").create_tags(Resources=list(kinds), Tags=tag_list(run.tags))
    managed = {ref(kind, one): "" for one, kind in kinds.items() if "state" in request.param}

    def tear_down():
        before = default.left()
        report = product.run(managed=managed)
        assert default.left() == before
        return report

    return tear_down


def make(owner, method, kind, **params):
    tags = [{"ResourceType": kind, "Tags": tag_list(owner.tags)}]
    with owner.owning():
        return getattr(owner.client("ec2"), method)(TagSpecifications=tags, **params)


def group_of(owner, default, name="extra"):
    params = {"GroupName": name, "Description": name, "VpcId": default.vpc_id}
    return make(owner, "create_security_group", "security-group", **params)["GroupId"]


def flow_log_of(owner, default):
    what = {"ResourceType": "VPC", "ResourceIds": [default.vpc_id], "TrafficType": "ALL"}
    where = {"LogDestinationType": "s3", "LogDestination": "arn:aws:s3:::flows"}
    return make(owner, "create_flow_logs", "vpc-flow-log", **what, **where)["FlowLogIds"][0]


def flow_logs(sim):
    return {one["FlowLogId"] for one in sim.client("ec2").describe_flow_logs()["FlowLogs"]}


def test_what_the_run_added_to_it_goes(sim, default, run, tear_down):
    source = {"UserIdGroupPairs": [{"GroupId": group_of(run, default)}]}
    rule = {"GroupId": default.group_id, "IpPermissions": [{"IpProtocol": "-1", **source}]}
    make(run, "authorize_security_group_ingress", "security-group-rule", **rule)
    flow_log_of(run, default)
    worlds.load_balancer(run)
    worlds.orphan_interface(run)

    assert (tear_down().outcome, run.left(), flow_logs(sim)) == ("clean", set(), set())


def test_a_group_that_an_unmarked_interface_there_keeps_is_not_clean(sim, default, run, tear_down):
    group = group_of(run, default)
    sim.client("ec2").create_network_interface(SubnetId=default.subnet_ids[0], Groups=[group])

    assert (tear_down().outcome, ids_left(run)) == ("blocked", {group})


def test_a_route_table_that_a_default_subnet_keeps_is_not_clean(sim, default, run, tear_down):
    ec2, subnet = sim.client("ec2"), default.subnet_ids[0]
    table = make(run, "create_route_table", "route-table", VpcId=default.vpc_id)["RouteTable"]["RouteTableId"]
    links = (link for one in ec2.describe_route_tables()["RouteTables"] for link in one["Associations"])
    (old,) = (link["RouteTableAssociationId"] for link in links if link.get("SubnetId") == subnet)
    ec2.disassociate_route_table(AssociationId=old)
    ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)

    assert (tear_down().outcome, kinds_left(run)) == ("blocked", {"ec2:route-table"})


def test_a_living_root_with_pasted_tags_loses_nothing_there(sim, default, run, tear_down):
    other = worlds.nightly(sim, "staging-eks", tags=run.tags)
    group = group_of(other, default)
    make(other, "create_subnet", "subnet", VpcId=default.vpc_id, CidrBlock="10.42.64.0/20")
    make(
        other, "create_network_interface", "network-interface", SubnetId=default.subnet_ids[0], Groups=[group]
    )
    with other.owning():
        other.client("elbv2").create_load_balancer(
            Name="staging", Type="network", Subnets=default.subnet_ids, Tags=tag_list(other.tags)
        )
    flow_log = flow_log_of(other, default)
    sim.clock.sleep(300)
    before = state_of(sim, other)

    tear_down()

    assert (state_of(sim, other), flow_log in flow_logs(sim), NAME in ids_left(run)) == (before, True, False)
