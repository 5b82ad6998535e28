"""Rules, with their targets. The id is the name, after its bus and a slash if that is not the default one."""

from collections.abc import Iterable

from eks_teardown.aws.calls import client_error, in_batches
from eks_teardown.model import Resource, Takeover, User, ids_among
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import (
    Grant,
    Item,
    Scope,
    TerraformType,
    aws_command,
    name_in,
    refs,
    reverse,
    tags_of,
)
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import ROLE, RULE
from eks_teardown.resources.registry import refs_here
from eks_teardown.resources.states import States

_DELETE = ("events:DeleteRule", "events:RemoveTargets")
_TARGETS_AT_ONCE = 10
_ON_BUS = Scope("event_bus_name", "aws_cloudwatch_event_bus")


class Rule(Indexed):
    name = RULE
    label = "EventBridge rule"
    proof = "the mark, unless a later run may have overwritten it"
    terraform = (TerraformType("aws_cloudwatch_event_rule", "arn", plan_name="name", plan_scope=_ON_BUS),)
    cloudformation = ("AWS::Events::Rule",)
    created_by = ("PutRule",)
    takeover = Takeover.OVERWRITES
    not_found = ("ResourceNotFoundException",)
    states = States(
        "events:DescribeRuleResponse.State",
        delete=("ENABLED", "DISABLED", "ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS"),
    )
    reads = (
        "events:DescribeRule",
        "events:ListTagsForResource",
        "events:ListTargetsByRule",
        "tag:GetResources",
    )
    grants = (Grant(_DELETE, ("events:rule/*",)),)
    stack_actions = _DELETE

    def read(self, reader: Lookup, identifier: str) -> Resource:
        name, bus = _name_and_bus(identifier)
        item = reader.aws.call("events", "describe_rule", Name=name, EventBusName=bus)
        tags = reader.aws.items("events", "list_tags_for_resource", "Tags", ResourceARN=item["Arn"])
        targets = _targets_of(reader, identifier)
        feeds = refs_here(reader, *(target["Arn"] for target in targets))
        roles = (name_in(one.get("RoleArn")) for one in (item, *targets))
        return self.resource(
            reader,
            identifier,
            tags_of(tags),
            arn=item["Arn"],
            status=self.states.of(item),
            uses=refs(ROLE, *roles),
            feeds=feeds,
            spared=f"{item['ManagedBy']} manages it" if item.get("ManagedBy") else "",
            remedy=aws_command(
                reader, "events", "list-targets-by-rule", "--rule", name, "--event-bus-name", bus
            ),
        )

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        bus = name_in(within) or "default"
        return [self.read(reader, name if bus == "default" else f"{bus}/{name}")]

    def delete(self, reader: Lookup, resource: Resource) -> None:
        name, bus = _name_and_bus(resource.id)
        ids = [target["Id"] for target in _targets_of(reader, resource.id)]
        for some in in_batches(ids, _TARGETS_AT_ONCE):
            reply = reader.aws.call("events", "remove_targets", Rule=name, EventBusName=bus, Ids=some)
            for failure in reply.get("FailedEntries", ()):  # the call itself succeeds
                raise client_error("RemoveTargets", failure.get("ErrorCode"), failure.get("ErrorMessage"))
        reader.aws.call("events", "delete_rule", Name=name, EventBusName=bus)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("events", f"rule/{identifier}")

    def id_in_stack(self, physical_id: str, cluster: str) -> str:
        return (self.id_in(physical_id) or physical_id.replace("|", "/")).removeprefix("default/")


def fed_by_rules(reader: Lookup, kind: str) -> Iterable[str]:
    """Returns the ids of one kind among the rules' targets. A rule's target tells whose rule it is now."""
    return ids_among(kind, (target for rule in reader.of(Rule.name) for target in rule.feeds))


@reverse("events:ListRuleNamesByTarget")
def sending_rules(reader: Lookup, target: Resource) -> Iterable[User]:
    """Returns the rules of the default bus. One on another bus shows in its target's policy."""
    rules = reader.aws.items("events", "list_rule_names_by_target", "RuleNames", TargetArn=target.arn)
    return (User(rule, "sends to it", is_loose=True) for rule in refs(RULE, *rules))


def _name_and_bus(identifier: str) -> tuple[str, str]:
    bus, _, name = identifier.rpartition("/")
    return name, bus or "default"


def _targets_of(reader: Lookup, identifier: str) -> list[Item]:
    name, bus = _name_and_bus(identifier)
    return reader.aws.items("events", "list_targets_by_rule", "Targets", Rule=name, EventBusName=bus)
