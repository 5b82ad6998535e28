"""Log groups."""

from collections.abc import Callable

from ..cloud import Json, Region, Thing
from ..errors import AwsError
from . import log_streams
from .registry import answers, drop_tags, pick

logs = answers("logs")
LOG_GROUP = "logs:log-group"


def _group(aws: Region, params: Json) -> Thing:
    name = params.get("logGroupName") or params.get("logGroupIdentifier") or params.get("resourceArn")
    if not name:
        raise AwsError("ValidationException", "A log group's name or identifier is required")
    if name.endswith(":*"):
        raise AwsError("ValidationException", "Invalid resourceArn")
    if group := aws.find(LOG_GROUP, name.rpartition(":log-group:")[2]):
        return group
    raise AwsError("ResourceNotFoundException", "The specified log group does not exist.")


def ensure_group(aws: Region, name: str) -> Thing:
    """What a writer of logs does: it makes the group, untagged, if there is none."""
    if not aws.find(LOG_GROUP, name):
        create_log_group(aws, {"logGroupName": name})
    return aws.listed[LOG_GROUP][name]


def keep_writing(aws: Region, writer: Thing, name: str, is_on: Callable[[], bool] = lambda: True) -> None:
    """The group comes back whenever it is deleted while `writer` stands, and once more after it has gone."""

    def write() -> None:
        if not writer.gone and is_on():
            with aws.cloud.owned_by(writer.owner):
                group = ensure_group(aws, name)
            log_streams.start_writing(aws, group, writer)
            group.when_gone.append(lambda: aws.later(aws.durations.log_group_return, write))

    def flush() -> None:
        delays = {"soon": aws.durations.log_group_return, "late": aws.durations.log_group_late_return}
        if is_on() and (delay := delays.get(aws.switches.log_group_returns)) is not None:
            aws.later(delay, lambda: log_streams.write_last_lines(aws, ensure_group(aws, name), writer))

    write()
    writer.when_gone.append(flush)


@logs
def create_log_group(aws: Region, params: Json) -> None:
    name = params["logGroupName"]
    if aws.find(LOG_GROUP, name):
        raise AwsError("ResourceAlreadyExistsException", "The specified log group already exists")
    arn = aws.arn("logs", f"log-group:{name}")
    data = {"arn": f"{arn}:*", "logGroupArn": arn, "creationTime": round(aws.now().timestamp() * 1000)}
    data |= {"storedBytes": 0, "logGroupClass": "STANDARD", "deletionProtectionEnabled": False}
    data |= pick(params, "logGroupName", "kmsKeyId", "deletionProtectionEnabled")
    aws.add(LOG_GROUP, name, arn, data, params.get("tags", {}))


@logs
def describe_log_groups(aws: Region, params: Json) -> Json:
    prefix, part = params.get("logGroupNamePrefix", ""), params.get("logGroupNamePattern", "")
    groups = [group for group in aws.all(LOG_GROUP) if group.id.startswith(prefix) and part in group.id]
    if wanted := params.get("logGroupIdentifiers"):
        groups = [group for group in groups if group.id in wanted or group.arn in wanted]
    return {"logGroups": [_shown(aws, group) for group in sorted(groups, key=lambda group: group.id)]}


def _shown(aws: Region, group: Thing) -> Json:
    return {**group.data, "storedBytes": group.data["storedBytes"] + log_streams.stored_bytes(aws, group)}


@logs
def describe_log_streams(aws: Region, params: Json) -> Json:
    group, prefix = _group(aws, params), params.get("logStreamNamePrefix", "")
    by_time = params.get("orderBy") == "LastEventTime"
    if prefix and by_time:
        raise AwsError(
            "InvalidParameterException", "Cannot order by LastEventTime with a logStreamNamePrefix."
        )
    streams = (one for one in log_streams.streams_in(group) if one.name.startswith(prefix))
    shown = [log_streams.shown(aws, group, stream) for stream in streams]
    order = "lastEventTimestamp" if by_time else "logStreamName"
    return {"logStreams": sorted(shown, key=lambda one: one[order], reverse=params.get("descending", False))}


@logs
def put_subscription_filter(aws: Region, params: Json) -> None:
    made = pick(params, "logGroupName", "filterName", "filterPattern", "destinationArn")
    made["creationTime"] = log_streams.milliseconds(aws.now())
    _group(aws, params).notes.setdefault("subscriptions", {})[params["filterName"]] = made


@logs
def describe_subscription_filters(aws: Region, params: Json) -> Json:
    return {"subscriptionFilters": list(_group(aws, params).notes.get("subscriptions", {}).values())}


@answers("logs", "put_retention_policy", "put_log_group_deletion_protection", "associate_kms_key")
def change_setting(aws: Region, params: Json) -> None:
    _group(aws, params).data.update(pick(params, "retentionInDays", "deletionProtectionEnabled", "kmsKeyId"))


@answers("logs", "list_tags_for_resource", "list_tags_log_group")
def list_tags(aws: Region, params: Json) -> Json:
    return {"tags": _group(aws, params).tags}


@answers("logs", "tag_resource", "untag_resource", "tag_log_group")
def change_tags(aws: Region, params: Json) -> None:
    tags = _group(aws, params).tags
    tags.update(params.get("tags", {}))
    drop_tags(tags, params.get("tagKeys", []))


@logs
def delete_log_group(aws: Region, params: Json) -> None:
    group = _group(aws, params)
    if group.data["deletionProtectionEnabled"]:
        raise AwsError(
            "ValidationException", "Cannot delete a log group that has deletion protection enabled."
        )
    aws.remove(group)
