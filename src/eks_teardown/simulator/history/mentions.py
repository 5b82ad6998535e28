"""What LookupEvents lists under `Resources`: all that a call mentions, not only what it changes.

Whether AWS indexes EKS, KMS and Logs is unverified, so nothing here does.
"""

import re
from collections.abc import Iterator
from typing import Any

from ..calls import Call

_EC2_ID = re.compile(r"([a-z]+)-[0-9a-f]{8,17}")
_EC2_TYPES = {
    "ami": "Ami",
    "acl": "NetworkAcl",
    "dopt": "DHCPOptions",
    "eipalloc": "EIP",
    "eni": "NetworkInterface",
    "fl": "FlowLog",
    "i": "Instance",
    "igw": "InternetGateway",
    "lt": "LaunchTemplate",
    "nat": "NatGateway",
    "pcx": "VPCPeeringConnection",
    "rtb": "RouteTable",
    "sg": "SecurityGroup",
    "snap": "Snapshot",
    "subnet": "Subnet",
    "vol": "Volume",
    "vpc": "VPC",
    "vpce": "VPCEndpoint",
}
_IAM = ("Role", "Policy", "InstanceProfile", "User")
# For each service, the type of what a field names. A field is given alone, or after its parent.
_FIELDS: dict[str, dict[str, str]] = {
    "ec2": {
        "KeyName": "EC2::KeyPair",
        "GroupName": "EC2::SecurityGroup",
        "Placement.GroupName": "EC2::PlacementGroup",
        "IamInstanceProfile.Arn": "IAM::InstanceProfile",
        "IamInstanceProfile.Id": "IAM::InstanceProfile",
    },
    "iam": {
        "PolicyArn": "IAM::Policy",
        "OpenIDConnectProviderArn": "IAM::OpenIDConnectProvider",
        **{field: f"IAM::{noun}" for noun in _IAM for field in (f"{noun}Name", f"{noun}Id", f"{noun}.Arn")},
    },
    "rds": {
        "DBInstanceIdentifier": "RDS::DBInstance",
        "DBClusterIdentifier": "RDS::DBCluster",
        "DBSnapshotIdentifier": "RDS::DBSnapshot",
        "DBClusterSnapshotIdentifier": "RDS::DBClusterSnapshot",
        "SourceDBSnapshotIdentifier": "RDS::DBSnapshot",
        "SourceDBClusterSnapshotIdentifier": "RDS::DBClusterSnapshot",
        "SnapshotIdentifier": "RDS::DBClusterSnapshot",
        "DBSubnetGroupName": "RDS::DBSubnetGroup",
        "DBParameterGroupName": "RDS::DBParameterGroup",
    },
    "sts": {
        "RoleArn": "IAM::Role",
        "RoleSessionName": "STS::AssumedRole",
        "AssumedRoleUser.Arn": "STS::AssumedRole",
        "AccessKeyId": "IAM::AccessKey",
    },
}


def mentions(call: Call) -> dict[str, str]:
    """From each name or id to its type."""
    fields, found = _FIELDS.get(call.service), {}
    if fields is None:
        return {}
    for parent, field, text in _texts([call.params, call.reply]):
        type = fields.get(f"{parent}.{field}") or fields.get(field)
        if call.service == "ec2" and (id := _EC2_ID.fullmatch(text)) and id[1] in _EC2_TYPES:
            type = f"EC2::{_EC2_TYPES[id[1]]}"
        if type and parent != "Tags":
            found[text] = f"AWS::{type}"
    return found


def _texts(value: Any, parent: str = "", field: str = "") -> Iterator[tuple[str, str, str]]:
    if isinstance(value, str):
        yield parent, field, value
    elif isinstance(value, dict):
        for name, one in value.items():
            yield from _texts(one, field, name)
    elif isinstance(value, list):
        for one in value:
            yield from _texts(one, parent, field)
