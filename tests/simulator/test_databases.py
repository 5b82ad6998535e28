import pytest

from eks_teardown.simulator import worlds
from tests.simulator.errors import refused


def left(run, prefix):
    return {id for _, kind, id in run.left() if kind.startswith(prefix)}


def rds_interfaces(run):
    return run.aws.all("ec2:network-interface", Description="RDSNetworkInterface")


def database(run, name=None, *, protected=False, **options):
    return worlds.database(run, name, protected=protected, **options)


@pytest.fixture
def run(sim):
    return worlds.nightly(sim, nodegroups=False)


@pytest.fixture
def rds(sim):
    return sim.client("rds")


def test_dhcp_options_stay_while_a_vpc_uses_them(sim, run):
    options, ec2 = worlds.dhcp_options(run), sim.client("ec2")
    assert ec2.describe_vpcs()["Vpcs"][0]["DhcpOptionsId"] == options
    assert ec2.describe_tags(Filters=[{"Name": "resource-type", "Values": ["dhcp-options"]}])["Tags"]
    with refused("DependencyViolation"):
        ec2.delete_dhcp_options(DhcpOptionsId=options)
    ec2.associate_dhcp_options(DhcpOptionsId="default", VpcId=run.vpc_id)
    ec2.delete_dhcp_options(DhcpOptionsId=options)
    with refused("InvalidDhcpOptionID.NotFound"):
        ec2.describe_dhcp_options(DhcpOptionsIds=[options])


def test_a_database_holds_its_name_and_groups_until_it_is_gone_and_its_interface_longer(sim, run, rds):
    name = database(run, parameter_group=True)
    again = {"DBInstanceClass": "db.t4g.micro", "Engine": "postgres", "DBSubnetGroupName": name}
    first = rds.delete_db_instance(DBInstanceIdentifier=name, SkipFinalSnapshot=True)["DBInstance"]
    sim.clock.sleep(sim.durations.database_delete - 1)
    with refused("DBInstanceAlreadyExists"):
        rds.create_db_instance(DBInstanceIdentifier=name.upper(), **again)
    with refused("already being deleted"):
        rds.delete_db_instance(DBInstanceIdentifier=name, SkipFinalSnapshot=True)
    with refused("InvalidDBSubnetGroupStateFault"):
        rds.delete_db_subnet_group(DBSubnetGroupName=name)
    with refused("InvalidDBParameterGroupState"):
        rds.delete_db_parameter_group(DBParameterGroupName=name)
    sim.clock.sleep(1)
    with refused("DBInstanceNotFound"):
        rds.list_tags_for_resource(ResourceName=first["DBInstanceArn"])
    assert rds_interfaces(run)
    sim.clock.sleep(sim.durations.eni_lag)
    assert not rds_interfaces(run)
    second = rds.create_db_instance(DBInstanceIdentifier=name, **again)["DBInstance"]
    assert second["DbiResourceId"] != first["DbiResourceId"]


def test_protection_holds_until_it_is_lifted(run, rds):
    name = database(run, protected=True)
    with refused("protected"):
        rds.delete_db_instance(DBInstanceIdentifier=name, SkipFinalSnapshot=True)
    rds.modify_db_instance(DBInstanceIdentifier=name, DeletionProtection=False)
    reply = rds.delete_db_instance(DBInstanceIdentifier=name, SkipFinalSnapshot=True)
    assert reply["DBInstance"]["DBInstanceStatus"] == "deleting"


@pytest.mark.parametrize(
    "suffix, params, text",
    [
        ("", {}, "is required unless"),
        ("", {"SkipFinalSnapshot": True, "FinalDBSnapshotIdentifier": "last"}, "both"),
        ("", {"FinalDBSnapshotIdentifier": "a--b"}, "not a valid identifier"),
        ("", {"FinalDBSnapshotIdentifier": "taken"}, "DBSnapshotAlreadyExists"),
        ("-replica", {"FinalDBSnapshotIdentifier": "last"}, "replica instance"),
        ("-aurora-1", {"FinalDBSnapshotIdentifier": "last"}, "cluster instance"),
    ],
)
def test_a_wrong_wish_for_a_final_snapshot_changes_nothing(sim, run, rds, suffix, params, text):
    worlds.read_replica(run, database(run, "db"))
    worlds.aurora(run, "db-aurora")
    rds.create_db_snapshot(DBInstanceIdentifier="db", DBSnapshotIdentifier="taken")
    before = sim.snapshot()
    with refused(text):
        rds.delete_db_instance(DBInstanceIdentifier=f"db{suffix}", **params)
    assert sim.snapshot() == before


@pytest.mark.parametrize("copies_tags", [False, True])
def test_a_final_snapshot_outlives_the_automated_ones_and_names_the_key(sim, run, rds, copies_tags):
    name = database(run, backups=True)
    rds.modify_db_instance(DBInstanceIdentifier=name, CopyTagsToSnapshot=copies_tags)
    rds.delete_db_instance(DBInstanceIdentifier=name, FinalDBSnapshotIdentifier="last")
    assert len(left(run, "rds:snapshot")) == 2
    sim.clock.sleep(sim.durations.database_delete)
    [snapshot] = rds.describe_db_snapshots(DBInstanceIdentifier=name)["DBSnapshots"]
    assert (snapshot["DBSnapshotIdentifier"], snapshot["KmsKeyId"]) == ("last", run.key_arn)
    assert bool(snapshot["TagList"]) == copies_tags


def test_a_replica_stands_alone_once_its_source_has_gone(sim, run, rds):
    replica = worlds.read_replica(run, database(run, "db"))
    reply = rds.delete_db_instance(DBInstanceIdentifier="db", SkipFinalSnapshot=True)
    assert reply["DBInstance"]["ReadReplicaDBInstanceIdentifiers"] == [replica]
    sim.clock.sleep(sim.durations.database_delete)
    [alone] = rds.describe_db_instances()["DBInstances"]
    assert "ReadReplicaSourceDBInstanceIdentifier" not in alone


def test_exported_logs_come_back_untagged_until_the_database_is_gone_and_once_more(sim, run, rds):
    name = database(run, logs=["postgresql"])
    group = f"/aws/rds/instance/{name}/postgresql"

    def comes_back():
        sim.client("logs").delete_log_group(logGroupName=group)
        sim.clock.sleep(sim.durations.log_group_return)
        return group in left(run, "logs:")

    assert comes_back()
    assert run.thing("logs:log-group", group).tags == {}
    rds.delete_db_instance(DBInstanceIdentifier=name, SkipFinalSnapshot=True)
    sim.clock.sleep(sim.durations.database_delete)
    assert [comes_back(), comes_back()] == [True, False]


def test_a_public_database_holds_the_internet_gateway(sim, run):
    database(run, public=True)
    ec2 = sim.client("ec2")
    ec2.delete_nat_gateway(NatGatewayId=run.nat_gateway_id)
    sim.clock.sleep(600)
    with refused("mapped"):
        ec2.detach_internet_gateway(InternetGatewayId=run.internet_gateway_id, VpcId=run.vpc_id)


def test_an_aurora_cluster_goes_only_after_its_members(sim, run, rds):
    name = worlds.aurora(run)
    with refused("non-deleting state"):
        rds.delete_db_cluster(DBClusterIdentifier=name, SkipFinalSnapshot=True)
    rds.delete_db_instance(DBInstanceIdentifier=f"{name}-1")
    with refused("is in deleting state"):
        rds.delete_db_cluster(DBClusterIdentifier=name, SkipFinalSnapshot=True, DeleteDBInstances=True)
    rds.delete_db_instance(DBInstanceIdentifier=f"{name}-2")
    rds.delete_db_cluster(DBClusterIdentifier=name, FinalDBSnapshotIdentifier="last")
    sim.clock.sleep(sim.durations.aurora_member_delete)
    with refused("InvalidDBParameterGroupState"):
        rds.delete_db_cluster_parameter_group(DBClusterParameterGroupName=name)
    sim.clock.sleep(sim.durations.aurora_delete)
    assert not rds.describe_db_clusters()["DBClusters"]
    [snapshot] = rds.describe_db_cluster_snapshots()["DBClusterSnapshots"]
    assert snapshot["KmsKeyId"] == run.key_arn


def test_a_clusters_protection_does_not_cover_its_members(run, rds):
    name = worlds.aurora(run, members=1, protected=True)
    assert (
        rds.delete_db_instance(DBInstanceIdentifier=f"{name}-1")["DBInstance"]["DeletionProtection"] is False
    )
    with refused("protected"):
        rds.delete_db_cluster(DBClusterIdentifier=name, SkipFinalSnapshot=True)


def test_the_tag_index_lists_them_all_and_a_destroy_removes_them(sim, run):
    worlds.dhcp_options(run)
    database(run, parameter_group=True, own_group=True, backups=True)
    worlds.aurora(run)
    rows = sim.client("resourcegroupstaggingapi").get_resources(
        ResourceTypeFilters=["rds", "ec2:dhcp-options"]
    )
    types = {row["ResourceARN"].split(":")[5].partition("/")[0] for row in rows["ResourceTagMappingList"]}
    assert types == {"db", "cluster", "subgrp", "pg", "cluster-pg", "snapshot", "dhcp-options"}
    run.destroy()
    assert not left(run, "rds:") | left(run, "ec2:")
