"""Those who use something of a run's, where AWS would not refuse its deletion."""

import json
from typing import Any

from ..services import functions, secretsmanager, sqs
from ..services.ec2 import interfaces
from ..services.registry import tag_list
from .builder import Owner
from .run import Run
from .stores import OTHER_ACCOUNT


def another_team(run: Run, tags: dict[str, str] | None = None) -> Owner:
    """The other builders here take this, or the run itself for a link of its own."""
    return Owner(run.sim, run.region, {"Team": "payments", **(tags or {})})


def function_of(owner: Owner, *, role: str = "", image: str = "", reads: str = "", **settings: Any) -> str:
    """`role` is an ARN, `image` a repository's name and `reads` a queue's. Returns the function's name."""
    name = f"worker-{owner.sim.cloud.hex(6)}"
    role = role or owner.create_role(name, {"Service": "lambda.amazonaws.com"})
    uri = image and owner.thing("ecr:repository", image).data["repositoryUri"]
    code = {"ImageUri": f"{uri}:latest"} if image else {"ZipFile": b"simulated"}
    with owner.owning():
        owner.client("lambda").create_function(
            FunctionName=name, Role=role, Code=code, Tags=owner.tags, **settings
        )
    owner.manage(functions.FUNCTION, name)
    if reads:
        event_source(owner, name, reads)
    return name


def event_source(owner: Owner, function: str, queue: str, *, tagged: bool = False) -> str:
    """Older providers cannot tag one. Returns its id."""
    with owner.owning():
        made = owner.client("lambda").create_event_source_mapping(
            FunctionName=function,
            EventSourceArn=owner.aws.arn("sqs", queue),
            Tags=owner.tags if tagged else {},
        )
    return owner.manage(functions.MAPPING, made["UUID"])


def dead_letter_source(owner: Owner, queue: str) -> str:
    """A queue that sends its dead letters to that one. Returns its name."""
    name = f"orders-{owner.sim.cloud.hex(6)}"
    policy = json.dumps({"deadLetterTargetArn": owner.aws.arn("sqs", queue), "maxReceiveCount": 3})
    with owner.owning():
        owner.client("sqs").create_queue(
            QueueName=name, Attributes={"RedrivePolicy": policy}, tags=owner.tags
        )
    return owner.manage(sqs.QUEUE, name)


def invoker(owner: Owner, function: str, principal: str = OTHER_ACCOUNT, source: str | None = None) -> None:
    """Let an account invoke the function, or a service on behalf of the ARN `source`."""
    owner.client("lambda").add_permission(
        FunctionName=function,
        StatementId=f"allow-{owner.sim.cloud.hex(6)}",
        Action="lambda:InvokeFunction",
        Principal=principal,
        SourceArn=source,
    )


def rotated_secret(owner: Owner, function: str) -> str:
    """A secret that the function rotates. Returns the end of its ARN."""
    client, name = owner.client("secretsmanager"), f"password-{owner.sim.cloud.hex(6)}"
    with owner.owning():
        arn = client.create_secret(Name=name, SecretString="not-a-secret", Tags=tag_list(owner.tags))["ARN"]
    invoker(owner, function, "secretsmanager.amazonaws.com")
    client.rotate_secret(SecretId=arn, RotationLambdaARN=owner.thing(functions.FUNCTION, function).arn)
    return owner.manage(secretsmanager.SECRET, arn.rpartition(":")[2])


def template_of(owner: Owner, **data: Any) -> str:
    """A launch template with that data, such as `KeyName`. Returns its id."""
    name = f"runners-{owner.sim.cloud.hex(6)}"
    return owner.create_ec2(
        "create_launch_template", "launch-template", LaunchTemplateName=name, LaunchTemplateData=data
    )


def share_snapshot(owner: Owner, kind: str, id: str, account: str = OTHER_ACCOUNT) -> None:
    """`kind` is "ec2:snapshot", "rds:snapshot" or "rds:cluster-snapshot"."""
    rds, change = owner.client("rds"), {"AttributeName": "restore", "ValuesToAdd": [account]}
    if kind == "ec2:snapshot":
        permission = {"Add": [{"UserId": account}]}
        owner.client("ec2").modify_snapshot_attribute(SnapshotId=id, CreateVolumePermission=permission)
    elif kind == "rds:snapshot":
        rds.modify_db_snapshot_attribute(DBSnapshotIdentifier=id, **change)
    else:
        rds.modify_db_cluster_snapshot_attribute(DBClusterSnapshotIdentifier=id, **change)


def unknown_workload(owner: Owner, run: Run) -> str:
    """A Redshift cluster in the run's VPC, under the run's key. Only its interface shows. Returns that."""
    with owner.owning():
        interface = interfaces.service_interface(
            owner.aws, run.subnet_ids[1], [], "RedshiftNetworkInterface", "amazon-redshift"
        )
    interface.memory["key"] = run.key_arn
    return interface.id
