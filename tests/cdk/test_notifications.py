import pytest
from moto.events.models import EventPattern

from eks_teardown.deployed.assets import lambdas_dir
from eks_teardown.deployment import OUTCOME_DETAIL_TYPE, OUTCOME_SOURCE

pytestmark = pytest.mark.xdist_group("cdk")


def allowed(deployed, function, action):
    statements = (one for policy in deployed.policies_of(function) for one in policy["Statement"])
    return [one for one in statements if one["Effect"] == "Allow" and action in one["Action"]]


def output(deployed, name):
    return deployed.resolve(deployed.template["Outputs"][name]["Value"])


def test_people_subscribe_to_the_plain_topic_and_not_to_the_chats(deployed):
    subscriptions = [(s["Endpoint"], s["TopicArn"]) for s in deployed.properties("AWS::SNS::Subscription")]

    topic = output(deployed, "TopicArn")
    assert sorted(subscriptions) == [("a@example.com", topic), ("b@example.com", topic)]
    assert output(deployed, "ChatTopicArn") != topic


def test_only_a_function_that_reports_may_reach_chat_slack_and_the_bus(deployed):
    chat, secret = output(deployed, "ChatTopicArn"), output(deployed, "SlackSecretArn")
    functions = [file.stem for file in lambdas_dir().glob("*.py")]

    def reaching(action, arn):
        return {f for f in functions if any(arn in one["Resource"] for one in allowed(deployed, f, action))}

    bus = deployed.place.arn("events", "event-bus/default")
    reporters = reaching("sns:Publish", output(deployed, "TopicArn"))
    assert "report" in reporters and not reporters & {"admit", "sweep", "intake", "webhook"}
    assert reaching("sns:Publish", chat) == reaching("secretsmanager:GetSecretValue", secret) == reporters
    assert reaching("events:PutEvents", bus) == reporters
    assert {chat, secret} <= set(deployed.function("report")["Environment"]["Variables"].values())
    (putting,) = allowed(deployed, "report", "events:PutEvents")
    assert putting["Condition"] == {"StringEquals": {"events:source": OUTCOME_SOURCE}}


def test_no_rule_of_ours_hears_our_own_event(deployed):
    event = {
        "source": OUTCOME_SOURCE,
        "detail-type": OUTCOME_DETAIL_TYPE,
        "detail": {"cluster": {"name": "c"}},
    }
    patterns = [r["EventPattern"] for r in deployed.properties("AWS::Events::Rule") if "EventPattern" in r]

    assert patterns
    for pattern in patterns:
        assert not EventPattern(None, {"source": pattern["source"]}).matches_event(event)
