"""An alarm on a metric that nobody emits stays green for ever."""

import json
import re

import pytest

from eks_teardown.cli.commands.doctor.grants import grants
from eks_teardown.config import config_from, parse_config
from eks_teardown.demo import SimulatedDeployment
from eks_teardown.demo.stand_in import StandIn
from eks_teardown.deployment import digest_of
from eks_teardown.model import Outcome
from eks_teardown.simulator import Simulator
from eks_teardown.simulator.worlds import nightly
from tests.cdk.synthesis import EVERYTHING_ON, ROOT

pytestmark = pytest.mark.xdist_group("cdk")
ALARM = "AWS::CloudWatch::Alarm"
AWS_OWN = {
    ("AWS/States", "ExecutionsAborted", "StateMachineArn"),
    ("AWS/States", "ExecutionsTimedOut", "StateMachineArn"),
    ("AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName"),
}


@pytest.fixture(scope="module")
def emitted():
    """(namespace, name, dimension, its value) of each metric that the real handlers logged."""
    with Simulator() as sim:
        sim.durations.shorten(0)
        run = nightly(sim, nodegroups=False)
        run.fail_nodegroup()
        run.destroy()
        config = {"mode": "finish", "clusters": ["aws-test-*"], "grace": "0", "settle": "0"}
        stack = SimulatedDeployment(sim, config_from(config), direct=True)
        sim.faults.add("sns", "Publish", "deny")
        stack.invoke("intake", sim.refused_deletes[-1] | {"source": "aws.other"})
        stack.invoke("intake", sim.refused_deletes[-1])
        stack.invoke("schedule", {})
        stack.execute({})
    lines = [line for line in map(json.loads, stack.log.getvalue().splitlines()) if "_aws" in line]
    return {
        (group["Namespace"], metric["Name"], *(word for name in names for word in (name, line[name])))
        for line in lines
        for group in line["_aws"]["CloudWatchMetrics"]
        for metric in group["Metrics"]
        for names in group["Dimensions"]
    }


def test_every_alarm_watches_a_metric_that_is_really_emitted(deployed, emitted):
    watched = [
        (alarm["Namespace"], alarm["MetricName"], dimension["Name"], dimension["Value"])
        for alarm in deployed.properties(ALARM)
        for (dimension,) in [alarm["Dimensions"]]
    ]
    ours = {metric for metric in watched if not metric[0].startswith("AWS/")}
    assert {metric[:3] for metric in watched if metric[0].startswith("AWS/")} == AWS_OWN
    assert {metric[1] for metric in ours} == {
        "ScheduleRuns",
        "OldestLeakAge",
        "NotificationFailures",
        "NeedsAPerson",
    }
    assert ours <= emitted


def test_so_does_the_dashboard(deployed, emitted):
    (dashboard,) = (r for r in deployed.template["Resources"].values() if r["Type"].endswith("Dashboard"))
    pieces = dashboard["Properties"]["DashboardBody"]["Fn::Join"][1]
    body = json.loads("".join(piece if isinstance(piece, str) else "token" for piece in pieces))
    drawn = {tuple(row[:4]) for one in body["widgets"] for row in one["properties"].get("metrics", ())}
    never_seen = {metric[1] for metric in drawn - emitted if not metric[0].startswith("AWS/")}
    assert len(never_seen) == len(Outcome) - 2 and "Blocked" in never_seen  # clean and bad input were seen
    assert len(body["widgets"][0]["properties"]["alarms"]) == len(deployed.properties(ALARM))


def test_silence_is_an_alarm_only_for_the_schedule(deployed):
    (alarm,) = (one for one in deployed.properties(ALARM) if one["TreatMissingData"] == "breaching")
    assert (alarm["MetricName"], alarm["ComparisonOperator"]) == ("ScheduleRuns", "LessThanThreshold")
    assert alarm["Period"] * alarm["EvaluationPeriods"] == 2 * 3600


def test_every_alarm_reaches_a_topic_that_admits_it(deployed):
    topic = deployed.resolve(deployed.template["Outputs"]["TopicArn"]["Value"])
    assert all(alarm["AlarmActions"] == [topic] for alarm in deployed.properties(ALARM))
    (policy,) = (one for one in deployed.properties("AWS::SNS::TopicPolicy") if topic in one["Topics"])
    document = json.dumps(policy["PolicyDocument"])
    assert grants(document, ["cloudwatch.amazonaws.com"], "sns:Publish", ["aws:sourceaccount"])


def test_the_manual_lists_every_alarm(deployed):
    names = (name for name, one in deployed.template["Resources"].items() if one["Type"] == ALARM)
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/stack.md").read_text(), re.MULTILINE)
    assert sorted(name.removeprefix("TeardownAlarms")[:-8] for name in names) == sorted(listed)


def test_what_doctor_relies_on_is_named_in_the_template_as_in_the_stand_in(deployed, sim):
    config = parse_config(EVERYTHING_ON)
    stand_in, template = StandIn(sim, config), deployed.template
    assert template["Outputs"]["ConfigDigest"]["Value"] == digest_of(config)
    assert stand_in.outputs.keys() <= template["Outputs"].keys()
    by_path = {f"Teardown{name}" for name in stand_in.parts if name.startswith("Workflow")}
    assert by_path and by_path <= {name[:-8] for name in template["Resources"]}
