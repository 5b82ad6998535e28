"""Trails, and the history of CreateCluster and DeleteCluster. No trail delivers anything."""

import json
from collections.abc import Iterator
from datetime import datetime

from ..cloud import Json, Region, Thing
from ..cloudtrail import cloudtrail_event
from ..errors import AwsError
from .registry import answers, pick

cloudtrail = answers("cloudtrail")
TRAIL = "cloudtrail:trail"
HISTORY_DAYS = 90
EVERYTHING = {"EventSelectors": [{"ReadWriteType": "All", "IncludeManagementEvents": True}]}


def _covering(aws: Region) -> list[Thing]:
    trails = [trail for region in list(aws.cloud.regions.values()) for trail in region.all(TRAIL)]
    return [trail for trail in trails if trail.region == aws.name or trail.data["IsMultiRegionTrail"]]


def _trail(aws: Region, name: str) -> Thing:
    """Outside its home region, a trail answers only to its ARN."""
    if trail := aws.find(TRAIL, name) or next((one for one in _covering(aws) if one.arn == name), None):
        return trail
    raise AwsError("TrailNotFoundException", f"Unknown trail: {name}")


@cloudtrail
def create_trail(aws: Region, params: Json) -> Json:
    name = params["Name"]
    arn = aws.arn("cloudtrail", f"trail/{name}")
    data = {
        "TrailARN": arn,
        "IsMultiRegionTrail": False,
        **pick(params, "Name", "S3BucketName", "IsMultiRegionTrail"),
    }
    aws.add(TRAIL, name, arn, {**data, "HomeRegion": aws.name}, {}, logging=False, selectors=EVERYTHING)
    return data


@cloudtrail
def describe_trails(aws: Region, params: Json) -> Json:
    trails = _covering(aws) if params.get("includeShadowTrails", True) else aws.all(TRAIL)
    return {"trailList": [trail.data for trail in trails]}


@cloudtrail
def start_logging(aws: Region, params: Json) -> None:
    _trail(aws, params["Name"]).notes["logging"] = True


@cloudtrail
def stop_logging(aws: Region, params: Json) -> None:
    _trail(aws, params["Name"]).notes["logging"] = False


@cloudtrail
def get_trail_status(aws: Region, params: Json) -> Json:
    return {"IsLogging": _trail(aws, params["Name"]).notes["logging"]}


@cloudtrail
def put_event_selectors(aws: Region, params: Json) -> None:
    _trail(aws, params["TrailName"]).notes["selectors"] = pick(
        params, "EventSelectors", "AdvancedEventSelectors"
    )


@cloudtrail
def get_event_selectors(aws: Region, params: Json) -> Json:
    trail = _trail(aws, params["TrailName"])
    return {"TrailARN": trail.arn, **trail.notes["selectors"]}


def _creations(aws: Region) -> Iterator[tuple[datetime, Json]]:
    for one in (*aws.all("eks:cluster"), *aws.departed.values()):
        if one.kind == "eks:cluster":
            yield one.data["createdAt"], {"requestParameters": {"name": one.id, "tags": one.tags}}


def _deletions(aws: Region) -> Iterator[tuple[datetime, Json]]:
    for call in aws.cloud.calls:
        if (call.region, call.service, call.operation) == (aws.name, "eks", "DeleteCluster"):
            yield call.time, cloudtrail_event(call)["detail"]


HISTORIES = {"CreateCluster": _creations, "DeleteCluster": _deletions}


@cloudtrail
def lookup_events(aws: Region, params: Json) -> Json:
    match params.get("LookupAttributes"):
        case [{"AttributeKey": "EventName", "AttributeValue": name}] if name in HISTORIES:
            history = sorted(HISTORIES[name](aws), key=lambda pair: pair[0])
        case _:
            raise AwsError("NotSimulated", f"The simulator's history holds only {' and '.join(HISTORIES)}.")
    events = [
        {
            "EventName": name,
            "EventSource": "eks.amazonaws.com",
            "EventTime": time,
            "CloudTrailEvent": json.dumps(record),
        }
        for time, record in reversed(history)
        if (aws.now() - time).days < HISTORY_DAYS
    ]
    return {"Events": events}
