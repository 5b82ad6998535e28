"""The rules, the webhook's API and the trail, as synthesized."""

import json

import pytest
from moto.events.models import EventPattern

from eks_teardown.config import config_from
from eks_teardown.triggers import buildkite, codebuild
from tests.triggers import payloads as p

pytestmark = pytest.mark.xdist_group("cdk")
SENDERS = ("buildkite", "github", "run-over")  # GitLab is not configured


def matches(pattern, event):
    return EventPattern.load(json.dumps(pattern)).matches_event(event)


def rules_matching(deployed, event):
    patterns = (rule.get("EventPattern") for rule in deployed.properties("AWS::Events::Rule"))
    return sum(bool(pattern and matches(pattern, event)) for pattern in patterns)


def rights_of(deployed, function):
    statements = (one for policy in deployed.policies_of(function) for one in policy["Statement"])
    pairs = {(action, arn) for one in statements for action in one["Action"] for arn in one["Resource"]}
    return {(action, arn) for action, arn in pairs if not action.startswith("logs:")}


def test_one_rule_matches_each_failure_and_none_a_success_or_another_pipeline(deployed):
    assert [rules_matching(deployed, make()) for make in (p.codebuild, p.codepipeline, p.run_over_event)] == [
        1
    ] * 3
    others = [
        p.changed(p.codebuild(), "detail.build-status", "SUCCEEDED"),
        p.changed(p.codebuild(), "detail.project-name", "other"),
        p.changed(p.codepipeline(), "detail.state", "STARTED"),
        p.changed(p.codepipeline(), "detail.pipeline", "other"),
        p.buildkite_event(),  # no bus is configured
    ]
    assert [rules_matching(deployed, event) for event in others] == [0] * len(others)


def test_one_rule_matches_a_resumed_pipeline(deployed):
    assert rules_matching(deployed, p.codepipeline_resumed()) == 1


def test_buildkites_pattern_matches_its_failures_and_starts_alone():
    pattern = buildkite.pattern(config_from(p.SETTINGS))
    assert matches(pattern, p.buildkite_event()) and matches(pattern, p.buildkite_job_event())
    assert not matches(pattern, p.changed(p.buildkite_event(), "detail.build.state", "passed"))


def test_a_pattern_stays_within_the_quota_with_many_pipelines():
    names = [*(f"a-long-name-for-a-project-{number}" for number in range(100)), "nightly"]
    pipelines = [{"source": "codebuild", "name": name, "clusters": [p.CLUSTER]} for name in names]
    pattern = codebuild.pattern(config_from(p.SETTINGS | {"pipelines": pipelines}))
    assert len(json.dumps(pattern)) <= 2048 and matches(pattern, p.codebuild())


def test_each_configured_sender_has_a_throttled_route_and_a_secret_of_its_own(deployed):
    routes = {route["RouteKey"] for route in deployed.properties("AWS::ApiGatewayV2::Route")}
    assert routes == {f"POST /{sender}" for sender in SENDERS}
    (stage,) = deployed.properties("AWS::ApiGatewayV2::Stage")
    assert stage["DefaultRouteSettings"] == {"ThrottlingRateLimit": 5, "ThrottlingBurstLimit": 25}

    outputs = deployed.template["Outputs"]
    arns = {deployed.resolve(one["Value"]) for name, one in outputs.items() if "WebhookSecretArn" in name}
    assert len(arns) == len(SENDERS) and "WebhookUrl" in outputs
    assert arns <= set(deployed.function("webhook")["Environment"]["Variables"].values())
    assert rights_of(deployed, "webhook") - rights_of(deployed, "intake") == {
        ("secretsmanager:GetSecretValue", arn) for arn in arns
    }


def test_the_webhook_has_every_right_of_intake_but_its_queue(deployed):
    missing = rights_of(deployed, "intake") - rights_of(deployed, "webhook")
    assert {action for action, _ in missing} == {"sqs:SendMessage"}


def test_the_trail_logs_this_regions_writes(deployed):
    (trail,) = deployed.properties("AWS::CloudTrail::Trail")
    assert (trail["IsLogging"], trail["IsMultiRegionTrail"]) == (True, False)
    assert trail["EventSelectors"] == [{"IncludeManagementEvents": True, "ReadWriteType": "WriteOnly"}]


def test_logs_that_aws_delivers_need_no_room_in_the_regions_resource_policy(deployed):
    resources = deployed.template["Resources"].values()
    (machine,) = (one for one in resources if one["Type"] == "AWS::StepFunctions::StateMachine")
    (stage,) = (one for one in resources if one["Type"] == "AWS::ApiGatewayV2::Stage")
    (destination,) = machine["Properties"]["LoggingConfiguration"]["Destinations"]
    arns = (
        destination["CloudWatchLogsLogGroup"]["LogGroupArn"],
        stage["Properties"]["AccessLogSettings"]["DestinationArn"],
    )
    for arn in arns:
        group = deployed.template["Resources"][arn["Fn::GetAtt"][0]]
        assert group["Properties"]["LogGroupName"].startswith("/aws/vendedlogs/")
