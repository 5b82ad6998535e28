"""What joins a VPC to other networks. A report names them, and the network stays while they do."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from eks_teardown.model import Ref, Resource
from eks_teardown.resources.delete_commands import command, delete_command
from eks_teardown.resources.ec2.base import Ec2Kind, Listing, footing
from eks_teardown.resources.kind import IN_VPC, Grant, Item, TerraformType, refs
from eks_teardown.resources.names import NETWORK, VPC
from eks_teardown.resources.reader import Reader

_ENDED = ("deleted", "rejected", "failed", "expired", "detached")


class _Attachment(Ec2Kind):
    proof = "never deleted"
    may_use = (NETWORK,)

    def attachment(self, reader: Reader, item: Item, vpcs: Iterable[str | None], note: str) -> Resource:
        joined = refs(VPC, *vpcs)
        resource = self.build(
            reader,
            item,
            vpc=next(iter(_own_vpcs(reader, joined) or joined), ""),
            uses=(*joined, *footing(item)),
            note=note,
            tenant=True,
            spared="it joins the VPC to another network, and we do not delete those",
        )
        return replace(resource, delete_command=delete_command(resource.arn))


def _own_vpcs(reader: Reader, among: Collection[Ref]) -> tuple[Ref, ...]:
    return tuple(vpc.ref for vpc in reader.of(VPC) if vpc.ref in among and reader.may_be_ours(vpc))


class Peering(_Attachment):
    """It goes only if both of its VPCs are the run's, and both go."""

    name = "ec2:vpc-peering-connection"
    label = "peering connection"
    proof = "the mark, if both of its VPCs go too"
    terraform = (TerraformType("aws_vpc_peering_connection"),)
    cloudformation = ("AWS::EC2::VPCPeeringConnection",)
    id_prefix = "pcx"
    listing = Listing("describe_vpc_peering_connections", "VpcPeeringConnections", "VpcPeeringConnectionId")
    reads = ("ec2:DescribeVpcPeeringConnections",)
    grants = (Grant(("ec2:DeleteVpcPeeringConnection",), ("ec2:vpc-peering-connection/*",)),)
    stack_actions = ("ec2:DeleteVpcPeeringConnection",)

    def describe(self, reader: Reader, item: Item) -> Resource | None:
        state = item["Status"]["Code"]
        if state in _ENDED:
            return None
        ends = [item.get("RequesterVpcInfo", {}), item.get("AccepterVpcInfo", {})]
        note = " and ".join(f"{end.get('VpcId')} of account {end.get('OwnerId')}" for end in ends)
        resource = self.attachment(reader, item, (end.get("VpcId") for end in ends), f"between {note}")
        ours = _own_vpcs(reader, resource.uses)
        if len(ours) < len(ends):
            return resource
        return replace(resource, joins=ours, spared="", leaving=state == "deleting")

    def delete(self, reader: Reader, resource: Resource) -> None:
        reader.aws.call("ec2", "delete_vpc_peering_connection", VpcPeeringConnectionId=resource.id)


class TransitAttachment(_Attachment):
    name = "ec2:transit-gateway-attachment"
    label = "transit gateway attachment"
    terraform = (TerraformType("aws_ec2_transit_gateway_vpc_attachment", plan_scope=IN_VPC),)
    id_prefix = "tgw-attach"
    listing = Listing(
        "describe_transit_gateway_vpc_attachments",
        "TransitGatewayVpcAttachments",
        "TransitGatewayAttachmentId",
    )
    reads = ("ec2:DescribeTransitGatewayVpcAttachments",)

    def describe(self, reader: Reader, item: Item) -> Resource | None:
        note = f"to {item.get('TransitGatewayId')}"
        return None if item["State"] in _ENDED else self.attachment(reader, item, [item.get("VpcId")], note)


class VpnGateway(_Attachment):
    name = "ec2:vpn-gateway"
    label = "VPN gateway"
    terraform = (TerraformType("aws_vpn_gateway", plan_scope=IN_VPC),)
    id_prefix = "vgw"
    listing = Listing("describe_vpn_gateways", "VpnGateways", "VpnGatewayId", page_size=None)
    reads = ("ec2:DescribeVpnGateways",)

    def describe(self, reader: Reader, item: Item) -> Resource | None:
        vpcs = [one.get("VpcId") for one in item.get("VpcAttachments", ()) if one.get("State") not in _ENDED]
        if item["State"] in _ENDED:
            return None
        resource, region = self.attachment(reader, item, vpcs, ""), reader.aws.place.region
        detach = (
            command("ec2", "DetachVpnGateway", region, VpnGatewayId=resource.id, VpcId=vpc) for vpc in vpcs
        )
        return replace(resource, delete_command=" && ".join((*detach, resource.delete_command)))
