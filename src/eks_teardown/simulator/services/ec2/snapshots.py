"""Snapshots of volumes. One outlives its volume, and cannot be read without the volume's key."""

from ...cloud import ACCOUNT, Json, Region
from ...deleting import removed_by
from ..registry import answers, pick
from .kinds import SNAPSHOT, VOLUME

ec2 = answers("ec2")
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
    aws.remove(SNAPSHOT.get(aws, params["SnapshotId"]))
