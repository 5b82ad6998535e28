from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import Resource, split_ref
from eks_teardown.resources.ec2.base import Listing
from eks_teardown.resources.ec2.vpc_part import VpcPart
from eks_teardown.resources.grants import on_any
from eks_teardown.resources.kind import IN_VPC, Grant, Item, TerraformType, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import (
    CLASSIC_LOAD_BALANCER,
    INTERFACE,
    INTERNET_GATEWAY,
    LOAD_BALANCER,
    NAT_GATEWAY,
    NETWORK,
    ROUTE_TABLE,
    VPC,
)

_MAY_BE_PUBLIC = (INTERFACE, NAT_GATEWAY, LOAD_BALANCER, CLASSIC_LOAD_BALANCER)


class InternetGateway(VpcPart):
    name = INTERNET_GATEWAY
    label = "internet gateway"
    group = NETWORK
    terraform = (TerraformType("aws_internet_gateway", plan_scope=IN_VPC),)
    cloudformation = ("AWS::EC2::InternetGateway",)
    stack_actions = ("ec2:DeleteInternetGateway", "ec2:DetachInternetGateway")
    created_by = ("CreateInternetGateway",)
    id_prefix = "igw"
    listing = Listing("describe_internet_gateways", "InternetGateways", "InternetGatewayId")
    may_use = (VPC,)
    reads = ("ec2:DescribeInternetGateways",)
    grants = (
        Grant(("ec2:DeleteInternetGateway", "ec2:DetachInternetGateway"), ("ec2:internet-gateway/*",)),
        on_any(("ec2:DetachInternetGateway",), ("ec2:vpc/*",)),
    )

    def find(self, reader: Lookup) -> Iterable[Resource]:
        # It cannot be detached while anything in the VPC has a public address.
        public: dict[str, list[str]] = {}
        for user in (resource for kind in _MAY_BE_PUBLIC for resource in reader.of(kind)):
            if user.facts.get("public"):
                public.setdefault(user.vpc, []).append(user.ref)
        for resource in super().find(reader):
            users = tuple(public.get(resource.vpc, ()))
            # A public address is no use without the route to this.
            routes = tuple(
                table.ref for table in reader.of(ROUTE_TABLE) if users and resource.ref in table.relies_on
            )
            yield replace(resource, used_by=users, relies_on=routes)

    def describe(self, reader: Lookup, item: Item) -> Resource:
        vpcs = refs(VPC, *(attachment["VpcId"] for attachment in item.get("Attachments", ())))
        return self.build(reader, item, vpc=next(iter(vpcs), ""), uses=vpcs, fixture=True)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        for vpc in resource.uses:
            with unless_gone():
                ids = {"InternetGatewayId": resource.id, "VpcId": split_ref(vpc)[1]}
                reader.aws.client("ec2").detach_internet_gateway(**ids)
        reader.aws.call("ec2", "delete_internet_gateway", InternetGatewayId=resource.id)
