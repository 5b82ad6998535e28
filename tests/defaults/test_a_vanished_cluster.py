"""Someone else deleted the cluster, or a killed clearing did. A fresh runner has only AWS to ask."""

from dataclasses import replace

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.simulator.services.registry import tag_list
from eks_teardown.simulator.worlds import Run, names_taken, nightly, shared_network
from eks_teardown.simulator.worlds.network import build_network
from tests.brakes.stack import DAY, HOUR
from tests.harness import MARK, NAME, REGION, ids_left, kinds_left, state_of, tags

NO_RUN_TAG = {MARK: NAME}
OWNED = {f"kubernetes.io/cluster/{NAME}": "owned"}


@pytest.fixture(autouse=True)
def whole_history(sim):
    sim.cloud.switches = replace(sim.cloud.switches, history_gaps="none")


def vanish(run):
    eks = run.client("eks")
    for group in eks.list_nodegroups(clusterName=NAME)["nodegroups"]:
        eks.delete_nodegroup(clusterName=NAME, nodegroupName=group)
    run.sim.clock.sleep(600)
    eks.delete_cluster(name=NAME)
    run.sim.clock.sleep(900)
    return run


def only_a_network(sim):
    run = Run(sim, REGION, dict(NO_RUN_TAG), name=NAME, prefix="early")
    with run.owning():
        build_network(run, run.prefix, 0)
    return run


def template_of(team, name):
    with team.owning():
        return team.client("ec2").create_launch_template(
            LaunchTemplateName=name,
            LaunchTemplateData={"InstanceType": "t3.medium"},
            TagSpecifications=[{"ResourceType": "launch-template", "Tags": tag_list(OWNED)}],
        )["LaunchTemplate"]["LaunchTemplateId"]


def group_of(team, template, subnets):
    with team.owning():
        team.client("autoscaling").create_auto_scaling_group(
            AutoScalingGroupName=template,
            LaunchTemplate={"LaunchTemplateId": template},
            VPCZoneIdentifier=",".join(subnets),
            Tags=tag_list(OWNED),
            MinSize=1,
            MaxSize=1,
        )
    return template


def delete_group(run, name):
    run.client("autoscaling").delete_auto_scaling_group(AutoScalingGroupName=name, ForceDelete=True)
    run.sim.clock.sleep(600)


@pytest.mark.parametrize("command", ["clear", "reap"])
@pytest.mark.parametrize("its_tags", [NO_RUN_TAG, tags()], ids=["no run tag", "a run tag"])
@pytest.mark.parametrize("is_borrowed", [False, True], ids=["own VPC", "shared VPC"])
def test_all_that_it_left_goes_with_its_self_managed_nodes(sim, pipeline, command, its_tags, is_borrowed):
    run = nightly(sim, tags=its_tags, vpc=shared_network(sim) if is_borrowed else None)
    worlds.self_managed_group(run)
    vanish(run)
    sim.clock.sleep(DAY)

    report = getattr(pipeline, command)()

    assert (report.outcome.exit_code, run.left(), list(names_taken(sim))) == (0, set(), [])


def test_the_stack_clears_the_nodes_of_a_cluster_that_it_never_saw(sim, schedule):
    run = nightly(sim)
    worlds.self_managed_group(run)
    vanish(run)
    sim.clock.sleep(DAY)

    schedule.reap(seconds=8 * HOUR)

    assert not run.left()


def test_nothing_goes_before_the_run_is_over(sim, pipeline):
    run = nightly(sim, tags=NO_RUN_TAG)
    worlds.self_managed_group(run)
    vanish(run)
    sim.clock.sleep(5 * HOUR)

    pipeline.reap()

    assert sim.writes() == []


def test_a_network_that_never_got_its_cluster_goes(sim, pipeline):
    run = only_a_network(sim)
    sim.clock.sleep(DAY)

    assert (pipeline.reap().outcome, run.left()) == ("clean", set())


@pytest.mark.parametrize("seconds", [1, HOUR])
def test_an_old_leak_does_not_date_the_network_of_tonights_apply(sim, pipeline, seconds):
    vanish(nightly(sim, tags=NO_RUN_TAG))
    sim.clock.sleep(DAY)
    tonight = Run(sim, REGION, dict(NO_RUN_TAG), name=NAME, prefix="tonight")
    vpc = tonight.create_ec2("create_vpc", "vpc", CidrBlock="10.9.0.0/16")
    sim.clock.sleep(seconds)

    pipeline.reap()

    assert vpc in ids_left(tonight)


def test_a_network_stays_while_an_apply_builds_on_it_again(sim, pipeline):
    run = vanish(nightly(sim, tags=NO_RUN_TAG))
    sim.clock.sleep(DAY)
    run.create_role("again", {"Service": "eks.amazonaws.com"})
    sim.clock.sleep(600)

    pipeline.reap()

    assert {"ec2:vpc", "ec2:subnet", "ec2:natgateway"} <= kinds_left(run)


def test_without_history_a_network_with_no_run_tag_may_be_standing(sim, pipeline):
    run = vanish(nightly(sim, tags=NO_RUN_TAG))
    sim.faults.add("cloudtrail", "LookupEvents", "deny")
    sim.clock.sleep(DAY)

    report = pipeline.reap()

    assert "ec2:vpc" in kinds_left(run)
    assert report.outcome == "blocked"


def test_a_template_goes_although_its_group_went_first(sim, pipeline):
    run = nightly(sim)
    group = worlds.self_managed_group(run)
    delete_group(vanish(run), group)
    sim.clock.sleep(DAY)

    assert (pipeline.clear().outcome.exit_code, run.left()) == (0, set())


@pytest.mark.parametrize(
    ("caller", "had_a_group"), [("ci", ""), ("ci", "elsewhere"), ("data-team", "in our subnets")]
)
def test_a_neighbours_template_with_our_tag_stays(sim, pipeline, caller, had_a_group):
    platform, elsewhere = shared_network(sim), shared_network(sim)
    run, team = nightly(sim, vpc=platform), Run(sim, REGION, {}, name="data", prefix="data", caller=caller)
    template = template_of(team, "batch")
    if had_a_group:
        subnets = (elsewhere if had_a_group == "elsewhere" else platform).subnet_ids
        delete_group(team, group_of(team, template, subnets))
    vanish(run)
    sim.clock.sleep(DAY)

    pipeline.clear()

    assert (run.left(), template in ids_left(team)) == (set(), True)


def test_so_does_a_neighbours_group_in_the_shared_vpc(sim, pipeline):
    platform = shared_network(sim)
    run, team = nightly(sim, vpc=platform), Run(sim, REGION, {}, name="data", prefix="data")
    group_of(team, template_of(team, "batch"), platform.subnet_ids)
    vanish(run)
    sim.clock.sleep(DAY)
    before = state_of(sim, team)

    pipeline.clear()

    assert (run.left(), state_of(sim, team)) == (set(), before)


def test_an_older_template_that_each_nights_nodes_borrow_stays(sim, pipeline):
    team = Run(sim, REGION, {}, name="platform", prefix="platform")
    template = template_of(team, "nodes")
    sim.clock.sleep(10 * DAY)
    run = nightly(sim)
    group_of(run, template, run.subnet_ids)
    vanish(run)
    sim.clock.sleep(DAY)

    pipeline.clear()

    assert (run.left(), template in ids_left(team)) == (set(), True)
