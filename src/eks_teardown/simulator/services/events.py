"""EventBridge rules. moto holds them, their targets and the buses; here are their tags and refusals."""

import json
from typing import Any

from .. import moto_services
from ..cloud import Json, Region, Thing
from ..deleting import removes
from ..errors import AwsError
from .registry import amends, drop_tags, tag_dict, tag_list

events = amends("events")
RULE = "events:rule"
TARGETS_AT_ONCE = 10
EVENT_FIELDS = {"id", "account", "source", "time", "region", "resources", "detail-type"}


def _bus(params: Json) -> str:
    return str(params.get("EventBusName", "default").rpartition(":event-bus/")[2])


def id_in(params: Json) -> str:
    """The tail of the rule's ARN, which names its bus unless that is the default."""
    return f"{_bus(params)}/{params.get('Name') or params['Rule']}".removeprefix("default/")


def _rule(aws: Region, id: str) -> Thing:
    if rule := aws.find(RULE, id):
        return rule
    raise AwsError("ResourceNotFoundException", f"Rule {id} does not exist.")


def held(rule: Thing) -> Any:
    """moto's own, which each PutRule replaces."""
    backend = moto_services.backend("events", rule.region)
    return backend.describe_rule(rule.data["Name"], rule.data["EventBusName"])


def _changeable(aws: Region, params: Json) -> Thing:
    rule = _rule(aws, id_in(params))
    if (manager := held(rule).managed_by) and not params.get("Force"):
        raise AwsError("ManagedRuleException", f"Rule {rule.id} is managed by {manager}.")
    return rule


@events
def put_rule(aws: Region, params: Json) -> Json:
    rule = aws.find(RULE, id_in(params)) and _changeable(aws, params)
    written = moto_services.backend("events", aws.name).put_rule(
        params["Name"],
        description=params.get("Description"),
        event_bus_arn=_bus(params),
        event_pattern=params.get("EventPattern"),
        role_arn=params.get("RoleArn"),
        scheduled_expression=params.get("ScheduleExpression"),
        state=params.get("State"),
    )
    if rule:
        aws.adopt(rule)  # It keeps its old tags.
    else:
        data = {"Name": params["Name"], "EventBusName": _bus(params)}
        new = aws.add(RULE, id_in(params), written.arn, data, tag_dict(params.get("Tags")))
        new.contents = lambda: {**held(new).describe(), "Targets": held(new).targets}
    return {"RuleArn": written.arn}


@events
def describe_rule(aws: Region, params: Json) -> Json:
    return dict(held(_rule(aws, id_in(params))).describe())


@events
def test_event_pattern(_aws: Region, params: Json) -> Json:
    from moto.events.models import EventPattern

    event = json.loads(params["Event"])
    if EVENT_FIELDS - event.keys():
        raise AwsError("ValidationException", "Parameter Event is not valid.")
    return {"Result": EventPattern.load(params["EventPattern"]).matches_event(event)}


@events
def list_rules(aws: Region, params: Json) -> Json:
    bus = moto_services.backend("events", aws.name).describe_event_bus(_bus(params))
    rules = [rule for name, rule in bus.rules.items() if name.startswith(params.get("NamePrefix", ""))]
    return {"Rules": [{**rule.describe(), "CreatedBy": None} for rule in rules]}


@events
def put_targets(aws: Region, params: Json) -> Json:
    backend, rule = moto_services.backend("events", aws.name), _changeable(aws, params)
    backend.put_targets(rule.data["Name"], _bus(params), params["Targets"])
    return {"FailedEntryCount": 0, "FailedEntries": []}


@events
def list_targets_by_rule(aws: Region, params: Json) -> Json:
    return {"Targets": held(_rule(aws, id_in(params))).targets}


@events
def remove_targets(aws: Region, params: Json) -> Json:
    rule = _changeable(aws, params)
    if len(params["Ids"]) > TARGETS_AT_ONCE:
        raise AwsError("ValidationException", f"At most {TARGETS_AT_ONCE} targets can be removed at a time.")
    held(rule).remove_targets(params["Ids"])
    return {"FailedEntryCount": 0, "FailedEntries": []}


@events
def delete_rule(aws: Region, params: Json) -> None:
    """A missing rule is no error. moto refuses one that has targets."""
    if aws.find(RULE, id_in(params)):
        rule = _changeable(aws, params)
        moto_services.backend("events", aws.name).delete_rule(params["Name"], _bus(params))
        aws.remove(rule)


@events
def delete_event_bus(aws: Region, params: Json) -> None:
    if aws.all(RULE, EventBusName=params["Name"]):
        raise AwsError("ValidationException", "Cannot delete event bus that has rules.")
    moto_services.backend("events", aws.name).delete_event_bus(params["Name"])


def _tags(aws: Region, params: Json) -> dict[str, str]:
    arn = params["ResourceARN"]
    if ":event-bus/" not in arn:
        return _rule(aws, arn.partition(":rule/")[2]).tags
    backend = moto_services.backend("events", aws.name)
    tags: dict[str, str] = backend.tagger.tags.setdefault(backend.describe_event_bus(arn).arn, {})
    return tags


@events
def list_tags_for_resource(aws: Region, params: Json) -> Json:
    return {"Tags": tag_list(_tags(aws, params))}


@amends("events", "tag_resource", "untag_resource")
def change_tags(aws: Region, params: Json) -> None:
    tags = _tags(aws, params)
    tags.update(tag_dict(params.get("Tags")))
    drop_tags(tags, params.get("TagKeys", []))


@removes(RULE)
def _remove(client: Any, rule: Thing) -> None:
    name, bus = rule.data["Name"], rule.data["EventBusName"]
    for target in client.list_targets_by_rule(Rule=name, EventBusName=bus)["Targets"]:
        client.remove_targets(Rule=name, EventBusName=bus, Ids=[target["Id"]])
    client.delete_rule(Name=name, EventBusName=bus)
