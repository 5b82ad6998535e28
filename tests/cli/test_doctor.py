import json
from dataclasses import replace
from pathlib import Path

import pytest

from eks_teardown.cli.commands.doctor.grants import grants
from eks_teardown.config import parse_config
from eks_teardown.simulator import role_arn, worlds

CONFIG = """
regions = ["us-east-1"]
clusters = ["aws-test-*"]
create_trail = true
notify.emails = ["ci@example.com"]

[[pipelines]]
source = "buildkite"
name = "nightly"
clusters = ["aws-test-dev-eks"]
"""
ROOT = "arn:aws:iam::123456789012:root"


@pytest.fixture
def troubles(cli):
    """What did not pass, as "status name" to all that the check says."""

    def examine(*words):
        result = cli("doctor", "--json", *words)
        bad = [check for check in result.report["checks"] if check["status"] != "ok"]
        assert all(check["fix"] for check in bad)
        bad = [check for check in bad if check["status"] != "skipped"]
        assert (result.code, result.report["healthy"]) == ((1, False) if bad else (0, True))
        return {f"{one['status']} {one['name']}": f"{one['detail']} {one['command']}" for one in bad}

    return examine


def allow(principal, action="kms:*", **more):
    return {"Effect": "Allow", "Principal": {"AWS": principal}, "Action": action, "Resource": "*", **more}


def test_a_sound_deployment_passes_and_no_denied_call_does(sim, cli, deploy, troubles, leak):
    deploy(CONFIG)
    result = cli("doctor")
    assert result.code == 0 and "checks passed" in result.out and sim.writes() == []
    made = {(c.service, c.operation) for c in sim.calls if c.caller == "product" and c.service != "sts"}
    assert len(made) > 15
    optional = {
        ("cloudtrail", "LookupEvents"),
        ("events", "TestEventPattern"),
        ("iam", "SimulatePrincipalPolicy"),
    }
    for service, operation in sorted(made - optional):
        fault = sim.faults.add(service, operation, "deny")
        found = troubles()
        assert found and all(name.startswith("unknown") for name in found), operation
        assert operation in str(found)
        sim.faults.remove(fault)


@pytest.mark.parametrize(
    ("name", "then"),
    [("eks-teardown", "`terraform apply`"), ("StackSet-eks-teardown-0a1b", "update the stack set")],
)
def test_an_exported_stack_is_never_told_to_use_cdk(sim, cli, deploy, name, then):
    stack = deploy(CONFIG.replace("create_trail = true", ""))
    stack.outputs |= {"Exported": "true", "Version": "0.0.1"}
    stack.deploy(replace(stack.settings.config, keep_logs=True))
    stack.stack.data["StackName"] = name

    result = cli("doctor", "--json")

    told = {check["name"] for check in result.report["checks"] if then in check["fix"]}
    assert told == {"version", "configuration", "trail"} and "cdk" not in result.out


def test_each_broken_part_is_found_with_its_fix(sim, cli, deploy, troubles, leak):
    stack = deploy(CONFIG.replace("notify.emails", "notify.slack = true\nnotify.emails"))
    topic, secret = stack.settings.topic, stack.parts["BuildkiteSecret"]
    stack.outputs["Version"] = "0.0.1"
    stack.deploy(replace(stack.settings.config, keep_logs=True))
    stack.stack.data["StackStatus"] = "UPDATE_ROLLBACK_COMPLETE"
    sim.client("cloudtrail").stop_logging(Name="eks-teardown")
    sim.client("events").disable_rule(Name=stack.parts["Tick"])
    sim.client("sqs").send_message(QueueUrl=stack.outputs["DeadLetterQueueUrl"], MessageBody="{}")
    only_ours = json.dumps({"Statement": [allow(ROOT, "sns:*")]})
    sim.client("sns").set_topic_attributes(TopicArn=topic, AttributeName="Policy", AttributeValue=only_ours)
    for subscription in sim.cloud.region("us-east-1").all("sns:subscription"):
        subscription.data["PendingConfirmation"] = "true"
    key_policy = json.dumps(
        {"Statement": [allow(role_arn("product")), allow(ROOT, ["kms:Describe*", "kms:List*"])]}
    )
    leak.client("kms").put_key_policy(KeyId=leak.key_id, Policy=key_policy)
    expected = {
        "failed stack": "describe-stack-events",
        "failed version": "0.0.1",
        "failed configuration": "cdk deploy",
        "warning trail": "start-logging",
        "failed rules": "enable-rule --name eks-teardown-Tick",
        "failed dead letters": "1 event",
        "failed subscriptions": "ci@example.com",
        "failed alarms": "shuts CloudWatch out",
        "failed secrets": "no https address",
        "failed keys": "kms:DeleteAlias, kms:ScheduleKeyDeletion",
    }
    found = troubles()
    assert {name: words for name, words in expected.items() if words in found.get(name, "")} == expected
    assert found.keys() == expected.keys()
    value = sim.client("secretsmanager").get_secret_value(SecretId=secret)["SecretString"]
    page = cli("doctor", "--profile", "ci").out
    assert (
        value not in page and "aws --profile ci --endpoint-url http://127.0.0.1:9 events enable-rule" in page
    )


def test_parts_that_are_missing_fail(sim, deploy, troubles, leak):
    stack = deploy(CONFIG.replace("create_trail = true", "").replace("notify.emails", "# "))
    sim.client("events").remove_targets(Rule=stack.parts["Tick"], Ids=["intake"])
    sim.client("sqs").delete_queue(QueueUrl=stack.outputs["DeadLetterQueueUrl"])
    sim.client("secretsmanager").put_secret_value(SecretId=stack.parts["BuildkiteSecret"], SecretString=" ")
    worlds.lock_key(leak)
    found = troubles()
    assert "no target" in found.pop("failed rules")
    assert "has been deleted" in found.pop("failed dead letters")
    assert "is empty" in found.pop("failed secrets")
    assert "No trail covers us-east-1" in found.pop("warning trail")
    assert "Nobody subscribes" in found.pop("failed subscriptions")
    assert list(found) == ["unknown keys"]


def test_with_nothing_deployed_and_no_configuration_nothing_passes(troubles):
    assert list(troubles()) == ["failed stack", "warning trail", "unknown scope"]


def test_each_region_is_examined_and_a_stack_may_have_the_users_name(deploy, cli, leak):
    stack = deploy(CONFIG.replace('"us-east-1"', '"us-east-1", "eu-west-1"'))
    stack.stack.data["StackName"] = "platform"
    stack.stack.memory["only_listed"].append(
        {"ResourceType": "AWS::Events::Rule", "LogicalResourceId": "TheirOwn", "PhysicalResourceId": "gone"}
    )
    checks = cli("doctor", "--json").report["checks"]
    assert [(c["region"], c["name"]) for c in checks if c["status"] != "ok"] == [
        ("eu-west-1", "stack"),
        ("eu-west-1", "trail"),
    ]


def test_a_pattern_or_pipeline_that_matches_nothing_fails_but_last_nights_cluster_counts(
    sim, deploy, troubles
):
    assert worlds.nightly(sim).destroy() is None
    stack = deploy(CONFIG)
    assert troubles() == {}
    worlds.nightly(sim, "ci-unmarked", tags={}, nodegroups=False)
    for old, new, name, words in (
        ('"aws-test-*"', '"aws-test-*", "aws-tset-*"', "scope", "aws-tset-* matches no cluster"),
        ('"aws-test-*"', '"aws-test-*", "ci-*"', "scope", "lacks the mark"),
        ("aws-test-dev-eks", "aws-test-dve-eks", "pipelines", "no such cluster"),
        ("create_trail", 'tags.run = "Build"\ncreate_trail', "pipelines", "lacks the tag Build"),
        ("buildkite", "codepipeline", "pipelines", "is in none of the regions"),
        ("buildkite", "codebuild", "pipelines", "is in none of the regions"),
    ):
        Path("teardown.toml").write_text(CONFIG.replace(old, new))
        stack.deploy(parse_config(CONFIG.replace(old, new)))
        found = troubles()
        assert list(found) == [f"failed {name}"] and words in found[f"failed {name}"], found


def test_a_trail_must_take_management_writes_and_may_be_another_regions(sim, deploy, troubles):
    def advanced(*fields):
        selectors = [{"Field": "eventCategory", "Equals": ["Management"]}, *fields]
        return {"AdvancedEventSelectors": [{"FieldSelectors": selectors}]}

    cloudtrail = sim.cloud.connect("cloudtrail", "eu-west-1", "test")
    cloudtrail.create_trail(Name="central", S3BucketName="logs", IsMultiRegionTrail=True)
    cloudtrail.start_logging(Name="central")
    for selectors, is_enough in (
        ({"EventSelectors": [{"ReadWriteType": "ReadOnly"}]}, False),
        ({"EventSelectors": [{"ReadWriteType": "All", "IncludeManagementEvents": False}]}, False),
        (advanced({"Field": "eventSource", "NotEquals": ["kms.amazonaws.com"]}), True),
        (advanced({"Field": "readOnly", "Equals": ["true"]}), False),
    ):
        cloudtrail.put_event_selectors(TrailName="central", **selectors)
        assert ("warning trail" not in troubles()) == is_enough, selectors


@pytest.mark.parametrize(
    ("statements", "answer"),
    [
        ([allow(ROOT)], True),
        ([allow([role_arn("ci"), ROOT], "KMS:Describe*")], True),
        ([allow(role_arn("ci"))], False),
        ([allow(ROOT, "kms:Decrypt")], False),
        ([allow("*", Condition={"StringEquals": {"kms:ViaService": "eks"}})], None),
        ([allow(ROOT), allow("*") | {"Effect": "Deny"}], False),
        (
            [
                allow(ROOT),
                {"Effect": "Deny", "NotPrincipal": {"AWS": role_arn("ci")}, "NotAction": "kms:Sign"},
            ],
            False,
        ),
        ([allow(ROOT), allow("*", Condition={"Null": {"aws:SourceVpc": "true"}}) | {"Effect": "Deny"}], None),
        (
            [
                allow(ROOT),
                allow("*", Condition={"Bool": {"aws:SecureTransport": "false"}}) | {"Effect": "Deny"},
            ],
            True,
        ),
    ],
)
def test_a_policy_admits_refuses_or_cannot_be_told(statements, answer):
    assert grants(json.dumps({"Statement": statements}), [ROOT], "kms:DescribeKey") is answer


def test_holds_unreadable_times_and_overdue_runs_are_named_and_fail_nothing(sim, cli, deploy, leak):
    deploy(CONFIG)
    wishes = {"eks-teardown/hold": "alice", "eks-teardown:expires": "4h"}
    leak.client("eks").tag_resource(resourceArn=leak.cluster_arn, tags=wishes)
    sim.clock.sleep(7 * 3600)

    result = cli("doctor", "--json")

    held, typo, overdue = (one["detail"] for one in result.report["checks"] if one["name"] == "holds")
    assert result.code == 0
    assert "eks-teardown/hold=alice" in held and "never expires" in typo and "max_runtime" in overdue


def test_a_cluster_whose_mark_names_another_in_scope_has_the_mark(sim, deploy, troubles):
    worlds.nightly(sim, tags={"eks-teardown:cluster": "aws-test-hub", "eks-teardown:run": "100"})
    deploy(CONFIG)
    assert troubles() == {}
