"""Parameter groups of instances and of clusters, which answer the same calls with the same codes."""

from collections.abc import Callable

from ...cloud import Json, Region, Thing
from ...deleting import removed_by
from ...errors import AwsError
from ..registry import answers, pick, tag_dict
from .family import CLUSTER, INSTANCE, Kind

_CODES = ("DBParameterGroupNotFound", "DBParameterGroupAlreadyExists")
PARAMETER_GROUP = Kind("pg", "DBParameterGroup", "DBParameterGroupName", *_CODES)
CLUSTER_PARAMETER_GROUP = Kind(
    "cluster-pg", "DBClusterParameterGroup", "DBClusterParameterGroupName", *_CODES
)


def chosen(aws: Region, kind: Kind, params: Json, engine: str) -> str:
    """The group that a request names, or else the engine's default, which is RDS's own."""
    name: str = params.get(kind.id_field) or f"default.{engine}"
    return name if name.startswith("default.") else kind.get(aws, name).id


def _answer_for(kind: Kind, stem: str, users: Callable[[Region, str], list[Thing]]) -> None:
    kind.described_by(f"describe_{stem}_groups")
    removed_by(kind.name, f"delete_{stem}_group", kind.id_field)

    @answers("rds", f"create_{stem}_group")
    def create(aws: Region, params: Json) -> Json:
        data, tags = pick(params, "DBParameterGroupFamily", "Description"), tag_dict(params.get("Tags"))
        return {kind.noun: kind.create(aws, params[kind.id_field], data, tags, parameters={}).data}

    @answers("rds", f"modify_{stem}_group")
    def modify(aws: Region, params: Json) -> Json:
        group = kind.named_in(aws, params)
        for parameter in params["Parameters"]:
            group.notes["parameters"][parameter["ParameterName"]] = {**parameter, "Source": "user"}
        return {kind.id_field: group.id}

    @answers("rds", f"reset_{stem}_group")
    def reset(aws: Region, params: Json) -> Json:
        group = kind.named_in(aws, params)
        named = [parameter["ParameterName"] for parameter in params.get("Parameters", [])]
        for name in list(group.notes["parameters"]) if params.get("ResetAllParameters") else named:
            group.notes["parameters"].pop(name, None)
        return {kind.id_field: group.id}

    @answers("rds", f"describe_{stem}s")
    def describe_parameters(aws: Region, params: Json) -> Json:
        changed = kind.named_in(aws, params).notes["parameters"].values()
        return {"Parameters": list(changed) if params.get("Source", "user") == "user" else []}

    @answers("rds", f"delete_{stem}_group")
    def delete(aws: Region, params: Json) -> None:
        group = kind.named_in(aws, params)
        if users(aws, group.id):
            message = f"One or more databases are still members of this parameter group {group.id}"
            raise AwsError("InvalidDBParameterGroupState", f"{message}, so the group cannot be deleted")
        aws.remove(group)


def _instances_in(aws: Region, name: str) -> list[Thing]:
    return [db for db in INSTANCE.all(aws) if db.data["DBParameterGroups"][0]["DBParameterGroupName"] == name]


def _clusters_in(aws: Region, name: str) -> list[Thing]:
    return CLUSTER.all(aws, DBClusterParameterGroup=name)


_answer_for(PARAMETER_GROUP, "db_parameter", _instances_in)
_answer_for(CLUSTER_PARAMETER_GROUP, "db_cluster_parameter", _clusters_in)
