"""Whole nights, from the event to the message, on the real state machine."""

from datetime import timedelta

from eks_teardown.simulator.worlds import collide, names_taken
from tests.brakes.stack import HOUR, Stack, bare_run, clusters, whole_run
from tests.harness import NAME, state_of, tags


def test_120_refusals_a_ci_failure_and_a_console_run_are_one_teardown_one_notice_and_one_report(sim, stack):
    run = whole_run(sim)
    sim.durations.cluster_delete = 60
    answers = []
    for number in range(120):
        answers.append(stack.send(stack.refusal(run)))
        if number == 60:
            answers.append(stack.send(stack.failure("100")))
        stack.engine.run(1)
    assert stack.deletes == []  # each refusal renews the grace
    console = stack.start({"cluster": NAME})
    stack.engine.run()

    assert answers == ["started", *["joined"] * 120]
    assert (stack.outcomes, run.left()) == (["clean", "clean"], set())
    assert [call.operation for call in stack.deletes].count("DeleteCluster") == 1
    assert {visit.state for visit in console.visits if visit.type == "Task"} == {"Admit", "Report"}
    holder, waiter = stack.results
    assert waiter.report == holder.report
    assert {cause.source for cause in holder.report.triggers} == {"refused-delete", "ci-failure", "person"}
    assert (len(stack.notices), len(stack.messages)) == (1, 2)


def test_run_101_failing_while_100_lives_costs_100_only_its_failed_group(sim, stack):
    first = whole_run(sim)
    before = state_of(sim, first)
    first.fail_nodegroup()
    second = collide(sim, tags=tags("101"))

    stack.invoke("intake", stack.failure("101"))

    assert (second.left(), state_of(sim, first)) == (set(), before)
    assert (stack.outcomes, len(stack.messages)) == (["refused"], 1)


def test_when_both_runs_are_over_both_go_in_one_execution(sim, stack):
    first, second = whole_run(sim), collide(sim, tags=tags("101"))

    stack.send(stack.failure("101"))
    stack.engine.run(60)
    stack.invoke("intake", stack.failure("100"))

    assert (stack.outcomes, first.left(), second.left()) == (["clean"], set(), set())


def test_a_re_run_that_keeps_its_id_is_spared_until_it_fails_too(sim, stack):
    first = whole_run(sim)
    stack.send(stack.failure("100"))
    stack.engine.run(60)
    second = collide(sim, tags=tags("100"))
    stack.engine.run()
    assert (stack.outcomes, stack.deletes) == (["refused"], [])

    stack.invoke("intake", stack.failure("100"))

    assert (stack.outcomes[-1], first.left(), second.left()) == ("clean", set(), set())


def test_a_late_event_spares_the_next_nights_cluster_which_gets_its_own_execution(sim, stack):
    first = whole_run(sim)
    late = stack.refusal(first)
    first.destroy()
    sim.clock.sleep(24 * HOUR)
    second = whole_run(sim, "101")
    failed = second.fail_nodegroup()

    stack.invoke("intake", late)
    assert (stack.outcomes, stack.deletes) == (["refused"], [])

    stack.send(stack.refusal(second))
    stack.engine.run(30)
    assert [call.params["nodegroupName"] for call in stack.deletes] == [failed]
    stack.stop(stack.engine.executions[-1])


def test_with_no_event_at_all_a_killed_run_is_gone_before_the_next_nightly(sim, stack):
    run, killed = whole_run(sim), sim.clock.now()

    stack.run_on_schedule(6 * HOUR)
    assert stack.engine.executions == []
    stack.run_on_schedule(2 * HOUR)

    assert (stack.outcomes, run.left(), names_taken(sim)) == (["clean"], set(), [])
    assert stack.deletes[-1].time - killed < timedelta(hours=6, minutes=30)
    assert (len(stack.notices), len(stack.messages)) == (1, 2)


def test_a_ci_failure_that_left_nothing_sends_no_message(sim, stack):
    stack.invoke("intake", stack.failure("100"))
    bare_run(sim, run="101")
    stack.invoke("intake", stack.failure("102"))

    assert (stack.outcomes, stack.messages) == (["not_found", "refused"], [])


def test_observe_tells_of_a_leak_once_a_day(sim):
    stack, run = Stack(sim, mode="observe"), bare_run(sim)
    run.fail_nodegroup()

    for gap in (30, 30, 24 * HOUR, 0):
        stack.invoke("intake", stack.refusal(run))
        sim.clock.sleep(gap)

    assert (stack.outcomes, len(stack.messages)) == (["planned"] * 4, 2)
    assert (stack.deletes, clusters(sim)) == ([], [NAME])


def test_a_message_that_was_not_delivered_does_not_count_as_the_days(sim):
    stack = Stack(sim, mode="observe")
    bare_run(sim)
    denial = sim.faults.add("sns", "Publish", "deny")
    stack.execute({"cluster": NAME})
    sim.faults.remove(denial)

    stack.execute({"cluster": NAME})

    assert len(stack.messages) == 1
