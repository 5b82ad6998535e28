"""What all EC2 things share: ids, tags, not-found errors and the Describe call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...cloud import Json, Region, Thing
from ...errors import AwsError
from ..registry import answers, tag_dict, tag_list
from .filters import matching

KINDS: dict[str, "Kind"] = {}


@dataclass
class Kind:
    type: str
    prefix: str
    id_field: str
    # EC2's spelling of these is irregular, and some kinds have two.
    not_found_codes: tuple[str, ...]
    tags_field: str = "Tags"

    def __post_init__(self) -> None:
        self.name = f"ec2:{self.type}"
        KINDS[self.prefix] = self

    def create(self, aws: Region, params: Json, data: Json, **notes: Any) -> Thing:
        id = f"{self.prefix}-0{aws.cloud.hex(16)}"
        arn = aws.arn("ec2", f"{self.type}/{id}")
        return aws.add(self.name, id, arn, {self.id_field: id, **data}, self.tags_in(params), **notes)

    def tags_in(self, params: Json) -> dict[str, str]:
        specifications = [s for s in params.get("TagSpecifications", []) if s["ResourceType"] == self.type]
        return tag_dict(tag for specification in specifications for tag in specification.get("Tags", []))

    def tagged(self, tags: dict[str, str]) -> Json:
        """The parameter that creates a thing of this kind with `tags`."""
        return {"TagSpecifications": [{"ResourceType": self.type, "Tags": tag_list(tags)}]} if tags else {}

    def not_found(self, aws: Region, id: str) -> AwsError:
        code = self.not_found_codes[0 if aws.switches.not_found_spelling == "usual" else -1]
        return AwsError(code, f"The {self.type} ID '{id}' does not exist")

    def get(self, aws: Region, id: str, *, even_deleted: bool = False) -> Thing:
        thing = aws.listed[self.name].get(id)
        if thing is None or (thing.gone and not even_deleted):
            raise self.not_found(aws, id)
        return thing

    def all(self, aws: Region, **where: object) -> list[Thing]:
        return aws.all(self.name, **where)

    def named(self, aws: Region, field: str, names: list[str]) -> list[Thing]:
        found = {thing.data[field]: thing for thing in self.all(aws)}
        if missing := [name for name in names if name not in found]:
            raise self.not_found(aws, missing[0])
        return [found[name] for name in names]

    def show(self, thing: Thing) -> Json:
        # Most kinds leave out an empty tag list.
        tags = tag_list(thing.tags)
        return {**thing.data, self.tags_field: tags if tags or self.tags_field == "TagSet" else None}

    def select(self, aws: Region, params: Json, ids: list[str] | None) -> list[Thing]:
        """One missing id fails the whole call, where a filter only returns less."""
        if ids:
            return [self.get(aws, id, even_deleted=True) for id in ids]
        things = list(aws.listed[self.name].values())
        if aws.switches.managed_resources_hidden and not params.get("IncludeManagedResources"):
            return [thing for thing in things if not thing.data.get("Operator", {}).get("Managed")]
        return things

    def described_by(
        self, method: str, result: str, ids: str = "", show: Callable[[Thing], Json] | None = None
    ) -> None:
        @answers("ec2", method)
        def describe(aws: Region, params: Json) -> Json:
            things = self.select(aws, params, params.get(ids or f"{self.id_field}s"))
            return {result: matching(map(show or self.show, things), params)}


def in_use(noun: str, id: str) -> AwsError:
    return AwsError("DependencyViolation", f"The {noun} '{id}' has dependencies and cannot be deleted.")


VPC = Kind("vpc", "vpc", "VpcId", ("InvalidVpcID.NotFound",))
SUBNET = Kind("subnet", "subnet", "SubnetId", ("InvalidSubnetID.NotFound", "InvalidSubnetId.NotFound"))
ROUTE_TABLE = Kind("route-table", "rtb", "RouteTableId", ("InvalidRouteTableID.NotFound",))
ACL = Kind("network-acl", "acl", "NetworkAclId", ("InvalidNetworkAclID.NotFound",))
INTERNET_GATEWAY = Kind(
    "internet-gateway", "igw", "InternetGatewayId", ("InvalidInternetGatewayID.NotFound",)
)
EGRESS_GATEWAY = Kind(
    "egress-only-internet-gateway", "eigw", "EgressOnlyInternetGatewayId", ("InvalidGatewayID.NotFound",)
)
NAT = Kind("natgateway", "nat", "NatGatewayId", ("NatGatewayNotFound",))
ADDRESS = Kind("elastic-ip", "eipalloc", "AllocationId", ("InvalidAllocationID.NotFound",))
ENDPOINT = Kind(
    "vpc-endpoint", "vpce", "VpcEndpointId", ("InvalidVpcEndpointId.NotFound", "InvalidVpcEndpoint.NotFound")
)
FLOW_LOG = Kind("vpc-flow-log", "fl", "FlowLogId", ("InvalidFlowLogId.NotFound",))
GROUP = Kind("security-group", "sg", "GroupId", ("InvalidGroup.NotFound", "InvalidSecurityGroupID.NotFound"))
INTERFACE = Kind(
    "network-interface", "eni", "NetworkInterfaceId", ("InvalidNetworkInterfaceID.NotFound",), "TagSet"
)
INSTANCE = Kind("instance", "i", "InstanceId", ("InvalidInstanceID.NotFound",))
VOLUME = Kind("volume", "vol", "VolumeId", ("InvalidVolume.NotFound",))
SNAPSHOT = Kind("snapshot", "snap", "SnapshotId", ("InvalidSnapshot.NotFound",))
TEMPLATE = Kind("launch-template", "lt", "LaunchTemplateId", ("InvalidLaunchTemplateId.NotFound",))
PEERING = Kind(
    "vpc-peering-connection", "pcx", "VpcPeeringConnectionId", ("InvalidVpcPeeringConnectionID.NotFound",)
)
TRANSIT_GATEWAY = Kind("transit-gateway", "tgw", "TransitGatewayId", ("InvalidTransitGatewayID.NotFound",))
TRANSIT_ATTACHMENT = Kind(
    "transit-gateway-attachment",
    "tgw-attach",
    "TransitGatewayAttachmentId",
    ("InvalidTransitGatewayAttachmentID.NotFound",),
)
VPN_GATEWAY = Kind("vpn-gateway", "vgw", "VpnGatewayId", ("InvalidVpnGatewayID.NotFound",))
