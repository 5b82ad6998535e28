"""A restored database and a copied snapshot get tags that nobody asked for."""

import json

import pytest

from eks_teardown.simulator import Simulator, Switches, worlds
from eks_teardown.simulator.services.registry import tag_dict

OWN = [{"Key": "team", "Value": "data"}]


@pytest.fixture
def run():
    with Simulator(Switches(history_delay=0, history_gaps="none")) as sim:
        yield worlds.nightly(sim, nodegroups=False)


def newest_request(sim, name):
    wanted = [{"AttributeKey": "ResourceName", "AttributeValue": name}]
    record = json.loads(
        sim.client("cloudtrail").lookup_events(LookupAttributes=wanted)["Events"][0]["CloudTrailEvent"]
    )
    return record["eventName"], record["userIdentity"].get("userName"), "tags" in record["requestParameters"]


@pytest.mark.parametrize("given", [{}, {"Tags": OWN}])
def test_a_restore_without_tags_gets_the_database_s_as_they_were_at_the_snapshot(run, given):
    name, rds = worlds.database(run), run.sim.client("rds", caller="user/ana")
    snapshot = rds.create_db_snapshot(DBInstanceIdentifier=name, DBSnapshotIdentifier="kept")["DBSnapshot"]
    rds.add_tags_to_resource(ResourceName=run.thing("rds:db", name).arn, Tags=[{"Key": "later", "Value": ""}])
    restored = rds.restore_db_instance_from_db_snapshot(
        DBInstanceIdentifier="debug", DBSnapshotIdentifier="kept", DBSubnetGroupName=name, **given
    )["DBInstance"]
    assert (snapshot["TagList"], restored["KmsKeyId"]) == ([], run.key_arn)
    assert tag_dict(restored["TagList"]) == (tag_dict(OWN) if given else run.tags)
    assert newest_request(run.sim, "debug") == ("RestoreDBInstanceFromDBSnapshot", "ana", bool(given))
    assert run.thing("rds:db", "debug").key not in run.things


def test_so_does_a_cluster_restored_from_a_copy(run):
    name, rds = worlds.aurora(run), run.sim.client("rds", caller="user/ana")
    rds.create_db_cluster_snapshot(DBClusterIdentifier=name, DBClusterSnapshotIdentifier="kept")
    rds.copy_db_cluster_snapshot(
        SourceDBClusterSnapshotIdentifier="kept", TargetDBClusterSnapshotIdentifier="copy"
    )
    restored = rds.restore_db_cluster_from_snapshot(
        DBClusterIdentifier="debug",
        SnapshotIdentifier="copy",
        Engine="aurora-postgresql",
        DBSubnetGroupName=name,
    )["DBCluster"]
    assert (tag_dict(restored["TagList"]), restored["DBClusterMembers"]) == (run.tags, [])
    assert newest_request(run.sim, "debug") == ("RestoreDBClusterFromSnapshot", "ana", False)


@pytest.mark.parametrize("copy_tags", [True, False])
def test_a_copy_of_a_snapshot_is_manual_and_has_its_tags_only_if_asked(run, copy_tags):
    worlds.database(run, backups=True)
    rds = run.sim.client("rds", caller="user/ana")
    (backup,) = rds.describe_db_snapshots()["DBSnapshots"]
    copy = rds.copy_db_snapshot(
        SourceDBSnapshotIdentifier=backup["DBSnapshotArn"],
        TargetDBSnapshotIdentifier="copy",
        CopyTags=copy_tags,
    )["DBSnapshot"]
    assert (copy["SnapshotType"], tag_dict(copy["TagList"])) == ("manual", run.tags if copy_tags else {})
    assert newest_request(run.sim, "copy") == ("CopyDBSnapshot", "ana", False)
