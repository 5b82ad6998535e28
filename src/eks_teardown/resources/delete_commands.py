"""The AWS CLI's commands that delete what we do not. A person runs them, and none forces anything."""

import shlex
from typing import NamedTuple

from botocore import xform_name

from eks_teardown.resources.kind import split_arn


class Delete(NamedTuple):
    service: str
    operation: str
    parameter: str
    takes_arn: bool = False  # or else what follows the type in the ARN


def _in_ec2(noun: str, parameter: str = "") -> Delete:
    return Delete("ec2", f"Delete{noun}", parameter or f"{noun}Id")


# By the service and type in the ARN.
DELETES = {
    "aps:workspace": Delete("amp", "DeleteWorkspace", "workspaceId"),
    "athena:workgroup": Delete("athena", "DeleteWorkGroup", "WorkGroup"),
    "backup:backup-plan": Delete("backup", "DeleteBackupPlan", "BackupPlanId"),
    "backup:backup-vault": Delete("backup", "DeleteBackupVault", "BackupVaultName"),
    "cloudtrail:trail": Delete("cloudtrail", "DeleteTrail", "Name", takes_arn=True),
    "cloudwatch:alarm": Delete("cloudwatch", "DeleteAlarms", "AlarmNames"),
    "codebuild:project": Delete("codebuild", "DeleteProject", "name"),
    "codecommit:": Delete("codecommit", "DeleteRepository", "repositoryName"),
    "cognito-idp:userpool": Delete("cognito-idp", "DeleteUserPool", "UserPoolId"),
    "dynamodb:table": Delete("dynamodb", "DeleteTable", "TableName"),
    "ec2:capacity-reservation": Delete("ec2", "CancelCapacityReservation", "CapacityReservationId"),
    "ec2:customer-gateway": _in_ec2("CustomerGateway"),
    "ec2:image": Delete("ec2", "DeregisterImage", "ImageId"),
    "ec2:instance-connect-endpoint": _in_ec2("InstanceConnectEndpoint"),
    "ec2:prefix-list": _in_ec2("ManagedPrefixList", "PrefixListId"),
    "ec2:transit-gateway": _in_ec2("TransitGateway"),
    "ec2:transit-gateway-attachment": _in_ec2("TransitGatewayVpcAttachment", "TransitGatewayAttachmentId"),
    "ec2:transit-gateway-route-table": _in_ec2("TransitGatewayRouteTable"),
    "ec2:vpc-peering-connection": _in_ec2("VpcPeeringConnection"),
    "ec2:vpn-connection": _in_ec2("VpnConnection"),
    "ec2:vpn-gateway": _in_ec2("VpnGateway"),
    "ecr-public:repository": Delete("ecr-public", "DeleteRepository", "repositoryName"),
    "events:event-bus": Delete("events", "DeleteEventBus", "Name"),
    "firehose:deliverystream": Delete("firehose", "DeleteDeliveryStream", "DeliveryStreamName"),
    "fsx:file-system": Delete("fsx", "DeleteFileSystem", "FileSystemId"),
    "kafka:cluster": Delete("kafka", "DeleteCluster", "ClusterArn", takes_arn=True),
    "kinesis:stream": Delete("kinesis", "DeleteStream", "StreamName"),
    "lambda:event-source-mapping": Delete("lambda", "DeleteEventSourceMapping", "UUID"),
    "memorydb:cluster": Delete("memorydb", "DeleteCluster", "ClusterName"),
    "rds:og": Delete("rds", "DeleteOptionGroup", "OptionGroupName"),
    "route53:healthcheck": Delete("route53", "DeleteHealthCheck", "HealthCheckId"),
    "sns:": Delete("sns", "DeleteTopic", "TopicArn", takes_arn=True),
    "ssm:document": Delete("ssm", "DeleteDocument", "Name"),
    "states:stateMachine": Delete("stepfunctions", "DeleteStateMachine", "stateMachineArn", takes_arn=True),
}
_ONLY_IN = {"ecr-public": "us-east-1"}  # its ARNs name no region


def delete_command(arn: str) -> str:
    """The command is empty if we know none."""
    arn_type, identifier = split_arn(arn)
    delete = DELETES.get(arn_type)
    if delete is None or (arn_type == "dynamodb:table" and "/" in identifier):  # its stream, or a backup
        return ""
    params = {delete.parameter: arn if delete.takes_arn else identifier}
    return command(
        delete.service, delete.operation, arn.split(":")[3] or _ONLY_IN.get(delete.service), **params
    )


def command(service: str, operation: str, region: str | None = None, /, **params: str) -> str:
    words = ["aws", service, xform_name(operation, "-")]
    for name, value in (params | ({"Region": region} if region else {})).items():
        flag = f"--{xform_name(name, '-')}"
        words += (
            [f"{flag}={value}"] if value.startswith("-") else [flag, value]
        )  # or it would pass for a flag
    return shlex.join(words)
