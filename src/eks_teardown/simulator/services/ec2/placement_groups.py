"""Placement groups, which their instances hold until they have terminated."""

from typing import Any

from ...cloud import Json, Region, Thing
from ...deleting import removes
from ...errors import AwsError
from ..registry import answers, pick
from .filters import matching
from .kinds import INSTANCE, Kind

ec2 = answers("ec2")
PLACEMENT_GROUP = Kind("placement-group", "pg", "GroupId", ("InvalidPlacementGroup.Unknown",))


@ec2
def create_placement_group(aws: Region, params: Json) -> Json:
    name = params["GroupName"]
    if PLACEMENT_GROUP.all(aws, GroupName=name):
        raise AwsError("InvalidPlacementGroup.Duplicate", f"The placement group '{name}' already exists.")
    data = {"State": "available", "GroupArn": aws.arn("ec2", f"placement-group/{name}")}
    data |= pick(params, "GroupName", "Strategy", "PartitionCount", "SpreadLevel")
    return {"PlacementGroup": PLACEMENT_GROUP.show(PLACEMENT_GROUP.create(aws, params, data))}


@ec2
def describe_placement_groups(aws: Region, params: Json) -> Json:
    groups = PLACEMENT_GROUP.named(aws, "GroupName", params.get("GroupNames", []))
    groups = groups or PLACEMENT_GROUP.select(aws, params, params.get("GroupIds"))
    return {"PlacementGroups": matching(map(PLACEMENT_GROUP.show, groups), params)}


@ec2
def delete_placement_group(aws: Region, params: Json) -> None:
    name = params["GroupName"]
    (group,) = PLACEMENT_GROUP.named(aws, "GroupName", [name])
    if any(instance.data["Placement"].get("GroupName") == name for instance in INSTANCE.all(aws)):
        raise AwsError("InvalidPlacementGroup.InUse", f"The placement group '{name}' is in use.")
    aws.remove(group)


@removes(PLACEMENT_GROUP.name)
def _remove(client: Any, group: Thing) -> None:
    client.delete_placement_group(GroupName=group.data["GroupName"])
