"""The synthesized stack. Synthesis itself runs cdk-nag, and fails on a finding."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from moto.events.models import EventPattern

from eks_teardown.config import parse_config
from eks_teardown.deployed.assets import lambdas_dir
from eks_teardown.simulator import cloudtrail_event, worlds
from eks_teardown.values.names import Place
from tests.cdk.synthesis import EVERYTHING_ON, OFFLINE, ROOT, run_app, synthesize
from tests.every_kind import OPT_INS

pytestmark = pytest.mark.xdist_group("cdk")
FUNCTIONS = sorted(file.stem for file in lambdas_dir().glob("*.py"))
CHINA = Place("123456789012", "cn-north-1", "aws-cn")


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.e2e
def test_two_runs_give_the_same_template(deployed, tmp_path):
    again = synthesize(EVERYTHING_ON, tmp_path).template
    assert again == deployed.template


def test_each_region_gets_a_stack_that_the_command_line_can_find(deployed):
    artifacts = json.loads((deployed.assembly / "manifest.json").read_text())["artifacts"].values()
    stacks = [one for one in artifacts if one["type"] == "aws:cloudformation:stack"]
    assert {one["environment"]: one["properties"]["stackName"] for one in stacks} == {
        "aws://unknown-account/us-east-1": "eks-teardown",
        "aws://unknown-account/cn-north-1": "eks-teardown",
    }
    assert {"StateMachineArn", "BucketName", "TopicArn", "Version"} <= set(deployed.template["Outputs"])


def test_another_partition_has_no_arn_of_the_usual_one(deployed):
    china = replace(deployed, place=CHINA)
    text = json.dumps(china.resolve(china.template["Resources"])) + china.definition()
    assert "arn:aws-cn:states:::lambda:invoke" in text
    assert "arn:aws:" not in text


def test_only_the_buckets_outlive_the_stack_and_no_name_is_fixed(deployed):
    resources = deployed.template["Resources"].values()
    assert [one["Type"] for one in resources if one.get("DeletionPolicy", "Delete") != "Delete"] == [
        "AWS::S3::Bucket",  # the reports
        "AWS::S3::Bucket",  # the trail's files
    ]
    names = {
        (one["Type"], key) for one in resources for key in one.get("Properties", {}) if key.endswith("Name")
    }
    assert names == {
        ("AWS::ApiGatewayV2::Api", "Name"),  # a label, which need not be unique
        ("AWS::ApiGatewayV2::Stage", "StageName"),  # within its API
        ("AWS::CloudTrail::Trail", "S3BucketName"),
        ("AWS::CloudWatch::Alarm", "MetricName"),
        ("AWS::IAM::Policy", "PolicyName"),  # within its role
        ("AWS::Lambda::Permission", "FunctionName"),
        ("AWS::Logs::LogGroup", "LogGroupName"),  # for its prefix; unique to the stack
        ("AWS::SNS::Topic", "DisplayName"),
    }


def test_logs_and_reports_expire(deployed):
    groups = deployed.properties("AWS::Logs::LogGroup")
    assert [group["RetentionInDays"] for group in groups] == [90] * (len(FUNCTIONS) + 2)
    rules = deployed.properties("AWS::S3::Bucket")[0]["LifecycleConfiguration"]["Rules"]
    assert {rule["Prefix"]: rule["ExpirationInDays"] for rule in rules} == {
        "inventories/": 90,
        "reports/": 400,
        "notices/": 400,
    }


def test_each_entry_point_is_a_function_with_a_role_of_its_own(deployed):
    assert len({deployed.function(name)["Role"] for name in FUNCTIONS}) == len(FUNCTIONS)


def test_the_rule_matches_the_refusals_of_others_and_not_our_own(deployed, sim):
    worlds.nightly(sim).delete_cluster()
    call = next(call for call in sim.calls if call.operation == "DeleteCluster")
    matches = EventPattern.load(json.dumps(deployed.refused_delete_pattern())).matches_event
    of_a_user = cloudtrail_event(call)
    del of_a_user["detail"]["userIdentity"]["sessionContext"]
    own_role = deployed.function("cluster")["Role"]

    assert matches(cloudtrail_event(call)) and matches(of_a_user)
    assert not matches(cloudtrail_event(call, role=own_role))
    assert not matches(cloudtrail_event(replace(call, operation="CreateCluster")))
    assert not matches(cloudtrail_event(replace(call, error_code=None)))
    assert (
        own_role in deployed.function("intake")["Environment"]["Variables"]["EKS_TEARDOWN_OWN_ROLE"].split()
    )


def test_an_event_that_cannot_be_handled_ends_as_a_dead_letter(deployed):
    targets = [target for rule in deployed.properties("AWS::Events::Rule") for target in rule["Targets"]]
    assert all(target["RetryPolicy"]["MaximumRetryAttempts"] > 0 for target in targets)
    queue = deployed.function("intake")["DeadLetterConfig"]["TargetArn"]
    assert {target["DeadLetterConfig"]["Arn"] for target in targets} == {queue}


def test_cfn_lint_passes(deployed):
    # W3005: CDK writes a DependsOn that a reference already implies.
    run(Path(sys.executable).with_name("cfn-lint"), "--ignore-checks", "W3005", "--template", deployed.path)


def test_asl_validator_passes(deployed, tmp_path):
    (tmp_path / "definition.json").write_text(deployed.definition())
    run(ROOT / "node_modules/.bin/asl-validator", "--json-path", tmp_path / "definition.json")


def test_the_bundle_alone_starts_every_handler(deployed):
    script = f"""
import importlib, sys
sys.path.insert(0, {str(deployed.bundle)!r})
assert all(callable(importlib.import_module(name).handler) for name in {FUNCTIONS})
import jinja2
from eks_teardown.deployed.runtime import current
from eks_teardown.resources.registry import kinds
current().context.aws.client("eks")
print(current().settings.config.clusters, "eks:cluster" in kinds())
"""
    environment = {**deployed.function("intake")["Environment"]["Variables"], "AWS_REGION": "us-east-1"}
    assert (
        run(sys.executable, "-I", "-S", "-B", "-c", script, env=environment | OFFLINE)
        == "('aws-test-*',) True\n"
    )


def test_the_bundle_holds_nothing_native_and_nothing_of_the_tools(deployed):
    bundle = deployed.bundle
    assert (bundle / "markupsafe").is_dir() and not list(bundle.rglob("*.so"))
    unwanted = [
        "rich",
        "typer",
        "moto",
        *(
            f"eks_teardown/{name}"
            for name in ("cli", "cdk", "demo", "export", "operations", "simulator", "terraform")
        ),
    ]
    assert [name for name in unwanted if (bundle / name).exists()] == []


@pytest.mark.parametrize(("count", "is_shortened"), [(5, False), (20, True)])
def test_many_names_pass_the_checks_and_reads_are_widened_only_if_they_must_be(tmp_path, count, is_shortened):
    names = [f"team-{number:02}-".ljust(40, "x") for number in range(count)]
    settings = {
        "mode": "finish",
        "regions": ["us-east-1"],
        "clusters": names,
        **OPT_INS,
        "bucket_names": names,
        "dns_zones": ["Z0123456789ABCDEFGHIJ"],
    }

    stack = synthesize("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()), tmp_path)

    assert ("eks:Describe*" in json.dumps(stack.policies_of("sweep"))) == is_shortened


def test_the_shipped_configuration_opens_no_public_route_until_a_pipeline_is_uncommented(tmp_path):
    shipped = (ROOT / "teardown.toml").read_text()
    types = {one["Type"] for one in synthesize(shipped, tmp_path).template["Resources"].values()}
    assert "AWS::Lambda::Function" in types
    assert [one for one in types if one.startswith(("AWS::ApiGateway", "AWS::Lambda::Url"))] == []

    rest, heading, example = shipped.partition("# [[pipelines]]")
    asked = rest + (heading + example).replace("\n# ", "\n").removeprefix("# ").partition("workflow =")[0]
    assert parse_config(asked).webhook_senders == ["buildkite"]


@pytest.mark.e2e
def test_the_construct_takes_a_users_topic_boundary_and_tags(tmp_path):
    bus = "aws.partner/buildkite.com/acme/5e1d"
    pipeline = '[[pipelines]]\nsource = "buildkite"\nname = "nightly"\nclusters = ["aws-test-dev-eks"]\n'
    config = f'buildkite_bus = "{bus}"\n' + (ROOT / "teardown.toml").read_text() + pipeline
    own = synthesize(config, tmp_path, app=Path(__file__).with_name("own_app.py"))
    # With its one pipeline on a bus, nothing calls a webhook.
    (rule,) = (rule for rule in own.properties("AWS::Events::Rule") if rule.get("EventBusName") == bus)
    assert rule["EventPattern"]["source"] == [{"prefix": "aws.partner/buildkite.com/"}]
    assert own.properties("AWS::ApiGatewayV2::Api") == own.properties("AWS::CloudTrail::Trail") == []
    assert own.properties("AWS::SNS::Topic") == []
    assert own.function("report")["Environment"]["Variables"]["EKS_TEARDOWN_TOPIC"].endswith(":alerts")
    for role in own.properties("AWS::IAM::Role"):
        assert role["PermissionsBoundary"].endswith(":policy/boundary")
        assert role["Tags"] == [{"Key": "Team", "Value": "platform"}]
    # The example configuration only observes.
    assert "Delete" not in json.dumps([own.policies_of(name) for name in FUNCTIONS if name != "webhook"])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('regions = ["us-east-1"]', "clusters: it is missing"),
        ('clusters = ["ci-*"]', "regions: it is missing"),
        ('regions = ["us-east-1"]\nclusters = ["*"]', "would take in every cluster"),
        ('regions = ["us-east-1"]\nclusters = ["ci-*"]\nmoed = "finish"', "moed"),
    ],
)
def test_a_mistake_in_the_configuration_is_one_line(tmp_path, config, message):
    result = run_app(config, tmp_path)
    assert result.returncode == 2
    assert message in result.stderr and result.stderr.count("\n") == 1
