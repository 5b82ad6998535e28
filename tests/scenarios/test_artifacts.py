"""File systems, secrets, parameters, repositories and snapshots: what stays, and how they go on opt-in."""

import pytest

from eks_teardown.simulator import worlds
from tests.harness import HOLD, MARK, Product, ids_left, kinds_left, operations, rows, state_of, tags

pytestmark = pytest.mark.usefixtures("brisk")

CLASSES = ["file-systems", "secrets", "repositories", "snapshots"]
NAMED = (worlds.file_system, worlds.secret, worlds.parameter, worlds.repository)


@pytest.fixture
def opted_in(sim):
    return Product(sim, delete_data=CLASSES)


def furnish(run):
    system, *rest = (add(run, encrypted=True) for add in NAMED)
    worlds.access_point(run, system)
    worlds.access_point(run, system, by_csi=True)
    worlds.push_image(run, rest[-1])
    return {system, *rest, worlds.ebs_snapshot(run), worlds.csi_snapshot(run)}


def test_with_the_opt_in_all_go_and_the_same_root_can_be_applied_at_once(sim, opted_in, stack):
    furnish(stack)
    furnish(neighbour := worlds.nightly(sim, "aws-test-dev2-eks", nodegroups=False))
    before = state_of(sim, neighbour)

    report = opted_in.run()

    assert (report.outcome, report.next_run_can_start, stack.left()) == ("clean", True, set())
    assert state_of(sim, neighbour) == before
    assert not {call.operation for call in sim.calls} & {"GetSecretValue", "GetParameter", "GetParameters"}
    furnish(worlds.nightly(sim, tags=tags("101"), nodegroups=False))


def test_without_it_each_is_named_and_keeps_only_what_it_needs(sim, product, stack):
    stores = furnish(stack)

    report = product.run()

    assert (report.outcome, report.next_run_can_start) == ("blocked", False)
    assert all("counts as data" in rows(report, "kept")[one].reason for one in stores)
    assert {*stores, stack.key_id, stack.subnet_ids[1], stack.node_security_group_id} <= ids_left(stack)
    assert not {"ec2:natgateway", "iam:role"} & kinds_left(stack)
    assert not {call.service for call in sim.writes()} & {"efs", "secretsmanager", "ssm", "ecr"}


@pytest.mark.parametrize("why", ["held", "replicated", "held access point", "another's access point"])
def test_a_file_system_that_stays_keeps_its_mount_targets(sim, opted_in, stack, why):
    system = worlds.file_system(stack)
    point = stack.thing("efs:access-point", worlds.access_point(stack, system, by_csi=True))
    if why == "replicated":
        copy = [{"Region": "eu-west-1"}]
        stack.client("efs").create_replication_configuration(SourceFileSystemId=system, Destinations=copy)
    elif why == "held":
        stack.thing("efs:file-system", system).tags[HOLD] = "dana"
    else:
        point.tags.update({HOLD: "dana"} if why == "held access point" else {MARK: "staging"})

    assert opted_in.run().outcome == "blocked"
    assert "efs" not in {call.service for call in sim.writes()}


def test_the_runs_access_point_goes_from_a_shared_file_system(sim, opted_in, stack):
    system = sim.client("efs").create_file_system(CreationToken="shared")["FileSystemId"]
    worlds.access_point(stack, system)

    assert (opted_in.run().outcome, stack.left()) == ("clean", set())
    assert [call.operation for call in sim.writes() if call.service == "efs"] == ["DeleteAccessPoint"]


def test_a_recovery_window_under_a_generated_name_is_not_cut_short(sim, opted_in, stack):
    secret = worlds.secret(stack, name := "token-20250101120000000000000001")
    stack.client("secretsmanager").delete_secret(SecretId=name)

    report = opted_in.run()

    assert (report.next_run_can_start, "DeleteSecret" in operations(sim)) == (True, False)
    assert "recovery window" in rows(report, "kept")[secret].reason


def test_a_secret_that_is_replicated_or_that_a_service_manages_stays(sim, opted_in, stack):
    replicated, managed = (stack.thing("secretsmanager:secret", worlds.secret(stack, n)) for n in "ab")
    replicated.data["ReplicationStatus"] = [{"Region": "eu-west-1"}]
    managed.data["OwningService"] = "events"

    assert (opted_in.run().outcome, "DeleteSecret" in operations(sim)) == ("blocked", False)


def test_a_claimed_snapshot_is_found_when_nothing_else_is_left(sim, product, opted_in, stack):
    snapshot = worlds.csi_snapshot(stack)
    stack.destroy()

    assert snapshot in rows(product.plan(), "kept")
    assert (opted_in.run().outcome, snapshot in ids_left(stack)) == ("clean", False)


@pytest.mark.parametrize("tag", ["aws:backup:source-resource", "velero.io/backup"])
def test_a_snapshot_that_an_image_uses_or_a_backup_tool_manages_stays(sim, opted_in, stack, tag):
    of_image = worlds.csi_snapshot(stack)
    backup = worlds.csi_snapshot(stack, tags={tag: "nightly"})
    sim.client("ec2").register_image(Name="golden", BlockDeviceMappings=[{"Ebs": {"SnapshotId": of_image}}])

    kept = rows(opted_in.run(), "kept")

    assert (ids_left(stack), "DeleteSnapshot" in operations(sim)) == ({of_image, backup}, False)
    assert (kept[of_image].blocks_clean, kept[backup].blocks_clean) == (True, False)


def test_a_manual_snapshot_goes_and_our_final_one_stays(sim, stack):
    worlds.db_snapshot(stack, worlds.database(stack, protected=False))
    product = Product(sim, delete_data=["databases", "snapshots"], final_snapshot=True)

    assert product.run().outcome == "clean"
    (left,) = (id for _, kind, id in stack.left() if kind == "rds:snapshot")
    assert "-final-" in left


def test_a_snapshot_whose_database_has_gone_may_be_the_final_one(sim, opted_in, stack):
    name = worlds.database(stack, protected=False)
    stack.thing("rds:db", name).data["CopyTagsToSnapshot"] = True
    stack.client("rds").delete_db_instance(DBInstanceIdentifier=name, FinalDBSnapshotIdentifier="last")
    sim.clock.sleep(600)

    assert "may be the final" in rows(opted_in.run(), "kept")["last"].reason
    assert "last" in ids_left(stack)
