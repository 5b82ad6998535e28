"""Topics. Their subscriptions go with them."""

import json
from collections.abc import Iterable

from eks_teardown.model import Resource, Takeover, User, split_ref
from eks_teardown.resources.cloudwatch.alarm import sending_alarms
from eks_teardown.resources.events.rule import sending_rules
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Grant, TerraformType, Unique, aws_command, reverse, tags_of
from eks_teardown.resources.lambda_.listing import failing_functions
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import ALARM, KEY, TOPIC, key_refs
from eks_teardown.resources.resource_policy import admitted_by
from eks_teardown.resources.sns.subscription import subscribers


@reverse("sns:GetTopicAttributes")
def _admitted(reader: Lookup, topic: Resource) -> Iterable[User]:
    return admitted_by(topic.facts["policy"], reader)


class Topic(Indexed):
    name = TOPIC
    label = "topic"
    proof = "the mark, unless a later run may have adopted it"
    arn_type = "sns:"
    terraform = (TerraformType("aws_sns_topic", "arn", plan_name="name"),)
    cloudformation = ("AWS::SNS::Topic",)
    created_by = ("CreateTopic",)
    unique = Unique.ID
    takeover = Takeover.ADOPTS
    not_found = ("NotFound", "ResourceNotFound")
    may_use = (KEY,)
    questions = (subscribers, sending_alarms, sending_rules, failing_functions, _admitted)
    reads = ("sns:GetTopicAttributes", "sns:ListTagsForResource", "tag:GetResources")
    grants = (Grant(("sns:DeleteTopic",), ("sns:*",)),)
    stack_actions = ("sns:DeleteTopic",)

    def named_by_others(self, reader: Lookup) -> Iterable[str]:
        return [split_ref(fed)[1] for alarm in reader.of(ALARM) for fed in alarm.feeds]

    def read(self, reader: Lookup, identifier: str) -> Resource:
        arn = self.arn_of(reader, identifier)
        item = reader.aws.call("sns", "get_topic_attributes", TopicArn=arn)["Attributes"]
        tags = reader.aws.call("sns", "list_tags_for_resource", ResourceArn=arn).get("Tags")
        has_an_archive = json.loads(item.get("ArchivePolicy") or "{}")
        drop_it = ("set-topic-attributes", "--attribute-name", "ArchivePolicy", "--attribute-value", "{}")
        remedy = drop_it if has_an_archive else ("list-subscriptions-by-topic",)
        return self.resource(
            reader,
            identifier,
            tags_of(tags),
            arn=arn,
            relies_on=key_refs(item.get("KmsMasterKeyId")),
            protected="an archive of its messages" if has_an_archive else "",
            facts={"policy": item.get("Policy")},
            remedy=aws_command(reader, "sns", *remedy, "--topic-arn", arn),
        )

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("sns", "delete_topic", TopicArn=resource.arn)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("sns", identifier)

    def id_in_stack(self, physical_id: str, cluster: str) -> str:
        return physical_id.rpartition(":")[2]
