"""A run that lives is not deleted, and one that stands is not deleted unannounced."""

from dataclasses import replace
from datetime import timedelta

import pytest

from eks_teardown.model import Power
from eks_teardown.simulator.services.registry import tag_list
from tests.brakes.stack import DAY, HOUR, Stack, bare_run, clusters, retag, whole_run
from tests.harness import HOLD, MARK, NAME, state_of, tags
from tests.triggers.payloads import changed, codepipeline

RUN, MINUTE = "eks-teardown:run", 60


@pytest.fixture
def stack(sim):
    pipelines = [{"source": "codepipeline", "name": "nightly", "clusters": [NAME]}]
    return Stack(sim, grace="20m", schedule="1h", pipelines=pipelines)


def said_by_ci(sim, state, run="100"):
    event = changed(codepipeline(sim.clock.now()), "detail.execution-id", run)
    return changed(event, "detail.state", state)


def switch_mode(stack, mode):
    stack.settings = replace(stack.settings, config=replace(stack.settings.config, mode=mode))
    stack._runtimes.clear()


def test_a_run_that_takes_over_an_old_cluster_gets_its_own_max_runtime(sim, stack):
    run = bare_run(sim)
    sim.clock.sleep(7 * HOUR)
    retag(run, **{RUN: "101"})
    run.add_nodegroup("more", tags=tags("101"))

    assert stack.is_quiet_for(5.5 * HOUR)
    stack.run_on_schedule(2 * HOUR)
    assert (clusters(sim), len(stack.notices)) == ([], 1)


def test_a_cluster_that_is_applied_again_each_night_stays_until_that_stops(sim):
    stack, run = Stack(sim, max_runtime="30h", schedule="1h"), bare_run(sim)
    for night in range(101, 105):
        assert stack.is_quiet_for(DAY)
        retag(run, **{RUN: str(night)})

    assert stack.is_quiet_for(29 * HOUR)
    stack.run_on_schedule(4 * HOUR)
    assert clusters(sim) == []


def test_a_changed_run_tag_is_forgotten_with_its_cluster(sim, stack):
    run = bare_run(sim)
    stack.tick()
    retag(run, **{RUN: "101"})
    stack.tick()
    assert list(stack.item.life.retagged) == ["101"]

    run.delete_cluster()
    sim.clock.sleep(MINUTE)
    bare_run(sim, run="102")
    stack.tick()

    assert stack.item.life.retagged == {}


def test_a_sign_that_only_an_execution_can_date_is_handed_to_the_schedule(sim, stack):
    bare_run(sim)
    sim.clock.sleep(7 * HOUR)
    marks = tag_list(tags("100"))
    sim.client("iam").create_role(RoleName="newer", AssumeRolePolicyDocument="{}", Tags=marks)

    stack.run_on_schedule(5.5 * HOUR)
    assert (len(stack.results), stack.messages, stack.metric("OldestLeakAge")[-1]) == (1, [], 0)
    stack.run_on_schedule(2 * HOUR)
    assert clusters(sim) == []


def test_a_retry_that_makes_nothing_voids_the_failure_and_its_own_failure_counts(sim, stack):
    run = whole_run(sim)
    before = state_of(sim, run)
    stack.send(said_by_ci(sim, "FAILED"))
    stack.engine.run(10 * MINUTE)

    resumed = said_by_ci(sim, "RESUMED")
    assert stack.send(resumed) == "noted"
    stack.run_on_schedule(2 * HOUR)
    assert (state_of(sim, run), stack.outcomes) == (before, ["refused"])

    stack.send(said_by_ci(sim, "FAILED"))
    stack.send(resumed)  # delivered again, late
    stack.engine.run()
    assert (run.left(), len(stack.notices)) == (set(), 2)


def test_a_failure_that_arrives_after_its_retry_deletes_nothing(sim, stack):
    bare_run(sim)
    failure, first_start = said_by_ci(sim, "FAILED"), said_by_ci(sim, "RESUMED")
    sim.clock.sleep(10 * MINUTE)

    for event in (said_by_ci(sim, "RESUMED"), first_start, failure):
        stack.send(event)
    stack.engine.run()

    assert (stack.deletes, stack.notices, stack.outcomes) == ([], [], ["refused"])


def test_a_start_begins_no_execution_and_a_dry_run_knows_of_it(sim, stack):
    bare_run(sim)
    failed_at = said_by_ci(sim, "FAILED")["time"]
    sim.clock.sleep(MINUTE)
    stack.send(said_by_ci(sim, "RESUMED"))
    assert stack.engine.executions == []

    trigger = {"source": "ci-failure", "at": failed_at}
    result = stack.execute({"cluster": NAME, "run": "100", "trigger": trigger, "dry_run": True})

    assert "runs again" in result.report.reason


def test_a_retry_between_the_look_and_the_write_stops_the_write(sim, stack):
    run = bare_run(sim)
    stack.send(said_by_ci(sim, "FAILED"))
    stack.engine.run(15 * MINUTE)

    def retry_now(call):
        if not stack.item.life.active:
            stack.send(said_by_ci(sim, "RESUMED"))
        return False

    sim.faults.add("eks", "DescribeCluster", "deny", caller="cluster", when=retry_now)
    stack.engine.run()

    assert stack.item.life.active and "Delete the cluster" in stack.results[0].states
    assert (stack.deletes, clusters(sim)) == ([], [run.name])


def test_a_refused_delete_is_void_once_a_retry_creates_a_node_group(sim, stack):
    run = whole_run(sim)
    stack.send(stack.refusal(run))
    stack.engine.run(10 * MINUTE)
    run.add_nodegroup("retried")

    stack.run_on_schedule(4 * HOUR)

    assert (stack.deletes, stack.outcomes) == ([], ["refused"])


def test_a_slip_is_announced_a_grace_before_anything_goes(sim, stack):
    run = whole_run(sim)
    event = stack.refusal(run)
    sim.clock.sleep(15 * MINUTE)  # CloudTrail is slow

    stack.invoke("intake", event)

    (notice,), told = stack.notices, next(call.time for call in sim.calls if call.operation == "Publish")
    assert stack.deletes[0].time - told >= timedelta(minutes=20)
    assert f"eks-teardown hold {NAME}" in notice.text and "EKS refused" in notice.text
    assert (run.left(), stack.outcomes, len(stack.messages)) == (set(), ["clean"], 2)


def test_a_hold_after_the_notice_stops_it_and_its_release_collects_no_debt(sim):
    stack, run = Stack(sim, grace="20m", max_runtime="72h", schedule="1h"), whole_run(sim)
    stack.send(stack.refusal(run))
    stack.engine.run(19 * MINUTE)
    assert len(stack.notices) == 1

    retag(run, **{HOLD: "yes"})
    stack.run_on_schedule(HOUR)
    sim.client("eks").untag_resource(resourceArn=run.cluster_arn, tagKeys=[HOLD])

    assert stack.is_quiet_for(DAY)
    assert (stack.deletes, stack.outcomes) == ([], ["refused"])


def test_a_slip_under_unblock_is_not_collected_when_the_mode_changes_a_week_later(sim):
    stack, run = Stack(sim, mode="unblock", max_runtime="720h", schedule="1h"), whole_run(sim)
    before = state_of(sim, run)
    stack.send(stack.refusal(run))
    stack.run_on_schedule(2 * DAY)  # the next day's try finds that the trigger has lapsed
    assert stack.is_quiet_for(5 * DAY)

    switch_mode(stack, Power.FINISH)

    assert stack.is_quiet_for(DAY)
    assert (state_of(sim, run), stack.notices, stack.metric("OldestLeakAge")[-1]) == (before, [], 0)


def test_an_expiry_that_was_blocked_is_not_owed_once_its_run_shows_life(sim, stack):
    run = bare_run(sim)
    denial = sim.faults.add("eks", "DeleteCluster", "deny")
    stack.run_on_schedule(8 * HOUR)
    assert stack.outcomes[-1] == "blocked"

    sim.faults.remove(denial)
    stack.send(said_by_ci(sim, "RESUMED"))
    stack.run_on_schedule(HOUR)

    assert stack.is_quiet_for(4 * HOUR)
    assert (clusters(sim), stack.item.is_owed) == ([run.name], False)


def test_the_incident_itself_needs_no_notice(sim, stack):
    run = whole_run(sim)
    run.fail_nodegroup()
    assert run.destroy()

    stack.invoke("intake", sim.refused_deletes[-1])

    assert (run.left(), stack.notices, stack.outcomes) == (set(), [], ["clean"])


def test_a_cluster_whose_mark_names_another_in_scope_expires_too(sim, stack):
    retag(bare_run(sim, "aws-test-spoke"), **{MARK: "aws-test-hub"})
    stack.run_on_schedule(8 * HOUR)
    assert (clusters(sim), len(stack.notices)) == ([], 1)
