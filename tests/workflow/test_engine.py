import gc
import json
import time
from datetime import datetime, timedelta

import boto3
import pytest
from botocore.exceptions import ClientError

from eks_teardown.simulator.engine import Engine

MACHINE = "arn:aws:states:us-east-1:123456789012:stateMachine:m"
DEFINITION = {
    "StartAt": "Wait",
    "States": {
        "Wait": {"Type": "Wait", "SecondsPath": "$.wait", "Next": "Call"},
        "Call": {
            "Type": "Task",
            "Resource": "arn:aws:states:::lambda:invoke",
            "Parameters": {"FunctionName": "f", "Payload": {"started.$": "$$.Execution.StartTime"}},
            "OutputPath": "$.Payload",
            "End": True,
        },
    },
}


@pytest.fixture
def engine(sim):
    return Engine(sim, MACHINE, json.dumps(DEFINITION), lambda _function, event: event)


def test_executions_wait_side_by_side_in_virtual_time(sim, engine):
    sim.clock.sleep(86_400)
    start = sim.clock.now()
    slow = engine.start('{"wait": 600}')
    sim.clock.at(100, lambda: engine.start('{"wait": 50}'))

    engine.run(200)
    assert [execution.status for execution in engine.executions] == ["RUNNING", "SUCCEEDED"]
    engine.run()

    assert [(one.visits[-1].at - start).total_seconds() for one in engine.executions] == [600, 150]
    assert datetime.fromisoformat(slow.output["started"]) == start
    assert sim.clock.now() == start + timedelta(seconds=600)


def test_a_state_machine_lasts_as_long_as_its_account(sim):
    Engine(sim, MACHINE, json.dumps(DEFINITION), lambda _function, event: event)
    gc.collect()
    assert sim.client("stepfunctions").list_executions(stateMachineArn=MACHINE)["executions"] == []


def test_start_execution_treats_names_as_aws_does(sim, engine):
    client = sim.client("stepfunctions")

    def start(name="a", wait=1):
        return client.start_execution(stateMachineArn=MACHINE, name=name, input=json.dumps({"wait": wait}))

    arn = start()["executionArn"]
    assert start()["executionArn"] == arn
    with pytest.raises(ClientError, match="ExecutionAlreadyExists"):
        start(wait=2)
    with pytest.raises(ClientError, match="InvalidName"):
        start("a b")
    engine.run()
    assert client.describe_execution(executionArn=arn)["status"] == "SUCCEEDED"
    with pytest.raises(ClientError, match="ExecutionAlreadyExists"):
        start()


def test_a_deployment_works_while_the_simulator_serves(sim, deploy, leak):
    with sim.serve(real_time=True) as url:
        eks = boto3.Session().client("eks", region_name="us-east-1", endpoint_url=url)
        assert eks.list_clusters()["clusters"] == [leak.name]

        result = deploy().execute({"cluster": leak.name})

        assert (result.report.outcome, eks.list_clusters()["clusters"]) == ("clean", [])


def test_no_task_times_out_in_real_time(sim):
    """Else an execution that was stopped in a task wakes minutes later, and retries in another's account."""
    task = DEFINITION["States"]["Call"] | {"TimeoutSeconds": 1}
    definition = json.dumps({"StartAt": "Call", "States": {"Call": task}})
    engine = Engine(sim, MACHINE, definition, lambda _function, _event: time.sleep(1.2) or {})

    execution = engine.start("{}")
    engine.run()

    assert execution.status == "SUCCEEDED"
