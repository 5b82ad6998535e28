"""Buckets, queues and rules answer alike through each of the three ways in."""

import boto3
import pytest

from eks_teardown.simulator import worlds
from tests.simulator.errors import refused

ELSEWHERE = {"CreateBucketConfiguration": {"LocationConstraint": "eu-west-1"}}


@pytest.fixture(params=["botocore", "direct", "loopback"])
def client(sim, request):
    if request.param == "loopback":
        with sim.serve() as url:
            session = boto3.Session("product", "test", region_name="us-east-1")
            yield lambda service: session.client(service, endpoint_url=url)
    else:
        yield (sim.session() if request.param == "botocore" else sim.direct_session()).client


@pytest.fixture
def run(sim):
    return worlds.nightly(sim, nodegroups=False)


def successor(run, number):
    return worlds.Run(run.sim, run.region, run.tags | {"eks-teardown:run": number}, prefix=run.prefix)


def empty(s3, name):
    """Returns what could not be deleted."""
    while True:
        page = s3.list_object_versions(Bucket=name)
        rows = page.get("Versions", []) + page.get("DeleteMarkers", [])
        if not rows:
            return []
        versions = [{"Key": row["Key"], "VersionId": row["VersionId"]} for row in rows]
        if errors := s3.delete_objects(Bucket=name, Delete={"Objects": versions, "Quiet": True}).get(
            "Errors"
        ):
            return errors


def test_a_queue_is_dated_by_the_virtual_clock_and_its_name_is_barred_for_a_minute(sim, run, client):
    sim.clock.sleep(86400)
    sqs, name = client("sqs"), worlds.queue(run, messages=2, encrypted=True)
    url = sqs.get_queue_url(QueueName=name)["QueueUrl"]
    found = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    assert int(found["CreatedTimestamp"]) == sim.clock.now().timestamp()
    assert (found["ApproximateNumberOfMessages"], found["KmsMasterKeyId"]) == ("2", run.key_arn)
    assert sqs.list_queue_tags(QueueUrl=url)["Tags"] == run.tags
    assert sqs.receive_message(QueueUrl=url)["Messages"]
    sqs.delete_queue(QueueUrl=url)
    with refused("NonExistentQueue"):
        sqs.list_queue_tags(QueueUrl=url)
    sim.clock.sleep(59)
    with refused("QueueDeletedRecently"):
        sqs.create_queue(QueueName=name)
    sim.clock.sleep(1)
    assert sqs.create_queue(QueueName=name)["QueueUrl"] == url


def test_a_queue_is_adopted_only_with_the_same_attributes_and_tags(run):
    key = (run.region, "sqs:queue", worlds.queue(run))
    with refused("different tags"):
        worlds.queue(successor(run, "101"))
    with refused("QueueAlreadyExists"):
        worlds.queue(successor(run, "100"), retention=300)
    worlds.queue(retry := successor(run, "100"))
    assert key in run.left() & retry.left()


def test_an_overwritten_rule_keeps_its_first_tags_and_is_both_runs(sim, run, client):
    name = worlds.event_rule(run)
    worlds.event_rule(later := successor(run, "101"), targets=["new"])
    arn = client("events").describe_rule(Name=name)["Arn"]
    assert {"Key": "eks-teardown:run", "Value": "100"} in client("events").list_tags_for_resource(
        ResourceARN=arn
    )["Tags"]
    assert (run.region, "events:rule", name) in run.left() & later.left()


def test_a_rule_goes_only_without_targets_and_a_missing_one_is_no_error(run, client):
    events, name = client("events"), worlds.event_rule(run, targets=["a", "b"])
    with refused("has targets"):
        events.delete_rule(Name=name)
    ids = [target["Id"] for target in events.list_targets_by_rule(Rule=name)["Targets"]]
    assert events.remove_targets(Rule=name, Ids=ids)["FailedEntryCount"] == 0
    for _ in range(2):
        events.delete_rule(Name=name)
    with refused("ResourceNotFoundException"):
        events.describe_rule(Name=name)


def test_a_managed_rule_yields_only_to_force(run, client):
    events, name = client("events"), worlds.event_rule(run, managed_by="autoscaling.amazonaws.com")
    assert events.list_rules()["Rules"][0]["ManagedBy"] == "autoscaling.amazonaws.com"
    with refused("ManagedRuleException"):
        events.delete_rule(Name=name)
    events.delete_rule(Name=name, Force=True)
    assert not events.list_rules()["Rules"]


def test_a_rule_on_another_bus_is_another_rule(sim, run, client):
    events, name = client("events"), worlds.event_rule(run)
    events.create_event_bus(Name="other")
    events.put_rule(Name=name, EventBusName="other", EventPattern='{"source": ["a"]}')
    events.delete_rule(Name=name)
    assert [id for _, kind, id in sim.snapshot() if kind == "events:rule"] == [f"other/{name}"]


def test_buckets_are_listed_by_prefix_and_region(sim, run, client):
    s3, name = client("s3"), worlds.bucket(run)
    s3.create_bucket(Bucket=f"{name}-eu", **ELSEWHERE)
    s3.create_bucket(Bucket="other")
    listed = s3.list_buckets(Prefix=name, BucketRegion="us-east-1")["Buckets"]
    assert listed == [{"Name": name, "BucketRegion": "us-east-1", "CreationDate": sim.clock.now()}]
    assert len(s3.get_bucket_tagging(Bucket=name)["TagSet"]) == len(run.tags)
    with refused("NoSuchTagSet"):
        s3.get_bucket_tagging(Bucket="other")
    with refused("NoSuchBucket"):
        s3.get_bucket_tagging(Bucket="missing")


def test_a_duplicate_bucket_is_refused_except_in_the_first_region(sim, client):
    s3 = client("s3")
    for _ in range(2):
        s3.create_bucket(Bucket="first")
    s3.create_bucket(Bucket="second", **ELSEWHERE)
    with refused("BucketAlreadyOwnedByYou"):
        s3.create_bucket(Bucket="second", **ELSEWHERE)
    with refused("BucketAlreadyExists"):
        s3.create_bucket(Bucket=worlds.foreign_bucket(sim, "third"))
    s3.delete_bucket(Bucket="second")
    with refused("OperationAborted"):
        s3.create_bucket(Bucket="second")
    s3.create_bucket(Bucket="second", **ELSEWHERE)


def test_only_the_expected_owner_tells_another_accounts_bucket(sim, run, client):
    s3, name = client("s3"), worlds.foreign_bucket(sim, "taken", tags=run.tags)
    assert s3.get_bucket_tagging(Bucket=name)["TagSet"]
    for call in (s3.get_bucket_tagging, s3.get_bucket_versioning, s3.delete_bucket):
        with refused("AccessDenied"):
            call(Bucket=name, ExpectedBucketOwner=sim.account)
    assert not s3.list_buckets()["Buckets"]
    assert name not in str(sim.client("resourcegroupstaggingapi").get_resources())


@pytest.mark.parametrize("versioned", [False, True])
def test_a_bucket_goes_only_when_every_version_and_marker_has(sim, run, client, versioned):
    s3, name = client("s3"), worlds.bucket(run, objects=1100, versioned=versioned)
    s3.put_object(Bucket=name, Key="a b+c&d", Body=b"")
    pages = list(s3.get_paginator("list_object_versions").paginate(Bucket=name))
    assert sum(len(page["Versions"]) for page in pages) == 1101
    assert ("DeleteMarkers" in pages[0]) == versioned
    with refused("BucketNotEmpty"):
        s3.delete_bucket(Bucket=name)
    assert empty(s3, name) == []
    s3.delete_bucket(Bucket=name)
    assert (run.region, "s3:bucket", name) not in run.left()


def test_a_locked_bucket_says_so_and_keeps_its_objects(sim, run, client):
    s3, name = client("s3"), worlds.bucket(run, objects=2, locked=True, encrypted=True)
    assert s3.get_object_lock_configuration(Bucket=name)["ObjectLockConfiguration"]["ObjectLockEnabled"]
    assert run.key_arn in str(s3.get_bucket_encryption(Bucket=name))
    assert [error["Code"] for error in empty(s3, name)] == ["AccessDenied"] * 2
    assert sim.snapshot()[run.region, "s3:bucket", name]["versions"] == 2
    with refused("ObjectLockConfigurationNotFoundError"):
        s3.get_object_lock_configuration(Bucket=worlds.bucket(run, "plain"))


def test_faults_and_the_log_cover_them(sim, run, client):
    name = worlds.bucket(run)
    sim.faults.add("s3", "DeleteBucket", "deny")
    with refused("AccessDenied"):
        client("s3").delete_bucket(Bucket=name)
    assert [(call.params, call.error_code) for call in sim.writes()] == [({"Bucket": name}, "AccessDenied")]


def test_the_incidents_root_is_indexed_collides_and_is_destroyed(sim, run):
    worlds.with_data(run)
    rows = sim.client("resourcegroupstaggingapi").get_resources(
        ResourceTypeFilters=["s3", "sqs", "events:rule"]
    )
    assert len(rows["ResourceTagMappingList"]) == 6
    assert {"rds:db", "s3:bucket", "sqs:queue"} <= {name.split()[0] for name in worlds.names_taken(sim)}
    later = worlds.collide(sim, tags=run.tags | {"eks-teardown:run": "101"})
    known = len(later.collisions)
    with refused("DBSubnetGroupAlreadyExists"):
        worlds.with_data(later)
    assert [error.operation_name for error in later.collisions[known + 1 :]] == [
        "CreateBucket",
        "CreateQueue",
    ]
    run.destroy()
    assert {kind for _, kind, _ in run.left()} == {"logs:log-group"}
