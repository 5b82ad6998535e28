"""What outlives a destroy, and still needs something of the run's."""

from ..services import functions
from ..services.ec2.kinds import SNAPSHOT
from .run import Run


def lambda_interface(run: Run, *, lingers: float = 1200) -> str:
    """A deleted function's."""
    function = f"{run.prefix}-hook-{run.sim.cloud.hex(4)}"
    run.create_role(
        function, {"Service": "lambda.amazonaws.com"}, "service-role/AWSLambdaVPCAccessExecutionRole"
    )
    with run.owning():
        interface = functions.new_interface(
            run.aws, function, run.subnet_ids[1], [run.node_security_group_id]
        )
    functions.let_go(run.aws, interface, run.thing("iam:role", function), lingers)
    return interface.id


def ebs_snapshot(run: Run) -> str:
    """A marked snapshot under the run's key, of a volume that has gone. No state lists it."""
    ec2 = run.client("ec2")
    with run.owning():
        volume = ec2.create_volume(
            AvailabilityZone=f"{run.region}a", Size=20, Encrypted=True, KmsKeyId=run.key_arn
        )
        snapshot = ec2.create_snapshot(VolumeId=volume["VolumeId"], **SNAPSHOT.tagged(run.tags))
    ec2.delete_volume(VolumeId=volume["VolumeId"])
    return str(snapshot["SnapshotId"])
