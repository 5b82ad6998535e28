"""What joins a VPC to other networks. The network stays while one of them does."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from eks_teardown.config import Config
from eks_teardown.model import Ref, Resource
from eks_teardown.resources.delete_commands import command
from eks_teardown.resources.ec2.base import Ec2Kind, Listing, footing
from eks_teardown.resources.kind import IN_VPC, Item, TerraformType, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import NETWORK, VPC
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.states import States


class Attachment(Ec2Kind):
    proof = "never deleted"
    may_use = (NETWORK,)
    deleted_by: tuple[str, str]  # the call that a person would make, and its parameter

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
        operation, parameter = self.deleted_by
        line = command("ec2", operation, reader.aws.place.region, **{parameter: resource.id})
        return replace(resource, delete_command=line)


def going_with_its_vpcs(link: Resource, reader: Lookup) -> Resource:
    """With a proof of its own, it goes when each of the run's VPCs that it joins does."""
    ours = own_vpcs(reader, link.uses)
    spared = "" if ours else "it joins no VPC of the run's own, so others may depend on it"
    return replace(link, joins=ours, spared=spared)


def own_vpcs(reader: Lookup, among: Collection[Ref]) -> tuple[Ref, ...]:
    """The default VPC is never the run's own, whatever its tags."""
    joined = (vpc for vpc in reader.of(VPC) if vpc.ref in among and not vpc.spared)
    return tuple(vpc.ref for vpc in joined if reader.may_be_ours(vpc))


class VpnGateway(Attachment):
    name = "ec2:vpn-gateway"
    label = "VPN gateway"
    terraform = (TerraformType("aws_vpn_gateway", plan_scope=IN_VPC),)
    id_prefix = "vgw"
    deleted_by = ("DeleteVpnGateway", "VpnGatewayId")
    listing = Listing("describe_vpn_gateways", "VpnGateways", "VpnGatewayId", page_size=None)
    states = States(
        "ec2:VpnGateway.State",
        delete=("available",),
        wait=("pending",),
        leaving=("deleting",),
        gone=("deleted",),
    )
    reads = ("ec2:DescribeVpnGateways",)

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        return Prospect(is_never_deleted=True)

    def describe(self, reader: Lookup, item: Item) -> Resource:
        vpcs = [one["VpcId"] for one in item.get("VpcAttachments", ()) if one["State"] != "detached"]
        resource, region = self.attachment(reader, item, vpcs, ""), reader.aws.place.region
        detach = (
            command("ec2", "DetachVpnGateway", region, VpnGatewayId=resource.id, VpcId=vpc) for vpc in vpcs
        )
        return replace(resource, delete_command=" && ".join((*detach, resource.delete_command)))
