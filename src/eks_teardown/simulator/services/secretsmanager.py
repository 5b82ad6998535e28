"""Secrets. moto holds their values; here are their names, tags, times and recovery windows."""

from datetime import timedelta
from typing import Any

from .. import moto_services
from ..cloud import Json, Region, Thing
from ..deleting import removes
from ..errors import AwsError
from .registry import amends, drop_tags, pick, tag_dict, tag_list

secrets = amends("secretsmanager")
SECRET = "secretsmanager:secret"
USUAL_WINDOW = 30


def _secret(aws: Region, params: Json) -> Thing:
    for secret in aws.all(SECRET):
        if params["SecretId"] in (secret.arn, secret.data["Name"]):
            return secret
    raise AwsError("ResourceNotFoundException", "Secrets Manager can't find the specified secret.")


def _held(secret: Thing) -> Any:
    return moto_services.backend("secretsmanager", secret.region).describe_secret(secret.data["Name"])


@secrets
def create_secret(aws: Region, params: Json) -> Json:
    name, backend = params["Name"], moto_services.backend("secretsmanager", aws.name)
    for other in aws.all(SECRET, Name=name):
        if "DeletedDate" in other.data:
            message = "You can't create this secret because a secret with this name is already scheduled"
            raise AwsError("InvalidRequestException", f"{message} for deletion.")
        raise AwsError("ResourceExistsException", f"The secret {name} already exists.")
    values = (params.get("SecretString"), params.get("SecretBinary"))
    backend.create_secret(name, *values, None, None, None, params.get("ClientRequestToken"), [], False)
    id = f"{name}-{aws.cloud.hex(6)}"
    arn = aws.arn("secretsmanager", f"secret:{id}")
    data = {"ARN": arn, "CreatedDate": aws.now(), **pick(params, "Name", "Description", "KmsKeyId")}
    if replicas := params.get("AddReplicaRegions"):  # the replicas themselves are not modelled
        data["ReplicationStatus"] = [{"Region": one["Region"], "Status": "InSync"} for one in replicas]
        data["PrimaryRegion"] = aws.name
    secret = aws.add(SECRET, id, arn, data, tag_dict(params.get("Tags")))
    _held(secret).arn = arn
    secret.when_gone.append(lambda: backend.secrets.pop(name))
    return pick(data, "ARN", "Name")


@secrets
def describe_secret(aws: Region, params: Json) -> Json:
    secret = _secret(aws, params)
    versions = pick(_held(secret).to_dict(), "VersionIdsToStages")
    return {**secret.data, **versions, "Tags": tag_list(secret.tags) or None}


@secrets
def list_secrets(aws: Region, params: Json) -> Json:
    listed = (
        s for s in aws.all(SECRET) if params.get("IncludePlannedDeletion") or "DeletedDate" not in s.data
    )
    return {"SecretList": [{**secret.data, "Tags": tag_list(secret.tags) or None} for secret in listed]}


@secrets
def rotate_secret(aws: Region, params: Json) -> Json:
    """It only notes the function, as none runs here."""
    secret = _secret(aws, params)
    secret.data |= {"RotationEnabled": True, **pick(params, "RotationLambdaARN", "RotationRules")}
    return pick(secret.data, "ARN", "Name")


@amends("secretsmanager", "tag_resource", "untag_resource")
def change_tags(aws: Region, params: Json) -> None:
    tags = _secret(aws, params).tags
    tags.update(tag_dict(params.get("Tags")))
    drop_tags(tags, params.get("TagKeys", []))


@secrets
def delete_secret(aws: Region, params: Json) -> Json:
    is_forced, days = params.get("ForceDeleteWithoutRecovery"), params.get("RecoveryWindowInDays")
    if days is not None and (is_forced or not 7 <= days <= 30):
        raise AwsError("InvalidParameterException", "RecoveryWindowInDays is 7 to 30, and excludes force.")
    try:
        secret = _secret(aws, params)
    except AwsError:
        if is_forced:
            return {"Name": params["SecretId"], "DeletionDate": aws.now()}
        raise
    if "ReplicationStatus" in secret.data or "OwningService" in secret.data:
        raise AwsError("InvalidRequestException", "The secret has replicas, or another service manages it.")
    if "DeletedDate" in secret.data and not is_forced:
        raise AwsError("InvalidRequestException", "The secret is marked for deletion.")
    wait = aws.durations.secret_purge if is_forced else (days or USUAL_WINDOW) * 86400
    secret.data["DeletedDate"] = asked = aws.now()
    _held(secret).delete(asked.timestamp())
    aws.later(wait, lambda: aws.remove(secret) if secret.data.get("DeletedDate") is asked else None)
    return {**pick(secret.data, "ARN", "Name"), "DeletionDate": asked + timedelta(seconds=wait)}


@secrets
def restore_secret(aws: Region, params: Json) -> Json:
    secret = _secret(aws, params)
    secret.data.pop("DeletedDate", None)
    _held(secret).restore()
    return pick(secret.data, "ARN", "Name")


@removes(SECRET)
def _remove(client: Any, secret: Thing) -> None:
    days = secret.memory.get("recovery_window")
    how = {"RecoveryWindowInDays": days} if days else {"ForceDeleteWithoutRecovery": True}
    client.delete_secret(SecretId=secret.arn, **how)
