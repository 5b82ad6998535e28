"""What is made from a snapshot: databases and copies. Each can get tags that its request never named."""

from ...cloud import Json, Region, Thing
from ..registry import answers, pick, tag_dict, tag_list
from .clusters import create_db_cluster
from .family import Kind, with_tags
from .instances import create_db_instance
from .settings import usable_key
from .snapshots import CLUSTER_SNAPSHOT, SNAPSHOT, refuse_bad_name

rds = answers("rds")


def _as_a_create(snapshot: Thing, params: Json) -> Json:
    """With no tags of its own, it gets those that the database had when the snapshot was taken."""
    tags = params.get("Tags") or tag_list(snapshot.memory.get("source_tags", snapshot.tags))
    stored = pick(snapshot.data, "Engine", "EngineVersion", "AllocatedStorage", "KmsKeyId")
    return stored | params | {"Tags": tags}


@rds
def restore_db_instance_from_db_snapshot(aws: Region, params: Json) -> Json:
    snapshot = SNAPSHOT.get(aws, params.get("DBSnapshotIdentifier", ""))
    return create_db_instance(aws, {"DBInstanceClass": "db.t4g.micro"} | _as_a_create(snapshot, params))


@rds
def restore_db_cluster_from_snapshot(aws: Region, params: Json) -> Json:
    snapshot = CLUSTER_SNAPSHOT.get(aws, params["SnapshotIdentifier"])
    return create_db_cluster(aws, _as_a_create(snapshot, params))


def _copy(aws: Region, kind: Kind, params: Json) -> Json:
    source_id, name = params[f"Source{kind.id_field}"], params[f"Target{kind.id_field}"]
    home = aws.cloud.region(source_id.split(":")[3]) if source_id.startswith("arn:") else aws
    source = kind.get(home, source_id)
    refuse_bad_name(name)
    data = source.data | {"SnapshotType": "manual", "SnapshotCreateTime": aws.now()}
    if key := usable_key(aws, params.get("KmsKeyId")):
        data["KmsKeyId"] = key
    tags = tag_dict(params.get("Tags")) or (source.tags if params.get("CopyTags") else {})
    copy = kind.create(aws, name, data, tags)
    copy.memory |= pick(source.memory, "source_tags")
    return {kind.noun: with_tags(aws, copy)}


@rds
def copy_db_snapshot(aws: Region, params: Json) -> Json:
    return _copy(aws, SNAPSHOT, params)


@rds
def copy_db_cluster_snapshot(aws: Region, params: Json) -> Json:
    return _copy(aws, CLUSTER_SNAPSHOT, params)
