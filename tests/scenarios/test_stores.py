"""Databases, buckets and queues: what stays without the opt-in, and how they go with it."""

from datetime import timedelta

import pytest

from eks_teardown.simulator import Simulator, worlds
from eks_teardown.simulator.services.registry import tag_list
from tests.harness import (
    HOLD,
    NAME,
    Product,
    after_call,
    ids_left,
    kinds_left,
    operations,
    rows,
    state_of,
    tag_ec2,
)

pytestmark = pytest.mark.usefixtures("brisk")

WAYS_OUT = {"ec2:natgateway", "ec2:elastic-ip", "ec2:vpc-endpoint"}


@pytest.fixture
def opted_in(sim):
    return Product(sim, delete_data=["databases", "buckets", "logs"])


def when(sim, operation):
    return next(call.time for call in sim.writes() if call.operation == operation and not call.error_code)


def versions_in(sim, bucket):
    pages = sim.client("s3").get_paginator("list_object_versions").paginate(Bucket=bucket)
    return sum(len(page.get("Versions", ())) + len(page.get("DeleteMarkers", ())) for page in pages)


def test_with_the_opt_in_all_goes_and_the_same_root_can_be_applied_at_once(sim, opted_in, stack):
    worlds.with_data(stack)
    worlds.aurora(stack, logs=("postgresql",))
    neighbour = worlds.with_data(worlds.nightly(sim, "aws-test-dev2-eks"))
    before = state_of(sim, neighbour)

    report = opted_in.run()

    assert (report.outcome, report.next_run_can_start) == ("clean", True)
    assert kinds_left(stack) == {"rds:cluster-snapshot", "kms:key"}  # Aurora always has backups
    assert state_of(sim, neighbour) == before
    assert {row.kind for row in report.resources if row.data} == {"rds:db", "rds:cluster", "s3:bucket"}
    worlds.aurora(worlds.with_data(worlds.nightly(sim)))


def test_without_it_only_the_stores_and_what_they_need_stay(sim, product, stack):
    worlds.with_data(stack)
    stores = {key: it for key, it in state_of(sim, stack).items() if key[1] in ("rds:db", "s3:bucket")}

    report = product.run()

    assert (report.outcome, report.next_run_can_start) == ("blocked", False)
    assert report.next_command.endswith("--delete-data databases --delete-data buckets")
    assert stores.items() <= state_of(sim, stack).items()
    of_the_vpc = {"ec2:vpc", "ec2:dhcp-options", "ec2:network-acl", "ec2:route-table"}
    of_the_database = {"ec2:subnet", "ec2:security-group", "ec2:network-interface", "rds:subgrp", "rds:pg"}
    assert (
        kinds_left(stack)
        <= {"rds:db", "s3:bucket", "kms:key", "logs:log-group"} | of_the_database | of_the_vpc
    )
    assert not {stack.node_security_group_id, stack.alias, stack.log_group} & ids_left(stack)
    tables = sim.client("ec2").describe_route_tables(Filters=[{"Name": "vpc-id", "Values": [stack.vpc_id]}])
    assert [table["Associations"][0]["Main"] for table in tables["RouteTables"]] == [True]


def test_what_stayed_goes_once_it_is_opted_in(sim, product, stack):
    worlds.with_data(stack)
    product.run()
    product.config["delete_data"] = ["databases", "buckets", "logs"]
    assert (product.run().outcome, stack.left()) == ("clean", set())


@pytest.mark.parametrize("classes", [["buckets"], ["databases"]])
def test_each_class_lets_only_its_own_go(sim, stack, classes):
    worlds.with_data(stack)
    worlds.queue(stack, "orders", messages=2)
    Product(sim, delete_data=classes).run()
    other = "rds:db" if classes == ["buckets"] else "s3:bucket"
    assert kinds_left(stack) & {"rds:db", "s3:bucket", "sqs:queue"} == {other, "sqs:queue"}


def test_a_held_database_keeps_its_whole_network(sim, opted_in, stack):
    name = worlds.database(stack, protected=False)
    stack.thing("rds:db", name).tags[HOLD] = "dana"
    assert opted_in.run().outcome == "blocked"
    assert kinds_left(stack) >= WAYS_OUT | {"rds:db"}


def test_someone_elses_database_keeps_the_whole_network(sim, opted_in, stack):
    name = worlds.database(stack, protected=False)
    stack.thing("rds:db", name).tags.clear()
    assert opted_in.run().outcome == "blocked"
    assert kinds_left(stack) >= WAYS_OUT | {"rds:db"}


def test_a_public_database_that_stays_can_still_be_reached(sim, product, stack):
    worlds.database(stack, public=True)
    product.run()
    routes = [
        route for t in sim.client("ec2").describe_route_tables()["RouteTables"] for route in t["Routes"]
    ]
    assert stack.internet_gateway_id in ids_left(stack) & {route.get("GatewayId") for route in routes}
    assert "ec2:natgateway" not in kinds_left(stack)


def test_a_kept_volume_keeps_its_key_and_frees_the_alias(sim, product, stack):
    stack.create_ec2(
        "create_volume",
        "volume",
        AvailabilityZone="us-east-1a",
        Size=1,
        Encrypted=True,
        KmsKeyId=stack.key_arn,
    )
    assert product.run().next_run_can_start
    assert kinds_left(stack) == {"ec2:volume", "kms:key"}
    worlds.nightly(sim)


def test_protection_and_object_lock_are_never_lifted(sim, opted_in, stack):
    worlds.database(stack, protected=True)
    worlds.aurora(stack, protected=True)
    worlds.bucket(stack, objects=1, locked=True)
    assert opted_in.run().outcome == "blocked"
    assert {call.service for call in sim.writes()}.isdisjoint({"rds", "s3"})
    assert kinds_left(stack).isdisjoint(WAYS_OUT)


def test_someone_elses_replica_keeps_its_source(sim, opted_in, stack):
    source = worlds.database(stack, protected=False, backups=True)
    stack.thing("rds:db", worlds.read_replica(stack, source)).tags.clear()
    assert opted_in.run().outcome == "blocked"
    assert "DeleteDBInstance" not in operations(sim)


def test_a_database_goes_beside_the_cluster_once_the_nodes_have_gone():
    with Simulator() as sim:
        sim.durations.database_delete = 720
        run = worlds.nightly(sim)
        worlds.database(run, protected=False)
        assert Product(sim, delete_data=["databases"]).run().outcome == "clean"
        asked = when(sim, "DeleteDBInstance")
        nodes = [thing for thing in sim.cloud.made[run] if thing.kind == "eks:nodegroup"]
        assert (
            max(group.gone_at for group in nodes) <= asked < when(sim, "DeleteCluster") + timedelta(seconds=5)
        )
        assert when(sim, "DeleteNatGateway") < asked + timedelta(seconds=720)


def test_a_database_stays_while_its_cluster_must(sim, opted_in, stack):
    worlds.database(stack, protected=False)
    stack.nodegroup(stack.nodegroups[0]).tags[HOLD] = "dana"
    assert opted_in.run().outcome == "blocked"
    assert "DeleteDBInstance" not in operations(sim)


@pytest.mark.parametrize("copies_tags", [False, True])
def test_a_final_snapshot_keeps_its_key_also_from_a_later_run_without_the_opt_in(sim, stack, copies_tags):
    worlds.database(stack, protected=False, backups=copies_tags)
    worlds.aurora(stack)
    product = Product(sim, delete_data=["databases"], final_snapshot=True)

    report = product.on("run-over", run="100")

    assert (report.outcome, report.next_run_can_start) == ("clean", True)
    assert kinds_left(stack) == {"rds:snapshot", "rds:cluster-snapshot", "kms:key"}
    product.config |= {"delete_data": [], "final_snapshot": False}
    product.run()
    assert stack.key_id in ids_left(stack)


def test_a_big_bucket_is_emptied_a_minute_at_a_time_from_a_fresh_read(sim, opted_in, stack):
    worlds.bucket(stack, objects=12_000, versioned=True)
    sim.before_call(lambda call: sim.clock.sleep(15) if call.operation == "DeleteObjects" else None)
    report = opted_in.run()
    assert (report.outcome, stack.left()) == ("clean", set())
    batches = [
        len(call.params["Delete"]["Objects"]) for call in sim.writes() if call.operation == "DeleteObjects"
    ]
    assert (sum(batches), max(batches)) == (12_001, 1000)
    assert sum("emptying" in moment.text for moment in report.timeline) == 2
    assert rows(report, "deleted")["aws-test-dev-data"].data.startswith("buckets, more than 1,000")


def test_a_hold_stops_the_emptying(sim, opted_in, stack):
    name = worlds.bucket(stack, objects=8000)
    held = {"TagSet": tag_list(stack.tags | {HOLD: "dana"})}
    after_call(sim, "DeleteObjects", lambda: sim.client("s3").put_bucket_tagging(Bucket=name, Tagging=held))
    assert opted_in.run().outcome == "blocked"
    assert versions_in(sim, name) == 3000


def test_what_is_written_during_the_emptying_goes_too(sim, opted_in, stack):
    name = worlds.bucket(stack, objects=3)
    after_call(
        sim, "DeleteObjects", lambda: sim.client("s3").put_object(Bucket=name, Key="late\x01", Body=b"")
    )
    assert (opted_in.run().outcome, stack.left()) == ("clean", set())


def test_bucket_names_limits_the_command_line_too(sim, stack):
    inside, outside = worlds.bucket(stack, objects=1), worlds.bucket(stack, "state", objects=1)
    Product(sim, delete_data=["buckets"], bucket_names=["aws-test-*"]).run()
    assert {inside, outside} & ids_left(stack) == {outside}


def test_a_bucket_that_only_the_tag_index_gives_to_the_run_stays(sim, opted_in, stack):
    name = worlds.bucket(stack, objects=1)

    def untag(call):
        if call.operation == "GetBucketEncryption":
            stack.thing("s3:bucket", name).tags.clear()

    sim.before_call(untag)
    opted_in.run()
    assert versions_in(sim, name) == 1


def test_a_bucket_whose_key_cannot_be_read_keeps_the_runs_key(sim, opted_in, stack):
    name = worlds.bucket(stack, encrypted=True)
    sim.faults.add("s3", "GetBucketEncryption", "deny")
    assert opted_in.run().outcome == "blocked"
    assert {name, stack.key_id} <= ids_left(stack)


@pytest.mark.parametrize(
    ("messages", "retention", "classes", "goes"),
    [(0, 345600, [], True), (3, 300, [], True), (3, 301, [], False), (3, 301, ["queues"], True)],
)
def test_a_queue_needs_the_opt_in_only_if_it_holds_data(sim, stack, messages, retention, classes, goes):
    name = worlds.queue(stack, messages=messages, retention=retention)
    report = Product(sim, delete_data=classes).run()
    assert (report.outcome, name in ids_left(stack)) == (("clean", False) if goes else ("blocked", True))


def test_a_queue_that_gets_a_message_after_the_plan_stays(sim, product, stack):
    url = sim.client("sqs").get_queue_url(QueueName=worlds.queue(stack, "orders"))["QueueUrl"]

    def send_in_the_sweep(call):
        if call.operation.startswith("Delete") and call.operation not in ("DeleteNodegroup", "DeleteCluster"):
            sim.client("sqs").send_message(QueueUrl=url, MessageBody="x")

    sim.before_call(send_in_the_sweep)
    assert product.run().outcome == "blocked"
    assert "orders" in ids_left(stack)


def test_a_queues_name_is_called_free_only_once_aws_takes_it_again(sim, product):
    run = worlds.nightly(sim)
    product.run()
    name = worlds.queue(run)
    cut_short = product.run(timeout=timedelta(seconds=30))
    assert (name in ids_left(run), cut_short.next_run_can_start) == (False, False)
    assert any(f"bars the name of the queue {name} until" in warning for warning in cut_short.warnings)
    assert product.run().next_run_can_start
    worlds.queue(run)


def test_a_plain_root_costs_no_call_for_the_kinds_that_it_lacks(sim, product, stack):
    product.plan()
    made = {(call.service, call.operation) for call in sim.calls if call.caller == "product"}
    assert {service for service, _ in made}.isdisjoint({"s3", "sqs", "events"})
    listed = {"DescribeDBInstances", "DescribeDBClusters", "DescribeDBSubnetGroups"}
    listed |= {"DescribeDBSnapshots", "DescribeDBClusterSnapshots"}  # which may need its key
    assert {operation for service, operation in made if service == "rds"} == listed
    assert ("ec2", "DescribeDhcpOptions") not in made and NAME in ids_left(stack)


def test_an_untagged_snapshot_that_the_owner_took_keeps_its_key_with_no_opt_in(sim, product, stack):
    name = worlds.database(stack, protected=False)
    sim.client("rds").delete_db_instance(DBInstanceIdentifier=name, FinalDBSnapshotIdentifier="my-final")
    sim.clock.sleep(1800)
    assert product.run().outcome == "clean"
    assert stack.key_id in ids_left(stack)


def test_a_held_vpc_keeps_the_database_in_it(sim, opted_in, stack):
    name = worlds.database(stack, protected=False)
    tag_ec2(sim, stack.vpc_id, HOLD)
    opted_in.run()
    assert name in ids_left(stack)


def test_a_roots_own_log_group_that_rds_brings_back_goes_again(sim, product, stack):
    group = f"/aws/rds/instance/{stack.prefix}-db/postgresql"
    logs = sim.client("logs")
    logs.create_log_group(logGroupName=group, tags=stack.tags)
    name = worlds.database(stack, protected=False, logs=["postgresql"])
    sim.client("rds").delete_db_instance(DBInstanceIdentifier=name, SkipFinalSnapshot=True)
    after_call(sim, "DeleteCluster", lambda: logs.delete_log_group(logGroupName=group))
    assert product.run().outcome == "clean"
    sim.clock.sleep(900)
    logs.create_log_group(logGroupName=group)


def test_a_database_that_is_built_only_after_its_job_died_is_no_sign_of_life(sim, opted_in, stack):
    database = stack.thing("rds:db", worlds.database(stack, protected=False))
    del database.data["InstanceCreateTime"]
    sim.clock.at(300, lambda: database.data.update(InstanceCreateTime=sim.clock.now()))
    assert (opted_in.on("ci-failure", run="100").outcome, stack.left()) == ("clean", set())
