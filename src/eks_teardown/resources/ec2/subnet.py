from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from ipaddress import IPv4Network

from eks_teardown.config import Config
from eks_teardown.model import Resource
from eks_teardown.resources.ec2.base import Listing
from eks_teardown.resources.ec2.template_users import naming_templates
from eks_teardown.resources.ec2.vpc_part import VpcPart, and_untagged
from eks_teardown.resources.kind import IN_VPC, Grant, Item, TerraformType, Unique, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import NETWORK, SUBNET, VPC
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.states import States

_ENOUGH_FOR_EKS = 2


class Subnet(VpcPart):
    name = SUBNET
    label = "subnet"
    group = NETWORK
    unique = Unique.RANGE_IN_VPC
    terraform = (TerraformType("aws_subnet", plan_name="cidr_block", plan_scope=IN_VPC),)
    cloudformation = ("AWS::EC2::Subnet",)
    stack_actions = ("ec2:DeleteSubnet",)
    created_by = ("CreateSubnet",)
    id_prefix = "subnet"
    listing = Listing("describe_subnets", "Subnets", "SubnetId")
    may_use = (NETWORK,)
    questions = (naming_templates,)
    states = States(
        "ec2:Subnet.State",
        delete=("available",),
        wait=("pending",),
        lasting=("unavailable", "failed", "failed-insufficient-capacity"),
    )
    reads = ("ec2:DescribeSubnets",)
    grants = and_untagged(Grant(("ec2:DeleteSubnet",), ("ec2:subnet/*",)))

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        return Prospect()  # untagged ones may pass for a standing network

    def find(self, reader: Lookup) -> Iterable[Resource]:
        """If a VPC's only subnets are untagged, it may be a standing network with one pasted tag."""
        subnets, going = list(super().find(reader)), reader.to_go(self.name)
        built_in = {one.vpc for one in subnets if reader.may_be_ours(one) or one.id in going}
        untagged = Counter(one.vpc for one in subnets if one.follows and one.vpc not in built_in)
        for subnet in subnets:
            yield replace(subnet, follows=()) if untagged[subnet.vpc] >= _ENOUGH_FOR_EKS else subnet

    def describe(self, reader: Lookup, item: Item) -> Resource:
        spared = "it is its zone's default subnet" if item.get("DefaultForAz") else ""
        return self.build(
            reader, item, uses=refs(VPC, item["VpcId"]), fixture=True, spared=spared, adopted=bool(spared)
        )

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        """The name is an address range."""
        items = (item for item in self.listing.everything(reader) if item["VpcId"] == within)
        return (self.describe(reader, item) for item in items if _overlap(item.get("CidrBlock", ""), name))

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("ec2", "delete_subnet", SubnetId=resource.id)


def _overlap(one: str, other: str) -> bool:
    try:
        return IPv4Network(one, strict=False).overlaps(IPv4Network(other, strict=False))
    except ValueError:  # a subnet may have only IPv6 addresses
        return False
