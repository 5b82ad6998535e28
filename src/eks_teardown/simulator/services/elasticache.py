"""ElastiCache: replication groups, cache clusters, and the groups that they stand in."""

from dataclasses import dataclass
from typing import Any

from ..cloud import Json, Region, Thing
from ..deleting import removed_by
from ..errors import AwsError
from .ec2 import interfaces
from .ec2.kinds import SUBNET
from .registry import answers, drop_tags, pick, tag_dict, tag_list

elasticache = answers("elasticache")
# As DeleteCacheCluster's own refusal lists them, and a group that was never built.
DELETABLE = (
    "available",
    "failed",
    "incompatible-parameters",
    "incompatible-network",
    "restore-failed",
    "create-failed",
)


@dataclass
class Kind:
    type: str  # as in its ARN
    noun: str  # as in the API's field names
    stem: str  # as in boto3's methods
    id_field: str
    not_found_code: str
    duplicate_code: str

    def __post_init__(self) -> None:
        self.name = f"elasticache:{self.type}"
        removed_by(self.name, f"delete_{self.stem}", self.id_field)
        answers("elasticache", f"describe_{self.stem}s")(lambda aws, params: self._describe(aws, params))

    def get(self, aws: Region, name: str) -> Thing:
        if thing := aws.find(self.name, name.lower()):
            return thing
        raise AwsError(self.not_found_code, f"{self.noun} {name} not found.", 404)

    def refuse_duplicate(self, aws: Region, name: str) -> None:
        if aws.find(self.name, name.lower()):
            raise AwsError(self.duplicate_code, f"{self.noun} {name} already exists.")

    def create(self, aws: Region, name: str, data: Json, params: Json, **notes: Any) -> Thing:
        self.refuse_duplicate(aws, name)
        name = name.lower()
        arn = aws.arn("elasticache", f"{self.type}:{name}")
        data = {**data, self.id_field: name, "ARN": arn}
        return aws.add(self.name, name, arn, data, tag_dict(params.get("Tags")), **notes)

    def _describe(self, aws: Region, params: Json) -> Json:
        name = params.get(self.id_field)
        return {f"{self.noun}s": [t.data for t in ([self.get(aws, name)] if name else aws.all(self.name))]}


GROUP = Kind(
    "replicationgroup",
    "ReplicationGroup",
    "replication_group",
    "ReplicationGroupId",
    "ReplicationGroupNotFoundFault",
    "ReplicationGroupAlreadyExists",
)
CLUSTER = Kind(
    "cluster",
    "CacheCluster",
    "cache_cluster",
    "CacheClusterId",
    "CacheClusterNotFound",
    "CacheClusterAlreadyExists",
)
SUBNET_GROUP = Kind(
    "subnetgroup",
    "CacheSubnetGroup",
    "cache_subnet_group",
    "CacheSubnetGroupName",
    "CacheSubnetGroupNotFoundFault",
    "CacheSubnetGroupAlreadyExists",
)
PARAMETER_GROUP = Kind(
    "parametergroup",
    "CacheParameterGroup",
    "cache_parameter_group",
    "CacheParameterGroupName",
    "CacheParameterGroupNotFound",
    "CacheParameterGroupAlreadyExists",
)
KINDS = {kind.type: kind for kind in (GROUP, CLUSTER, SUBNET_GROUP, PARAMETER_GROUP)}


def _status_field(cache: Thing) -> str:
    return "Status" if cache.kind == GROUP.name else "CacheClusterStatus"


def _status(thing: Thing) -> str:
    return str(thing.data.get(_status_field(thing), "available"))


def _taggable(aws: Region, params: Json) -> Thing:
    """Tags are hidden unless it and its members are available (terraform-provider-aws#33859, #44811)."""
    *_, type, name = params["ResourceName"].split(":")
    if type not in KINDS:
        raise AwsError("InvalidARN", f"{params['ResourceName']} is not a valid ARN.")
    thing = KINDS[type].get(aws, name)
    if all(_status(one) == "available" for one in (thing, *_members(aws, thing))):
        return thing
    if thing.kind == CLUSTER.name:
        raise AwsError(CLUSTER.not_found_code, f"{name} is either not present or not available.", 404)
    message = "Cluster not in available state to perform tagging operations."
    raise AwsError("InvalidReplicationGroupState", message)


@answers("elasticache", "list_tags_for_resource", "add_tags_to_resource", "remove_tags_from_resource")
def tags(aws: Region, params: Json) -> Json:
    thing = _taggable(aws, params)
    if "Tags" in params or "TagKeys" in params:
        for one in (thing, *_members(aws, thing)):
            one.tags.update(tag_dict(params.get("Tags")))
            drop_tags(one.tags, params.get("TagKeys", []))
    return {"TagList": tag_list(thing.tags)}


@elasticache
def create_cache_subnet_group(aws: Region, params: Json) -> Json:
    subnets = [SUBNET.get(aws, id) for id in params["SubnetIds"]]
    data = pick(params, "CacheSubnetGroupDescription") | pick(subnets[0].data, "VpcId")
    data["Subnets"] = [{"SubnetIdentifier": subnet.id} for subnet in subnets]
    return {SUBNET_GROUP.noun: SUBNET_GROUP.create(aws, params[SUBNET_GROUP.id_field], data, params).data}


@elasticache
def delete_cache_subnet_group(aws: Region, params: Json) -> None:
    group = SUBNET_GROUP.get(aws, params[SUBNET_GROUP.id_field])
    if aws.all(CLUSTER.name, CacheSubnetGroupName=group.id):
        raise AwsError("CacheSubnetGroupInUse", f"Cache subnet group {group.id} is currently in use.")
    aws.remove(group)


@elasticache
def create_cache_parameter_group(aws: Region, params: Json) -> Json:
    data = pick(params, "CacheParameterGroupFamily", "Description")
    group = PARAMETER_GROUP.create(aws, params[PARAMETER_GROUP.id_field], data, params)
    return {PARAMETER_GROUP.noun: group.data}


@elasticache
def modify_cache_parameter_group(aws: Region, params: Json) -> Json:
    group = PARAMETER_GROUP.get(aws, params[PARAMETER_GROUP.id_field])
    changes = {one["ParameterName"]: one["ParameterValue"] for one in params["ParameterNameValues"]}
    group.notes.setdefault("parameters", {}).update(changes)
    return pick(group.data, PARAMETER_GROUP.id_field)


@elasticache
def describe_cache_parameters(aws: Region, params: Json) -> Json:
    """Only what the user has set is modelled, and none of the engine's defaults."""
    group = PARAMETER_GROUP.get(aws, params[PARAMETER_GROUP.id_field])
    values = group.notes.get("parameters", {}) if params.get("Source", "user") == "user" else {}
    rows = [{"ParameterName": name, "ParameterValue": values[name], "Source": "user"} for name in values]
    return {"Parameters": rows}


@elasticache
def delete_cache_parameter_group(aws: Region, params: Json) -> None:
    group = PARAMETER_GROUP.get(aws, params[PARAMETER_GROUP.id_field])
    if aws.all(CLUSTER.name, CacheParameterGroup={PARAMETER_GROUP.id_field: group.id}):
        message = f"One or more cache clusters are still members of this parameter group {group.id}."
        raise AwsError("InvalidCacheParameterGroupState", message)
    aws.remove(group)


def _members(aws: Region, cache: Thing) -> list[Thing]:
    return aws.all(CLUSTER.name, ReplicationGroupId=cache.id) if cache.kind == GROUP.name else []


def _launch(aws: Region, name: str, params: Json) -> Thing:
    CLUSTER.refuse_duplicate(aws, name)
    subnets, groups = SUBNET_GROUP.get(aws, params[SUBNET_GROUP.id_field]), params.get("SecurityGroupIds", [])
    given = params.get(PARAMETER_GROUP.id_field) or "default.redis7"
    parameters = given if given.startswith("default.") else PARAMETER_GROUP.get(aws, given).id
    data = pick(params, "CacheNodeType", "Engine", "ReplicationGroupId") | {
        "NumCacheNodes": params.get("NumCacheNodes", 1),
        "CacheClusterCreateTime": aws.now(),
        "CacheSubnetGroupName": subnets.id,
        "CacheParameterGroup": {PARAMETER_GROUP.id_field: parameters},
        "SecurityGroups": [{"SecurityGroupId": group, "Status": "active"} for group in groups],
    }
    if params.get("Engine") == "memcached":
        data["ConfigurationEndpoint"] = {"Address": f"{name.lower()}.cfg.{aws.name}.cache.invalid"}
    subnet = subnets.data["Subnets"][-1]["SubnetIdentifier"]
    description = f"ElastiCache {name.lower()}"
    interface = interfaces.service_interface(aws, subnet, groups, description, "amazon-elasticache")
    cluster = _being_created(aws, CLUSTER.create(aws, name, data, params))
    interfaces.goes_after(aws, cluster, interface)
    return cluster


def _being_created(aws: Region, cache: Thing) -> Thing:
    cache.data[_status_field(cache)] = "creating"
    aws.later(aws.durations.cache_create, lambda: cache.data.update({_status_field(cache): "available"}))
    return cache


@elasticache
def create_cache_cluster(aws: Region, params: Json) -> Json:
    return {CLUSTER.noun: _launch(aws, params[CLUSTER.id_field], params).data}


@elasticache
def create_replication_group(aws: Region, params: Json) -> Json:
    name = params[GROUP.id_field].lower()
    GROUP.refuse_duplicate(aws, name)
    numbers = range(1, params.get("NumCacheClusters", 1) + 1)
    members = [_launch(aws, f"{name}-{n:03}", {**params, GROUP.id_field: name}) for n in numbers]
    data = pick(params, "CacheNodeType", "Engine", "KmsKeyId", "AtRestEncryptionEnabled") | {
        "Description": params["ReplicationGroupDescription"],
        "MemberClusters": [member.id for member in members],
        "ReplicationGroupCreateTime": aws.now(),
        "NodeGroups": [
            {
                "NodeGroupId": "0001",
                "PrimaryEndpoint": {"Address": f"{name}.{aws.name}.cache.invalid", "Port": 6379},
            }
        ],
    }
    group = _being_created(aws, GROUP.create(aws, name, data, params))
    group.memory["nodes"] = members
    return {GROUP.noun: group.data}


def _start_deleting(aws: Region, cache: Thing, params: Json, busy: str) -> Json:
    if params.get("FinalSnapshotIdentifier") or params.get("RetainPrimaryCluster"):
        raise AwsError("NotSimulated", "The simulator keeps nothing of a cache.")
    if _status(cache) not in DELETABLE:
        raise AwsError(busy, f"{cache.id} has status {_status(cache)}, which is not valid for deletion.")
    going = [*_members(aws, cache), cache]
    for one in going:
        one.data[_status_field(one)] = "deleting"
    if cache.kind == GROUP.name:
        cache.data |= dict.fromkeys(("MemberClusters", "CacheNodeType"))
    aws.later(aws.durations.cache_delete, lambda: list(map(aws.remove, going)))
    return cache.data


@elasticache
def delete_replication_group(aws: Region, params: Json) -> Json:
    group = GROUP.get(aws, params[GROUP.id_field])
    return {GROUP.noun: _start_deleting(aws, group, params, "InvalidReplicationGroupState")}


@elasticache
def delete_cache_cluster(aws: Region, params: Json) -> Json:
    """A replica can be taken from its group, but not the primary."""
    cluster = CLUSTER.get(aws, params[CLUSTER.id_field])
    if GROUP.id_field in cluster.data and cluster.id.endswith("-001"):
        raise AwsError("InvalidCacheClusterState", f"{cluster.id} is serving as primary for its group.")
    return {CLUSTER.noun: _start_deleting(aws, cluster, params, "InvalidCacheClusterState")}
