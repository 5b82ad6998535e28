"""A cluster and its children: finding them, and their tags. A child's id is `cluster/name`."""

from ...cloud import Json, Region, Thing
from ...errors import AwsError
from ..registry import answers, drop_tags

CLUSTER, NODEGROUP, FARGATE = "eks:cluster", "eks:nodegroup", "eks:fargateprofile"
ADDON, CAPABILITY, POD_IDENTITY = "eks:addon", "eks:capability", "eks:podidentityassociation"
ACCESS_ENTRY, IDENTITY_PROVIDER = "eks:access-entry", "eks:identityproviderconfig"
CHILD_KINDS = (NODEGROUP, FARGATE, ADDON, CAPABILITY, POD_IDENTITY, ACCESS_ENTRY, IDENTITY_PROVIDER)
NOUNS = {NODEGROUP: "node group", FARGATE: "Fargate Profile"}


def in_use(message: str) -> AwsError:
    return AwsError("ResourceInUseException", message, 409)


def get_cluster(aws: Region, name: str, *, either_form: bool = False) -> Thing:
    if cluster := aws.find(CLUSTER, name):
        return cluster
    message = f"No cluster found for name: {name}."
    if either_form and aws.switches.cluster_not_found == "client_exception":
        raise AwsError("ClientException", message)
    raise AwsError("ResourceNotFoundException", message, 404)


def children(aws: Region, kind: str, cluster_name: str) -> list[Thing]:
    return aws.all(kind, clusterName=get_cluster(aws, cluster_name).id)


def names(things: list[Thing]) -> list[str]:
    return [thing.id.partition("/")[2] for thing in things]


def get_child(aws: Region, kind: str, cluster_name: str, name: str) -> Thing:
    if child := aws.find(kind, f"{get_cluster(aws, cluster_name).id}/{name}"):
        return child
    raise AwsError(
        "ResourceNotFoundException", f"No {NOUNS.get(kind, kind[4:])} found for name: {name}.", 404
    )


def refuse_unless_active(cluster: Thing) -> None:
    if cluster.data["status"] not in ("ACTIVE", "UPDATING"):
        raise AwsError("InvalidRequestException", f"Cluster '{cluster.id}' is not in ACTIVE status")


def add_child(aws: Region, kind: str, name: str, arn_field: str, params: Json, data: Json) -> Thing:
    cluster = get_cluster(aws, params["clusterName"])
    id = f"{cluster.id}/{name}"
    refuse_unless_active(cluster)
    if aws.find(kind, id):
        raise in_use(
            f"{NOUNS.get(kind, kind[4:])} already exists with name {name} and cluster name {cluster.id}"
        )
    is_typed = kind in (CAPABILITY, IDENTITY_PROVIDER)
    path = f"{cluster.id}/{params['type'].lower()}/{name}" if is_typed else id
    arn = aws.arn("eks", f"{kind[4:]}/{path}/{aws.cloud.uuid()}")
    common = {arn_field: arn, "clusterName": cluster.id, "createdAt": aws.now()}
    return aws.add(kind, id, arn, common | data, params.get("tags", {}))


def show(thing: Thing) -> Json:
    return {**thing.data, "tags": thing.tags}


def pass_through(aws: Region, thing: Thing, status: str, seconds: float, then: str = "ACTIVE") -> None:
    def finish() -> None:
        if thing.data["status"] == status:
            thing.data["status"] = then

    thing.data["status"] = status
    aws.later(seconds, finish)


def is_updating(cluster: Thing) -> bool:
    return cluster.data["status"] == "UPDATING" or bool(cluster.memory.get("hidden_update"))


def refuse_if_protected(cluster: Thing, text: str) -> None:
    if cluster.data["deletionProtection"] and cluster.data["status"] in ("ACTIVE", "UPDATING"):
        explicit = f"Cluster {cluster.id} has deletion protection enabled."
        raise AwsError(
            "InvalidRequestException", explicit if text == "explicit" else "The request is not valid."
        )


def child_to_delete(aws: Region, kind: str, cluster_name: str, name: str) -> Thing:
    child = get_child(aws, kind, cluster_name, name)
    if aws.switches.protection_stops_children:
        refuse_if_protected(get_cluster(aws, cluster_name), aws.switches.protection_error_text)
    return child


@answers("eks", "list_tags_for_resource", "tag_resource", "untag_resource")
def read_or_change_tags(aws: Region, params: Json) -> Json | None:
    for thing in (thing for kind in (CLUSTER, *CHILD_KINDS) for thing in aws.all(kind)):
        if thing.arn == params["resourceArn"]:
            thing.tags.update(params.get("tags", {}))
            drop_tags(thing.tags, params.get("tagKeys", []))
            return {"tags": thing.tags} if len(params) == 1 else None
    raise AwsError("NotFoundException", f"Resource {params['resourceArn']} was not found.", 404)
