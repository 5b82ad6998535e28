"""However an execution ends, it is told of once."""

import pytest

from eks_teardown.demo.simulated_stack import real_handler
from tests.brakes.stack import bare_run
from tests.harness import NAME


def stored_outcomes(sim):
    keys = {call.params["Key"] for call in sim.calls if call.operation == "PutObject"}
    reports = (key for key in keys if key.startswith("reports/") and key.endswith(".json"))
    return sorted(key.removesuffix(".json").rpartition("-")[2] for key in reports)


def broken(*_):
    raise RuntimeError("broken")


def test_a_stop_during_the_report_does_not_turn_clean_into_blocked(sim, stack):
    bare_run(sim)
    execution = stack.start({"cluster": NAME})
    sim.before_call(lambda call: call.operation == "Publish" and stack.engine.stop(execution))

    stack.engine.run()

    assert (execution.status, stored_outcomes(sim), len(stack.messages)) == ("ABORTED", ["clean"], 1)


@pytest.mark.parametrize("step", ["admit", "verify"])
def test_a_crash_has_one_report_however_often_that_is_made(sim, stack, step):
    def lose_the_reply(event, context):
        del stack.handlers["report"]
        real_handler("report")(event, context)
        sim.faults.add("s3", "GetObject", "deny", times=1)  # of the inventory
        broken()

    bare_run(sim)
    stack.handlers |= {step: broken, "report": lose_the_reply}

    stack.execute({"cluster": NAME})

    assert stored_outcomes(sim) == ["blocked"]


def test_the_event_of_a_stop_may_come_twice(sim, stack):
    execution = stack.start({"cluster": NAME})
    stack.stop(execution)
    stack.engine.run(60)

    stack.invoke("cut_short", {"detail": {"executionArn": execution.arn}})

    assert (stored_outcomes(sim), len(stack.messages)) == (["blocked"], 1)
