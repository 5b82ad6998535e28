"""What joins a VPC to other networks. A report names them, and the network stays while they do."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from eks_teardown.model import Ref, Resource
from eks_teardown.resources.delete_commands import command, delete_command
from eks_teardown.resources.ec2.base import Ec2Kind, Listing, footing
from eks_teardown.resources.kind import IN_VPC, Item, TerraformType, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import NETWORK, VPC

ENDED = ("deleted", "rejected", "failed", "expired", "detached")


class Attachment(Ec2Kind):
    proof = "never deleted"
    may_use = (NETWORK,)

    def attachment(self, reader: Lookup, item: Item, vpcs: Iterable[str | None], note: str) -> Resource:
        joined = refs(VPC, *vpcs)
        resource = self.build(
            reader,
            item,
            vpc=next(iter(own_vpcs(reader, joined) or joined), ""),
            uses=(*joined, *footing(item)),
            note=note,
            tenant=True,
            spared="it joins the VPC to another network, and we do not delete those",
        )
        return replace(resource, delete_command=delete_command(resource.arn))


def own_vpcs(reader: Lookup, among: Collection[Ref]) -> tuple[Ref, ...]:
    """The default VPC is never the run's own, whatever its tags."""
    joined = (vpc for vpc in reader.of(VPC) if vpc.ref in among and not vpc.spared)
    return tuple(vpc.ref for vpc in joined if reader.may_be_ours(vpc))


class TransitAttachment(Attachment):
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

    def describe(self, reader: Lookup, item: Item) -> Resource | None:
        note = f"to {item.get('TransitGatewayId')}"
        return None if item["State"] in ENDED else self.attachment(reader, item, [item.get("VpcId")], note)


class VpnGateway(Attachment):
    name = "ec2:vpn-gateway"
    label = "VPN gateway"
    terraform = (TerraformType("aws_vpn_gateway", plan_scope=IN_VPC),)
    id_prefix = "vgw"
    listing = Listing("describe_vpn_gateways", "VpnGateways", "VpnGatewayId", page_size=None)
    reads = ("ec2:DescribeVpnGateways",)

    def describe(self, reader: Lookup, item: Item) -> Resource | None:
        vpcs = [one.get("VpcId") for one in item.get("VpcAttachments", ()) if one.get("State") not in ENDED]
        if item["State"] in ENDED:
            return None
        resource, region = self.attachment(reader, item, vpcs, ""), reader.aws.place.region
        detach = (
            command("ec2", "DetachVpnGateway", region, VpnGatewayId=resource.id, VpcId=vpc) for vpc in vpcs
        )
        return replace(resource, delete_command=" && ".join((*detach, resource.delete_command)))
