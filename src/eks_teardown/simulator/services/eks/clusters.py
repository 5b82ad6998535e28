"""Clusters, and what EKS makes for each: a security group, interfaces and a log group."""

from ...cloud import Json, Region, Thing, copy
from ...errors import AwsError
from .. import logs
from ..ec2 import interfaces, security_groups
from ..ec2.kinds import GROUP, SUBNET
from ..registry import answers, pick
from . import access, family
from .family import ADDON, CAPABILITY, CLUSTER, FARGATE, NODEGROUP, children, get_cluster, in_use, show

eks = answers("eks")
_UPDATE_TYPES = {
    "version": "VersionUpdate",
    "deletionProtection": "DeletionProtectionUpdate",
    "logging": "LoggingUpdate",
    "accessConfig": "AccessConfigUpdate",
}


@eks
def create_cluster(aws: Region, params: Json) -> Json:
    name, network = params["name"], params["resourcesVpcConfig"]
    if aws.find(CLUSTER, name):
        raise in_use(f"Cluster already exists with name: {name}")
    try:
        subnets = [SUBNET.get(aws, id) for id in network["subnetIds"]]
        extra_groups = [GROUP.get(aws, id).id for id in network.get("securityGroupIds", [])]
    except AwsError as error:
        raise AwsError("InvalidParameterException", error.message) from None
    vpc_id, unique = subnets[0].data["VpcId"], aws.cloud.hex(32).upper()
    group = _new_security_group(aws, name, vpc_id)
    endpoints = {
        "endpointPublicAccess": True,
        "endpointPrivateAccess": False,
        "publicAccessCidrs": ["0.0.0.0/0"],
    }
    data = {
        "arn": aws.arn("eks", f"cluster/{name}"),
        "createdAt": aws.now(),
        "version": "1.33",
        "platformVersion": "eks.1",
        "endpoint": f"https://{unique}.eks.invalid",
        "identity": {"oidc": {"issuer": f"https://oidc.eks.{aws.name}.amazonaws.com/id/{unique}"}},
        "certificateAuthority": {"data": "c2ltdWxhdGVk"},
        "kubernetesNetworkConfig": {"serviceIpv4Cidr": "172.20.0.0/16", "ipFamily": "ipv4"},
        "accessConfig": {
            "authenticationMode": "CONFIG_MAP",
            **pick(params.get("accessConfig", {}), "authenticationMode"),
        },
        "upgradePolicy": {"supportType": "EXTENDED"},
        "health": {"issues": []},
        "deletionProtection": False,
        **pick(params, "name", "version", "roleArn", "logging", "encryptionConfig", "computeConfig"),
        **pick(params, "deletionProtection", "upgradePolicy", "storageConfig", "controlPlaneScalingConfig"),
        **pick(params, "zonalShiftConfig", "remoteNetworkConfig"),
        "resourcesVpcConfig": {**endpoints, **network, "vpcId": vpc_id, "clusterSecurityGroupId": group.id},
    }
    cluster = aws.add(CLUSTER, name, data["arn"], data, params.get("tags", {}))
    if params.get("accessConfig", {}).get("bootstrapClusterCreatorAdminPermissions", True):
        access.admit_creator(aws, cluster)
    cards = [
        interfaces.service_interface(
            aws, subnet.id, [group.id, *extra_groups], f"Amazon EKS {name}", "amazon-eks"
        )
        for subnet in subnets[:2]
    ]
    for card in cards:
        interfaces.goes_after(aws, cluster, card)
    cluster.when_gone.append(lambda: _remove_own_things(aws, cluster, group, cards))
    if any(
        setup.get("enabled") and setup.get("types")
        for setup in params.get("logging", {}).get("clusterLogging", [])
    ):
        logs.keep_writing(aws, cluster, f"/aws/eks/{name}/cluster")
    family.pass_through(aws, cluster, "CREATING", aws.durations.cluster_create)
    return {"cluster": show(cluster)}


def _new_security_group(aws: Region, name: str, vpc_id: str) -> Thing:
    group_name = f"eks-cluster-sg-{name}-{aws.cloud.random.randrange(10**8, 10**9)}"
    tags = {"Name": group_name, "aws:eks:cluster-name": name, f"kubernetes.io/cluster/{name}": "owned"}
    group = security_groups.new_group(aws, vpc_id, group_name, "EKS created security group", tags)
    security_groups.allow_from(aws, group, group.id)
    return group


def _remove_own_things(aws: Region, cluster: Thing, group: Thing, cards: list[Thing]) -> None:
    for child in (child for kind in family.CHILD_KINDS for child in aws.all(kind, clusterName=cluster.id)):
        aws.remove(child)
    interfaces.leave_group(cards, group.id)
    # EKS tries once, and says nothing if it fails.
    if not security_groups.is_held(aws, group):
        aws.remove(group)


@eks
def list_clusters(aws: Region, params: Json) -> Json:
    return {"clusters": [cluster.id for cluster in aws.all(CLUSTER)]}


@eks
def describe_cluster(aws: Region, params: Json) -> Json:
    name = params["name"]
    ghost = None if aws.find(CLUSTER, name) else aws.departed.get((CLUSTER, name))
    if ghost and aws.switches.cluster_reappears:
        ghost.memory["reads"] = ghost.memory.get("reads", 0) + 1
        if ghost.memory["reads"] == 2:
            return {"cluster": show(ghost)}
    cluster = get_cluster(aws, name, either_form=True)
    if cluster.memory.get("stale_polls"):
        cluster.memory["stale_polls"] -= 1
        return {"cluster": {**show(cluster), "status": "ACTIVE"}}
    return {"cluster": show(cluster)}


def _blockers(aws: Region, cluster: Thing) -> list[str]:
    profiles = children(aws, FARGATE, cluster.id)
    if not aws.switches.failed_fargate_blocks_cluster:
        profiles = [profile for profile in profiles if not profile.data["status"].endswith("FAILED")]
    creating = (
        cluster.data["status"] == "CREATING" and aws.switches.delete_cluster_while_creating == "refused"
    )
    causes = {
        "Cluster has nodegroups attached": children(aws, NODEGROUP, cluster.id),
        "Cluster has Fargate Profiles in ACTIVE/CREATING state": profiles,
        "Cluster has capabilities attached": children(aws, CAPABILITY, cluster.id),
        "Cluster has addons attached": aws.switches.addons_block_cluster and children(aws, ADDON, cluster.id),
        f"Cannot delete because cluster {cluster.id} currently has an update in progress": family.is_updating(
            cluster
        ),
        f"Cannot delete because cluster {cluster.id} is being created": creating,
    }
    return [message for message, holds in causes.items() if holds]


@eks
def delete_cluster(aws: Region, params: Json) -> Json:
    cluster = get_cluster(aws, params["name"], either_form=True)
    family.refuse_if_protected(cluster, aws.switches.protection_error_text)
    if cluster.data["status"] == "DELETING":
        if aws.switches.delete_while_deleting == "refused":
            raise in_use(f"Cluster {cluster.id} is already being deleted")
        return {"cluster": show(cluster)}
    if blockers := _blockers(aws, cluster):
        raise in_use(blockers[0 if aws.switches.blocker_named == "first" else -1])
    cluster.data["status"] = "DELETING"
    cluster.memory["stale_polls"] = aws.switches.stale_active_polls
    aws.later(aws.durations.cluster_delete, lambda: aws.remove(cluster))
    return {"cluster": show(cluster)}


def start_update(aws: Region, thing: Thing, seconds: float, type: str, *, hidden: bool = False) -> Json:
    """A hidden update is AWS's own: it blocks deletes while the status stays ACTIVE."""
    update = {"id": aws.cloud.uuid(), "status": "InProgress", "type": type, "createdAt": aws.now()}
    if not hidden or aws.switches.hidden_update_listed:
        thing.memory.setdefault("updates", {})[update["id"]] = update
    aws.later(seconds, lambda: update.update(status="Successful"))
    if hidden:
        thing.memory["hidden_update"] = True
        aws.later(seconds, lambda: thing.memory.update(hidden_update=False))
    else:
        family.pass_through(aws, thing, "UPDATING", seconds)
    return update


@answers("eks", "update_cluster_config", "update_cluster_version")
def update_cluster(aws: Region, params: Json) -> Json:
    cluster = get_cluster(aws, params["name"])
    if cluster.data["status"] != "ACTIVE":
        raise in_use(f"Cannot update because cluster {cluster.id} is {cluster.data['status']}")
    cluster.data |= copy(pick(params, "deletionProtection", "version", "logging"))
    type = next((type for setting, type in _UPDATE_TYPES.items() if setting in params), "ConfigUpdate")
    seconds = {"DeletionProtectionUpdate": 0, "VersionUpdate": aws.durations.upgrade}
    return {"update": start_update(aws, cluster, seconds.get(type, aws.durations.cluster_update), type)}


def _updates(aws: Region, params: Json) -> Json:
    thing = get_cluster(aws, params["name"])
    for key, kind in (("nodegroupName", NODEGROUP), ("addonName", ADDON), ("capabilityName", CAPABILITY)):
        if key in params:
            thing = family.get_child(aws, kind, params["name"], params[key])
    return dict(thing.memory.get("updates", {}))


@eks
def list_updates(aws: Region, params: Json) -> Json:
    return {"updateIds": list(_updates(aws, params))}


@eks
def describe_update(aws: Region, params: Json) -> Json:
    if update := _updates(aws, params).get(params["updateId"]):
        return {"update": update}
    raise AwsError("ResourceNotFoundException", f"No update found for ID: {params['updateId']}", 404)
