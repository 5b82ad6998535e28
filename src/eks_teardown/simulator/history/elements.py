"""A call's parameters and reply as CloudTrail spells them, which differs from service to service."""

from datetime import datetime
from typing import Any

from ..api_models import service_model
from ..calls import Call, Json

HIDDEN = "HIDDEN_DUE_TO_SECURITY_REASONS"
# EC2's newer calls are recorded as they travelled, under one key such as `CreateNatGatewayRequest`.
_EC2_AS_SENT = ("NatGateway", "LaunchTemplate", "VpcEndpoint", "FlowLogs", "Fleet")
_EC2_SETS = {
    "TagSpecifications": ("tagSpecificationSet", ""),
    "Resources": ("resourcesSet", "resourceId"),
    "InstanceIds": ("instancesSet", "instanceId"),
    "Groups": ("groupSet", "groupId"),
    "SecurityGroupIds": ("groupSet", "groupId"),
    "NetworkInterfaces": ("networkInterfaceSet", ""),
    "UserIdGroupPairs": ("groups", ""),
    "Tags": ("tagSet", ""),
}
_RENAMED = {
    ("s3", "Bucket"): "bucketName",
    ("sqs", "Attributes"): "attribute",
    ("secretsmanager", "ARN"): "arn",
}
_NOT_YET_IN_A_NEW_CLUSTER = ("endpoint", "identity")


def request_parameters(call: Call) -> Json | None:
    shape, params = _operation(call).input_shape, call.params
    if call.service != "ec2":
        return _camel(call.service, shape, params) or None
    if _is_as_sent(call):
        return {f"{call.operation}Request": _ec2_as_sent(shape, params)}
    spelled: Json = _ec2_request(params)
    if call.operation == "CreateSecurityGroup":
        spelled["groupDescription"] = spelled.pop("description", "")
    if call.operation == "RunInstances":
        moved = [name for name in ("imageId", "minCount", "maxCount", "keyName") if name in spelled]
        spelled["instancesSet"] = {"items": [{name: spelled.pop(name) for name in moved}]}
        if "userData" in spelled:
            spelled["userData"] = "<sensitiveDataRemoved>"
    return spelled


def response_elements(call: Call, request_id: str) -> Json | None:
    shape, reply = _operation(call).output_shape, call.reply or {}
    if call.service == "ec2":
        if _is_as_sent(call):
            body = _ec2_reply(shape, reply, as_sent=True)
            return {f"{call.operation}Response": {"requestId": request_id, **body}}
        return {"requestId": request_id, **(_ec2_reply(shape, reply, as_sent=False) or {"_return": True})}
    spelled: Json = {} if call.service == "s3" else _camel(call.service, shape, reply)
    if call.service in ("rds", "elasticache") and [type(one) for one in spelled.values()] == [dict]:
        (spelled,) = spelled.values()
    if (call.service, call.operation) == ("eks", "CreateCluster") and (cluster := spelled.get("cluster")):
        for name in _NOT_YET_IN_A_NEW_CLUSTER:
            cluster.pop(name, None)
        cluster["certificateAuthority"] = {}
        cluster["resourcesVpcConfig"].pop("clusterSecurityGroupId", None)
    return spelled or None


def error_code(call: Call) -> str:
    """Records name the exception, where the wire has a shorter code."""
    code = call.error_code or ""
    if call.service == "ec2":
        return f"{'Server' if code == 'InternalError' else 'Client'}.{code}"
    if code == "AccessDeniedException":
        return "AccessDenied"
    shape = service_model(call.service).shape_for_error_code(code)
    return str(shape.name) if shape else code


def _operation(call: Call) -> Any:
    return service_model(call.service).operation_model(call.operation)


def _is_as_sent(call: Call) -> bool:
    return any(noun in call.operation for noun in _EC2_AS_SENT)


def _lower(name: str) -> str:
    return name[:1].lower() + name[1:]


def _members(shape: Any, value: Json) -> list[tuple[str, Any, Any]]:
    members = shape.members if shape else {}
    return [(name, members[name], one) for name, one in value.items() if name in members]


def _on_the_wire(shape: Any, value: Json) -> list[tuple[str, Any, Any]]:
    return [(of.serialization.get("name", name), of, one) for name, of, one in _members(shape, value)]


def _camel(service: str, shape: Any, value: Any) -> Any:
    if isinstance(value, dict) and (shape is None or shape.type_name == "structure"):
        return {
            _RENAMED.get((service, name), _lower(name)): (
                HIDDEN if name.endswith("Password") and isinstance(one, str) else _camel(service, member, one)
            )
            for name, member, one in _members(shape, value)
            if member.type_name != "blob"
        }
    if shape.metadata.get("sensitive"):
        return {} if isinstance(value, dict) else HIDDEN
    if isinstance(value, list) and shape.type_name == "list":
        return [_camel(service, shape.member, one) for one in value]
    if isinstance(value, datetime):
        if service == "eks":
            return value.timestamp()
        return f"{value:%b} {value.day}, {value.year} {value.hour % 12 or 12}:{value:%M:%S %p}"
    return value


def _items(rows: list[Any]) -> Json:
    return {"items": rows} if rows else {}


def _ec2_request(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    spelled: Json = {}
    for name, one in value.items():
        if not isinstance(one, list):
            spelled[_lower(name)] = _ec2_request(one)
        elif name == "Tags" and "ResourceType" in value:
            spelled["tags"] = [_ec2_request(tag) for tag in one]
        else:
            key, field = _EC2_SETS.get(name, (_lower(name), ""))
            spelled[key] = _items([{field: row} if field else _ec2_request(row) for row in one])
    return spelled


def _one_or_all(rows: list[Any]) -> Any:
    return rows[0] if len(rows) == 1 else rows


def _ec2_as_sent(shape: Any, value: Any) -> Any:
    if isinstance(value, list):
        rows = (_ec2_as_sent(shape.member, one) for one in value)
        bodies = (row if isinstance(row, dict) else {"content": row} for row in rows)
        return _one_or_all([{"tag": number, **body} for number, body in enumerate(bodies, 1)])
    if not isinstance(value, dict):
        return value
    named = _on_the_wire(shape, value)
    return {name[0].upper() + name[1:]: _ec2_as_sent(member, one) for name, member, one in named}


def _ec2_reply(shape: Any, value: Any, *, as_sent: bool) -> Any:
    if isinstance(value, dict):
        return {
            "_return" if name == "return" else name: _ec2_reply(member, one, as_sent=as_sent)
            for name, member, one in _on_the_wire(shape, value)
        }
    if isinstance(value, list):
        rows = [_ec2_reply(shape.member, one, as_sent=as_sent) for one in value]
        return ({"item": _one_or_all(rows)} if rows else "") if as_sent else _items(rows)
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%dT%H:%M:%S}.000Z" if as_sent else int(value.timestamp()) * 1000
    return value
