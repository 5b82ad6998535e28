"""Queues. One that is empty, or drops its messages within minutes, holds no data."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from eks_teardown.config import Config
from eks_teardown.model import DataClass, Resource, Takeover, User
from eks_teardown.resources.events.rule import fed_by_rules, sending_rules
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Grant, Item, TerraformType, Unique, aws_command, refs, reverse
from eks_teardown.resources.lambda_.listing import failing_functions
from eks_teardown.resources.lambda_.mapping import readers
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY, QUEUE, key_refs
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.resource_policy import admitted_by
from eks_teardown.resources.sns.subscription import subscribed_topics, without_own_subscriptions

_FLEETING = 300  # seconds, which is how long Karpenter's queue keeps a message
_COUNTS = tuple(f"ApproximateNumberOfMessages{which}" for which in ("", "NotVisible", "Delayed"))
_SETTINGS = {
    "delay_seconds": "DelaySeconds",
    "max_message_size": "MaximumMessageSize",
    "message_retention_seconds": "MessageRetentionPeriod",
    "receive_wait_time_seconds": "ReceiveMessageWaitTimeSeconds",
    "visibility_timeout_seconds": "VisibilityTimeout",
    "kms_master_key_id": "KmsMasterKeyId",
}
_DEAD_LETTERS = "sends its dead letters there"


@reverse("sqs:ListDeadLetterSourceQueues", on="sqs:*")
def _failing_queues(reader: Lookup, queue: Resource) -> Iterable[User]:
    # SQS pages only if it is given a size.
    asked = {"QueueUrl": queue.facts["url"], "PaginationConfig": {"PageSize": 1000}}
    urls = reader.aws.items("sqs", "list_dead_letter_source_queues", "queueUrls", **asked)
    return (User(reader.aws.place.arn("sqs", url.rpartition("/")[2]), _DEAD_LETTERS) for url in urls)


@reverse("sqs:GetQueueAttributes")
def _admitted(reader: Lookup, queue: Resource) -> Iterable[User]:
    return without_own_subscriptions(reader, queue, admitted_by(queue.facts["policy"], reader))


class Queue(Indexed):
    name = QUEUE
    label = "queue"
    proof = "the mark, unless a later run may have adopted it. If it holds data, only with `queues`"
    arn_type = "sqs:"
    terraform = (TerraformType("aws_sqs_queue", "arn", plan_name="name", plan_settings=tuple(_SETTINGS)),)
    cloudformation = ("AWS::SQS::Queue",)
    created_by = ("CreateQueue",)
    unique = Unique.ID
    takeover = Takeover.ADOPTS
    free_after = timedelta(seconds=60)
    not_found = ("QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue")
    may_use = (KEY,)
    questions = (sending_rules, readers, _failing_queues, failing_functions, subscribed_topics, _admitted)
    reads = ("sqs:GetQueueUrl", "sqs:GetQueueAttributes", "sqs:ListQueueTags", "tag:GetResources")
    grants = (Grant(("sqs:DeleteQueue",), ("sqs:*",)),)
    stack_actions = ("sqs:DeleteQueue",)

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        seconds = planned.get("message_retention_seconds")
        is_fleeting = isinstance(seconds, int) and seconds <= _FLEETING
        return Prospect(data_class=None if is_fleeting else DataClass.QUEUES, goes_if_empty=True)

    def named_by_others(self, reader: Lookup) -> Iterable[str]:
        return fed_by_rules(reader, self.name)

    def read(self, reader: Lookup, identifier: str) -> Resource:
        url = reader.aws.call("sqs", "get_queue_url", QueueName=identifier)["QueueUrl"]
        item = reader.aws.call("sqs", "get_queue_attributes", QueueUrl=url, AttributeNames=["All"])[
            "Attributes"
        ]
        messages = sum(int(item.get(count, 0)) for count in _COUNTS)
        is_fleeting = int(item["MessageRetentionPeriod"]) <= _FLEETING
        dead_letters = json.loads(item.get("RedrivePolicy") or "{}").get("deadLetterTargetArn", "")
        return self.resource(
            reader,
            identifier,
            reader.aws.call("sqs", "list_queue_tags", QueueUrl=url).get("Tags", {}),
            arn=item["QueueArn"],
            created=datetime.fromtimestamp(float(item["CreatedTimestamp"]), UTC),
            uses=(*key_refs(item.get("KmsMasterKeyId")), *refs(self.name, self.id_in(dead_letters))),
            data_class=DataClass.QUEUES if messages and not is_fleeting else None,
            size=f"about {messages:,} message{'s' * (messages != 1)}",
            facts={
                "url": url,
                "is_fleeting": is_fleeting,
                "policy": item.get("Policy"),
                "settings": {ours: item.get(its, "") for ours, its in _SETTINGS.items()},
            },
            remedy=aws_command(
                reader, "sqs", "get-queue-attributes", "--queue-url", url, "--attribute-names", "All"
            ),
        )

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("sqs", "delete_queue", QueueUrl=resource.facts["url"])

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("sqs", identifier)

    def id_in_stack(self, physical_id: str, cluster: str) -> str:
        return physical_id.rpartition("/")[2]
