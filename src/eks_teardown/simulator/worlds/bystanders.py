"""What a clean-up must leave: the run's data, and other people's things in its network."""

from ..cloud import role_arn
from ..services.ec2.kinds import INSTANCE
from ..services.kms import policy_for
from .network import Network, shared_network
from .run import Run


def lock_key(run: Run) -> None:
    """A key policy that admits only the key's creator, so that IAM rights count for nothing."""
    run.client("kms").put_key_policy(KeyId=run.key_id, Policy=policy_for(role_arn("ci")))


def foreign_instance(
    net: Network, *, groups: list[str] | None = None, tags: dict[str, str] | None = None
) -> str:
    request = {
        "SubnetId": net.subnet_ids[1],
        "SecurityGroupIds": groups,
        **INSTANCE.tagged(tags or {"Name": "bastion"}),
    }
    return str(
        net.client("ec2").run_instances(MinCount=1, MaxCount=1, **request)["Instances"][0]["InstanceId"]
    )


def peering(net: Network) -> str:
    ec2, other = net.client("ec2"), shared_network(net.sim, region=net.region)
    link = ec2.create_vpc_peering_connection(VpcId=other.vpc_id, PeerVpcId=net.vpc_id)["VpcPeeringConnection"]
    ec2.accept_vpc_peering_connection(VpcPeeringConnectionId=link["VpcPeeringConnectionId"])
    return str(link["VpcPeeringConnectionId"])


def transit_attachment(net: Network) -> str:
    ec2 = net.client("ec2")
    hub = ec2.create_transit_gateway()["TransitGateway"]["TransitGatewayId"]
    link = ec2.create_transit_gateway_vpc_attachment(
        TransitGatewayId=hub, VpcId=net.vpc_id, SubnetIds=net.subnet_ids[1:]
    )
    return str(link["TransitGatewayVpcAttachment"]["TransitGatewayAttachmentId"])
