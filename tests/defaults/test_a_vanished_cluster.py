"""Someone else deleted the cluster, or a killed clearing did. A fresh runner has only AWS to ask."""

from dataclasses import replace
from datetime import timedelta

import pytest

from eks_teardown.simulator import worlds
from eks_teardown.simulator.services.registry import tag_list
from eks_teardown.simulator.worlds import Network, Run, names_taken, nightly, shared_network
from eks_teardown.simulator.worlds.network import build_network
from eks_teardown.values.times import format_time
from tests.brakes.stack import DAY, HOUR
from tests.defaults.test_makers import PERSON, clear_for_a_day
from tests.defaults.test_standing import goes_well, leaks
from tests.harness import EXPIRES, MARK, NAME, REGION, ids_left, kinds_left, state_of, tags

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


def plain_network(sim, its_tags):
    """It has no NAT gateway, so AWS dates none of it."""
    network = Network(sim, REGION, dict(its_tags))
    network.vpc_id = network.create_ec2("create_vpc", "vpc", CidrBlock="10.42.0.0/16")
    for zone, block in (("a", "10.42.0.0/20"), ("b", "10.42.16.0/20")):
        where = {"VpcId": network.vpc_id, "CidrBlock": block, "AvailabilityZone": REGION + zone}
        network.subnet_ids.append(network.create_ec2("create_subnet", "subnet", **where))
    return network


def only_a_network(sim, caller="ci"):
    run = Run(sim, REGION, dict(NO_RUN_TAG), name=NAME, prefix="early", caller=caller)
    with run.owning():
        build_network(run, run.prefix, 0)
    return run


def template_of(team, name, *groups):
    with team.owning():
        return team.client("ec2").create_launch_template(
            LaunchTemplateName=name,
            LaunchTemplateData={"SecurityGroupIds": list(groups)},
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


@pytest.mark.parametrize("ending", [goes_well, leaks, vanish])
@pytest.mark.parametrize("days", [0, 120])
def test_a_network_that_aws_does_not_date_stays_if_it_is_older_than_history(sim, either_way, days, ending):
    network = plain_network(sim, NO_RUN_TAG)
    ids = ids_left(network)
    sim.clock.sleep(days * DAY)
    ending(run := nightly(sim, vpc=network, tags=NO_RUN_TAG))

    reports = clear_for_a_day(sim, either_way)

    assert (ids_left(network), run.left()) == (ids if days else set(), set())
    assert not any(report and report.outcome.exit_code for report in reports[2:])


@pytest.mark.parametrize("is_tagged_again", [False, True])
def test_a_runs_undated_network_goes_unless_the_next_run_has_tagged_it(sim, pipeline, is_tagged_again):
    network = plain_network(sim, tags("100"))
    ids = ids_left(network)
    sim.clock.sleep(DAY)
    if is_tagged_again:
        its_own = [thing.id for thing in network.state]
        network.client("ec2").create_tags(Resources=its_own, Tags=tag_list(tags("101")))
    sim.clock.sleep(HOUR)

    pipeline.reap()

    assert ids_left(network) == (ids if is_tagged_again else set())


def test_a_network_that_a_person_made_before_the_first_cluster_stays(sim, either_way):
    network = only_a_network(sim, PERSON)
    before = state_of(sim, network)

    reports = clear_for_a_day(sim, either_way)

    assert state_of(sim, network) == before
    assert not any(report and report.outcome.exit_code for report in reports)


def test_a_persons_apply_that_was_killed_before_its_cluster_goes(sim, pipeline):
    run = only_a_network(sim, PERSON)
    run.create_role("cluster", {"Service": "eks.amazonaws.com"})
    sim.clock.sleep(DAY)

    assert (pipeline.reap().outcome, run.left()) == ("clean", set())


def test_a_function_still_counts_from_its_last_change_and_not_from_its_record(sim, pipeline):
    run = Run(sim, REGION, dict(NO_RUN_TAG), name=NAME, prefix="early")
    name = worlds.function(run)
    sim.clock.sleep(DAY)
    run.thing("lambda:function", name).data["LastModified"] = f"{sim.clock.now():%Y-%m-%dT%H:%M:%S.000+0000}"
    sim.clock.sleep(HOUR)

    pipeline.reap()

    assert name in ids_left(run)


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


@pytest.mark.parametrize("has_an_older_leak", [False, True])
def test_but_not_while_its_run_lives(sim, pipeline, has_an_older_leak):
    if has_an_older_leak:
        Run(sim, REGION, tags("99"), name=NAME).create_role("left-over", {"Service": "eks.amazonaws.com"})
    sim.clock.sleep(DAY)
    run = nightly(sim, tags=tags("100", **{EXPIRES: format_time(sim.clock.now() + timedelta(days=3))}))
    template = template_of(run, "nodes", run.node_security_group_id)
    vanish(run)
    sim.clock.sleep(DAY)

    pipeline.reap()

    assert template in ids_left(run)


def test_a_denied_look_at_a_template_is_not_clean(sim, pipeline):
    run = nightly(sim)
    template = template_of(run, "nodes", run.node_security_group_id)
    vanish(run)
    sim.faults.add("ec2", "DescribeLaunchTemplateVersions", "deny")
    sim.clock.sleep(DAY)

    assert (pipeline.reap().outcome, template in ids_left(run)) == ("blocked", True)


@pytest.mark.parametrize("had_a_group", [False, True])
def test_a_neighbours_template_with_our_tag_stays(sim, pipeline, had_a_group):
    platform = shared_network(sim)
    run, team = nightly(sim, vpc=platform), Run(sim, REGION, {}, name="data", prefix="data")
    its_group = {"VpcId": platform.vpc_id, "GroupName": "batch", "Description": "batch"}
    template = template_of(
        team, "batch", team.create_ec2("create_security_group", "security-group", **its_group)
    )
    if had_a_group:
        delete_group(team, group_of(team, template, platform.subnet_ids))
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


def test_a_template_that_each_nights_nodes_borrow_stays_although_a_cluster_stood_at_its_making(sim, pipeline):
    team, first = Run(sim, REGION, {}, name="platform", prefix="platform"), nightly(sim, tags=tags("99"))
    template = template_of(team, "nodes")
    goes_well(first)
    sim.clock.sleep(10 * DAY)
    run = nightly(sim)
    group_of(run, template, run.subnet_ids)
    vanish(run)
    sim.clock.sleep(DAY)

    pipeline.clear()

    assert (run.left(), template in ids_left(team)) == (set(), True)
