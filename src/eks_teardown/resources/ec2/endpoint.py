from eks_teardown.model import Resource
from eks_teardown.resources.ec2.base import Ec2Kind, Listing, footing, raise_unsuccessful
from eks_teardown.resources.kind import Fence, Grant, Item, refs, tags_of
from eks_teardown.resources.kind_names import ENDPOINT, INTERFACE, ROUTE_TABLE, SECURITY_GROUP, SUBNET, VPC
from eks_teardown.resources.prices import HOURLY
from eks_teardown.resources.reader import Reader


class Endpoint(Ec2Kind):
    name = ENDPOINT
    label = "VPC endpoint"
    proof = "the mark; or GuardDuty's, in a VPC that is going"
    id_prefix = "vpce"
    listing = Listing("describe_vpc_endpoints", "VpcEndpoints", "VpcEndpointId")
    may_use = (VPC, SUBNET, SECURITY_GROUP, ROUTE_TABLE)
    reads = ("ec2:DescribeVpcEndpoints",)
    grants = (
        Grant(("ec2:DeleteVpcEndpoints",), ("ec2:vpc-endpoint/*",)),
        Grant(("ec2:DeleteVpcEndpoints",), ("ec2:vpc-endpoint/*",), Fence.CODE, {"GuardDutyManaged": "true"}),
    )

    def describe(self, reader: Reader, item: Item) -> Resource | None:
        state, service = item["State"].lower(), item.get("ServiceName", "")
        if state == "deleted":
            return None
        guardduty = (
            service.endswith((".guardduty-data", ".guardduty-data-fips"))
            and tags_of(item.get("Tags")).get("GuardDutyManaged") == "true"
        )
        return self.build(
            reader,
            item,
            created=item.get("CreationTimestamp"),
            status=state,
            leaving=state == "deleting",
            note=service,
            uses=(*footing(item), *refs(ROUTE_TABLE, *item.get("RouteTableIds", ()))),
            parts=refs(INTERFACE, *item.get("NetworkInterfaceIds", ())),
            follows=refs(VPC, item["VpcId"]) if guardduty else (),
            fixture=True,
            hourly_cost=HOURLY["interface endpoint, each zone"] * len(item.get("SubnetIds", ())),
        )

    def delete(self, reader: Reader, thing: Resource) -> None:
        reply = reader.aws.call("ec2", "delete_vpc_endpoints", VpcEndpointIds=[thing.id])
        raise_unsuccessful(reply, "DeleteVpcEndpoints")
