"""What outlives a destroy, and still needs something of the run's."""

from ..services.ec2 import interfaces
from ..services.ec2.kinds import SNAPSHOT
from .run import Run


def lambda_interface(run: Run, *, lingers: float = 1200) -> str:
    """A deleted function's. Lambda removes it with the function's role, so without that it stays for good."""
    function = f"{run.prefix}-hook-{run.sim.cloud.hex(4)}"
    run.create_role(
        function, {"Service": "lambda.amazonaws.com"}, "service-role/AWSLambdaVPCAccessExecutionRole"
    )
    role, description = run.thing("iam:role", function), f"AWS Lambda VPC ENI-{function}"
    with run.owning():
        interface = interfaces.service_interface(
            run.aws,
            run.subnet_ids[1],
            [run.node_security_group_id],
            description,
            function,
            InterfaceType="lambda",
        )
    interface.memory["role"] = role

    def let_go() -> None:
        if not role.gone and role.notes["attached"]:
            run.aws.remove(interface)

    run.aws.later(lingers, let_go)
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
