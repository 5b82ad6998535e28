"""Trails, and event history. No trail delivers anything."""

from datetime import UTC, datetime

from botocore.utils import parse_timestamp

from ..cloud import Json, Region, Thing
from ..errors import AwsError
from .registry import answers, pick

cloudtrail = answers("cloudtrail")
TRAIL = "cloudtrail:trail"
ATTRIBUTES = {"AccessKeyId", "EventId", "EventName", "EventSource", "ReadOnly", "Username"}
ATTRIBUTES |= {"ResourceName", "ResourceType"}
FAR_FUTURE = datetime.max.replace(tzinfo=UTC)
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


def _attribute(params: Json) -> tuple[str | None, str]:
    match params.get("LookupAttributes"):
        case None | []:
            return None, ""
        case [{"AttributeKey": key, "AttributeValue": value}] if key in ATTRIBUTES and value:
            return key, value
    raise AwsError(
        "InvalidLookupAttributesException", "Give one lookup attribute, with a valid key and value."
    )


def _moment(value: datetime | str | float) -> datetime:
    moment: datetime = value if isinstance(value, datetime) else parse_timestamp(value)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@cloudtrail
def lookup_events(aws: Region, params: Json) -> Json:
    attribute, value = _attribute(params)
    start, end = _moment(params.get("StartTime", 0)), _moment(params.get("EndTime", FAR_FUTURE))
    if start > end:
        raise AwsError("InvalidTimeRangeException", "The start time is after the end time.")
    if not 1 <= params.get("MaxResults", 50) <= 50:
        raise AwsError("InvalidMaxResultsException", "MaxResults must be from 1 to 50.")
    records = aws.cloud.history.look_up(aws.name, attribute, value, start, end)
    return {"Events": [record.as_event for record in records]}
