"""Will anyone hear of an outcome or an alarm, and are the secrets set? No secret's value is ever shown."""

from collections.abc import Iterator
from functools import partial

from eks_teardown import deployment as outputs
from eks_teardown.aws.calls import Aws
from eks_teardown.cli.commands.doctor.check import (
    DEPLOY,
    Check,
    aws_command,
    failed,
    of_part,
    passed,
    unknown,
)
from eks_teardown.cli.commands.doctor.grants import grants
from eks_teardown.cli.commands.doctor.parts import Parts

_ABOUT_THE_SOURCE = ("aws:sourceowner", "aws:sourceaccount", "aws:sourcearn")


def check_subscriptions(parts: Parts) -> Iterator[Check]:
    main = parts.deployment.output(outputs.TOPIC_OUTPUT)  # a user's own is not among the stack's resources
    for topic in dict.fromkeys([main, *parts.of_type("SNS::Topic").values()]):
        yield of_part(f"The topic {topic}", partial(_subscriptions, parts, topic, is_main=topic == main))


def _subscriptions(parts: Parts, topic: str, is_main: bool) -> Check:
    name = topic.rpartition(":")[2]
    found = _at(parts.aws, topic).items("sns", "list_subscriptions_by_topic", "Subscriptions", TopicArn=topic)
    # An endpoint that is no address may be a URL with a token in it.
    pending = [
        one["Endpoint"] if one["Protocol"].startswith("email") else f"an {one['Protocol']} endpoint"
        for one in found
        if one["SubscriptionArn"] == "PendingConfirmation"
    ]
    if pending:
        fix = 'Follow the link in the message "AWS Notification - Subscription Confirmation".'
        return failed(f"Nothing reaches {', '.join(pending)} until the subscription is confirmed.", fix)
    if confirmed := [one for one in found if one["SubscriptionArn"].startswith("arn:")]:
        return passed(f"{name} has {len(confirmed)} confirmed, and none pending.")
    if is_main:
        fix = 'Add emails = ["you@example.com"] under [notify] in teardown.toml, and deploy.'
        return failed(f"Nobody subscribes to {name}, so nobody gets a report or an alarm.", fix, DEPLOY)
    fix = "Add the topic to a channel in the console of Amazon Q Developer in chat applications."
    return failed(f"Nobody subscribes to {name}.", fix)


def check_alarms_are_heard(parts: Parts) -> Iterator[Check]:
    topic = parts.deployment.output(outputs.TOPIC_OUTPUT)
    yield of_part(f"The topic {topic}", partial(_admits_alarms, parts.aws, topic))


def _admits_alarms(aws: Aws, topic: str) -> Check:
    attributes = _at(aws, topic).call("sns", "get_topic_attributes", TopicArn=topic)["Attributes"]
    if attributes.get("KmsMasterKeyId", "").endswith("alias/aws/sns"):
        fix = "Encrypt it with a key of your own that allows CloudWatch, or not at all."
        return failed("CloudWatch cannot publish to a topic that AWS's own key encrypts.", fix)
    fix = f"Allow sns:Publish to the service cloudwatch.amazonaws.com in the policy of {topic}."
    match grants(attributes["Policy"], ["cloudwatch.amazonaws.com"], "sns:Publish", _ABOUT_THE_SOURCE):
        case True:
            return passed("The topic's policy lets CloudWatch publish.")
        case False:
            return failed("The topic's policy shuts CloudWatch out, so nobody gets an alarm.", fix)
    return unknown("Whether CloudWatch may publish depends on a condition in the topic's policy.", fix)


def check_secrets(parts: Parts) -> Iterator[Check]:
    for name, arn in parts.of_type("SecretsManager::Secret").items():
        yield of_part(f"The secret {arn}", partial(_secret, parts.aws, arn, is_slacks="Slack" in name))


def _secret(aws: Aws, arn: str, is_slacks: bool) -> Check:
    about = aws.call("secretsmanager", "describe_secret", SecretId=arn)
    name = about["Name"]
    if about.get("DeletedDate"):
        restore = aws_command(aws, "secretsmanager", "restore-secret", "--secret-id", arn)
        return failed(f"{name} is scheduled for deletion.", "Restore it.", restore)
    value = aws.call("secretsmanager", "get_secret_value", SecretId=arn).get("SecretString", "").strip()
    words = ("secretsmanager", "put-secret-value", "--secret-id", arn, "--secret-string", "file://secret.txt")
    if is_slacks and not value.startswith("https://"):
        fix = "Put the URL of a Slack incoming webhook in it."
        return failed(f"{name} holds no https address.", fix, aws_command(aws, *words))
    if not value:
        fix = "Put a long random text in it, and give the sender the same."
        return failed(f"{name} is empty, so its route refuses every request.", fix, aws_command(aws, *words))
    return passed(f"{name} is set.")


def _at(aws: Aws, arn: str) -> Aws:
    return aws.in_region(arn.split(":")[3])
