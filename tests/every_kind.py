"""An account in which a look at one run makes every read that the simulator's own services answer."""

from eks_teardown.simulator import worlds
from eks_teardown.simulator.services.registry import tag_list
from tests.harness import HOLD, NAME

LAPSED = {HOLD: "2020-01-01T00:00:00Z"}
IAM_PREFIXES = {
    "efs": "elasticfilesystem",
    "elb": "elasticloadbalancing",
    "elbv2": "elasticloadbalancing",
    "resourcegroupstaggingapi": "tag",
    "stepfunctions": "states",
}
_IRREGULAR_ACTIONS = {"s3:GetBucketEncryption": "s3:GetEncryptionConfiguration"}


def iam_action(service, operation):
    action = f"{IAM_PREFIXES.get(service, service)}:{operation}"
    return _IRREGULAR_ACTIONS.get(action, action)


def all_that_goes(sim, name=NAME, **options):
    """`worlds.everything`, with the kinds that are rare or go only on opt-in."""
    run = worlds.everything(sim, name, **options)
    worlds.csi_volume(run)
    run.create_ec2("create_egress_only_internet_gateway", "egress-only-internet-gateway", VpcId=run.vpc_id)
    edge = run.create_ec2("create_route_table", "route-table", VpcId=run.vpc_id)
    run.client("ec2").associate_route_table(RouteTableId=edge, GatewayId=run.internet_gateway_id)
    with run.owning():
        run.client("cloudformation").create_stack(StackName=f"{name}-extra", Tags=tag_list(run.tags))
    # A hold that has lapsed keeps nothing, and still makes us read more about the thing.
    run.thing("ec2:launch-template", run.launch_template_id).tags.update(LAPSED)
    run.thing("eks:addon", f"{name}/vpc-cni").tags.update(LAPSED)
    sim.clock.sleep(5)
    return run


def add_all_that_stays(run):
    for add in (worlds.database, worlds.file_system, worlds.peering, worlds.transit_attachment):
        add(run)
    run.create_ec2("create_transit_gateway", "transit-gateway")
    run.create_ec2("create_vpn_gateway", "vpn-gateway", Type="ipsec.1")
    run.client("iam").create_user(UserName=f"{run.name}-uploader", Tags=tag_list(run.tags))
