from eks_teardown.model import Resource
from eks_teardown.resources.ec2.base import Ec2Kind, Listing, footing
from eks_teardown.resources.kind import Grant, Item, refs
from eks_teardown.resources.kind_names import ADDRESS, INTERNET_GATEWAY, NAT_GATEWAY, ROUTE_TABLE, SUBNET, VPC
from eks_teardown.resources.prices import HOURLY
from eks_teardown.resources.reader import Reader


class NatGateway(Ec2Kind):
    name = NAT_GATEWAY
    label = "NAT gateway"
    id_prefix = "nat"
    listing = Listing("describe_nat_gateways", "NatGateways", "NatGatewayId")
    may_use = (VPC, SUBNET, ADDRESS, INTERNET_GATEWAY, ROUTE_TABLE)
    reads = ("ec2:DescribeNatGateways",)
    grants = (Grant(("ec2:DeleteNatGateway",), ("ec2:natgateway/*",)),)

    def describe(self, reader: Reader, item: Item) -> Resource | None:
        if item["State"] in ("deleted", "failed"):
            return None
        addresses = refs(ADDRESS, *(one.get("AllocationId") for one in item.get("NatGatewayAddresses", ())))
        return self.build(
            reader,
            item,
            created=item.get("CreateTime"),
            status=item["State"],
            leaving=item["State"] == "deleting",
            uses=(*footing(item), *addresses),
            fixture=True,
            facts={"public": bool(addresses)},
            hourly_cost=HOURLY["NAT gateway"],
        )

    def delete(self, reader: Reader, thing: Resource) -> None:
        reader.aws.call("ec2", "delete_nat_gateway", NatGatewayId=thing.id)
