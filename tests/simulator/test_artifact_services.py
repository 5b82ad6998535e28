"""File systems, secrets, parameters, repositories and snapshots refuse what AWS refuses."""

import pytest
from botocore.exceptions import ClientError

from eks_teardown.simulator import worlds

TAKEN = {
    worlds.file_system: "FileSystemAlreadyExists",
    worlds.secret: "ResourceExistsException",
    worlds.parameter: "ParameterAlreadyExists",
    worlds.repository: "RepositoryAlreadyExistsException",
}


@pytest.fixture
def run(sim):
    return worlds.nightly(sim, nodegroups=False)


def refusal(call, *args, **params):
    with pytest.raises(ClientError) as caught:
        call(*args, **params)
    return caught.value.response["Error"]["Code"]


@pytest.mark.parametrize("add", TAKEN)
def test_a_name_is_taken_until_the_destroy_and_the_tag_index_lists_it(sim, run, add):
    name = add(run, encrypted=True)
    listed = sim.client("resourcegroupstaggingapi").get_resources()["ResourceTagMappingList"]

    assert any(one["ResourceARN"].endswith(name) for one in listed)
    assert refusal(add, run) == TAKEN[add]
    run.destroy()
    assert name not in {id for _, _, id in run.left()}
    add(worlds.nightly(sim, "next-eks", nodegroups=False))


def test_a_file_system_is_in_use_until_its_mount_target_has_gone(sim, run):
    efs, system = sim.client("efs"), worlds.file_system(run, mounted=False)
    efs.delete_mount_target(MountTargetId=worlds.mount_target(run, system))

    assert refusal(efs.delete_file_system, FileSystemId=system) == "FileSystemInUse"
    sim.clock.sleep(sim.durations.mount_target_delete)
    efs.delete_file_system(FileSystemId=system)


def test_a_secret_in_recovery_keeps_its_name_and_value_until_it_is_forced(sim, run):
    secrets = sim.client("secretsmanager")
    arn = run.thing("secretsmanager:secret", worlds.secret(run, "token")).arn
    secrets.delete_secret(SecretId=arn, RecoveryWindowInDays=7)

    assert refusal(worlds.secret, run, "token") == "InvalidRequestException"
    secrets.restore_secret(SecretId=arn)
    assert secrets.get_secret_value(SecretId=arn)["SecretString"]
    secrets.delete_secret(SecretId=arn, ForceDeleteWithoutRecovery=True)
    sim.clock.sleep(sim.durations.secret_purge)
    worlds.secret(run, "token")


def test_a_repository_with_images_needs_force(sim, run):
    ecr, name = sim.client("ecr"), worlds.repository(run, images=2)

    assert len(ecr.describe_images(repositoryName=name)["imageDetails"]) == 2
    assert refusal(ecr.delete_repository, repositoryName=name) == "RepositoryNotEmptyException"


def test_an_image_holds_its_snapshot(sim, run):
    ec2, snapshot = sim.client("ec2"), worlds.csi_snapshot(run)
    ec2.register_image(Name="golden", BlockDeviceMappings=[{"Ebs": {"SnapshotId": snapshot}}])

    assert refusal(ec2.delete_snapshot, SnapshotId=snapshot) == "InvalidSnapshot.InUse"
