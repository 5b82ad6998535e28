"""Route tables and network ACLs."""

from ...cloud import ACCOUNT, Json, Region, Thing, copy
from ...errors import AwsError
from ..registry import answers, pick
from . import ipv6
from .kinds import ACL, INTERNET_GATEWAY, ROUTE_TABLE, SUBNET, VPC, Kind, in_use

ec2 = answers("ec2")
ROUTE_TABLE.described_by("describe_route_tables", "RouteTables")
ACL.described_by("describe_network_acls", "NetworkAcls")

DESTINATIONS = ("DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId")
TARGETS = ("GatewayId", "NatGatewayId", "EgressOnlyInternetGatewayId", "TransitGatewayId")
TARGETS_OF_LINKS = ("VpcPeeringConnectionId", "NetworkInterfaceId", "InstanceId")


def add_defaults(aws: Region, vpc: Thing) -> None:
    _associate_table(aws, _new_table(aws, {"VpcId": vpc.id}), {})
    _new_acl(aws, {"VpcId": vpc.id}).data["IsDefault"] = True


def forget_subnet(aws: Region, subnet: Thing) -> None:
    for kind in (ROUTE_TABLE, ACL):
        for thing in kind.all(aws, VpcId=subnet.data["VpcId"]):
            thing.data["Associations"] = [
                a for a in thing.data["Associations"] if a.get("SubnetId") != subnet.id
            ]


def blackhole_routes_to(aws: Region, target_id: str) -> None:
    for table in ROUTE_TABLE.all(aws):
        for route in table.data["Routes"]:
            if target_id in route.values():
                route["State"] = "blackhole"


def _new_table(aws: Region, params: Json) -> Thing:
    vpc = VPC.get(aws, params["VpcId"])
    local = [{"DestinationCidrBlock": vpc.data["CidrBlock"]}]
    local += [{"DestinationIpv6CidrBlock": block} for block in ipv6.blocks(vpc)]
    routes = [{**one, "GatewayId": "local", "Origin": "CreateRouteTable", "State": "active"} for one in local]
    data = {"VpcId": vpc.id, "OwnerId": ACCOUNT, "Routes": routes, "Associations": [], "PropagatingVgws": []}
    return ROUTE_TABLE.create(aws, params, data)


def _associate_table(aws: Region, table: Thing, other_end: Json) -> str:
    id = f"rtbassoc-{aws.cloud.hex(17)}"
    association = {"RouteTableAssociationId": id, "RouteTableId": table.id, **other_end}
    state = {"Main": not other_end, "AssociationState": {"State": "associated"}}
    table.data["Associations"].append(copy({**association, **state}))
    return id


def _association(aws: Region, kind: Kind, id: str) -> tuple[Thing, Json]:
    for thing in kind.all(aws):
        for association in thing.data["Associations"]:
            if id in association.values():
                return thing, association
    raise AwsError("InvalidAssociationID.NotFound", f"The association ID '{id}' does not exist")


@ec2
def create_route_table(aws: Region, params: Json) -> Json:
    return {"RouteTable": ROUTE_TABLE.show(_new_table(aws, params))}


@ec2
def associate_route_table(aws: Region, params: Json) -> Json:
    table = ROUTE_TABLE.get(aws, params["RouteTableId"])
    field, kind = ("GatewayId", INTERNET_GATEWAY) if "GatewayId" in params else ("SubnetId", SUBNET)
    id = kind.get(aws, params[field]).id
    siblings = ROUTE_TABLE.all(aws, VpcId=table.data["VpcId"])
    if any(a.get(field) == id for other in siblings for a in other.data["Associations"]):
        raise AwsError(
            "Resource.AlreadyAssociated", "the specified association conflicts with an existing one"
        )
    return {
        "AssociationId": _associate_table(aws, table, {field: id}),
        "AssociationState": {"State": "associated"},
    }


@ec2
def disassociate_route_table(aws: Region, params: Json) -> None:
    table, association = _association(aws, ROUTE_TABLE, params["AssociationId"])
    if association["Main"]:
        message = f"cannot disassociate the main route table association {params['AssociationId']}"
        raise AwsError("InvalidParameterValue", message)
    table.data["Associations"].remove(association)


@ec2
def create_route(aws: Region, params: Json) -> Json:
    route = pick(params, *DESTINATIONS, *TARGETS, *TARGETS_OF_LINKS)
    table = ROUTE_TABLE.get(aws, params["RouteTableId"])
    table.data["Routes"].append({**route, "Origin": "CreateRoute", "State": "active"})
    return {"Return": True}


@ec2
def delete_route(aws: Region, params: Json) -> None:
    table, destination = ROUTE_TABLE.get(aws, params["RouteTableId"]), pick(params, *DESTINATIONS)
    kept = [route for route in table.data["Routes"] if pick(route, *DESTINATIONS) != destination]
    if kept == table.data["Routes"]:
        raise AwsError("InvalidRoute.NotFound", f"no such route in route table {table.id}")
    table.data["Routes"] = kept


@ec2
def delete_route_table(aws: Region, params: Json) -> None:
    table = ROUTE_TABLE.get(aws, params["RouteTableId"])
    if table.data["Associations"]:
        raise in_use("routeTable", table.id)
    aws.remove(table)


def _new_acl(aws: Region, params: Json) -> Thing:
    deny = {"RuleNumber": 32767, "Protocol": "-1", "RuleAction": "deny", "CidrBlock": "0.0.0.0/0"}
    data = {"VpcId": VPC.get(aws, params["VpcId"]).id, "OwnerId": ACCOUNT, "IsDefault": False}
    entries = [{**deny, "Egress": egress} for egress in (True, False)]
    return ACL.create(aws, params, {**data, "Entries": entries, "Associations": []})


def associate_acl(aws: Region, acl: Thing, subnet_id: str) -> str:
    id = f"aclassoc-{aws.cloud.hex(17)}"
    acl.data["Associations"].append(
        {"NetworkAclAssociationId": id, "NetworkAclId": acl.id, "SubnetId": subnet_id}
    )
    return id


@ec2
def create_network_acl(aws: Region, params: Json) -> Json:
    return {"NetworkAcl": ACL.show(_new_acl(aws, params))}


@ec2
def create_network_acl_entry(aws: Region, params: Json) -> None:
    entry = pick(
        params, "RuleNumber", "Protocol", "RuleAction", "Egress", "CidrBlock", "Ipv6CidrBlock", "PortRange"
    )
    ACL.get(aws, params["NetworkAclId"]).data["Entries"].append(entry)


@ec2
def delete_network_acl_entry(aws: Region, params: Json) -> None:
    acl, which = ACL.get(aws, params["NetworkAclId"]), pick(params, "RuleNumber", "Egress")
    acl.data["Entries"] = [entry for entry in acl.data["Entries"] if pick(entry, *which) != which]


@ec2
def replace_network_acl_association(aws: Region, params: Json) -> Json:
    new = ACL.get(aws, params["NetworkAclId"])
    old, association = _association(aws, ACL, params["AssociationId"])
    old.data["Associations"].remove(association)
    return {"NewAssociationId": associate_acl(aws, new, association["SubnetId"])}


@ec2
def delete_network_acl(aws: Region, params: Json) -> None:
    acl = ACL.get(aws, params["NetworkAclId"])
    if acl.data["IsDefault"]:
        raise AwsError("InvalidParameterValue", f"cannot delete default network ACL {acl.id}")
    if acl.data["Associations"]:
        raise in_use("networkAcl", acl.id)
    aws.remove(acl)
