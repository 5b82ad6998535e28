"""Facts about the simulated account, read from its insides. Nothing here asks the product."""

from datetime import datetime

MARK, RUN, EXPIRES, HOLD = (f"eks-teardown:{key}" for key in ("cluster", "run", "expires", "hold"))
DATA = ("rds:db", "efs:file-system", "s3:bucket")
TENANTS = ("eks:cluster", "ec2:instance", "rds:db", "elb:loadbalancer", "elbv2:loadbalancer")
NETWORK = ("subnet", "internet-gateway", "natgateway", "route-table", "network-acl", "vpc-endpoint")

# The parameter that names what a write changes. Where a write has several, the first here counts.
TARGETS = {
    "nodegroupName": "eks:nodegroup",
    "fargateProfileName": "eks:fargateprofile",
    "capabilityName": "eks:capability",
    "name": "eks:cluster",
    "StackName": "cloudformation:stack",
    "InstanceProfileName": "iam:instance-profile",
    "RoleName": "iam:role",
    "PolicyArn": "iam:policy",
    "OpenIDConnectProviderArn": "iam:oidc-provider",
    "AliasName": "kms:alias",
    "KeyId": "kms:key",
    "logGroupName": "logs:log-group",
    "AutoScalingGroupName": "autoscaling:group",
    "LoadBalancerName": "elb:loadbalancer",
    "LoadBalancerArn": "elbv2:loadbalancer",
    "TargetGroupArn": "elbv2:targetgroup",
    "DBSubnetGroupName": "rds:subgrp",
    "DBInstanceIdentifier": "rds:db",
    "InstanceIds": "ec2:instance",
    "VolumeId": "ec2:volume",
    "NetworkInterfaceId": "ec2:network-interface",
    "LaunchTemplateId": "ec2:launch-template",
    "NatGatewayId": "ec2:natgateway",
    "AllocationId": "ec2:elastic-ip",
    "VpcEndpointIds": "ec2:vpc-endpoint",
    "FlowLogIds": "ec2:vpc-flow-log",
    "InternetGatewayId": "ec2:internet-gateway",
    "RouteTableId": "ec2:route-table",
    "NetworkAclId": "ec2:network-acl",
    "GroupId": "ec2:security-group",
    "SubnetId": "ec2:subnet",
    "VpcId": "ec2:vpc",
}
# Fields in which a thing names what stands on it, or what it only filters, not what it stands on.
BACKWARDS = {
    "ec2:route-table": ("Associations",),
    "ec2:network-acl": ("Associations",),
    "ec2:elastic-ip": ("NetworkInterfaceId",),
    "ec2:volume": ("Attachments",),
    "ec2:vpc-endpoint": ("RouteTableIds",),
    "elbv2:targetgroup": ("LoadBalancerArns",),
}


def exists(thing):
    return not thing.gone and thing.data.get("KeyState") != "PendingDeletion"


def is_going(thing):
    state = thing.data.get("status") or thing.data.get("State") or thing.data.get("StackStatus")
    return state in ("DELETING", "DELETE_IN_PROGRESS", "deleting", {"Name": "shutting-down", "Code": 32})


def everything(sim):
    return [thing for things in sim.cloud.made.values() for thing in things if exists(thing)]


def targets_of(sim, call):
    """What a write would change as things stand. A write that is not understood is an error."""
    parameter = next(name for name in (*TARGETS, None) if name in call.params or name is None)
    assert parameter, f"The oracle cannot tell what {call.operation} changes: {call.params}"
    named, kind = call.params[parameter], TARGETS[parameter]
    prefix = f"{call.params['clusterName']}/" if "clusterName" in call.params else ""
    region = sim.cloud.region("global" if call.service == "iam" else call.region)
    found = (region.find(kind, prefix + name) for name in ([named] if isinstance(named, str) else named))
    things = [thing for thing in found if thing]
    if call.operation == "DeleteStack":
        things += [member for stack in things for member in _members_of(sim, stack) if not is_going(member)]
    return list(filter(exists, things))


def _members_of(sim, stack):
    """Whatever bears a member's name now, unless the stack has seen that member go."""
    rows = stack.memory["members"].items()
    keys = (member.key for member, row in rows if row["ResourceStatus"] != "DELETE_COMPLETE")
    return filter(None, (sim.cloud.region(region).find(kind, name) for region, kind, name in keys))


def is_in_a_stack(sim, thing):
    stacks = sim.cloud.region(thing.region).all("cloudformation:stack")
    return any(thing in _members_of(sim, stack) for stack in stacks)


def names_in(call):
    """The words of a call. It names a stack by an id that holds the stack's name."""
    return words_in(call.params) | set(call.params.get("StackName", "").split("/")[1:2])


def with_its_parts(thing):
    """A thing, and what AWS removes together with it."""
    memory = thing.memory
    parts = [memory["scaling"]] if "scaling" in memory else []
    parts += [part for key in ("instances", "volumes") for part in memory.get(key, ())]
    return [thing, *(one for part in parts if exists(part) for one in with_its_parts(part))]


def frees_a_nodegroup(call, group, things):
    """Whether a write only revokes rules that name a node group's own security group."""
    ids = call.params.get("SecurityGroupRuleIds", ())
    named = {
        rule.get("ReferencedGroupInfo", {}).get("GroupId")
        for rule in group.notes.get("rules", ())
        if rule["SecurityGroupRuleId"] in ids
    }
    own = {word for t in things if t.kind == "eks:nodegroup" for word in words_in(t.data.get("resources"))}
    return bool(ids) and named <= own


def is_held(thing, now):
    if HOLD not in thing.tags:
        return False
    until = time_in(thing.tags[HOLD])
    return until is None or until > now


def is_protected(thing):
    attribute = thing.notes.get("attributes", {}).get("deletion_protection.enabled")
    return bool(thing.data.get("deletionProtection") or attribute == "true")


def time_in(text):
    return datetime.fromisoformat(text) if text[:4].isdigit() else None


def words_in(whole):
    words, values = set(), [whole]
    while values:
        value = values.pop()
        if type(value) is str:
            words.add(value)
        elif type(value) in (dict, list):
            values += value.values() if type(value) is dict else value
    return words


def footing(things, roots):
    """All that the roots stand on, each with the root that needs it. To name a thing is to need it."""
    by_name = {}
    for thing in things:
        by_name[thing.arn] = thing
        if thing.kind.startswith(("ec2:", "kms:key", "logs:")):
            by_name[thing.region, thing.id] = thing
    needed, queue = {}, [(root, root) for root in roots]
    while queue:
        thing, root = queue.pop()
        for other in _stands_on(thing, things, by_name, is_root=thing is root):
            if other is not thing and other not in needed:
                needed[other] = root
                queue.append((other, root))
    return needed


def _stands_on(thing, things, by_name, is_root):
    fields = {**thing.data, **thing.notes}
    words = words_in([v for key, v in fields.items() if key not in BACKWARDS.get(thing.kind, ())])
    if thing.kind == "eks:cluster":
        words.add(f"/aws/eks/{thing.id}/cluster")
    named = [other for word in words if (other := by_name.get(word) or by_name.get((thing.region, word)))]
    if thing.kind == "iam:instance-profile":
        named += [t for t in things if t.kind == "iam:role" and t.id in thing.notes["roles"]]
    if cluster := thing.data.get("clusterName"):
        named += [t for t in things if t.key == (thing.region, "eks:cluster", cluster)]
    if is_root and thing.kind in TENANTS:
        vpcs = {other.id for other in named if other.kind == "ec2:vpc"}
        pieces = (t for t in things if t.kind.removeprefix("ec2:") in NETWORK and t.region == thing.region)
        named += [piece for piece in pieces if vpcs.intersection(words_in(piece.data))]
    return named
