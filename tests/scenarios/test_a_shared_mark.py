"""A living cluster of another name bears our mark, or the --tag that we were given."""

import json

import pytest

from eks_teardown.model import ref
from eks_teardown.simulator import worlds
from eks_teardown.simulator.services.registry import tag_list
from tests.harness import HOLD, NAME, ids_left, kinds_left, rows, state_of, tags

pytestmark = pytest.mark.usefixtures("brisk")

DEV = {"Environment": "dev"}


def role_of(run, name):
    with run.owning():
        made = run.client("iam").create_role(
            RoleName=name, AssumeRolePolicyDocument=json.dumps({}), Tags=tag_list(run.tags)
        )
    return made["Role"]["Arn"]


def neighbour(sim, its_tags, **options):
    """With a bastion, a load balancer and a role that its cluster does not refer to."""
    run = worlds.nightly(sim, "staging-eks", tags=its_tags, **options)
    with run.owning():
        run.client("ec2").run_instances(
            ImageId="ami-1",
            MinCount=1,
            MaxCount=1,
            SubnetId=run.subnet_ids[0],
            TagSpecifications=[{"ResourceType": "instance", "Tags": tag_list(run.tags)}],
        )
        run.client("elbv2").create_load_balancer(
            Name="staging", Type="network", Subnets=run.subnet_ids, Tags=tag_list(run.tags)
        )
    role_of(run, "staging-karpenter")
    sim.clock.sleep(300)
    return run


@pytest.mark.parametrize("older", [True, False])
def test_a_tag_that_a_living_neighbour_bears_takes_nothing_of_its(sim, product, older):
    other = neighbour(sim, DEV) if older else None
    ours = worlds.nightly(sim, tags=DEV)
    other = other or neighbour(sim, DEV)
    before = state_of(sim, other)
    report = product.run(tags=DEV)
    assert state_of(sim, other) == before
    assert not {"eks:cluster", "ec2:vpc", "ec2:natgateway", "ec2:elastic-ip", "kms:key"} & kinds_left(ours)
    assert report.outcome == "blocked"
    assert "cluster staging-eks" in rows(report, "kept")["staging-karpenter"].reason


@pytest.mark.parametrize("run_id", ["100", None])
@pytest.mark.parametrize("source", ["person", "schedule"])
def test_a_held_cluster_whose_root_kept_our_mark_loses_nothing(sim, product, source, run_id):
    other = neighbour(sim, tags(run_id))
    sim.client("eks").tag_resource(resourceArn=other.cluster_arn, tags={HOLD: "dana"})
    ours = worlds.nightly(sim, tags=tags(run_id))
    sim.clock.sleep(7 * 3600)
    before = state_of(sim, other)
    report = product.on(source)
    assert state_of(sim, other) == before
    assert NAME not in ids_left(ours) and ours.vpc_id not in ids_left(ours)
    assert any("staging-eks" in warning for warning in report.warnings)


@pytest.mark.parametrize("its_tags", [{}, tags(name="staging-eks")])
@pytest.mark.parametrize("with_ours", [False, True])
def test_nor_does_one_whose_vpc_alone_shows_that_its_root_has_the_mark(sim, product, with_ours, its_tags):
    other = neighbour(sim, tags(None), cluster={"tags": its_tags or None})
    ours = with_ours and worlds.nightly(sim)
    before = state_of(sim, other)
    for _ in range(2):
        sim.clock.sleep(7 * 3600)
        product.on("schedule")
    assert state_of(sim, other) == before
    assert not (ours and ours.left())


def test_a_run_tag_that_differs_from_the_neighbours_tells_the_two_apart(sim, product):
    other, ours = neighbour(sim, tags("7")), worlds.nightly(sim)
    role_of(ours, "untied")
    before = state_of(sim, other)
    assert product.run().outcome == "clean"
    assert (ours.left(), state_of(sim, other)) == (set(), before)


def test_our_untied_role_goes_beside_such_a_neighbour_only_if_a_state_lists_it(sim, product):
    neighbour(sim, DEV)
    ours = worlds.nightly(sim, tags=DEV)
    role_of(ours, "untied")
    product.run(tags=DEV)
    assert "untied" in ids_left(ours)
    product.run(tags=DEV, managed={ref("iam:role", "untied"): ""})
    assert "untied" not in ids_left(ours)


def test_in_a_vpc_that_both_share_standing_there_proves_nothing(sim, product):
    ours = worlds.nightly(sim, tags=DEV)
    other = neighbour(sim, DEV, vpc=ours)
    before = state_of(sim, other)
    product.run(tags=DEV)
    assert state_of(sim, other) == before and NAME not in ids_left(ours)


@pytest.mark.parametrize("denied", [False, True])
def test_a_role_of_ours_in_the_neighbours_access_entries_stays(sim, product, denied):
    ours = worlds.nightly(sim)
    other = neighbour(sim, tags("7"), cluster={"accessConfig": {"authenticationMode": "API"}})
    sim.client("eks").create_access_entry(clusterName=other.name, principalArn=ours.node_role_arn)
    if denied:
        sim.faults.add("eks", "ListAccessEntries", "deny")
    assert product.run().outcome == "blocked"
    assert ours.node_role_arn.rpartition("/")[2] in ids_left(ours)


def test_while_other_clusters_cannot_be_listed_the_mark_alone_takes_nothing(sim, product):
    other = neighbour(sim, DEV)
    worlds.nightly(sim, tags=DEV)
    before = state_of(sim, other)
    sim.faults.add("eks", "ListClusters", "deny")
    assert product.run(tags=DEV).outcome == "blocked"
    assert state_of(sim, other) == before


def test_a_neighbour_whose_cluster_alone_was_tagged_again_keeps_its_stores(sim, product):
    other = worlds.with_data(neighbour(sim, tags("7")))
    sim.client("eks").tag_resource(resourceArn=other.cluster_arn, tags=tags("8"))
    ours = worlds.with_data(worlds.nightly(sim))
    before = state_of(sim, other)
    product.config["delete_data"] = ["databases", "buckets", "logs"]
    product.run()
    assert (state_of(sim, other), ours.left()) == (before, set())


def test_a_neighbour_with_a_mark_of_its_own_takes_none_of_our_names(sim, product):
    neighbour(sim, DEV | tags("7", "staging-eks"))
    worlds.nightly(sim, tags=DEV | tags("100"))
    report = product.run(tags=DEV)
    assert (report.outcome, report.next_run_can_start) == ("clean", True)
    assert not any("collide" in warning for warning in report.warnings)
