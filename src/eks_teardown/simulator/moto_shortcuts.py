"""The calls that an execution makes at every step, taken to moto's backends with no HTTP in between."""

import io
from collections.abc import Callable
from typing import Any

from moto.dynamodb.models import dynamodb_backends
from moto.events.models import events_backends
from moto.s3.models import s3_backends
from moto.sns.models import sns_backends

from .calls import Call
from .cloud import ACCOUNT, Json, copy
from .errors import AwsError
from .moto_services import errors_as_aws


def _get_object(_region: str, params: Json) -> Json:
    stored = s3_backends[ACCOUNT]["aws"].get_object(params["Bucket"], params["Key"])
    if stored is None:
        raise AwsError("NoSuchKey", "The specified key does not exist.", 404)
    return {"Body": io.BytesIO(stored.value)}


def _put_object(_region: str, params: Json) -> Json:
    backend: Any = s3_backends[ACCOUNT]["aws"]
    stored = backend.put_object(params["Bucket"], params["Key"], params["Body"])
    stored.set_metadata({"Content-Type": params.get("ContentType", "binary/octet-stream")})
    return {}


def _get_item(region: str, params: Json) -> Json:
    item = dynamodb_backends[ACCOUNT][region].get_item(params["TableName"], params["Key"])
    return {"Item": item.to_json()["Attributes"]} if item else {}


def _put_item(region: str, params: Json) -> Json:
    dynamodb_backends[ACCOUNT][region].put_item(
        params["TableName"],
        copy(params["Item"]),
        condition_expression=params.get("ConditionExpression"),
        expression_attribute_names=params.get("ExpressionAttributeNames", {}),
        expression_attribute_values=params.get("ExpressionAttributeValues", {}),
    )
    return {}


def _publish(region: str, params: Json) -> Json:
    backend = sns_backends[ACCOUNT][region]
    return {
        "MessageId": backend.publish(params["Message"], params["TopicArn"], subject=params.get("Subject"))
    }


def _put_events(region: str, params: Json) -> Json:
    entries = events_backends[ACCOUNT][region].put_events(params["Entries"])
    return {"Entries": entries, "FailedEntryCount": sum("ErrorCode" in entry for entry in entries)}


SHORTCUTS: dict[tuple[str, str], Callable[[str, Json], Json]] = {
    ("s3", "GetObject"): _get_object,
    ("s3", "PutObject"): _put_object,
    ("dynamodb", "GetItem"): _get_item,
    ("dynamodb", "PutItem"): _put_item,
    ("sns", "Publish"): _publish,
    ("events", "PutEvents"): _put_events,
}


def answer(call: Call) -> Json:
    with errors_as_aws():
        return SHORTCUTS[call.service, call.operation](call.region, call.params)
