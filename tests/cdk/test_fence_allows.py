"""Every call of a simulated teardown is within the synthesized role of the function that made it."""

from dataclasses import replace
from datetime import timedelta

import pytest

from eks_teardown.config import parse_config
from eks_teardown.demo.simulated_stack import SimulatedDeployment
from eks_teardown.permissions.documents import document
from eks_teardown.permissions.functions import INTAKE, WORKFLOW, writes_of
from eks_teardown.resources.registry import kinds
from eks_teardown.simulator import Simulator, worlds
from tests.cdk.evaluator import ALLOWED, WRONG_TYPE, verdicts
from tests.cdk.recording import record
from tests.cdk.synthesis import EVERYTHING_ON, PLACE
from tests.every_kind import add_all_that_stays, all_that_goes

pytestmark = pytest.mark.xdist_group("cdk")
NAMED = "aws-test-dev-eks"


def stuck(sim, name):
    run = worlds.nightly(sim, name)
    group = run.fail_nodegroup(remote_access=True)
    worlds.hold_by_interface(run, group)
    worlds.hold_by_rule(run, group)
    worlds.suspend_terminate(run, group)
    worlds.try_deleting(run, group)
    return run


def only_matched(sim):
    """With nothing that bears only the `owned` tag, which IAM cannot read under a pattern."""
    run = stuck(sim, "aws-test-other-eks")
    for add in (
        worlds.add_guardduty,
        worlds.auto_mode,
        worlds.capability,
        worlds.container_insights,
        worlds.csi_volume,
        worlds.fargate_profiles,
        worlds.karpenter,
        worlds.load_balancer,
        worlds.orphan_interface,
        worlds.pod_identity,
        worlds.trunk_and_branch,
    ):
        add(run)
    return run


def with_data(sim):
    run = worlds.nightly(sim)
    for add in (add_all_that_stays, worlds.bucket, worlds.queue):
        add(run)
    return run


SCENARIOS = {
    "a cluster that a pipeline names": (all_that_goes, "clean"),
    "a cluster that only a pattern matches": (only_matched, "clean"),
    "eksctl": (worlds.eksctl, "clean"),
    "data that stays": (with_data, "blocked"),
}


def calls_of_teardown(build, config, deployed):
    with Simulator() as sim:
        run = build(sim)
        run.delete_cluster()
        sim.durations.shorten(5)
        brisk = replace(config, grace=timedelta(minutes=1), settle=timedelta(seconds=20))
        stack = SimulatedDeployment(sim, brisk, direct=True)
        calls = record(sim, deployed)
        stack.invoke("intake", sim.refused_deletes[-1])
        return stack.results[-1].report, calls


def refusals(calls, policies_of):
    answers = verdicts(policies_of, (ask for call in calls for ask in call))
    # A call may name things that IAM does not ask about, such as the policy that it detaches.
    judged = {call: {answers[ask] for ask in call} - {WRONG_TYPE} for call in calls}
    return {call: found for call, found in judged.items() if found != {ALLOWED}}


@pytest.fixture(scope="module")
def teardowns(deployed):
    config = parse_config(EVERYTHING_ON)
    return {name: calls_of_teardown(build, config, deployed) for name, (build, _) in SCENARIOS.items()}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_call_is_allowed(scenario, teardowns, deployed):
    report, calls = teardowns[scenario]
    assert report.outcome == SCENARIOS[scenario][1], report.reason
    assert refusals(calls, deployed.policies_of) == {}


def test_the_scenarios_delete_every_kind_that_can_be_deleted(teardowns):
    rows = (row for report, _ in teardowns.values() for row in report.resources)
    gone = {row.kind for row in rows if row.action in ("deleted", "scheduled")}
    made = {ask.action for _, calls in teardowns.values() for call in calls for ask in call}
    deletable = [kind for kind in kinds().values() if kind.grants]
    assert [k.name for k in deletable if k.name not in gone or made.isdisjoint(k.grants[0].actions)] == []
    assert {call[0].role for _, calls in teardowns.values() for call in calls} == {INTAKE, *WORKFLOW}


def test_unblocking_needs_no_more_than_unblock_grants(deployed):
    def destroyed(sim):
        run = stuck(sim, NAMED)
        run.destroy()
        return run

    config = parse_config(EVERYTHING_ON.replace('"finish"', '"unblock"'))
    _, calls = calls_of_teardown(destroyed, config, deployed)
    writes = [call for call in calls if call[0].tags or ":Delete" in call[0].action]
    assert {"eks:DeleteNodegroup", "eks:DeleteCluster", "autoscaling:ResumeProcesses"} <= {
        call[0].action for call in writes
    }
    assert refusals(writes, lambda role: [document(writes_of(role, config, PLACE))]) == {}
