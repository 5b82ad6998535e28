"""File systems, with their access points and the mount targets that hold subnets."""

from ..cloud import ACCOUNT, Json, Region, Thing
from ..deleting import removed_by
from ..errors import AwsError
from .ec2 import interfaces
from .registry import answers, drop_tags, pick, tag_dict, tag_list

efs = answers("efs")
FILE_SYSTEM, MOUNT_TARGET, ACCESS_POINT = "efs:file-system", "efs:mount-target", "efs:access-point"
NOUNS = {FILE_SYSTEM: "FileSystem", MOUNT_TARGET: "MountTarget", ACCESS_POINT: "AccessPoint"}
removed_by(FILE_SYSTEM, "delete_file_system", "FileSystemId")
removed_by(MOUNT_TARGET, "delete_mount_target", "MountTargetId")
removed_by(ACCESS_POINT, "delete_access_point", "AccessPointId")


def _get(aws: Region, kind: str, params: Json) -> Thing:
    id = params[f"{NOUNS[kind]}Id"]
    if thing := aws.find(kind, id.rpartition("/")[2]):
        return thing
    raise AwsError(f"{NOUNS[kind]}NotFound", f"{NOUNS[kind]} '{id}' does not exist.", 404)


def _add(aws: Region, kind: str, prefix: str, params: Json, data: Json) -> Thing:
    id = f"{prefix}-{aws.cloud.hex(17)}"
    arn = aws.arn("elasticfilesystem", f"{kind.partition(':')[2]}/{id}")
    data |= {f"{NOUNS[kind]}Id": id, "OwnerId": ACCOUNT, "LifeCycleState": "available"}
    data |= {} if kind == MOUNT_TARGET else {f"{NOUNS[kind]}Arn": arn}
    return aws.add(kind, id, arn, data, tag_dict(params.get("Tags")))


def _start_deleting(aws: Region, thing: Thing, seconds: float) -> None:
    if thing.data["LifeCycleState"] != "deleting":
        thing.data["LifeCycleState"] = "deleting"
        aws.later(seconds, lambda: aws.remove(thing))


def _show(aws: Region, system: Thing) -> Json:
    mounts = aws.all(MOUNT_TARGET, FileSystemId=system.id)
    return {**system.data, "NumberOfMountTargets": len(mounts), "Tags": tag_list(system.tags)}


def _asked_for(aws: Region, kind: str, params: Json) -> list[Thing]:
    if f"{NOUNS[kind]}Id" in params:
        return [_get(aws, kind, params)]
    if "FileSystemId" in params:
        return aws.all(kind, FileSystemId=_get(aws, FILE_SYSTEM, params).id)
    return aws.all(kind, **pick(params, "CreationToken"))


@efs
def create_file_system(aws: Region, params: Json) -> Json:
    token = params.get("CreationToken") or aws.cloud.uuid()
    for other in aws.all(FILE_SYSTEM, CreationToken=token):
        message = f"File system '{other.id}' already exists with creation token '{token}'"
        raise AwsError("FileSystemAlreadyExists", message, 409, FileSystemId=other.id)
    data = {
        "CreationToken": token,
        "CreationTime": aws.now(),
        "SizeInBytes": {"Value": 6144},
        "PerformanceMode": "generalPurpose",
        "ThroughputMode": "bursting",
        "FileSystemProtection": {"ReplicationOverwriteProtection": "ENABLED"},
        **pick(params, "KmsKeyId", "Encrypted", "PerformanceMode", "ThroughputMode"),
    }
    return _show(aws, _add(aws, FILE_SYSTEM, "fs", params, data))


@efs
def describe_file_systems(aws: Region, params: Json) -> Json:
    return {"FileSystems": [_show(aws, system) for system in _asked_for(aws, FILE_SYSTEM, params)]}


@answers("efs", "put_lifecycle_configuration", "describe_lifecycle_configuration")
def lifecycle(aws: Region, params: Json) -> Json:
    notes = _get(aws, FILE_SYSTEM, params).notes
    notes.update(pick(params, "LifecyclePolicies"))
    return {"LifecyclePolicies": notes.get("LifecyclePolicies", [])}


def _policy(aws: Region, params: Json, field: str) -> Json:
    """Sets the policy if the call gives one. AWS does not show a default policy."""
    system = _get(aws, FILE_SYSTEM, params)
    system.notes.update(pick(params, field))
    if field not in system.notes:
        raise AwsError("PolicyNotFound", f"File system '{system.id}' has no such policy.", 404)
    return pick(system.notes, field)


@answers("efs", "put_backup_policy", "describe_backup_policy")
def backup_policy(aws: Region, params: Json) -> Json:
    return _policy(aws, params, "BackupPolicy")


@answers("efs", "put_file_system_policy", "describe_file_system_policy")
def file_system_policy(aws: Region, params: Json) -> Json:
    return pick(params, "FileSystemId") | _policy(aws, params, "Policy")


@efs
def delete_file_system_policy(aws: Region, params: Json) -> None:
    _get(aws, FILE_SYSTEM, params).notes.pop("Policy", None)


@efs
def delete_file_system(aws: Region, params: Json) -> None:
    system = _get(aws, FILE_SYSTEM, params)
    if aws.all(MOUNT_TARGET, FileSystemId=system.id):
        raise AwsError("FileSystemInUse", f"File system '{system.id}' has mount targets created in it.", 409)
    if "replication" in system.notes:
        raise AwsError("BadRequest", f"File system '{system.id}' is in a replication configuration.")
    system.when_gone.append(lambda: list(map(aws.remove, aws.all(ACCESS_POINT, FileSystemId=system.id))))
    _start_deleting(aws, system, aws.durations.file_system_delete)


@efs
def create_replication_configuration(aws: Region, params: Json) -> Json:
    """The copy itself is not modelled."""
    system = _get(aws, FILE_SYSTEM, {"FileSystemId": params["SourceFileSystemId"]})
    copies = [{"Status": "ENABLED", **pick(one, "Region")} for one in params["Destinations"]]
    system.notes["replication"] = {"SourceFileSystemId": system.id, "Destinations": copies}
    return dict(system.notes["replication"])


@efs
def describe_replication_configurations(aws: Region, params: Json) -> Json:
    if "FileSystemId" not in params:
        return {"Replications": [one for t in aws.all(FILE_SYSTEM) if (one := t.notes.get("replication"))]}
    if replication := _get(aws, FILE_SYSTEM, params).notes.get("replication"):
        return {"Replications": [replication]}
    raise AwsError("ReplicationNotFound", "No replications found.", 404)


@efs
def create_mount_target(aws: Region, params: Json) -> Json:
    system, groups = _get(aws, FILE_SYSTEM, params), params.get("SecurityGroups", [])
    if aws.all(MOUNT_TARGET, FileSystemId=system.id, SubnetId=params["SubnetId"]):
        raise AwsError("MountTargetConflict", "mount target already exists in this AZ", 409)
    interface = interfaces.service_interface(
        aws, params["SubnetId"], groups, "", "amazon-efs", InterfaceType="efs"
    )
    data = {"FileSystemId": system.id, **pick(interface.data, "SubnetId", "VpcId", "NetworkInterfaceId")}
    mount = _add(aws, MOUNT_TARGET, "fsmt", {}, data)
    mount.notes["groups"] = groups
    interface.data["Description"] = f"EFS mount target for {system.id} ({mount.id})"
    interfaces.goes_after(aws, mount, interface, lags=False)
    return mount.data


@efs
def describe_mount_targets(aws: Region, params: Json) -> Json:
    return {"MountTargets": [mount.data for mount in _asked_for(aws, MOUNT_TARGET, params)]}


@efs
def describe_mount_target_security_groups(aws: Region, params: Json) -> Json:
    return {"SecurityGroups": _get(aws, MOUNT_TARGET, params).notes["groups"]}


@efs
def delete_mount_target(aws: Region, params: Json) -> None:
    _start_deleting(aws, _get(aws, MOUNT_TARGET, params), aws.durations.mount_target_delete)


@efs
def create_access_point(aws: Region, params: Json) -> Json:
    data = {"FileSystemId": _get(aws, FILE_SYSTEM, params).id, **pick(params, "PosixUser", "RootDirectory")}
    point = _add(aws, ACCESS_POINT, "fsap", params, data)
    return {**point.data, "Tags": tag_list(point.tags)}


@efs
def describe_access_points(aws: Region, params: Json) -> Json:
    points = _asked_for(aws, ACCESS_POINT, params)
    return {"AccessPoints": [{**point.data, "Tags": tag_list(point.tags)} for point in points]}


@efs
def delete_access_point(aws: Region, params: Json) -> None:
    aws.remove(_get(aws, ACCESS_POINT, params))


@answers("efs", "tag_resource", "untag_resource")
def change_tags(aws: Region, params: Json) -> None:
    kind = ACCESS_POINT if params["ResourceId"].startswith("fsap-") else FILE_SYSTEM
    tags = _get(aws, kind, {f"{NOUNS[kind]}Id": params["ResourceId"]}).tags
    tags.update(tag_dict(params.get("Tags")))
    drop_tags(tags, params.get("TagKeys", []))
