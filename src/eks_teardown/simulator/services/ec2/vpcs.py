"""VPCs, subnets and flow logs."""

from ipaddress import IPv4Network

from ...cloud import ACCOUNT, Json, Region, Thing
from ...errors import AwsError
from ..registry import answers, pick
from . import ipv6, links, routing, security_groups
from .filters import matching
from .kinds import (
    ACL,
    EGRESS_GATEWAY,
    ENDPOINT,
    FLOW_LOG,
    GROUP,
    INTERFACE,
    INTERNET_GATEWAY,
    ROUTE_TABLE,
    SUBNET,
    VPC,
    in_use,
)

ec2 = answers("ec2")
VPC.described_by("describe_vpcs", "Vpcs")
SUBNET.described_by("describe_subnets", "Subnets")
SUBNET_SWITCHES = ("MapPublicIpOnLaunch", "AssignIpv6AddressOnCreation", "EnableDns64")
HOST_NAME_SWITCHES = ("EnableResourceNameDnsARecord", "EnableResourceNameDnsAAAARecord")


@ec2
def create_vpc(aws: Region, params: Json) -> Json:
    block = params["CidrBlock"]
    association = {"AssociationId": f"vpc-cidr-assoc-{aws.cloud.hex(17)}", "CidrBlock": block}
    data = {
        "CidrBlock": block,
        "CidrBlockAssociationSet": [{**association, "CidrBlockState": {"State": "associated"}}],
        "State": "available",
        "OwnerId": ACCOUNT,
        "IsDefault": False,
        "InstanceTenancy": "default",
        "DhcpOptionsId": "default",
    }
    if params.get("AmazonProvidedIpv6CidrBlock"):
        data |= ipv6.amazons_block(aws)
    vpc = VPC.create(aws, params, data, attributes={"EnableDnsSupport": True})
    routing.add_defaults(aws, vpc)
    security_groups.add_default(aws, vpc)
    return {"Vpc": VPC.show(vpc)}


@ec2
def create_default_vpc(aws: Region, params: Json) -> Json:
    if VPC.all(aws, IsDefault=True):
        raise AwsError(
            "DefaultVpcAlreadyExists", "A Default VPC already exists for this account in this region."
        )
    vpc = VPC.get(aws, create_vpc(aws, {"CidrBlock": "172.31.0.0/16"})["Vpc"]["VpcId"])
    vpc.data["IsDefault"] = True
    for index, zone in enumerate("abc"):
        place = {"CidrBlock": f"172.31.{16 * index}.0/20", "AvailabilityZone": aws.name + zone}
        create_subnet(aws, {"VpcId": vpc.id, **place})
    return {"Vpc": VPC.show(vpc)}


@ec2
def describe_vpc_attribute(aws: Region, params: Json) -> Json:
    vpc, name = VPC.get(aws, params["VpcId"]), params["Attribute"][0].upper() + params["Attribute"][1:]
    return {"VpcId": vpc.id, name: {"Value": vpc.notes["attributes"].get(name, False)}}


@ec2
def modify_vpc_attribute(aws: Region, params: Json) -> None:
    changes = {name: value["Value"] for name, value in params.items() if isinstance(value, dict)}
    VPC.get(aws, params["VpcId"]).notes["attributes"].update(changes)


@ec2
def delete_vpc(aws: Region, params: Json) -> None:
    vpc = VPC.get(aws, params["VpcId"])
    parts = [
        part for kind in (SUBNET, ENDPOINT, GROUP, ROUTE_TABLE, ACL) for part in kind.all(aws, VpcId=vpc.id)
    ]
    gateways = INTERNET_GATEWAY.all(aws) + EGRESS_GATEWAY.all(aws)
    attached = any(a["VpcId"] == vpc.id for gateway in gateways for a in gateway.data["Attachments"])
    if attached or links.hold(aws, vpc.id) or not all(map(_goes_with_vpc, parts)):
        raise in_use("vpc", vpc.id)
    for thing in (*parts, *FLOW_LOG.all(aws, ResourceId=vpc.id), vpc):
        aws.remove(thing)


def _goes_with_vpc(part: Thing) -> bool:
    if part.kind == ROUTE_TABLE.name:
        return any(association["Main"] for association in part.data["Associations"])
    return bool(part.data.get("IsDefault") or part.data.get("GroupName") == "default")


def _network(block: str) -> IPv4Network:
    return IPv4Network(block, strict=False)


@ec2
def create_subnet(aws: Region, params: Json) -> Json:
    vpc = VPC.get(aws, params["VpcId"])
    taken = (one.data["CidrBlock"] for one in SUBNET.all(aws, VpcId=vpc.id) if "CidrBlock" in one.data)
    if (block := params.get("CidrBlock")) and any(_network(block).overlaps(_network(one)) for one in taken):
        raise AwsError("InvalidSubnet.Conflict", f"The CIDR '{block}' conflicts with another subnet")
    zone = params.get("AvailabilityZone", f"{aws.name}a")
    data = {
        **pick(params, "VpcId", "CidrBlock", "Ipv6Native"),
        "AvailabilityZone": zone,
        "AvailabilityZoneId": f"az-{zone[-1]}",
        "State": "available",
        "OwnerId": ACCOUNT,
        "DefaultForAz": vpc.data["IsDefault"],
        "MapPublicIpOnLaunch": False,
    }
    if "Ipv6CidrBlock" in params:
        data |= ipv6.share_of(aws, vpc, params["Ipv6CidrBlock"])
    subnet = SUBNET.create(aws, params, data)
    subnet.data["SubnetArn"] = subnet.arn
    routing.associate_acl(aws, ACL.all(aws, VpcId=vpc.id, IsDefault=True)[0], subnet.id)
    return {"Subnet": SUBNET.show(subnet)}


@ec2
def modify_subnet_attribute(aws: Region, params: Json) -> None:
    subnet = SUBNET.get(aws, params["SubnetId"])
    subnet.data |= {name: params[name]["Value"] for name in SUBNET_SWITCHES if name in params}
    naming = {
        name: params[key]["Value"] for name in HOST_NAME_SWITCHES if (key := f"{name}OnLaunch") in params
    }
    if "PrivateDnsHostnameTypeOnLaunch" in params:
        naming["HostnameType"] = params["PrivateDnsHostnameTypeOnLaunch"]
    if naming:
        subnet.data.setdefault("PrivateDnsNameOptionsOnLaunch", {"HostnameType": "ip-name"}).update(naming)


@ec2
def delete_subnet(aws: Region, params: Json) -> None:
    subnet = SUBNET.get(aws, params["SubnetId"])
    if INTERFACE.all(aws, SubnetId=subnet.id):
        raise in_use("subnet", subnet.id)
    routing.forget_subnet(aws, subnet)
    for thing in (*FLOW_LOG.all(aws, ResourceId=subnet.id), subnet):
        aws.remove(thing)


@ec2
def create_flow_logs(aws: Region, params: Json) -> Json:
    data = {
        "LogDestinationType": "cloud-watch-logs",
        "MaxAggregationInterval": 600,
        "LogGroupName": params.get("LogDestination", "").partition(":log-group:")[2].removesuffix(":*")
        or None,
        **pick(params, "TrafficType", "LogDestination", "LogDestinationType", "LogGroupName", "LogFormat"),
        **pick(params, "DeliverLogsPermissionArn", "MaxAggregationInterval"),
        "FlowLogStatus": "ACTIVE",
        "DeliverLogsStatus": "SUCCESS",
        "CreationTime": aws.now(),
    }
    logs = [FLOW_LOG.create(aws, params, {**data, "ResourceId": id}) for id in params["ResourceIds"]]
    return {"FlowLogIds": [log.id for log in logs], "Unsuccessful": []}


@ec2
def describe_flow_logs(aws: Region, params: Json) -> Json:
    # Unlike other kinds, a missing id is no error.
    ids = params.get("FlowLogIds")
    return {
        "FlowLogs": matching((FLOW_LOG.show(x) for x in FLOW_LOG.all(aws) if not ids or x.id in ids), params)
    }


@ec2
def delete_flow_logs(aws: Region, params: Json) -> Json:
    for log in [FLOW_LOG.get(aws, id) for id in params["FlowLogIds"]]:
        aws.remove(log)
    return {"Unsuccessful": []}
