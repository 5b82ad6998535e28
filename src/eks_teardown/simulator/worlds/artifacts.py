"""The run's file systems, secrets, parameters, repositories and snapshots. A name that is taken raises."""

import json

from .. import moto_services
from ..services import ecr, efs, secretsmanager, ssm
from ..services.ec2.kinds import SNAPSHOT, VOLUME
from ..services.registry import tag_list
from .run import Run


def file_system(run: Run, name: str | None = None, *, mounted: bool = True, encrypted: bool = False) -> str:
    """`name` is its creation token. Returns its id."""
    key = {"Encrypted": True, "KmsKeyId": run.key_arn} if encrypted else {}
    with run.owning():
        made = run.client("efs").create_file_system(
            CreationToken=name or run.name, Tags=tag_list(run.tags), **key
        )
    id = run.manage(efs.FILE_SYSTEM, made["FileSystemId"])
    if mounted:
        mount_target(run, id)
    return id


def mount_target(run: Run, system: str) -> str:
    with run.owning():
        made = run.client("efs").create_mount_target(
            FileSystemId=system, SubnetId=run.subnet_ids[1], SecurityGroups=[run.node_security_group_id]
        )
    return run.manage(efs.MOUNT_TARGET, made["MountTargetId"])


def access_point(run: Run, system: str, *, by_csi: bool = False) -> str:
    """The CSI driver's names no cluster, and no state lists it."""
    tags = {"efs.csi.aws.com/cluster": "true"} if by_csi else run.tags
    with run.owning():
        made = run.client("efs").create_access_point(FileSystemId=system, Tags=tag_list(tags))
    return str(made["AccessPointId"]) if by_csi else run.manage(efs.ACCESS_POINT, made["AccessPointId"])


def secret(run: Run, name: str | None = None, *, recovery_window: int = 0, encrypted: bool = False) -> str:
    """`recovery_window` is what the run's own destroy asks for. Returns the end of its ARN."""
    with run.owning():
        made = run.client("secretsmanager").create_secret(
            Name=name or f"{run.prefix}-token",
            SecretString="not-a-secret",
            KmsKeyId=run.key_arn if encrypted else None,
            Tags=tag_list(run.tags),
        )
    id = run.manage(secretsmanager.SECRET, made["ARN"].rpartition(":")[2])
    run.state[-1].memory["recovery_window"] = recovery_window
    return id


def parameter(run: Run, name: str | None = None, *, encrypted: bool = False) -> str:
    """Returns the end of its ARN, which has no leading slash."""
    name = name or f"/ci/{run.prefix}/endpoint"  # a name may not begin with "aws"
    kind = {"Type": "SecureString", "KeyId": run.key_arn} if encrypted else {"Type": "String"}
    with run.owning():
        run.client("ssm").put_parameter(Name=name, Value="not-a-secret", Tags=tag_list(run.tags), **kind)
    return run.manage(ssm.PARAMETER, name.removeprefix("/"))


def repository(run: Run, name: str | None = None, *, images: int = 0, encrypted: bool = False) -> str:
    name = name or f"{run.prefix}/app"
    key = {"encryptionType": "KMS", "kmsKey": run.key_arn} if encrypted else None
    with run.owning():
        run.client("ecr").create_repository(
            repositoryName=name, encryptionConfiguration=key, tags=tag_list(run.tags)
        )
    for _ in range(images):
        push_image(run, name)
    return run.manage(ecr.REPOSITORY, name)


def push_image(run: Run, name: str) -> None:
    layer = {"size": 50_000_000, "digest": f"sha256:{run.sim.cloud.hex(64)}"}
    manifest = {"mediaType": "application/vnd.oci.image.manifest.v1+json", "layers": [layer]}
    moto_services.backend("ecr", run.region).put_image(name, json.dumps(manifest), run.sim.cloud.hex(7))


def csi_snapshot(run: Run, *, tags: dict[str, str] | None = None) -> str:
    """With the cluster's claim and no mark, of a volume that has gone. No state lists it."""
    claim = {"ebs.csi.aws.com/cluster": "true", f"kubernetes.io/cluster/{run.name}": "owned"}
    ec2, claim["ebs.csi.aws.com/cluster-name"] = run.client("ec2"), run.name
    with run.owning():
        volume = ec2.create_volume(AvailabilityZone=f"{run.region}a", Size=20, **VOLUME.tagged(claim))
        made = ec2.create_snapshot(VolumeId=volume["VolumeId"], **SNAPSHOT.tagged(claim | (tags or {})))
    ec2.delete_volume(VolumeId=volume["VolumeId"])
    return str(made["SnapshotId"])


def db_snapshot(run: Run, database: str, name: str | None = None, *, of_cluster: bool = False) -> str:
    """A manual one, as a root's own `aws_db_snapshot` is."""
    name, rds, tags = name or f"{database}-seed", run.client("rds"), tag_list(run.tags)
    with run.owning():
        if of_cluster:
            rds.create_db_cluster_snapshot(
                DBClusterIdentifier=database, DBClusterSnapshotIdentifier=name, Tags=tags
            )
        else:
            rds.create_db_snapshot(DBInstanceIdentifier=database, DBSnapshotIdentifier=name, Tags=tags)
    return run.manage("rds:cluster-snapshot" if of_cluster else "rds:snapshot", name)
