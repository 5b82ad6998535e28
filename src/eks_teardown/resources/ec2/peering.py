"""Peering connections. One goes only if both of its VPCs are the run's, and both go."""

from dataclasses import replace

from eks_teardown.model import Resource
from eks_teardown.resources.ec2.base import Listing
from eks_teardown.resources.ec2.vpc_attachments import ENDED, Attachment, own_vpcs
from eks_teardown.resources.kind import Grant, Item, TerraformType
from eks_teardown.resources.lookup import Lookup


class Peering(Attachment):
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

    def describe(self, reader: Lookup, item: Item) -> Resource | None:
        state = item["Status"]["Code"]
        if state in ENDED:
            return None
        ends = [item.get("RequesterVpcInfo", {}), item.get("AccepterVpcInfo", {})]
        note = " and ".join(f"{end.get('VpcId')} of account {end.get('OwnerId')}" for end in ends)
        resource = self.attachment(reader, item, (end.get("VpcId") for end in ends), f"between {note}")
        ours = own_vpcs(reader, resource.uses)
        if len(ours) < len(ends):
            return resource
        return replace(resource, joins=ours, spared="", leaving=state == "deleting")

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("ec2", "delete_vpc_peering_connection", VpcPeeringConnectionId=resource.id)
