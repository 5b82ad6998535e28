"""What joins a VPC to other networks. These are never deleted, but a report names them."""

from collections.abc import Iterable

from eks_teardown.model import Resource
from eks_teardown.resources.ec2.base import Ec2Kind, Listing, footing
from eks_teardown.resources.kind import IN_VPC, Item, TerraformType, refs
from eks_teardown.resources.names import NETWORK, VPC
from eks_teardown.resources.reader import Reader

_ENDED = ("deleted", "rejected", "failed", "expired", "detached")


class _Attachment(Ec2Kind):
    proof = "never deleted"
    may_use = (NETWORK,)

    def attachment(self, reader: Reader, item: Item, vpcs: Iterable[str | None], note: str) -> Resource:
        joined = refs(VPC, *vpcs)
        ours = [vpc.ref for vpc in reader.of(VPC) if vpc.ref in joined and reader.may_be_ours(vpc)]
        return self.build(
            reader,
            item,
            vpc=next(iter(ours or joined), ""),
            uses=(*joined, *footing(item)),
            note=note,
            tenant=True,
            spared="it joins the VPC to another network, and we do not delete those",
        )


class Peering(_Attachment):
    name = "ec2:vpc-peering-connection"
    label = "peering connection"
    terraform = (TerraformType("aws_vpc_peering_connection"),)
    id_prefix = "pcx"
    listing = Listing("describe_vpc_peering_connections", "VpcPeeringConnections", "VpcPeeringConnectionId")
    reads = ("ec2:DescribeVpcPeeringConnections",)

    def describe(self, reader: Reader, item: Item) -> Resource | None:
        if item["Status"]["Code"] in _ENDED:
            return None
        ends = [item.get("RequesterVpcInfo", {}), item.get("AccepterVpcInfo", {})]
        note = " and ".join(f"{end.get('VpcId')} of account {end.get('OwnerId')}" for end in ends)
        return self.attachment(reader, item, (end.get("VpcId") for end in ends), f"between {note}")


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
        return None if item["State"] in _ENDED else self.attachment(reader, item, vpcs, "")
