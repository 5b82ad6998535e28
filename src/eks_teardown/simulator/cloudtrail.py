"""The event that EventBridge would deliver for a call. Synthetic: assembled from AWS's samples."""

import uuid
from dataclasses import replace

from .calls import Call, Json
from .history.record import Record
from .identities import ACCOUNT


def cloudtrail_event(call: Call, *, role: str | None = None) -> Json:
    """`role` replaces the caller's role ARN."""
    call = replace(call, event_id=call.event_id or str(uuid.uuid5(uuid.NAMESPACE_OID, repr(call))))
    if role:
        call.caller = role.rpartition("/")[2]
    detail = Record(call, {"Arn": role} if role else None).detail()
    return {
        "version": "0",
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, f"envelope {call.event_id}")),
        "detail-type": "AWS API Call via CloudTrail",
        "source": f"aws.{call.service}",
        "account": ACCOUNT,
        "time": detail["eventTime"],
        "region": detail["awsRegion"],
        "resources": [],
        "detail": detail,
    }
