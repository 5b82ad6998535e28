"""Auto Scaling groups: they replace what is terminated under them."""

from ..cloud import Json, Region, Thing
from ..errors import AwsError
from .ec2 import instances
from .ec2.filters import matching
from .ec2.templates import find_template
from .registry import answers, drop_tags, pick, tag_dict, tag_list

autoscaling = answers("autoscaling")
SCALING_GROUP = "autoscaling:group"
SIZES = ("MinSize", "MaxSize", "DesiredCapacity")
PROCESSES = ("Launch", "Terminate", "HealthCheck", "ReplaceUnhealthy", "AZRebalance")


def _group(aws: Region, name: str) -> Thing:
    if group := aws.find(SCALING_GROUP, name):
        return group
    raise AwsError(
        "ValidationError", f"AutoScalingGroup name not found - AutoScalingGroup '{name}' not found"
    )


def members(group: Thing) -> list[Thing]:
    return [instance for instance in group.memory.setdefault("instances", []) if not instance.gone]


def new_group(aws: Region, params: Json) -> Thing:
    name = params["AutoScalingGroupName"]
    if aws.find(SCALING_GROUP, name):
        raise AwsError("AlreadyExists", f"AutoScalingGroup by this name already exists - {name}")
    arn = aws.arn("autoscaling", f"autoScalingGroup:{aws.cloud.uuid()}:autoScalingGroupName/{name}")
    template = find_template(aws, params["LaunchTemplate"])
    data = {
        "DesiredCapacity": params["MinSize"],
        **pick(
            params,
            "AutoScalingGroupName",
            "VPCZoneIdentifier",
            "DeletionProtection",
            "PlacementGroup",
            *SIZES,
        ),
        "AutoScalingGroupARN": arn,
        "LaunchTemplate": pick(template.data, "LaunchTemplateId", "LaunchTemplateName")
        | pick(params["LaunchTemplate"], "Version"),
        "CreatedTime": aws.now(),
        "DefaultCooldown": 300,
        "HealthCheckType": "EC2",
        "AvailabilityZones": [f"{aws.name}a"],
    }
    group = aws.add(SCALING_GROUP, name, arn, data, tag_dict(params.get("Tags")), suspended=[])
    _reconcile(aws, group)
    return group


def _reconcile(aws: Region, group: Thing) -> None:
    running = [instance for instance in members(group) if instance.data["State"]["Name"] == "running"]
    desired = group.data["DesiredCapacity"]
    if "Terminate" not in group.notes["suspended"]:
        for instance in running[desired:]:
            instances.terminate(aws, instance)
    if "Launch" not in group.notes["suspended"] and not group.gone:
        for _ in range(desired - len(running)):
            _launch(aws, group)
    if "Status" in group.data and not members(group):
        aws.remove(group)


def _launch(aws: Region, group: Thing) -> None:
    subnets = group.data["VPCZoneIdentifier"].split(",")
    tags = tag_list({**group.tags, "aws:autoscaling:groupName": group.id})
    request = {
        "LaunchTemplate": pick(group.data["LaunchTemplate"], "LaunchTemplateId"),
        "SubnetId": subnets[len(group.memory["instances"]) % len(subnets)],
        "TagSpecifications": [{"ResourceType": "instance", "Tags": tags}],
    }
    with aws.cloud.owned_by(group.owner):
        try:
            instance = instances.launch(aws, request)
        except AwsError:
            return  # Its template, subnet or security group has gone: the activity fails.
    group.memory["instances"].append(instance)
    instance.when_gone.append(
        lambda: aws.later(aws.durations.instance_replace, lambda: _reconcile(aws, group))
    )


def resize(aws: Region, group: Thing, sizes: Json) -> None:
    group.data |= sizes
    _reconcile(aws, group)


def scale_to_zero(aws: Region, group: Thing) -> None:
    resize(aws, group, dict.fromkeys(SIZES, 0))


def _show(group: Thing) -> Json:
    nodes = [
        {
            **pick(instance.data, "InstanceId", "InstanceType"),
            **pick(instance.data["Placement"], "AvailabilityZone"),
            "LifecycleState": "InService" if instance.data["State"]["Name"] == "running" else "Terminating",
            "HealthStatus": "Healthy",
            "ProtectedFromScaleIn": False,
        }
        for instance in members(group)
    ]
    common = {"ResourceId": group.id, "ResourceType": "auto-scaling-group", "PropagateAtLaunch": True}
    suspended = [{"ProcessName": name} for name in group.notes["suspended"]]
    tags = [tag | common for tag in tag_list(group.tags)]
    return {**group.data, "Instances": nodes, "Tags": tags, "SuspendedProcesses": suspended}


@autoscaling
def create_auto_scaling_group(aws: Region, params: Json) -> None:
    new_group(aws, params)


@autoscaling
def describe_auto_scaling_groups(aws: Region, params: Json) -> Json:
    names = params.get("AutoScalingGroupNames")
    rows = (_show(group) for group in aws.all(SCALING_GROUP) if not names or group.id in names)
    return {"AutoScalingGroups": matching(rows, params)}


@answers("autoscaling", "update_auto_scaling_group", "set_desired_capacity")
def update_group(aws: Region, params: Json) -> None:
    group = _group(aws, params["AutoScalingGroupName"])
    group.data |= pick(params, "DeletionProtection", *SIZES)
    _reconcile(aws, group)


@autoscaling
def create_or_update_tags(aws: Region, params: Json) -> None:
    for tag in params["Tags"]:
        _group(aws, tag["ResourceId"]).tags.update(tag_dict([tag]))


@autoscaling
def delete_tags(aws: Region, params: Json) -> None:
    for tag in params["Tags"]:
        drop_tags(_group(aws, tag["ResourceId"]).tags, [tag["Key"]])


@autoscaling
def suspend_processes(aws: Region, params: Json) -> None:
    notes = _group(aws, params["AutoScalingGroupName"]).notes
    notes["suspended"] = sorted({*notes["suspended"], *(params.get("ScalingProcesses") or PROCESSES)})


@autoscaling
def resume_processes(aws: Region, params: Json) -> None:
    group = _group(aws, params["AutoScalingGroupName"])
    group.notes["suspended"] = sorted(
        {*group.notes["suspended"]} - {*(params.get("ScalingProcesses") or PROCESSES)}
    )
    _reconcile(aws, group)


@autoscaling
def delete_auto_scaling_group(aws: Region, params: Json) -> None:
    group, force = _group(aws, params["AutoScalingGroupName"]), params.get("ForceDelete", False)
    protection = group.data.get("DeletionProtection")
    if protection == "prevent-all-deletion" or (force and protection == "prevent-force-deletion"):
        raise AwsError("ValidationError", f"Auto Scaling group {group.id} has deletion protection enabled.")
    if members(group) and not force:
        message = "You cannot delete an AutoScalingGroup while there are instances still in the group."
        raise AwsError("ResourceInUse", message)
    group.data["Status"] = "Delete in progress"
    group.notes["suspended"] = []
    scale_to_zero(aws, group)
