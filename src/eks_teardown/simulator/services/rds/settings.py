"""The settings that instances and clusters share: key, security groups, backups and exported logs."""

from ...cloud import Json, Region, Thing
from ...errors import AwsError
from .. import kms, logs
from ..ec2.kinds import GROUP
from ..registry import pick

DEFAULTS = {
    "EngineVersion": "1",
    "AllocatedStorage": 1,
    "BackupRetentionPeriod": 1,
    "PreferredBackupWindow": "03:00-04:00",
    "PreferredMaintenanceWindow": "sun:05:00-sun:06:00",
    "AutoMinorVersionUpgrade": True,
    "CopyTagsToSnapshot": False,
    "DeletionProtection": False,
    "MultiAZ": False,
    "MonitoringInterval": 0,
    "NetworkType": "IPV4",
    "StorageEncrypted": False,
    "IAMDatabaseAuthenticationEnabled": False,
    "PerformanceInsightsEnabled": False,
}
_SHOWN_AS_GIVEN = (*DEFAULTS, "Engine", "MasterUsername", "StorageType", "Iops", "MonitoringRoleArn")
_SHOWN_AS_GIVEN += ("PerformanceInsightsKMSKeyId", "PerformanceInsightsRetentionPeriod")
_SHOWN_AS = {
    "EnableIAMDatabaseAuthentication": "IAMDatabaseAuthenticationEnabled",
    "EnablePerformanceInsights": "PerformanceInsightsEnabled",
}
EXPORTS = "EnabledCloudwatchLogsExports"


def given(aws: Region, params: Json) -> Json:
    """What a request to create or modify sets, under the names that Describe gives it."""
    data = pick(params, *_SHOWN_AS_GIVEN) | {
        new: params[old] for old, new in _SHOWN_AS.items() if old in params
    }
    if key := usable_key(aws, params.get("KmsKeyId")):
        data |= {"KmsKeyId": key, "StorageEncrypted": True}
    if ids := params.get("VpcSecurityGroupIds"):
        data["VpcSecurityGroups"] = security_groups(aws, ids)
    return data


def security_groups(aws: Region, ids: list[str]) -> list[Json]:
    if missing := [id for id in ids if not aws.find(GROUP.name, id)]:
        raise AwsError("InvalidParameterValue", f"Invalid security group, groupId={missing[0]}")
    return [{"VpcSecurityGroupId": id, "Status": "active"} for id in ids]


def default_security_groups(aws: Region, placement: Json) -> list[Json]:
    groups = GROUP.all(aws, VpcId=placement.get("VpcId"), GroupName="default")
    return security_groups(aws, [group.id for group in groups])


def usable_key(aws: Region, id: str | None) -> str | None:
    if not id:
        return None
    alias = aws.find(kms.ALIAS, id.rpartition(":")[2])
    key = aws.find(kms.KEY, alias.data["TargetKeyId"] if alias else id.rpartition("key/")[2])
    if key is None or key.data["KeyState"] != "Enabled":
        raise AwsError(
            "KMSKeyNotAccessibleFault", f"The specified KMS key [{id}] does not exist or is not enabled."
        )
    return key.arn


def export_logs(aws: Region, database: Thing, folder: str, params: Json) -> None:
    change, before = params.get("CloudwatchLogsExportConfiguration", {}), database.data.get(EXPORTS, [])
    asked = params.get("EnableCloudwatchLogsExports") or change.get("EnableLogTypes", [])
    added = [type for type in asked if type not in before]
    if before or added:
        database.data[EXPORTS] = [
            one for one in before + added if one not in change.get("DisableLogTypes", [])
        ]

    def export(type: str) -> None:
        name = f"/aws/rds/{folder}/{database.id}/{type}"
        logs.keep_writing(aws, database, name, lambda: type in database.data[EXPORTS])

    for type in added:
        export(type)
