"""Security groups and their rules."""

from collections.abc import Iterator

from ...cloud import ACCOUNT, Json, Region, Thing, copy
from ...errors import AwsError
from ..registry import answers, pick
from . import ipv6
from .filters import matching
from .kinds import GROUP, INTERFACE, VPC

ec2 = answers("ec2")
PORTS = ("IpProtocol", "FromPort", "ToPort")
# For each sort of peer: its list in a permission, its field there, and its field in a rule.
PEERS = (
    ("IpRanges", "CidrIp", "CidrIpv4"),
    ("Ipv6Ranges", "CidrIpv6", "CidrIpv6"),
    ("PrefixListIds", "PrefixListId", "PrefixListId"),
    ("UserIdGroupPairs", "GroupId", "ReferencedGroupInfo"),
)
IDENTITY = ("IsEgress", *PORTS, *(field for _, _, field in PEERS))


def new_group(aws: Region, vpc_id: str, name: str, description: str, tags: dict[str, str]) -> Thing:
    if any(one.data["GroupName"].lower() == name.lower() for one in GROUP.all(aws, VpcId=vpc_id)):
        message = f"The security group '{name}' already exists for VPC '{vpc_id}'"
        raise AwsError("InvalidGroup.Duplicate", message)
    vpc = VPC.get(aws, vpc_id)
    data = {"GroupName": name, "Description": description, "VpcId": vpc.id, "OwnerId": ACCOUNT}
    group = GROUP.create(aws, GROUP.tagged(tags), data, rules=[])
    group.data["SecurityGroupArn"] = group.arn
    anywhere = {"IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
    if ipv6.blocks(vpc):
        anywhere["Ipv6Ranges"] = [{"CidrIpv6": "::/0"}]
    _authorize(aws, group, [{"IpProtocol": "-1", **anywhere}], egress=True)
    return group


def allow_from(aws: Region, group: Thing, source_id: str) -> None:
    _authorize(aws, group, [{"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": source_id}]}], egress=False)


def add_default(aws: Region, vpc: Thing) -> None:
    group = new_group(aws, vpc.id, "default", "default VPC security group", {})
    allow_from(aws, group, group.id)


def is_held(aws: Region, group: Thing) -> bool:
    """Whether an interface uses the group, or a rule of another group names it."""
    vpc_interfaces = INTERFACE.all(aws, VpcId=group.data["VpcId"])
    if any(used["GroupId"] == group.id for interface in vpc_interfaces for used in interface.data["Groups"]):
        return True
    rules = (rule for other in GROUP.all(aws) if other is not group for rule in other.notes["rules"])
    return any(rule.get("ReferencedGroupInfo", {}).get("GroupId") == group.id for rule in rules)


def _rules_in(permissions: list[Json], *, egress: bool) -> Iterator[Json]:
    for permission in permissions:
        ports = {"FromPort": -1, "ToPort": -1, **pick(permission, *PORTS)}
        if ports["IpProtocol"] == "-1":
            ports |= {"FromPort": -1, "ToPort": -1}
        for peers, name, field in PEERS:
            for peer in permission.get(peers, []):
                value = {"GroupId": peer[name], "UserId": ACCOUNT} if name == "GroupId" else peer[name]
                yield {"IsEgress": egress, **ports, field: value, **pick(peer, "Description")}


def _permissions(group: Thing, *, egress: bool) -> list[Json]:
    merged: dict[str, Json] = {}
    for rule in (rule for rule in group.notes["rules"] if rule["IsEgress"] == egress):
        ports = pick(rule, "IpProtocol") if rule["IpProtocol"] == "-1" else pick(rule, *PORTS)
        permission = merged.setdefault(str(ports), {**ports, **{peers: [] for peers, _, _ in PEERS}})
        for peers, name, field in PEERS:
            if field in rule:
                peer = rule[field] if name == "GroupId" else {name: rule[field]}
                permission[peers].append({**peer, **pick(rule, "Description")})
    return list(merged.values())


def _show(group: Thing) -> Json:
    inbound, outbound = _permissions(group, egress=False), _permissions(group, egress=True)
    return {**GROUP.show(group), "IpPermissions": inbound, "IpPermissionsEgress": outbound}


GROUP.described_by("describe_security_groups", "SecurityGroups", show=_show)


def _same_rule(group: Thing, rule: Json) -> Json | None:
    return next((r for r in group.notes["rules"] if pick(r, *IDENTITY) == pick(rule, *IDENTITY)), None)


def _authorize(
    aws: Region, group: Thing, permissions: list[Json], *, egress: bool, **more: list[Json]
) -> Json:
    rules: list[Json] = [{**rule, **more} for rule in _rules_in(permissions, egress=egress)]
    for rule in rules:
        if "ReferencedGroupInfo" in rule:
            GROUP.get(aws, rule["ReferencedGroupInfo"]["GroupId"])
        if _same_rule(group, rule):
            raise AwsError("InvalidPermission.Duplicate", "the specified rule already exists")
        rule |= {
            "SecurityGroupRuleId": f"sgr-{aws.cloud.hex(17)}",
            "GroupId": group.id,
            "GroupOwnerId": ACCOUNT,
        }
    group.notes["rules"] += copy(rules)
    return {"Return": True, "SecurityGroupRules": rules}


def _tags_in(params: Json) -> list[Json]:
    return [tag for wanted in params.get("TagSpecifications", []) for tag in wanted["Tags"]]


def _missing_rule(id: str) -> AwsError:
    return AwsError(
        "InvalidSecurityGroupRuleId.NotFound", f"The security group rule ID '{id}' does not exist"
    )


def _revoke(aws: Region, params: Json, *, egress: bool) -> Json:
    group = GROUP.get(aws, params["GroupId"])
    by_id = {rule["SecurityGroupRuleId"]: rule for rule in group.notes["rules"] if rule["IsEgress"] == egress}
    ids = params.get("SecurityGroupRuleIds", [])
    missing = [id for id in ids if id not in by_id]
    if missing and aws.switches.not_found_spelling == "usual":
        raise _missing_rule(missing[0])
    revoked = [by_id.get(id) for id in ids]
    revoked += [_same_rule(group, rule) for rule in _rules_in(params.get("IpPermissions", []), egress=egress)]
    if None in revoked:
        raise AwsError(
            "InvalidPermission.NotFound", "The specified rule does not exist in this security group."
        )
    group.notes["rules"] = [rule for rule in group.notes["rules"] if rule not in revoked]
    return {"Return": True}


@ec2
def create_security_group(aws: Region, params: Json) -> Json:
    if "VpcId" not in params:
        raise AwsError("VPCIdNotSpecified", "No default VPC for this user")
    group = new_group(aws, params["VpcId"], params["GroupName"], params["Description"], GROUP.tags_in(params))
    return pick(GROUP.show(group), "GroupId", "SecurityGroupArn", "Tags")


@ec2
def authorize_security_group_ingress(aws: Region, params: Json) -> Json:
    shorthand = {**pick(params, *PORTS), "IpRanges": [pick(params, "CidrIp")]}
    permissions = [shorthand] if "CidrIp" in params else params.get("IpPermissions", [])
    return _authorize(
        aws, GROUP.get(aws, params["GroupId"]), permissions, egress=False, Tags=_tags_in(params)
    )


@ec2
def authorize_security_group_egress(aws: Region, params: Json) -> Json:
    return _authorize(
        aws,
        GROUP.get(aws, params["GroupId"]),
        params.get("IpPermissions", []),
        egress=True,
        Tags=_tags_in(params),
    )


@ec2
def revoke_security_group_ingress(aws: Region, params: Json) -> Json:
    return _revoke(aws, params, egress=False)


@ec2
def revoke_security_group_egress(aws: Region, params: Json) -> Json:
    return _revoke(aws, params, egress=True)


@ec2
def describe_security_group_rules(aws: Region, params: Json) -> Json:
    rules = {rule["SecurityGroupRuleId"]: rule for group in GROUP.all(aws) for rule in group.notes["rules"]}
    ids = params.get("SecurityGroupRuleIds") or list(rules)
    if missing := [id for id in ids if id not in rules]:
        raise _missing_rule(missing[0])
    return {"SecurityGroupRules": matching(({"Tags": [], **rules[id]} for id in ids), params)}


@ec2
def delete_security_group(aws: Region, params: Json) -> Json:
    group = GROUP.get(aws, params.get("GroupId", ""))
    if group.data["GroupName"] == "default":
        message = f'the specified group: "{group.id}" name: "default" cannot be deleted by a user'
        raise AwsError("CannotDelete", message)
    if is_held(aws, group):
        raise AwsError("DependencyViolation", f"resource {group.id} has a dependent object")
    aws.remove(group)
    return {"Return": True, "GroupId": group.id}
