from datetime import timedelta

import pytest

from eks_teardown.config import config_from
from eks_teardown.errors import BadInput
from tests.brakes.stack import HOUR, Stack, bare_run, clusters, whole_run
from tests.harness import NAME


def test_a_pause_holds_the_very_next_write_and_resume_lets_it_go_on(sim, stack):
    run = whole_run(sim)
    sim.before_call(lambda call: call.operation == "DeleteNodegroup" and not stack.deletes and stack.pause())
    stack.start({"cluster": NAME})

    stack.engine.run(150)
    assert len(stack.deletes) == 1
    stack.resume()
    stack.engine.run()

    assert (stack.outcomes, run.left()) == (["clean"], set())


def test_a_pause_that_outlasts_the_deadline_is_named_and_the_work_is_taken_up(sim):
    stack = Stack(sim, deadline="4m")
    bare_run(sim).fail_nodegroup()  # a request about a healthy cluster lapses with the deadline
    stack.pause("audit")

    result = stack.execute({"cluster": NAME})

    assert (result.error, stack.deletes) == ("blocked", [])
    assert result.cause == "Time ran out after 4m, while waiting for the pause to be lifted (audit)."
    stack.resume()
    assert (stack.tick(), clusters(sim)) == ([NAME], [])


@pytest.mark.parametrize("trouble", ["denied", "denied from the start", "damaged"])
def test_a_pause_that_cannot_be_read_is_a_pause(sim, trouble):
    stack = Stack(sim, deadline="30s", grace="0")
    bare_run(sim)
    if trouble == "damaged":
        sim.client("dynamodb").put_item(TableName=stack.settings.table, Item={"id": {"S": "pause"}})
    else:
        sim.faults.add("dynamodb", "*", "deny", **({"caller": "cluster"} if trouble == "denied" else {}))

    result = stack.execute({"cluster": NAME})

    assert (result.error, stack.deletes, len(stack.messages)) == ("blocked", [], 1)
    assert "GetItem answered" in result.cause


def test_the_cap_counts_only_what_writes_and_lets_the_next_go_an_hour_later(sim):
    stack = Stack(sim, max_clusters_per_hour=1, deadline="4m", max_runtime="30m")
    first, second = (bare_run(sim, f"aws-test-{letter}").name for letter in "ab")
    stack.execute({"cluster": "aws-test-absent"})
    stack.execute({"cluster": second, "power": "unblock"})
    stack.execute({"cluster": first})

    result = stack.execute({"cluster": second})

    assert (stack.outcomes, clusters(sim)) == (["not_found", "unblocked", "clean", "blocked"], [second])
    assert "max_clusters_per_hour = 1" in result.cause
    sim.clock.sleep(HOUR - 400)  # the request has lapsed, but the cluster has expired
    stack.tick()
    assert clusters(sim) == []
    first_write, second_write = (call.time for call in stack.deletes if call.operation == "DeleteCluster")
    assert second_write - first_write >= timedelta(hours=1)


def test_one_incarnation_counts_once_however_many_executions_it_takes(sim):
    stack = Stack(sim, max_clusters_per_hour=1, deadline="4m")
    bare_run(sim).fail_nodegroup()

    stack.execute({"cluster": NAME, "power": "unblock"})
    stack.execute({"cluster": NAME})

    assert stack.outcomes == ["unblocked", "clean"]


@pytest.mark.parametrize(
    ("key", "value"),
    [("schedule", "90s"), ("schedule", "0"), ("schedule", "2d"), ("max_clusters_per_hour", 0)],
)
def test_a_brake_that_could_not_work_is_a_mistake(key, value):
    with pytest.raises(BadInput, match=f"^{key}: "):
        config_from({key: value})
