"""The notice, as a state of the real machine."""

import json
from datetime import datetime, timedelta

import pytest

from eks_teardown.demo.simulated_stack import real_handler
from tests.brakes.stack import HOUR, Stack, bare_run, clusters
from tests.reporting.schema import assert_described

GRACE = timedelta(minutes=20)


@pytest.fixture
def stack(sim):
    stack = Stack(sim, grace="20m")
    bare_run(sim)
    stack.send(stack.failure("100"))
    return stack


def accepted(sim, operation):
    return [call for call in sim.calls if call.operation == operation and not call.error_code]


def assert_one_notice_gave_the_true_time(sim, stack):
    entries = [call.params["Entries"][0] for call in accepted(sim, "PutEvents")]
    (detail,) = (json.loads(entry["Detail"]) for entry in entries if entry["DetailType"] == "Teardown Due")
    assert_described(detail)
    due, deleted = datetime.fromisoformat(detail["due"]), stack.deletes[0].time
    told = next(call.time for call in accepted(sim, "Publish") if "notice" in call.params["Subject"])
    assert (len(stack.notices), clusters(sim)) == (1, [])
    assert told + GRACE <= due <= deleted < due + timedelta(minutes=1)


def break_the_notice(stack, after_sending, times):
    tries = iter(range(times))

    def handler(event, context):
        if event.get("next") == "notice" and next(tries, None) is not None:
            if after_sending:
                real_handler("report")(event, context)
            raise TimeoutError("no reply")
        return real_handler("report")(event, context)

    stack.handlers["report"] = handler


def test_a_notice_that_is_written_during_a_failed_read_does_not_understate(sim, stack):
    sim.faults.add("eks", "ListClusters", "deny")
    stack.engine.run()
    assert "and whatever a failed read has hidden" in stack.notices[0].text


def test_it_reads_as_a_notice_and_only_the_report_function_sends_it(sim, stack):
    stack.engine.run()

    assert_one_notice_gave_the_true_time(sim, stack)
    (notice,) = stack.notices
    assert notice.text.startswith("notice: At ") and "CI says that run 100 failed" in notice.text
    assert "To stop it:\n    eks-teardown hold" in notice.text and "Will be deleted" in notice.text
    assert "failed read" not in notice.text
    assert "next run" not in notice.text and "planned" not in notice.text + notice.subject
    assert {call.caller for call in accepted(sim, "Publish")} == {"report"}


def test_a_lost_reply_does_not_repeat_it(sim, stack):
    break_the_notice(stack, after_sending=True, times=2)
    stack.engine.run()
    assert_one_notice_gave_the_true_time(sim, stack)


def test_nor_does_an_inventory_that_could_not_be_saved(sim, stack):
    is_inventory = lambda call: call.params["Key"].startswith("inventories/")  # noqa: E731
    fault = sim.faults.add("s3", "PutObject", "deny", caller="report", when=is_inventory, times=1)
    stack.engine.run()
    assert fault.fired
    assert_one_notice_gave_the_true_time(sim, stack)


def test_grace_counts_from_when_the_topic_takes_it(sim, stack):
    denial = sim.faults.add("sns", "Publish", "deny")
    stack.engine.run(HOUR)
    assert stack.deletes == []

    sim.faults.remove(denial)
    stack.engine.run()
    assert_one_notice_gave_the_true_time(sim, stack)


def test_a_topic_that_never_takes_it_ends_in_blocked_with_nothing_deleted(sim, stack):
    sim.faults.add("sns", "Publish", "deny")
    stack.engine.run()
    assert (stack.deletes, stack.outcomes) == ([], ["blocked"])
    assert "the notice to be delivered" in stack.results[0].report.reason


def test_a_crash_is_reported_and_nothing_goes(stack):
    break_the_notice(stack, after_sending=False, times=99)
    stack.engine.run()
    (result,) = stack.results
    assert (stack.deletes, result.error) == ([], "blocked")
    assert "broke off at its notice step" in result.cause


def test_a_redrive_writes_an_old_notice_afresh(sim, stack):
    break_the_notice(stack, after_sending=False, times=1)
    stack.engine.run(1)
    (execution,) = stack.engine.executions
    assert execution.states[-1] == "Send a notice"
    stack.stop(execution)
    stack.engine.run(HOUR)

    stack.redrive(execution)
    stack.engine.run()

    assert_one_notice_gave_the_true_time(sim, stack)
