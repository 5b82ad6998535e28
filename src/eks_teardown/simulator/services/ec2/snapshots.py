"""Snapshots of volumes. One outlives its volume, and cannot be read without the volume's key."""

from ...cloud import ACCOUNT, Json, Region
from ...deleting import removed_by
from ...errors import AwsError
from ..registry import answers, pick
from .kinds import SNAPSHOT, VOLUME, Kind

ec2 = answers("ec2")
IMAGE = Kind("image", "ami", "ImageId", ("InvalidAMIID.NotFound",))
IMAGE.described_by("describe_images", "Images")
SNAPSHOT.described_by("describe_snapshots", "Snapshots")
removed_by(SNAPSHOT.name, "delete_snapshot", "SnapshotId")


@ec2
def create_snapshot(aws: Region, params: Json) -> Json:
    volume = VOLUME.get(aws, params["VolumeId"]).data
    data = {"State": "completed", "StartTime": aws.now(), "OwnerId": ACCOUNT, "VolumeSize": volume["Size"]}
    return SNAPSHOT.show(
        SNAPSHOT.create(aws, params, data | pick(volume, "VolumeId", "Encrypted", "KmsKeyId"))
    )


@ec2
def delete_snapshot(aws: Region, params: Json) -> None:
    snapshot = SNAPSHOT.get(aws, params["SnapshotId"])
    for image in IMAGE.all(aws):
        if any(
            one.get("Ebs", {}).get("SnapshotId") == snapshot.id for one in image.data["BlockDeviceMappings"]
        ):
            raise AwsError("InvalidSnapshot.InUse", f"The snapshot {snapshot.id} is in use by {image.id}")
    if "aws:backup:source-resource" in snapshot.tags:
        raise AwsError("InvalidParameterValue", "This snapshot is managed by the AWS Backup service.")
    aws.remove(snapshot)


@ec2
def modify_snapshot_attribute(aws: Region, params: Json) -> None:
    notes, change = SNAPSHOT.get(aws, params["SnapshotId"]).notes, params["CreateVolumePermission"]
    shares = (*notes.get("shares", ()), *change.get("Add", ()))
    notes["shares"] = [one for one in shares if one not in change.get("Remove", ())]


@ec2
def describe_snapshot_attribute(aws: Region, params: Json) -> Json:
    snapshot = SNAPSHOT.get(aws, params["SnapshotId"])
    return {"SnapshotId": snapshot.id, "CreateVolumePermissions": snapshot.notes.get("shares", [])}


@ec2
def register_image(aws: Region, params: Json) -> Json:
    data = {"State": "available", "OwnerId": ACCOUNT, **pick(params, "Name", "BlockDeviceMappings")}
    return {"ImageId": IMAGE.create(aws, params, data).id}
