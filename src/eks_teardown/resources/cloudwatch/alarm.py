"""Alarms of every type. A later run's create overwrites one, and leaves its tags as they were."""

import re
from collections.abc import Iterable, Iterator

from eks_teardown.aws.replies import listed_in
from eks_teardown.model import Ref, Resource, Takeover, User, ref
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import (
    Grant,
    Item,
    TerraformType,
    aws_command,
    refs,
    reverse,
    split_arn,
    tags_of,
)
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import ALARM, INSTANCE, SCALING_GROUP, TOPIC
from eks_teardown.tags.marks import Tags

_DESCRIBE = "cloudwatch:DescribeAlarms"
_TYPES = ("MetricAlarm", "CompositeAlarm", "LogAlarm")  # unless asked, AWS lists only the first
_ACTIONS = ("AlarmActions", "OKActions", "InsufficientDataActions")
_SCALES = re.compile(
    r":(?:autoScalingGroupName/(?P<group>.+)|resource/(?P<service>\w+)/(?P<id>.+)):policyName/"
)
_METRIC, _COMPOSITE = "metric alarm", "composite alarm"


@reverse(_DESCRIBE)
def _dependents(_reader: Lookup, alarm: Resource) -> Iterable[User]:
    yield from (User(parent, "names it") for parent in alarm.used_by)
    yield from (
        User(driven, "it scales, stops or recovers", is_loose=True) for driven in alarm.facts["drives"]
    )


@reverse(_DESCRIBE)
def sending_alarms(reader: Lookup, topic: Resource) -> Iterable[User]:
    for item in _listed(reader, ActionPrefix=topic.arn):
        if topic.arn in _actions_of(item):
            yield User(ref(ALARM, item["AlarmName"]), "sends to it", is_loose=True)


class Alarm(Indexed):
    name = ALARM
    label = "alarm"
    proof = "the mark, unless a later run may have overwritten it"
    prices = {_METRIC: 0.000137, _COMPOSITE: 0.000685}
    terraform = tuple(
        TerraformType(f"aws_cloudwatch_{which}_alarm", "arn", plan_name="alarm_name")
        for which in ("metric", "composite")
    )
    cloudformation = ("AWS::CloudWatch::Alarm", "AWS::CloudWatch::CompositeAlarm")
    created_by = ("PutMetricAlarm", "PutCompositeAlarm")
    takeover = Takeover.OVERWRITES
    is_harmless_unread = True
    not_found = ("ResourceNotFound", "ResourceNotFoundException")
    questions = (_dependents,)
    reads = (_DESCRIBE, "cloudwatch:ListTagsForResource", "tag:GetResources")
    grants = (Grant(("cloudwatch:DeleteAlarms",), ("cloudwatch:alarm:*",)),)
    stack_actions = ("cloudwatch:DeleteAlarms",)

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        item = next(_listed(reader, AlarmNames=[identifier]), None)
        if item is None:
            return None
        arn = self.arn_of(reader, identifier)
        tags = tags_of(reader.aws.call("cloudwatch", "list_tags_for_resource", ResourceARN=arn).get("Tags"))
        is_ours = reader.is_declared(ALARM, identifier, tags)
        return self.resource(
            reader,
            identifier,
            tags,
            arn=arn,
            created=item.get("AlarmConfigurationUpdatedTimestamp"),  # so an overwritten one counts as new
            redated_by="a change of its settings",
            hourly_cost=self.prices[_COMPOSITE if "AlarmRule" in item else _METRIC],
            used_by=is_ours and _composites_over(reader, identifier),
            feeds=is_ours and tuple(_topics_of_other_runs(reader, item, tags)),
            facts={"drives": list(_driven_by(item, reader))},
            remedy=aws_command(
                reader,
                "cloudwatch",
                "describe-alarms",
                "--alarm-types",
                *_TYPES[:2],
                "--alarm-names",
                identifier,
            ),
        )

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("cloudwatch", "delete_alarms", AlarmNames=[resource.id])

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("cloudwatch", f"alarm:{identifier}")


def _listed(reader: Lookup, types: Iterable[str] = _TYPES, **filters: object) -> Iterator[Item]:
    pages = reader.aws.client("cloudwatch").get_paginator("describe_alarms")
    for page in pages.paginate(AlarmTypes=list(types), **filters):
        yield from (item for its_type in types for item in listed_in(page, f"{its_type}s", "cloudwatch"))


def _actions_of(item: Item) -> list[str]:
    return [action for when in _ACTIONS for action in item.get(when, ())]


def _composites_over(reader: Lookup, name: str) -> tuple[Ref, ...]:
    """Only AWS can parse a rule, so it is asked wherever one has the name in it. It omits suppressors."""
    composites = reader.once("composite alarms", lambda: list(_listed(reader, ["CompositeAlarm"])))
    found = [one for one in composites if one.get("ActionsSuppressor", "").rpartition(":alarm:")[2] == name]
    if any(name in one.get("AlarmRule", "") for one in composites):
        found += reader.aws.items("cloudwatch", "describe_alarms", "CompositeAlarms", ParentsOfAlarmName=name)
    return refs(ALARM, *sorted({one["AlarmName"] for one in found}))


def _topics_of_other_runs(reader: Lookup, item: Item, tags: Tags) -> Iterator[Ref]:
    """These show who overwrote it. The company's own topic does not, as every run's alarms send there."""
    mark, run_of = reader.config.tags.mark, reader.marks.run_of
    for action in _actions_of(item):
        its_type, name = split_arn(action)
        is_here = its_type == "sns:" and action == reader.aws.place.arn("sns", name)
        topic = reader.read_once(ref(TOPIC, name)) if is_here else None
        its = topic.tags if topic else {}
        if mark in its and (its[mark] != tags.get(mark) or run_of(its) not in (None, run_of(tags))):
            yield ref(TOPIC, name)


def _driven_by(item: Item, reader: Lookup) -> Iterator[str]:
    """Yields the reference or ARN of what its actions change."""
    dimensions = {one.get("Name"): one.get("Value") for one in item.get("Dimensions", ())}
    for action in _actions_of(item):
        if scaled := _SCALES.search(action):
            group, service, identifier = scaled.groups()
            yield ref(SCALING_GROUP, group) if group else reader.aws.place.arn(service, identifier)
        elif ":automate:" in action or "/AWS_EC2.InstanceId." in action:
            yield from refs(INSTANCE, dimensions.get("InstanceId"))
