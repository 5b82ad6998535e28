"""Managed node groups, what EKS makes for each, and the ways in which deleting one fails."""

from ...cloud import Json, Region, Thing
from .. import autoscaling
from ..ec2 import instances, interfaces, security_groups, templates
from ..ec2.kinds import INSTANCE, INTERFACE, TEMPLATE, VOLUME
from ..iam.entities import ROLE
from ..iam.profiles import new_profile
from ..registry import answers, drop_tags, pick, tag_list
from . import family
from .access import admit_nodes
from .clusters import start_update
from .family import NODEGROUP, get_cluster, in_use, show

eks = answers("eks")


@eks
def create_nodegroup(aws: Region, params: Json) -> Json:
    cluster = get_cluster(aws, params["clusterName"])
    data = {
        "version": cluster.data["version"],
        "releaseVersion": f"{cluster.data['version']}.0-20250101",
        "capacityType": "ON_DEMAND",
        "amiType": "AL2023_x86_64_STANDARD",
        "scalingConfig": {"minSize": 1, "maxSize": 2, "desiredSize": 1},
        "updateConfig": {"maxUnavailable": 1},
        "health": {"issues": []},
        **pick(params, "nodegroupName", "subnets", "nodeRole", "instanceTypes", "scalingConfig", "labels"),
        **pick(params, "remoteAccess", "capacityType", "amiType", "diskSize", "taints"),
        **pick(params, "version", "releaseVersion", "updateConfig", "nodeRepairConfig"),
    }
    needs = [aws.iam.find(ROLE.kind, params["nodeRole"].rpartition("/")[2])]
    launch_data: Json = {}
    if given := params.get("launchTemplate"):
        reference = (
            {"LaunchTemplateId": given["id"]} if "id" in given else {"LaunchTemplateName": given["name"]}
        )
        template = templates.find_template(aws, reference)
        data["launchTemplate"] = {
            "id": template.id,
            "name": template.data["LaunchTemplateName"],
            "version": "1",
        } | given
        launch_data = templates.launch_data(template)
        needs.append(template)
    group = family.add_child(aws, NODEGROUP, params["nodegroupName"], "nodegroupArn", params, data)
    group.memory["needs"] = [need for need in needs if need]
    _make_own_things(aws, cluster, group, launch_data)
    admit_nodes(aws, cluster, params["nodeRole"])
    family.pass_through(aws, group, "CREATING", aws.durations.nodegroup_create)
    return {"nodegroup": show(group)}


def _scaling_sizes(sizes: Json) -> Json:
    return {"MinSize": sizes["minSize"], "MaxSize": sizes["maxSize"], "DesiredCapacity": sizes["desiredSize"]}


def _make_own_things(aws: Region, cluster: Thing, group: Thing, launch_data: Json) -> None:
    uuid, name, network = (
        group.arn.rpartition("/")[2],
        group.data["nodegroupName"],
        cluster.data["resourcesVpcConfig"],
    )
    claim = {"eks:cluster-name": cluster.id, "eks:nodegroup-name": name}
    group_ids = launch_data.get("SecurityGroupIds") or [network["clusterSecurityGroupId"]]
    resources = group.data["resources"] = {}
    if "remoteAccess" in group.data:
        access = security_groups.new_group(
            aws, network["vpcId"], f"eks-remoteAccess-{uuid}", "SSH access to nodes", claim
        )
        group.memory["remote_access"], resources["remoteAccessSecurityGroup"] = access, access.id
        group_ids = [*group_ids, access.id]
    profile = new_profile(aws, f"eks-{uuid}", group.data["nodeRole"])
    tagging = [{"ResourceType": kind.type, "Tags": tag_list(claim)} for kind in (INSTANCE, VOLUME, INTERFACE)]
    launch_data |= {"SecurityGroupIds": group_ids, "IamInstanceProfile": {"Name": profile.id}}
    launch_data["TagSpecifications"] = launch_data.get("TagSpecifications", []) + tagging
    launch_data["InstanceType"] = (group.data.get("instanceTypes") or ["t3.medium"])[0]
    request = {
        "LaunchTemplateName": f"eks-{uuid}",
        "LaunchTemplateData": launch_data,
        **TEMPLATE.tagged(claim),
    }
    template, sizes = templates.new_template(aws, request), group.data["scalingConfig"]
    scaling = autoscaling.new_group(
        aws,
        {
            "AutoScalingGroupName": f"eks-{name}-{uuid}",
            "LaunchTemplate": {"LaunchTemplateId": template.id},
            "VPCZoneIdentifier": ",".join(group.data["subnets"]),
            **_scaling_sizes(sizes),
            "Tags": tag_list({**claim, f"kubernetes.io/cluster/{cluster.id}": "owned"}),
        },
    )
    resources["autoScalingGroups"] = [{"name": scaling.id}]
    group.memory |= {"scaling": scaling, "own": [scaling, template, profile]}


@eks
def list_nodegroups(aws: Region, params: Json) -> Json:
    return {"nodegroups": family.names(family.children(aws, NODEGROUP, params["clusterName"]))}


@eks
def describe_nodegroup(aws: Region, params: Json) -> Json:
    group = family.get_child(aws, NODEGROUP, params["clusterName"], params["nodegroupName"])
    if group.memory.get("stale_polls"):
        group.memory["stale_polls"] -= 1
        return {"nodegroup": {**show(group), "status": "DELETE_FAILED"}}
    return {"nodegroup": show(group)}


def _group_to_update(aws: Region, params: Json) -> Thing:
    group = family.get_child(aws, NODEGROUP, params["clusterName"], params["nodegroupName"])
    if group.data["status"] != "ACTIVE":
        raise in_use("Nodegroup cannot be updated as it is currently not in Active State")
    return group


@eks
def update_nodegroup_version(aws: Region, params: Json) -> Json:
    group = _group_to_update(aws, params)
    group.data["version"] = params.get("version", get_cluster(aws, params["clusterName"]).data["version"])
    return {"update": start_update(aws, group, aws.durations.upgrade, "VersionUpdate")}


@eks
def update_nodegroup_config(aws: Region, params: Json) -> Json:
    group = _group_to_update(aws, params)
    labels = group.data.setdefault("labels", {})
    labels |= params.get("labels", {}).get("addOrUpdateLabels", {})
    drop_tags(labels, params.get("labels", {}).get("removeLabels", []))
    group.data |= pick(params, "updateConfig", "nodeRepairConfig")
    sizes = group.data["scalingConfig"] = group.data["scalingConfig"] | params.get("scalingConfig", {})
    autoscaling.resize(aws, group.memory["scaling"], _scaling_sizes(sizes))
    return {"update": start_update(aws, group, aws.durations.cluster_update, "ConfigUpdate")}


@eks
def delete_nodegroup(aws: Region, params: Json) -> Json:
    name = params["nodegroupName"]
    group = family.child_to_delete(aws, NODEGROUP, params["clusterName"], name)
    status = group.data["status"]
    if status == "DELETING":
        if aws.switches.delete_while_deleting == "refused":
            raise in_use(f"Nodegroup {name} is already being deleted")
        return {"nodegroup": show(group)}
    busy = status in ("CREATING", "UPDATING") or family.is_updating(get_cluster(aws, params["clusterName"]))
    if busy and aws.switches.delete_nodegroup_while_busy == "refused":
        raise in_use(
            f"Cannot delete nodegroup {name} because it or its cluster currently has an update in progress"
        )
    if status == "DELETE_FAILED":
        group.memory["stale_polls"] = aws.switches.stale_delete_failed_polls
    group.data["status"] = "DELETING"
    group.memory["attempts"] = group.memory.get("attempts", 0) + 1
    seconds = aws.durations.nodegroup_delete_by_name.get(name, aws.durations.nodegroup_delete)
    if group.memory.get("disruption_budget") and aws.switches.disruption_budget == "delays":
        seconds += aws.durations.disruption_budget_delay
    if not _cannot_drain(aws, group):
        group.memory["scaling"].data |= dict.fromkeys(autoscaling.SIZES, 0)
        # The nodes go early enough for their interfaces' usual lag to end with the group.
        drained = max(0, seconds - aws.durations.instance_terminate - 60)
        aws.later(drained, lambda: autoscaling.scale_to_zero(aws, group.memory["scaling"]))
    aws.later(seconds, lambda: _finish_deleting(aws, group))
    return {"nodegroup": show(group)}


def _issue(code: str, message: str, *ids: str) -> Json:
    return {"code": code, "message": message, "resourceIds": list(ids)}


def _cannot_drain(aws: Region, group: Thing) -> Json | None:
    scaling, first_try = group.memory["scaling"], group.memory["attempts"] == 1
    if "Terminate" in scaling.notes["suspended"]:
        message = "Couldn't terminate instances in ASG as Terminate process is suspended"
        return _issue("AutoScalingGroupInvalidConfiguration", message, scaling.id)
    if group.memory.get("aws_auth_broken") and not (
        scaling.gone and aws.switches.force_delete_clears_access_denied
    ):
        return _issue("AccessDenied", "The aws-auth ConfigMap in your cluster is invalid.", group.id)
    if group.memory.get("disruption_budget") and aws.switches.disruption_budget == "fails_once" and first_try:
        return _issue(
            "PodEvictionFailure", "Reached max retries while trying to evict pods from nodes", group.id
        )
    return None


def _missing_dependency(aws: Region, group: Thing) -> Json | None:
    position = aws.switches.missing_dependency
    if position == "succeeds" or (position == "fails_once" and group.memory["attempts"] > 1):
        return None
    codes = {ROLE.kind: "IamNodeRoleNotFound", TEMPLATE.name: "Ec2LaunchTemplateNotFound"}
    codes |= {
        "iam:instance-profile": "IamInstanceProfileNotFound",
        "autoscaling:group": "AutoScalingGroupNotFound",
    }
    for need in group.memory["needs"] + group.memory["own"]:
        if not aws.cloud.region(need.region).find(need.kind, need.id):
            return _issue(codes[need.kind], f"{need.id} was not found.", need.id)
    return None


def _release_remote_access(aws: Region, group: Thing) -> Json | None:
    access = group.memory.get("remote_access")
    if access is None or access.gone:
        return None
    nodes = group.memory["scaling"].memory["instances"]
    interfaces.leave_group((node.memory["interfaces"][0] for node in nodes), access.id)
    if security_groups.is_held(aws, access):
        message = "DependencyViolation - resource has a dependent object"
        return _issue("Ec2SecurityGroupDeletionFailure", message, access.id)
    aws.remove(access)
    return None


def _finish_deleting(aws: Region, group: Thing) -> None:
    issue = _cannot_drain(aws, group) or _missing_dependency(aws, group) or _release_remote_access(aws, group)
    if issue:
        # The issues of a failed create stay in the list, beside the new one.
        old = [known for known in group.data["health"]["issues"] if known["code"] == "NodeCreationFailure"]
        group.data |= {"status": "DELETE_FAILED", "health": {"issues": [*old, issue]}}
        return
    for node in autoscaling.members(group.memory["scaling"]):
        instances.finish_terminating(aws, node)
    for thing in (*group.memory["own"], group):
        aws.cloud.region(thing.region).remove(thing)


def fail_to_create(group: Thing) -> None:
    nodes = [node.id for node in autoscaling.members(group.memory["scaling"])]
    issue = _issue("NodeCreationFailure", "Instances failed to join the kubernetes cluster", *nodes)
    group.data |= {"status": "CREATE_FAILED", "health": {"issues": [issue]}}
