"""The runner and the clearing of a root, with no command line round them."""

import pytest

from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.errors import BadInput
from eks_teardown.operations.root import Member, clear_root
from eks_teardown.operations.runner import Runner
from eks_teardown.values.names import ClusterName
from tests.brakes.stack import bare_run, clusters, retag
from tests.harness import HOLD, Product, operations

A, B = "aws-test-a", "aws-test-b"


@pytest.fixture
def runner(sim):
    return Runner(Product(sim, settle="0").context(deployed=False))


@pytest.fixture
def runs(sim):
    return {name: bare_run(sim, name) for name in (A, B)}


def plan(runner, name):
    return runner.plan(Request(cluster=name, trigger=Trigger(Source.OPERATOR)))


def raise_on_deleting(sim, name, error):
    def hook(call):
        if call.operation == "DeleteCluster" and call.params["name"] == name:
            raise error

    sim.before_call(hook)


def members(runner, told):
    def member(name):
        def first(gone):
            told[name] = [one.name for one in gone]
            return plan(runner, name)

        return Member(ClusterName(name), runner, first, lambda _first: plan(runner, name))

    return [member(A), member(B)]


def test_no_cluster_waits_for_anothers_deletion(sim, runner, runs):
    sim.durations.cluster_delete = 600

    reports = runner.carry_out([plan(runner, A), plan(runner, B)])

    first, second = (call.time for call in sim.writes())
    assert ([report.outcome for report in reports], clusters(sim)) == (["clean", "clean"], [])
    assert (second - first).total_seconds() < 60


def test_an_error_ends_only_its_own_plan(sim, runner, runs):
    raise_on_deleting(sim, A, BadInput("credentials: they have expired."))

    stopped, other = runner.carry_out([plan(runner, A), plan(runner, B)])

    assert (stopped.outcome, other.outcome, clusters(sim)) == ("blocked", "clean", [A])
    assert stopped.reason.startswith("Stopped (credentials") and not runner.was_interrupted


def test_ctrl_c_ends_every_plan_with_a_report(sim, runner, runs):
    raise_on_deleting(sim, A, KeyboardInterrupt())

    reports = runner.carry_out([plan(runner, A), plan(runner, B)])

    assert runner.was_interrupted and all(report.reason.startswith("Interrupted") for report in reports)
    assert sorted(clusters(sim)) == [A, B]


@pytest.mark.parametrize(("is_held", "gone"), [(False, [A]), (True, [])])
def test_the_last_of_a_root_hears_only_of_clusters_that_have_gone(sim, runner, runs, is_held, gone):
    if is_held:
        retag(runs[A], **{HOLD: "dana"})
    told = {}

    cleared = clear_root(members(runner, told))

    assert (told, clusters(sim)) == ({A: [], B: gone}, [A] * is_held)
    assert cleared.report.outcome == ("refused" if is_held else "clean")


def test_after_ctrl_c_no_other_cluster_of_the_root_begins(sim, runner, runs):
    raise_on_deleting(sim, A, KeyboardInterrupt())
    told = {}

    cleared = clear_root(members(runner, told))

    assert (cleared.was_interrupted, list(told), sorted(clusters(sim))) == (True, [A], [A, B])


def test_a_cluster_has_a_second_turn_for_what_a_later_one_was_using(sim, runner):
    first = bare_run(sim, A)
    role = first.node_role_arn
    sim.client("iam").tag_role(
        RoleName=role.split("/")[-1], Tags=[{"Key": "eks-teardown:cluster", "Value": A}]
    )
    first.client("eks").create_cluster(
        name=B, roleArn=role, resourcesVpcConfig={"subnetIds": first.subnet_ids}
    )
    sim.clock.sleep(60)

    cleared = clear_root(members(runner, {}))

    assert [report.outcome for report in cleared.turns[ClusterName(A)]] == ["blocked", "clean"]
    assert operations(sim) == ["DeleteCluster", "DeleteCluster", "DeleteRole"]
