"""Subscriptions. One to someone else's topic outlives the run's queue or function. Its id is its ARN.

An endpoint can be a person's address or a URL with a token in it, so only ARNs are ever shown or kept.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import sha256

from eks_teardown.aws.calls import unless_denied, unless_gone
from eks_teardown.model import Resource, Takeover, User, ref
from eks_teardown.resources.grants import on_any
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Item, TerraformType, aws_command, reverse
from eks_teardown.resources.links import is_the_runs_link, made_in_the_apply
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import FUNCTION, QUEUE, SUBSCRIPTION, TOPIC
from eks_teardown.resources.registry import refs_here

_LIST = "sns:ListSubscriptions"
_PENDING = "it is not confirmed, and SNS drops such a one by itself"


class Subscription(Indexed):
    name = SUBSCRIPTION
    label = "subscription"
    proof = "its topic is going; a state; or its queue or function is going"
    terraform = (TerraformType("aws_sns_topic_subscription", "arn"),)
    cloudformation = ("AWS::SNS::Subscription",)
    created_by = ("Subscribe",)
    takeover = Takeover.OVERWRITES  # a second Subscribe of the same ends returns the first
    is_harmless_unread = True
    not_found = ("NotFound",)
    reads = (_LIST, "sns:GetSubscriptionAttributes", "tag:GetResources")
    grants = (on_any(("sns:Unsubscribe",), ("sns:*",)),)  # IAM goes by its topic, which is someone else's

    def find(self, reader: Lookup) -> Iterable[Resource]:
        ours = {topic.ref for topic in reader.ours(TOPIC)}
        listed = [self._describe(reader, item) for item in _to_our_own(reader)]
        for one in (*listed, *self.find_but(reader, {one.id for one in listed})):
            whole = next(iter(ours.intersection(refs_here(reader, one.id.rpartition(":")[0]))), None)
            yield replace(one, part_of=whole, follows=(), after=(), takeover=Takeover.NONE) if whole else one

    def read(self, reader: Lookup, identifier: str) -> Resource:
        reply = reader.aws.call("sns", "get_subscription_attributes", SubscriptionArn=identifier)
        reply["Attributes"]["SubscriptionArn"] = identifier
        return self._describe(reader, reply["Attributes"])

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("sns", "unsubscribe", SubscriptionArn=resource.id)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return identifier

    def id_in(self, arn: str) -> str | None:
        return arn if arn.split(":")[2:3] == ["sns"] and arn.count(":") == 6 else None

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        arn, is_pending = item["SubscriptionArn"], item.get("PendingConfirmation") == "true"
        endpoint = refs_here(reader, item.get("Endpoint", ""))
        return self.resource(
            reader,
            arn,
            {},
            arn=arn,
            follows=endpoint,
            after=endpoint,  # until then it shows why the endpoint's policy admits the topic
            spared=_PENDING if is_pending else "",
            spared_by_choice=is_pending,
            facts={"ends": _digest_of(item)},
            remedy=aws_command(reader, "sns", "unsubscribe", "--subscription-arn", arn),
        )


@reverse("sns:ListSubscriptionsByTopic")
def subscribers(reader: Lookup, topic: Resource) -> Iterable[User]:
    """A pending one is listed with no ARN, so the run's own is known by its ends."""
    declared = {one.facts.get("ends") for one in reader.ours(SUBSCRIPTION)}
    for item in reader.items("sns", "list_subscriptions_by_topic", "Subscriptions", TopicArn=topic.arn):
        if item.get("SubscriptionArn") != "Deleted" and _digest_of(item) not in declared:
            endpoint, by_protocol = item.get("Endpoint", ""), ref(item.get("Protocol", "unknown"), "endpoint")
            if endpoint.startswith("arn:"):
                yield User(endpoint, "subscribes to it", True)
            elif _digest_of(item) not in _subscribed_by_the_apply(reader, topic):
                yield User(by_protocol, "subscribes to it", True)


def _subscribed_by_the_apply(reader: Lookup, topic: Resource) -> Iterator[str]:
    """A root often mails its alerts to its team. History has each subscription's ARN, but not its ends."""
    for arn in sorted(
        one for one in made_in_the_apply(reader, "Subscribe") if one.startswith(f"{topic.arn}:")
    ):
        with unless_gone(Subscription.not_found):
            reply = reader.aws.call("sns", "get_subscription_attributes", SubscriptionArn=arn)
            yield _digest_of(reply["Attributes"])


@reverse(_LIST)
def subscribed_topics(reader: Lookup, endpoint: Resource) -> Iterable[User]:
    """If someone else subscribed it, they rely on it."""
    for item in _to(reader, endpoint):
        if not _is_the_runs(reader, item):
            yield User(item["TopicArn"], "sends to it", is_loose=True)


def without_own_subscriptions(reader: Lookup, endpoint: Resource, admitted: Iterable[User]) -> Iterable[User]:
    """A policy must admit the company's topic for the run to listen to it. That is no use by the company."""
    for user in admitted:
        subscribed = _to(reader, endpoint) if ":sns:" in user.ref else []
        if not any(item["TopicArn"] == user.ref and _is_the_runs(reader, item) for item in subscribed):
            yield user


def _is_the_runs(reader: Lookup, item: Item) -> bool:
    surveyed = (one for one in reader.of(SUBSCRIPTION) if one.id == item["SubscriptionArn"])
    return any(not one.part_of and is_the_runs_link(reader, one) for one in surveyed)


def _to(reader: Lookup, endpoint: Resource) -> list[Item]:
    if endpoint.kind == QUEUE and "sns" not in (endpoint.facts.get("policy") or ""):
        return []  # SNS could not deliver to it
    listed = reader.items("sns", "list_subscriptions", "Subscriptions")
    confirmed = (item for item in listed if item["SubscriptionArn"].startswith("arn:"))
    return [item for item in confirmed if endpoint.ref in refs_here(reader, item["Endpoint"])]


def _to_our_own(reader: Lookup) -> list[Item]:
    ours = (one for kind in (QUEUE, FUNCTION) for one in reader.ours(kind))
    with unless_denied():
        return [item for endpoint in ours for item in _to(reader, endpoint)]
    return []  # `subscribed_topics` is denied too, which keeps the endpoint


def _digest_of(item: Item) -> str:
    return sha256(repr([item.get(key) for key in ("TopicArn", "Protocol", "Endpoint")]).encode()).hexdigest()
