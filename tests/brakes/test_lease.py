"""One execution for each name, and no request lost: races, stops and redrives."""

from datetime import timedelta

import pytest
from botocore.exceptions import ClientError

from eks_teardown.demo.simulated_stack import real_handler
from tests.brakes.stack import HOUR, bare_run, clusters, whole_run
from tests.harness import NAME

UNBLOCK = {"cluster": NAME, "power": "unblock"}


def once_before(stack, function, action):
    def handler(event, context):
        del stack.handlers[function]
        action()
        return real_handler(function)(event, context)

    stack.handlers[function] = handler


def at_work(sim, stack):
    """An execution that waits for the failed node group, before it deletes the cluster."""
    bare_run(sim).fail_nodegroup()
    sim.durations.nodegroup_delete = 30
    execution = stack.start({"cluster": NAME})
    stack.engine.run(5)
    assert [call.operation for call in stack.deletes] == ["DeleteNodegroup"]
    return execution


def test_a_stronger_trigger_during_an_unblock_takes_effect(sim, stack):
    bare_run(sim).fail_nodegroup()
    sim.durations.nodegroup_delete = 30
    stack.start(UNBLOCK)
    stack.engine.run(5)

    assert stack.invoke("intake", stack.run_over("100"))["result"] == "joined"

    assert (stack.outcomes, clusters(sim)) == (["clean"], [])


def test_a_trigger_that_comes_after_the_verdict_is_handed_to_a_new_execution(sim, stack):
    bare_run(sim)
    answers = []
    once_before(stack, "report", lambda: answers.append(stack.send(stack.run_over("100"))))

    stack.execute(UNBLOCK)

    assert (answers, stack.outcomes, clusters(sim)) == (["joined"], ["unblocked", "clean"], [])


def test_a_trigger_between_the_releases_read_and_its_write_is_not_lost(sim, stack):
    bare_run(sim)
    answers = []

    def interleave(call):
        if (call.caller, call.operation) == ("report", "PutItem") and not answers:
            answers.append(stack.send(stack.run_over("100")))

    sim.before_call(interleave)
    stack.execute(UNBLOCK)

    assert (answers, stack.outcomes, clusters(sim)) == (["joined"], ["unblocked", "clean"], [])


def test_of_two_events_that_race_for_a_free_lease_one_starts(sim, stack):
    bare_run(sim)
    answers = []

    def interleave(call):
        if call.operation == "PutItem" and not answers:
            answers.append(stack.send(stack.failure("100")))

    sim.before_call(interleave)
    answers.append(stack.send(stack.run_over("100")))

    assert (answers, len(stack.engine.executions)) == (["started", "joined"], 1)


def test_a_trigger_for_the_next_cluster_is_not_swallowed_by_the_last_ones_execution(sim, stack):
    first = whole_run(sim)
    stack.send(stack.failure("100"))
    stack.engine.run(10)
    first.destroy()
    sim.clock.sleep(5)
    second = whole_run(sim, "101")

    assert stack.invoke("intake", stack.run_over("101"))["result"] == "joined"

    assert (stack.outcomes, second.left()) == (["refused", "clean"], set())


def test_a_start_that_fails_blocks_nobody_and_loses_nothing(sim, stack):
    bare_run(sim)
    denial = sim.faults.add("*", "StartExecution", "deny")
    with pytest.raises(ClientError):
        stack.send(stack.run_over("100"))
    sim.faults.remove(denial)

    assert (stack.tick(), clusters(sim)) == ([NAME], [])


def test_a_dry_run_neither_waits_for_the_lease_nor_lends_its_power(sim, stack):
    bare_run(sim)
    stack.send(stack.failure("100"))
    plan = stack.start({"cluster": NAME, "dry_run": True})

    stack.engine.run(120)

    assert (plan.status, stack.outcomes, stack.deletes) == ("SUCCEEDED", ["planned"], [])
    stack.engine.run()


@pytest.mark.parametrize("ending", ["was stopped", "timed out"])
def test_an_execution_cut_short_is_reported_and_taken_up_again(sim, stack, ending):
    execution = at_work(sim, stack)
    if ending == "was stopped":
        stack.stop(execution)
    else:
        stack.engine.timeout = timedelta(seconds=6)
    stack.engine.run()
    stack.engine.timeout = timedelta(hours=1)
    (message,) = stack.messages
    assert "blocked" in message.subject and ending in message.text
    assert stack.runtime_of("operator").leases.item(NAME).holder == ""

    assert (stack.tick(), stack.outcomes[-1], clusters(sim)) == ([NAME], "clean", [])
    assert (len(stack.messages), stack.tick()) == (2, [])


def test_a_lease_lapses_even_if_the_event_of_the_stop_is_lost(sim, stack):
    stack.engine.on_end = lambda _event: None
    stack.stop(at_work(sim, stack))

    assert (stack.tick(), clusters(sim)) == ([NAME], [])


def test_a_function_that_outlives_its_stopped_execution_writes_no_more(sim, stack):
    bare_run(sim)
    execution = stack.start({"cluster": NAME})

    def stop():
        stack.stop(execution)
        stack.invoke("cut_short", {"detail": {"executionArn": execution.arn}})

    once_before(stack, "cluster", stop)
    stack.engine.run()

    assert (stack.deletes, len(stack.messages)) == ([], 1)


def test_a_redrive_takes_the_lease_again(sim, stack):
    execution = at_work(sim, stack)
    stack.stop(execution)
    stack.engine.run()
    stack.redrive(execution)
    stack.engine.run(1)

    assert stack.invoke("intake", stack.failure("100"))["result"] == "joined"
    assert (stack.outcomes, clusters(sim)) == (["clean"], [])


def test_a_redrive_ends_without_a_write_if_another_execution_has_come_between(sim, stack):
    execution = at_work(sim, stack)
    stack.stop(execution)
    stack.execute(UNBLOCK)
    stack.redrive(execution)

    stack.engine.run()

    assert (execution.error, clusters(sim)) == ("blocked", [NAME])
    assert execution.cause.startswith("A later execution took the cluster over")


def test_a_persons_request_is_not_redriven_days_later(sim, stack):
    execution = stack.start({"cluster": NAME})
    bare_run(sim)
    stack.stop(execution)
    sim.clock.sleep(48 * HOUR)
    stack.redrive(execution)

    stack.engine.run()

    assert (execution.error, stack.deletes) == ("blocked", [])


def test_a_waiter_does_the_work_itself_if_the_holder_is_stopped(sim, stack):
    holder = at_work(sim, stack)
    waiter = stack.start({"cluster": NAME})
    stack.engine.run(1)
    stack.stop(holder)

    stack.engine.run()

    assert (waiter.output["outcome"], waiter.output["execution"], clusters(sim)) == ("clean", waiter.arn, [])


def test_a_second_execution_waits_and_does_not_oust_the_first(sim, stack):
    holder = at_work(sim, stack)
    waiter = stack.start({"cluster": NAME})

    stack.engine.run()

    assert [one.output["execution"] for one in (holder, waiter)] == [holder.arn, holder.arn]


def test_a_waiter_does_not_erase_from_the_stored_report_who_was_not_told(sim, stack):
    holder = at_work(sim, stack)
    waiter = stack.start({"cluster": NAME})
    sim.faults.add("sns", "Publish", "deny")

    stack.engine.run()

    assert waiter.output["stored_at"] == holder.output["stored_at"]
    bucket, _, key = waiter.output["stored_at"].removeprefix("s3://").partition("/")
    assert b"sent to the topic" in sim.client("s3").get_object(Bucket=bucket, Key=key)["Body"].read()


def test_a_message_counts_as_sent_whatever_the_reports_warnings_say(sim, stack):
    bare_run(sim)
    sim.faults.add("events", "PutEvents", "deny")
    leases = stack.runtime_of("operator").leases
    execution = stack.start({"cluster": NAME})

    def add_warning():
        records = stack.runtime_of("operator").context.records
        record = records.load(NAME, execution.arn)
        record.report.warnings.append("A tag reads: could not be sent to the topic")
        records.save(record)

    once_before(stack, "report", add_warning)
    stack.engine.run()

    assert (len(stack.messages), leases.item(NAME).announced.outcome) == (1, "clean")
