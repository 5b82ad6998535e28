"""A `DeleteCluster` that EKS refused, as CloudTrail hands it to EventBridge.

The message's text is no part of the match: the execution asks EKS what is in the way.
"""

from collections.abc import Collection
from typing import Any

from eks_teardown.documents.request import Source
from eks_teardown.errors import BadInput, quoted
from eks_teardown.triggers.notice import Ignored, Notice
from eks_teardown.triggers.payload import text_at
from eks_teardown.values.names import parse_account, parse_cluster, parse_region
from eks_teardown.values.times import parse_time

_ENVELOPE = {"source": "aws.eks", "detail-type": "AWS API Call via CloudTrail"}
# Twenty operations share the error code, and other services have a DeleteCluster too.
_CALL = {
    "eventSource": "eks.amazonaws.com",
    "eventName": "DeleteCluster",
    "errorCode": "ResourceInUseException",
}
_DETAIL_LIMIT = 300


def pattern(own_roles: Collection[str]) -> dict[str, Any]:
    # `anything-but` does not match a missing field, and an IAM user has no session issuer.
    not_ours = [{"anything-but": list(own_roles)}, {"exists": False}]
    caller = {"userIdentity": {"sessionContext": {"sessionIssuer": {"arn": not_ours}}}}
    call = {key: [value] for key, value in _CALL.items()}
    return {**{key: [value] for key, value in _ENVELOPE.items()}, "detail": call | caller}


def recognises(event: object) -> bool:
    return all(text_at(event, key) == value for key, value in _ENVELOPE.items())


def in_envelope(record: dict[str, Any]) -> dict[str, Any]:
    return {**_ENVELOPE, "detail": record}


def read(event: dict[str, Any], own_roles: Collection[str]) -> Notice | Ignored:
    call = event.get("detail")
    if any(text_at(call, key) != value for key, value in _CALL.items()):
        return Ignored("It is not a DeleteCluster that EKS refused because the cluster is in use.")
    role = text_at(call, "userIdentity", "sessionContext", "sessionIssuer", "arn")
    if role and role in own_roles:
        return Ignored("The refused call was our own.")

    name = text_at(call, "requestParameters", "name") or text_at(call, "requestParameters", "clusterName")
    if not name:
        raise BadInput("detail.requestParameters.name: the event names no cluster.")
    at = parse_time(time := text_at(call, "eventTime"))
    if at is None:
        raise BadInput(f"detail.eventTime: {quoted(time)} is not a time.")
    caller = text_at(call, "userIdentity", "arn") or "an unknown caller"
    message = text_at(call, "errorMessage") or text_at(call, "responseElements", "message")
    return Notice(
        cluster=parse_cluster(name, "detail.requestParameters.name").name,
        source=Source.REFUSED_DELETE,
        at=at,
        occurrence=text_at(call, "eventID") or text_at(event, "id"),
        detail=f"{message or _CALL['errorCode']} (called by {caller})"[:_DETAIL_LIMIT],
        # A forwarded event keeps the place where the call was made.
        region=parse_region(text_at(call, "awsRegion") or event.get("region")),
        account=parse_account(text_at(call, "recipientAccountId") or event.get("account")),
    )
