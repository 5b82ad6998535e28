import json
import time
from datetime import timedelta
from itertools import pairwise

import pytest

from eks_teardown.model import Power
from eks_teardown.simulator.worlds import names_taken, nightly


def refused_delete(sim):
    event = sim.refused_deletes[-1]
    trigger = {"source": "refused-delete", "at": event["time"]}
    return {"cluster": event["detail"]["requestParameters"]["name"], "trigger": trigger}


def test_the_incident_is_cleared_and_told_everywhere(sim, deploy, leak):
    neighbour = nightly(sim, f"{leak.name}-2")
    before = {key: thing for key, thing in sim.snapshot().items() if key in neighbour.left()}
    deployment = deploy()

    result = deployment.execute(refused_delete(sim))

    assert (result.status, result.output["outcome"]) == ("SUCCEEDED", "clean")
    assert leak.left() == set()
    assert before and before.items() <= sim.snapshot().items()
    nightly(sim)
    assert result.execution.output == result.output
    bucket, _, key = result.output["stored_at"].removeprefix("s3://").partition("/")
    assert key.startswith(f"reports/{leak.name}/")
    stored = json.load(sim.client("s3").get_object(Bucket=bucket, Key=key)["Body"])
    assert stored.items() <= result.output.items()
    (message,) = deployment.messages
    assert message.text.startswith("clean: ")
    assert "NodeCreationFailure" in message.text.splitlines()[4]


def test_handlers_return_what_the_graph_reads_and_never_sleep(sim, deploy, leak, monkeypatch):
    """On a missing path AWS fails the execution, where this engine would take the default."""
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    sim.clock.sleep(0.25)
    deployment = deploy(grace=timedelta(seconds=90.5))

    result = deployment.execute(refused_delete(sim))

    states, visits = json.loads(deployment.engine.definition)["States"], result.execution.visits
    for visit, following in pairwise(visits):
        state = states[visit.state]
        for rule in state.get("Choices", []):
            expected = str if "StringEquals" in rule else int
            if "IsPresent" not in rule:
                assert isinstance(visit.input[rule["Variable"].removeprefix("$.")], expected)
        if visit.type == "Wait":
            assert isinstance(visit.input["wait"], int) and visit.input["wait"] > 0
        else:
            assert (following.at - visit.at).total_seconds() < 15  # only the pace that history asks for
    assert {"Look again at node groups", "Look again at the cluster", "Sweep leftovers"} <= {*result.states}
    assert not slept
    assert result.history_length <= 9 * (visits[-4].input["steps"] + 2)


def test_each_log_line_names_the_execution_and_the_cluster(deploy, leak):
    deployment = deploy(mode=Power.UNBLOCK)

    result = deployment.execute({"cluster": leak.name, "power": "unblock"})

    lines = [json.loads(line) for line in deployment.log.getvalue().splitlines()]
    assert {(line["execution"], line["cluster"]) for line in lines} == {(result.execution.arn, leak.name)}
    metrics = {
        m["Name"] for line in lines if "_aws" in line for m in line["_aws"]["CloudWatchMetrics"][0]["Metrics"]
    }
    assert metrics == {"Deletes", "Unblocked", "Duration"}


def test_unblock_deletes_only_the_failed_group_of_a_live_run(sim, deploy, cloud_writes):
    run = nightly(sim)
    failed = run.fail_nodegroup()

    result = deploy().execute({"cluster": run.name, "power": "unblock"})

    assert (result.status, result.report.outcome) == ("SUCCEEDED", "unblocked")
    assert [call.params.get("nodegroupName") for call in cloud_writes()] == [failed]
    assert len(sim.client("eks").list_nodegroups(clusterName=run.name)["nodegroups"]) == 2


def test_a_person_finishes_a_whole_live_run(sim, deploy):
    run = nightly(sim)

    result = deploy().execute({"cluster": run.name})

    assert (result.status, result.report.outcome) == ("SUCCEEDED", "clean")
    assert (run.left(), names_taken(sim)) == (set(), [])
    assert len(json.dumps(result.output)) < 32_000


def test_observe_writes_nothing(sim, deploy, leak, cloud_writes):
    result = deploy(mode=Power.OBSERVE).execute(refused_delete(sim))

    assert (result.status, result.report.outcome) == ("SUCCEEDED", "planned")
    assert "would_delete" in {row.action for row in result.report.resources}
    assert cloud_writes() == []


@pytest.mark.parametrize(
    "name, tags, cause", [("prod", None, "out of scope"), ("aws-test-a", {}, "is not tagged with the mark")]
)
def test_a_refusal_is_reported_and_fails(sim, deploy, cloud_writes, name, tags, cause):
    nightly(sim, name, tags=tags).fail_nodegroup()
    deployment = deploy()

    result = deployment.execute({"cluster": name})

    assert (result.status, result.error) == ("FAILED", "refused")
    assert cause in result.cause
    assert [message.text.split(":")[0] for message in deployment.messages] == ["refused"]
    assert cloud_writes() == []


def test_the_deadline_still_reports(sim, deploy, leak):
    sim.durations.nodegroup_delete = 86_400
    deployment, start = deploy(deadline=timedelta(minutes=25)), sim.clock.now()

    result = deployment.execute({"cluster": leak.name})

    assert (result.status, result.error) == ("FAILED", "blocked")
    assert result.cause.startswith("Time ran out after 25m, while waiting for node group")
    assert sim.clock.now() - start < timedelta(minutes=26)
    assert len(deployment.messages) == 1
