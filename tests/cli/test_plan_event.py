"""`plan --event`."""

import gzip
import json
from pathlib import Path

import pytest

from eks_teardown.simulator.worlds import nightly
from eks_teardown.triggers.payload import MAX_BYTES
from tests.reporting.schema import assert_described
from tests.triggers import payloads as p


@pytest.fixture
def plan(cli):
    def invoke(event, *words, mode="finish", clusters=(p.CLUSTER,), **options):
        Path("teardown.toml").write_text(
            f'mode = "{mode}"\nregions = ["us-east-1", "eu-west-1"]\nclusters = ["aws-test-*"]\n'
            f'[[pipelines]]\nsource = "codepipeline"\nname = "nightly"\nclusters = {list(clusters)}\n'
        )
        Path("event.json").write_bytes(event if isinstance(event, bytes) else p.encoded(event))
        return cli("plan", "--event", "event.json", *words, **options)

    return invoke


def failure(sim, run="100"):
    return p.changed(p.codepipeline(sim.clock.now()), "detail.execution-id", run)


def test_it_tells_source_run_clusters_and_power_then_the_plan_after_grace(sim, plan, leak):
    result = plan(failure(sim), "--json")
    assert (result.code, result.report["schema"], result.report["outcome"]) == (0, 1, "planned")
    told = {"source": "CodePipeline", "run": "100", "clusters": [p.CLUSTER], "power": "finish"}
    assert told.items() <= result.report["event"].items()
    assert {p.CLUSTER, leak.vpc_id} <= set(result.ids("would_delete"))
    assert sim.writes() == []
    assert_described(result.report)


def test_the_mode_is_the_ceiling_and_observe_shows_what_finish_would_do(sim, plan, leak):
    unblocking = plan(failure(sim), "--json", mode="unblock")
    assert unblocking.report["event"]["power"] == "unblock"
    assert len(unblocking.ids("would_delete")) == 1

    text = plan(failure(sim), mode="observe").out
    assert text.startswith("Source    CodePipeline\nRun       100\n")
    assert leak.vpc_id in text and "would only report" in text


def test_another_runs_failure_earns_only_the_failed_group(sim, plan, leak):
    (going,) = plan(failure(sim, "101"), "--json").ids("would_delete")
    assert going.endswith("-orphan")


def test_the_deployed_gate_applies_and_the_worst_cluster_leads(sim, plan, leak):
    nightly(sim, "aws-test-unmarked", tags={})
    result = plan(failure(sim), "--json", "--profile", "ci", clusters=(p.CLUSTER, "aws-test-unmarked"))
    assert result.code == 3 and "is not tagged with the mark" in result.report["reason"]
    (other,) = result.report["other_reports"]
    assert other["outcome"] == "planned" and other["next_command"].endswith("--profile ci")
    assert_described(result.report)


def test_the_place_is_the_events(sim, plan):
    elsewhere = plan(p.changed(failure(sim), "region", "eu-west-1"), "--json").report
    assert (elsewhere["outcome"], elsewhere["cluster"]["region"]) == ("not_found", "eu-west-1")
    assert plan(p.changed(failure(sim), "account", "999999999999")).code == 3
    assert plan(failure(sim), "--region", "eu-west-1").code == 3


def test_a_bare_record_in_utf16_and_a_logged_request_are_unwrapped(sim, plan, leak):
    record = json.dumps(sim.refused_deletes[0]["detail"]).encode("utf-16")
    assert leak.vpc_id in plan(record, "--json").ids("would_delete")
    request = plan({"requestContext": {}, "body": json.dumps(p.run_over())}, "--json")
    assert leak.vpc_id in request.ids("would_delete")
    assert "run_over_webhook" in request.report["warnings"][0]


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (p.changed(p.codepipeline(), "detail.state", "SUCCEEDED"), "SUCCEEDED"),
        (p.changed(p.codepipeline(), "region", "us-west-2"), "has no stack"),
        (p.github(), "no [[pipelines]] entry"),
        ({"cluster": "prod", "run": "1"}, "out of scope"),
        ({"eventSource": "ec2.amazonaws.com", "eventName": "DeleteVpc"}, "not a DeleteCluster"),
        ({"run_id": "run-1", "notifications": []}, "this run is over"),
        ({"requestContext": {}}, "no body"),
        ({}, "not from CloudTrail"),
    ],
)
def test_an_event_that_earns_nothing_says_why_without_a_call(sim, plan, event, reason):
    result = plan(event, "--json")
    assert (result.code, result.report["resources"]) == (0, []) and reason in result.report["reason"]
    assert sim.calls == []
    assert_described(result.report)


@pytest.mark.parametrize(
    ("event", "words", "cause"),
    [
        (b'{\n"a": }', (), "line 2, column 6"),
        (b"[" * 5000, (), "nested"),
        (b"{}".ljust(MAX_BYTES + 1), (), "2 MiB"),
        (p.changed(p.codepipeline(), "time", None), (), "time: it is missing"),
        (b"{}", ("--event", "missing.json"), "cannot read"),
        (b"{}", (p.CLUSTER,), "Leave out CLUSTER"),
        (b"{}", ("--run", "1"), "Leave out --run"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(sim, plan, event, words, cause):
    result = plan(event, "--json", *words)
    assert (result.code, result.report["outcome"]) == (2, "bad_input") and cause in result.report["reason"]
    assert sim.calls == []


OTHER_CALL = {"eventSource": "ec2.amazonaws.com", "eventName": "DeleteVpc"}


def sns(event):
    return {"Type": "Notification", "TopicArn": "arn", "MessageId": "1", "Message": json.dumps(event)}


def logged(*lines):
    return [{"timestamp": 1, "message": line} for line in lines]


def zipped(payload):
    return gzip.compress(json.dumps(payload).encode())


WRAPPERS = {
    "lookup-events": lambda e: {
        "Events": [{"CloudTrailEvent": json.dumps(c)} for c in (OTHER_CALL, e["detail"])]
    },
    "SNS": sns,
    "SNS to Lambda": lambda e: {"Records": [{"EventSource": "aws:sns", "Sns": sns(e)}]},
    "SNS to SQS": lambda e: {"Messages": [{"MessageId": "1", "Body": json.dumps(sns(e))}]},
    "SQS to Lambda": lambda e: {"Records": [{"messageId": "1", "body": json.dumps(e)}]},
    "filter-log-events": lambda e: {"events": logged("START RequestId: 1", json.dumps(e))},
    "a CloudTrail file": lambda e: zipped({"Records": [OTHER_CALL, e["detail"]]}),
}


def test_a_wrapped_trigger_gives_the_same_plan(sim, plan, leak):
    event = sim.refused_deletes[0]
    bare = plan(event, "--json")
    assert leak.vpc_id in bare.ids("would_delete")
    for name, wrap in WRAPPERS.items():
        wrapped = plan(wrap(event), "--json")
        assert wrapped.report["event"] == bare.report["event"], name
        assert wrapped.ids("would_delete") == bare.ids("would_delete"), name


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ({"Records": [p.run_over(), p.run_over()]}, "a batch of records, with 2 triggers"),
        ({"Events": []}, "lookup-events, with 0 events"),
        ({"events": logged("START")}, "filter-log-events, and what it holds cannot be read: it is not JSON"),
        ({"TopicArn": "arn", "Message": None}, "an SNS message, and"),
        (zipped(p.run_over())[:-9], "cut short"),
        (gzip.compress(b"{}".ljust(MAX_BYTES + 1)), "2 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrapper_without_exactly_one_trigger_is_named(plan, event, cause):
    result = plan(event, "--json")
    assert result.code == 2 and cause in result.report["reason"]


def test_a_dash_reads_standard_input(cli):
    result = cli("plan", "--event", "-", stdin=b'{"zen": "Keep it simple."}')
    assert result.code == 0 and "GitHub" in result.out


def test_a_start_is_explained_without_a_call_to_aws(sim, plan):
    result = plan(p.codepipeline_resumed(), "--json")
    assert (result.code, sim.calls) == (0, [])
    assert "sign of life" in result.report["reason"]
    told = {"run": p.UUID, "at": p.iso(p.ENDED), "clusters": [p.CLUSTER], "power": None}
    assert told.items() <= result.report["event"].items()
    assert_described(result.report)
