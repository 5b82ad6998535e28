"""The real intake function, on the simulator's synthetic CloudTrail events."""

import json
import re
from dataclasses import replace

import pytest
from botocore.exceptions import ClientError

from eks_teardown.config import config_from
from eks_teardown.demo.simulated_stack import SimulatedDeployment
from eks_teardown.documents.request import Source, parse_input
from eks_teardown.simulator import role_arn
from eks_teardown.simulator.worlds import nightly
from eks_teardown.triggers import refused_delete
from tests.harness import NAME


@pytest.fixture
def stack(sim):
    sim.durations.shorten(0)
    config = {"mode": "finish", "clusters": ["aws-test-*"], "grace": "0", "settle": "0"}
    return SimulatedDeployment(sim, config_from(config), direct=True)


@pytest.fixture
def event(sim):
    return refusal(sim)


def refusal(sim, name=NAME, **options):
    nightly(sim, name, **options).delete_cluster()
    return sim.refused_deletes[-1]


def starts(sim):
    return [call.params for call in sim.calls if call.operation == "StartExecution"]


def changed(event, **detail):
    return {**event, "detail": {**event["detail"], **detail}}


def test_a_refusal_starts_an_execution_that_can_read_its_input(sim, stack, event):
    assert stack.invoke("intake", event, run=False)["result"] == "started"
    (start,) = starts(sim)
    request = parse_input(json.loads(start["input"]), sim.clock.now())
    assert (request.cluster, request.region, request.account) == (NAME, "us-east-1", sim.account)
    assert request.trigger.source is Source.REFUSED_DELETE
    assert f"{request.trigger.at:%Y-%m-%dT%H:%M:%SZ}" == event["detail"]["eventTime"]
    assert "nodegroups attached" in request.trigger.detail


def test_a_redelivery_starts_nothing_and_tomorrows_cluster_gets_its_own(sim, stack, event):
    stack.invoke("intake", event, run=False)
    stack.invoke("intake", event)
    assert stack.invoke("intake", event)["result"] == "duplicate"
    sim.clock.sleep(86400)
    stack.invoke("intake", refusal(sim))
    assert [result.report.outcome for result in stack.results] == ["clean", "clean"]


def test_long_names_that_differ_only_at_the_end_get_valid_names_of_their_own(event):
    notice = refused_delete.read(event, ())
    names = {replace(notice, cluster="a" * 99 + last).execution_name for last in "12"}
    assert len(names) == 2 and all(re.fullmatch(r"[\w-]{1,80}", name) for name in names)


@pytest.mark.parametrize(
    ("detail", "reason"),
    [
        ({"requestParameters": {"name": "prod"}}, "out of scope"),
        ({"awsRegion": "eu-west-1"}, "eu-west-1"),
        ({"recipientAccountId": "999999999999"}, "999999999999"),
        ({"userIdentity": {"sessionContext": {"sessionIssuer": {"arn": role_arn("cluster")}}}}, "our own"),
        ({"eventName": "CreateCluster"}, "not a DeleteCluster"),
        ({"eventSource": "redshift.amazonaws.com"}, "not a DeleteCluster"),
        ({"errorCode": None}, "not a DeleteCluster"),
    ],
)
def test_what_is_plainly_not_ours_causes_no_call(sim, stack, event, detail, reason):
    reply = stack.invoke("intake", changed(event, **detail))
    assert reply["result"] == "ignored" and reason in reply["reason"]
    assert [call for call in sim.calls if call.caller == "intake"] == []


@pytest.mark.parametrize("tags", [{}, {"eks-teardown:cluster": "out-of-scope"}])
def test_a_live_cluster_without_the_mark_starts_nothing(sim, stack, tags):
    assert "is not tagged with the mark" in stack.invoke("intake", refusal(sim, tags=tags))["reason"]
    assert starts(sim) == []


def test_a_cluster_that_has_gone_may_have_leftovers(stack, event):
    gone = changed(
        event, requestParameters={"clusterName": "aws-test-gone"}, userIdentity={"type": "IAMUser"}
    )
    assert stack.invoke("intake", gone, run=False)["result"] == "started"


def test_a_cluster_that_cannot_be_read_is_left_to_the_execution(sim, stack, event):
    sim.faults.add("eks", "DescribeCluster", "deny", caller="intake")
    assert stack.invoke("intake", event, run=False)["result"] == "started"


def test_a_start_that_fails_is_raised_so_that_lambda_retries(sim, stack, event):
    sim.faults.add("*", "StartExecution", "deny")
    with pytest.raises(ClientError):
        stack.invoke("intake", event)


@pytest.mark.parametrize(
    ("detail", "field"),
    [
        ({"requestParameters": None}, "requestParameters.name"),
        ({"requestParameters": {"name": ["aws-test-1"]}}, "requestParameters.name"),
        ({"requestParameters": {"name": "aws-test-*"}}, "requestParameters.name"),
        ({"eventTime": "yesterday"}, "eventTime"),
        ({"awsRegion": "moon"}, "region"),
    ],
)
def test_a_malformed_event_names_the_field_and_causes_no_call(sim, stack, event, detail, field):
    reply = stack.invoke("intake", changed(event, **detail))
    assert reply["result"] == "malformed" and field in reply["reason"]
    assert [call for call in sim.calls if call.caller == "intake"] == []


def test_an_unknown_event_is_ignored_and_not_logged(stack):
    assert stack.invoke("intake", {"source": "other", "detail": {"token": "hunter2"}})["result"] == "ignored"
    assert "Took an event" in stack.log.getvalue() and "hunter2" not in stack.log.getvalue()
