"""Parameters, whose values moto holds, and the public ones in which AWS names its newest images."""

import hashlib
import re
from typing import Any

from .. import moto_services
from ..cloud import Json, Region, Thing
from ..deleting import removes
from ..errors import AwsError
from .registry import amends, drop_tags, pick, tag_dict, tag_list

ssm = amends("ssm")
PARAMETER = "ssm:parameter"
NODE_IMAGE = re.compile(r"/aws/service/(?:eks/optimized-ami/|bottlerocket/aws-k8s-)([\d.]+)\b.*")
LINUX_IMAGES = "/aws/service/ami-amazon-linux-latest/"


def _public_value(region: str, name: str) -> str | None:
    node = NODE_IMAGE.fullmatch(name)
    if node and name.endswith("_version"):
        return f"{node[1]}.0-20250101"
    if (node and name.endswith("/image_id")) or name.startswith(LINUX_IMAGES):
        return f"ami-{hashlib.sha256(f'{region}{name}'.encode()).hexdigest()[:17]}"
    return None


@ssm
def get_parameter(aws: Region, params: Json) -> Json:
    name = params["Name"]
    if value := _public_value(aws.name, name):
        arn = f"arn:aws:ssm:{aws.name}::parameter{name}"
        return {"Parameter": {"Name": name, "ARN": arn, "Type": "String", "Value": value, "Version": 1}}
    with moto_services.errors_as_aws():
        stored = moto_services.backend("ssm", aws.name).get_parameter(name)
    if stored is None:
        raise AwsError("ParameterNotFound", f"Parameter {name} not found.")
    return {"Parameter": stored.response_object(params.get("WithDecryption", False), aws.name)}


def _parameter(aws: Region, name: str, code: str) -> Thing:
    if parameter := aws.find(PARAMETER, name.removeprefix("/")):
        return parameter
    raise AwsError(code, f"Parameter {name} not found.")


@ssm
def put_parameter(aws: Region, params: Json) -> Json:
    id, backend = params["Name"].removeprefix("/"), moto_services.backend("ssm", aws.name)
    parameter, last = aws.find(PARAMETER, id), aws.departed.get((PARAMETER, id))
    is_barred = last and aws.seconds_since_gone(last) < aws.durations.parameter_name_bar
    if (parameter and not params.get("Overwrite")) or (is_barred and not parameter):
        raise AwsError("ParameterAlreadyExists", "The parameter already exists.")
    data = {"Tier": "Standard", "DataType": "text", **(parameter.data if parameter else {})}
    data |= pick(params, "Name", "Type", "KeyId", "Description", "Tier")
    name, kind, key = data["Name"], data["Type"], data.get("KeyId")
    held = backend.put_parameter(name, None, params["Value"], kind, None, key, True, None, "text", None, None)
    data |= {"ARN": aws.arn("ssm", f"parameter/{id}"), "Version": held.version, "LastModifiedDate": aws.now()}
    if parameter:
        parameter.data.update(data)
        aws.adopt(parameter)
    else:
        parameter = aws.add(PARAMETER, id, data["ARN"], data, tag_dict(params.get("Tags")))
        parameter.when_gone.append(lambda: backend.delete_parameter(name))
    return pick(data, "Version", "Tier")


@ssm
def describe_parameters(aws: Region, params: Json) -> Json:
    found = [parameter.data for parameter in aws.all(PARAMETER)]
    for wanted in params.get("ParameterFilters", []):
        if (wanted["Key"], wanted.get("Option", "Equals")) != ("Name", "Equals"):
            raise AwsError("NotSimulated", "The simulator filters parameters only by their whole name.")
        found = [parameter for parameter in found if parameter["Name"] in wanted["Values"]]
    return {"Parameters": found}


@ssm
def list_tags_for_resource(aws: Region, params: Json) -> Json:
    return {"TagList": tag_list(_parameter(aws, params["ResourceId"], "InvalidResourceId").tags)}


@amends("ssm", "add_tags_to_resource", "remove_tags_from_resource")
def change_tags(aws: Region, params: Json) -> None:
    tags = _parameter(aws, params["ResourceId"], "InvalidResourceId").tags
    tags.update(tag_dict(params.get("Tags")))
    drop_tags(tags, params.get("TagKeys", []))


@ssm
def delete_parameter(aws: Region, params: Json) -> None:
    aws.remove(_parameter(aws, params["Name"], "ParameterNotFound"))


@ssm
def delete_parameters(aws: Region, params: Json) -> Json:
    found = {name: aws.find(PARAMETER, name.removeprefix("/")) for name in params["Names"]}
    for parameter in filter(None, found.values()):
        aws.remove(parameter)
    deleted, invalid = ([name for name in found if bool(found[name]) is went] for went in (True, False))
    return {"DeletedParameters": deleted or None, "InvalidParameters": invalid or None}


@removes(PARAMETER)
def _remove(client: Any, parameter: Thing) -> None:
    client.delete_parameter(Name=parameter.data["Name"])
