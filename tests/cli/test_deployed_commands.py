"""`start`, `status`, `pause` and `resume`, against the stack in the simulator."""

import pytest

from tests.brakes.stack import Stack, bare_run, clusters
from tests.harness import NAME


@pytest.fixture
def stack(sim):
    """Its executions go on while the command line waits."""
    deployed = Stack(sim)
    deployed.publish_stack()
    sim.before_call(
        lambda call: (
            (call.caller, call.operation) == ("product", "DescribeExecution") and deployed.engine.run(0)
        )
    )
    return deployed


@pytest.mark.parametrize("words", [("start", NAME), ("status",), ("pause",), ("resume",)])
def test_with_nothing_deployed_it_says_where_it_looked(cli, sim, words):
    result = cli(*words, "--json")
    assert (result.code, result.report["outcome"], sim.writes()) == (2, "bad_input", [])
    assert f"no stack eks-teardown in account {sim.account}, region us-east-1" in result.err


@pytest.mark.parametrize(
    ("flags", "code", "outcome", "left"),
    [
        ((), 0, "clean", []),
        (("--dry-run",), 0, "planned", [NAME]),
        (("--unblock",), 0, "unblocked", [NAME]),
        (("--run", "101"), 3, "refused", [NAME]),
    ],
)
def test_start_waits_for_the_report_and_exits_with_its_code(cli, sim, stack, flags, code, outcome, left):
    bare_run(sim)
    result = cli("start", NAME, "--wait", "--json", *flags)
    assert (result.code, result.report["outcome"], clusters(sim)) == (code, outcome, left)
    assert result.report["resources"]


def test_status_follows_an_execution_through_a_pause(cli, sim, stack):
    bare_run(sim)
    assert cli("pause", "--reason", "[red]audit").code == 0
    name = cli("start", NAME, "--json").report["name"]
    stack.engine.run(90)

    status = cli("status", "--json").report
    assert (status["mode"], status["paused"], status["recent"], stack.deletes) == ("finish", True, [], [])
    (running,) = status["running"]
    assert running["waiting_for"] == "the pause to be lifted ([red]audit)"
    assert cli("status", name, "--json").report == running
    assert "Waiting for the pause to be lifted ([red]audit)" in cli("status").out

    assert cli("resume", "--json").report["paused"] is False
    stack.engine.run()
    status = cli("status", "--json").report
    assert ([one["outcome"] for one in status["recent"]], status["running"]) == (["clean"], [])
    assert NAME in cli("status", stack.engine.executions[0].arn, "--json").ids("deleted")


def test_status_shows_what_is_unfinished_and_what_had_bad_input(cli, sim, stack):
    bare_run(sim)
    sim.faults.add("eks", "DeleteCluster", "deny")
    stack.execute({"cluster": NAME}, "denied")
    stack.execute({"clutser": NAME}, "typo")

    page = cli("status", botocore=True).out

    assert f"{NAME}: the schedule tries again at its next run" in page and "bad_input typo" in page
    assert f"denied ({NAME})" in page
    assert cli("status", "denied", "--json").ids("failed") == [NAME]
    assert cli("status", "typo", "--json").report["outcome"] == "bad_input"
    unknown = cli("status", "nothing")
    assert unknown.code == 2 and "none called 'nothing'" in unknown.err


def test_a_pause_that_did_not_take_is_an_error(cli, sim, stack):
    sim.faults.add("dynamodb", "PutItem", "deny")
    result = cli("pause")
    assert (result.code, result.out) == (2, "") and "could not set the pause" in result.err
