"""People are paged only for news."""

from datetime import timedelta
from itertools import pairwise

import pytest

from eks_teardown.simulator.worlds import csi_volume, database, foreign_instance
from eks_teardown.values.times import format_time
from tests.brakes.stack import DAY, HOUR, Stack, bare_run, retag, whole_run
from tests.harness import HOLD, MARK, NAME


@pytest.fixture
def stack(sim):
    return Stack(sim, schedule="1h")


def pages(stack):
    return len(stack.metric("NeedsAPerson"))


def is_daily(executions):
    return all(later.started - one.started >= timedelta(days=1) for one, later in pairwise(executions))


def test_a_volume_left_by_a_good_run_is_one_message_no_alarm_and_one_execution_a_day(sim, stack):
    run = whole_run(sim)
    volume = csi_volume(run)
    run.destroy()
    stack.invoke("intake", stack.run_over("100"))

    stack.run_on_schedule(2.5 * DAY)

    assert [(result.report.outcome, result.status) for result in stack.results] == [("blocked", "FAILED")] * 3
    assert is_daily(stack.engine.executions)
    assert (len(stack.messages), pages(stack), set(stack.metric("OldestLeakAge"))) == (1, 0, {0})

    sim.client("ec2").delete_volume(VolumeId=volume)
    stack.run_on_schedule(DAY)
    assert stack.outcomes[-1] == "not_found" and stack.is_quiet_for(2 * DAY)


def test_a_kept_database_that_holds_a_name_pages_once(sim, stack):
    database(whole_run(sim), protected=False)
    stack.invoke("intake", stack.run_over("100"))

    stack.run_on_schedule(2.5 * DAY)

    assert (pages(stack), set(stack.metric("OldestLeakAge"))) == (1, {0})
    assert is_daily(stack.engine.executions[1:])  # the schedule's first sight of it is a change


def test_what_a_neighbour_used_is_tried_again_before_the_next_night(sim, stack):
    run = whole_run(sim)
    instance = foreign_instance(run)
    stack.invoke("intake", stack.run_over("100"))
    stack.run_on_schedule(3 * HOUR)
    sim.client("ec2").terminate_instances(InstanceIds=[instance])

    stack.run_on_schedule(7 * HOUR)

    assert run.left() == set()


def test_a_routine_refusal_fails_its_execution_and_pages_nobody(sim, stack):
    run = bare_run(sim, run="101")
    stack.invoke("intake", stack.failure("102"))
    retag(run, **{HOLD: "yes"})
    stack.invoke("intake", stack.failure("101"))

    assert [(result.report.outcome, result.status) for result in stack.results] == [("refused", "FAILED")] * 2
    assert pages(stack) == 0


def test_a_late_event_that_meets_the_next_run_pages_nobody(sim, stack):
    late = stack.failure("100")
    sim.clock.sleep(HOUR)
    bare_run(sim, run="101")

    stack.invoke("intake", late)

    assert (stack.outcomes, pages(stack)) == (["refused"], 0)


def test_a_leak_with_no_mark_pages_once_as_nothing_else_will_clear_it(sim, stack):
    run = bare_run(sim)
    sim.client("eks").untag_resource(resourceArn=run.cluster_arn, tagKeys=[MARK])

    for _ in range(2):
        trigger = {"source": "ci-failure", "at": format_time(sim.clock.now())}
        stack.execute({"cluster": NAME, "run": "100", "trigger": trigger})
        sim.clock.sleep(HOUR)

    assert (stack.outcomes, pages(stack)) == (["refused"] * 2, 1)


@pytest.mark.parametrize(("lasts", "expected"), [(False, 0), (True, 1)])
def test_a_setback_pages_once_and_only_if_the_next_try_meets_it_too(sim, lasts, expected):
    stack = Stack(sim)
    bare_run(sim)
    denial = sim.faults.add("eks", "DeleteCluster", "deny")
    stack.invoke("intake", stack.run_over("100"))
    if not lasts:
        sim.faults.remove(denial)

    stack.run_on_schedule(2 * HOUR)

    assert (stack.outcomes[0], pages(stack)) == ("blocked", expected)


def test_reads_that_fail_page_only_once_they_have_outlasted_an_outage(sim):
    stack = Stack(sim, schedule="1h")
    sim.faults.add("iam", "GetAccountAuthorizationDetails", "deny")
    stack.invoke("intake", stack.run_over("100"))

    stack.run_on_schedule(1.5 * HOUR)
    assert (stack.outcomes, pages(stack)) == (["blocked"] * 2, 0)
    stack.run_on_schedule(2 * HOUR)
    assert pages(stack) == 1


@pytest.mark.parametrize("function", ["admit", "report"])
def test_a_crash_pages_at_once_even_if_no_report_can_be_made(sim, stack, function):
    def crash(_event, _context):
        raise RuntimeError("broken")

    stack.handlers[function] = crash

    assert (stack.execute({"cluster": NAME}).status, pages(stack)) == ("FAILED", 1)
