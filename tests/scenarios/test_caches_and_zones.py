"""Caches, search domains and hosted zones."""

# Fixtures of other folders are imported by name.
# ruff: noqa: F401, F811

import pytest

from eks_teardown.simulator import worlds
from tests.cli.conftest import cli, state_home
from tests.harness import HOLD, REGION, Product, after_call, ids_left, kinds_left, operations, rows, state_of
from tests.stored.test_ci_policy import FINISH, check, take_role
from tests.terraform.states import resource, saved

IN_THE_VPC = (worlds.replication_group, worlds.cache_cluster, worlds.search_domain)
ZONE = "route53:hostedzone"


@pytest.fixture
def product(sim):
    return Product(sim, settle="10s", delete_data=["caches", "search", "zones"])


@pytest.fixture
def run(sim):
    sim.durations.shorten(5)
    return worlds.nightly(sim, nodegroups=False)


def test_a_slow_domain_goes_beside_the_cluster_and_its_interfaces_are_waited_for(sim, product):
    run = worlds.nightly(sim, nodegroups=False)
    worlds.search_domain(run)
    worlds.replication_group(run)

    assert (product.run().outcome, run.left()) == ("clean", set())
    at = {call.operation: call.time for call in sim.writes()}
    assert at["DeleteDomain"] == at["DeleteReplicationGroup"] == at["DeleteCluster"]
    assert not {"DeleteNetworkInterface", "DeleteCacheCluster"} & at.keys()


@pytest.mark.parametrize("add", IN_THE_VPC)
def test_without_its_class_it_stays_and_keeps_only_what_it_needs(sim, run, add):
    name = add(run)

    assert Product(sim, settle="10s").run().outcome == "blocked"
    assert {name, run.vpc_id, run.node_security_group_id} <= ids_left(run)
    assert not {"eks:cluster", "ec2:natgateway", "iam:role"} & kinds_left(run)


@pytest.mark.parametrize("add", IN_THE_VPC)
def test_a_strangers_keeps_the_whole_network(sim, product, run, add):
    stranger = worlds.Run(sim, REGION, {}, subnet_ids=run.subnet_ids, key_arn=run.key_arn)
    stranger.node_security_group_id = run.node_security_group_id
    add(stranger, "theirs")
    before = state_of(sim, stranger)

    assert product.run().outcome == "blocked"
    assert (state_of(sim, stranger), run.nat_gateway_id in ids_left(run)) == (before, True)


def test_a_held_member_keeps_its_group_and_no_member_goes_alone(product, run):
    held, unmarked = worlds.replication_group(run, "held"), worlds.replication_group(run, "unmarked")
    run.thing("elasticache:cluster", "held-002").tags[HOLD] = "yes"
    run.thing("elasticache:replicationgroup", unmarked).tags.clear()

    product.run()

    assert {held, "held-001", "held-002", unmarked, "unmarked-002"} <= ids_left(run)
    assert not {"DeleteReplicationGroup", "DeleteCacheCluster"} & set(operations(run.sim))


def test_a_cache_that_is_being_created_is_waited_for(sim, product, run):
    sim.durations.cache_create = 600
    worlds.replication_group(run)

    assert (product.run().outcome, run.left()) == ("clean", set())
    assert [call.error_code for call in sim.writes() if call.service == "elasticache"] == [None] * 3


def test_a_cache_stays_if_its_state_asks_for_a_snapshot(cli, run):
    name = worlds.cache_cluster(run)
    cache = resource("aws_elasticache_cluster", id=name, final_snapshot_identifier="last")
    state = saved(run, without=["aws_elasticache_cluster"], more=[cache])

    result = cli("run", "--state", state, "--delete-data", "caches", "--settle", "10s", "--yes", "--json")

    assert (result.code, name in ids_left(run)) == (1, True)


def test_a_zone_of_another_regions_run_is_emptied_within_the_limits_of_a_batch(sim, product):
    sim.durations.shorten(5)
    run, product.aws = worlds.nightly(sim, region="eu-west-1"), product.aws.in_region("eu-west-1")
    zone = worlds.hosted_zone(run, records=320)
    for number in range(12):
        worlds.dns_record(run, zone, f"a-{number}.ci.internal", "x" * 3900)

    assert (product.run().outcome, run.left()) == ("clean", set())
    assert not [call for call in sim.writes() if call.service == "route53" and call.error_code]


@pytest.mark.parametrize("case", ["public", "managed", "still in use", "may not be the run's"])
def test_a_zone_that_others_may_rely_on_stays_with_its_records(sim, product, run, case):
    zone = worlds.hosted_zone(run, public=case == "public")
    vpcs = {
        "still in use": worlds.shared_network(sim).vpc_id,
        "may not be the run's": "vpc-of-another-account",
    }
    if case in vpcs:
        vpc = {"VPCRegion": REGION, "VPCId": vpcs[case]}
        run.client("route53").associate_vpc_with_hosted_zone(HostedZoneId=zone, VPC=vpc)
    if case == "managed":
        run.thing(ZONE, zone).data["LinkedService"] = {"ServicePrincipal": "servicediscovery.amazonaws.com"}

    report = product.run()

    assert (ids_left(run), case in rows(report, "kept")[zone].reason) == ({zone}, True)
    assert not [call for call in sim.writes() if call.service == "route53"]


def test_a_zone_whose_records_cannot_be_listed_stays(sim, product, run):
    zone = worlds.hosted_zone(run)
    sim.faults.add("route53", "ListResourceRecordSets", "deny")

    assert "ListResourceRecordSets" in rows(product.run(), "failed")[zone].reason
    assert ids_left(run) == {zone}


def test_a_zone_stays_while_its_vpc_cannot_be_read(sim, product, run):
    zone = worlds.hosted_zone(run)
    after_call(sim, "DeleteCluster", lambda: sim.faults.add("ec2", "DescribeVpcs", "deny"))

    assert product.run().outcome == "blocked"
    assert {zone, run.vpc_id} <= ids_left(run)
    assert not [call for call in sim.writes() if call.service == "route53"]


def test_a_failed_search_for_zones_is_not_clean(sim, product):
    sim.durations.shorten(5)
    run = worlds.nightly(sim, region="eu-west-1", nodegroups=False)
    product.aws = product.aws.in_region("eu-west-1")
    assert product.run().outcome == "clean"
    sim.clock.sleep(3600)
    zone = worlds.hosted_zone(run, public=True)
    sim.faults.add("*", "GetResources", "error500", when=lambda call: call.region == "us-east-1")

    assert (product.run().outcome, ids_left(run)) == ("blocked", {zone})


def test_a_zone_that_stayed_goes_with_a_later_opt_in(sim, product, run):
    zone = worlds.hosted_zone(run)
    product.config["delete_data"] = []
    assert (product.run().outcome, ids_left(run)) == ("blocked", {zone})

    product.config["delete_data"] = ["zones"]
    assert (product.run().outcome, run.left()) == ("clean", set())


@pytest.mark.parametrize(("listed", "force", "goes"), [(2, False, True), (1, False, False), (1, True, True)])
def test_a_record_that_the_state_does_not_list_goes_only_with_force_destroy(cli, run, listed, force, goes):
    zone = worlds.hosted_zone(run, records=2)
    more = [resource("aws_route53_zone", id=zone, force_destroy=force)]
    for name in (f"host-{number}.ci.internal" for number in range(listed)):
        more.append(
            resource("aws_route53_record", id=f"{zone}_{name}_TXT", zone_id=zone, fqdn=name, type="TXT")
        )
    state = saved(run, without=["aws_route53_hostedzone"], more=more)

    result = cli("run", "--state", state, "--delete-data", "zones", "--settle", "10s", "--yes", "--json")

    assert (result.code, ids_left(run)) == ((0, set()) if goes else (1, {zone}))


def test_the_released_role_passes_check_while_the_tag_index_lags(sim, cli, run):
    for add in (*IN_THE_VPC, worlds.hosted_zone):
        add(run)
    sim.durations.stale_tag_hints = 10**6
    run.destroy()
    sim.clock.sleep(60)
    run.client("logs").delete_log_group(logGroupName=run.log_group)
    take_role(sim, FINISH)

    assert (run.left(), check(cli)) == (set(), (0, []))
