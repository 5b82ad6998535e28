import re
from collections.abc import Iterable

from eks_teardown.model import Resource
from eks_teardown.resources import names
from eks_teardown.resources.kind import Item, TerraformType, aws_command, ref_if, refs, stuck
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.rds.database import (
    DESTROY_OPTIONS,
    MULTI_AZ_ENGINES,
    Database,
    grants_for,
    to_start,
    why_replicas_keep,
)
from eks_teardown.resources.states import States, WayOut

_BURSTABLE = "burstable database, each 4 GB of memory, priced as db.t3.medium"
_STANDARD = "other database, each 4 GB of memory, priced as db.m5.large"
_SERVERLESS = "serverless database, at half a capacity unit"
_EACH_GB = "database storage, each GB, priced as gp2"
_SIZES = {"micro": 0.25, "small": 0.5, "medium": 1, "large": 2}  # in units of 4 GB. An xlarge has four
_TAKE_NO_SNAPSHOT = (
    "failed",
    "incompatible-create",
    "incompatible-network",
    "incompatible-restore",
    "insufficient-capacity",
)


class DbInstance(Database):
    name = names.DB_INSTANCE
    label = "database"
    prices = {_BURSTABLE: 0.072, _STANDARD: 0.089, _SERVERLESS: 0.06, _EACH_GB: 0.000158}
    terraform = (
        TerraformType(
            "aws_db_instance",
            "arn",
            "resource_id",
            options=DESTROY_OPTIONS,
            dns=("address",),
            protection="deletion_protection",
            plan_name="identifier",
        ),
        TerraformType(
            "aws_rds_cluster_instance", "arn", "dbi_resource_id", dns=("endpoint",), plan_name="identifier"
        ),
    )
    cloudformation = ("AWS::RDS::DBInstance",)
    created_by = (
        "CreateDBInstance",
        "CreateDBInstanceReadReplica",
        "RestoreDBInstanceFromDBSnapshot",
        "RestoreDBInstanceToPointInTime",
    )
    interface_description = "RDSNetworkInterface"
    log_prefix = "/aws/rds/instance/{id}/"
    not_found = ("DBInstanceNotFound",)
    states = States(  # the RDS User Guide's "Viewing instance status"
        "rds:DBInstance.DBInstanceStatus",
        delete=("available", "storage-optimization"),
        wait=(
            *(
                "backing-up",
                "backtracking",
                "configuring-enhanced-monitoring",
                "configuring-iam-database-auth",
            ),
            *("configuring-log-exports", "converting-to-vpc", "creating", "delete-precheck", "maintenance"),
            *("modifying", "moving-to-vpc", "rebooting", "renaming", "resetting-master-credentials"),
            *("starting", "stopping", "storage-config-upgrade", "storage-initialization", "upgrading"),
        ),
        lasting=(
            *_TAKE_NO_SNAPSHOT,
            *("inaccessible-encryption-credentials", "inaccessible-encryption-credentials-recoverable"),
            *("incompatible-option-group", "incompatible-parameters", "restore-error"),
            *("stopped", "storage-full", "upgrade-failed"),
        ),
        leaving=("deleting",),
    )
    reads = ("rds:DescribeDBInstances",)
    grants = grants_for("rds:DeleteDBInstance", "rds:CreateDBSnapshot", "db", "snapshot", log_prefix)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        return (
            self._describe(reader, item)
            for item in reader.items("rds", "describe_db_instances", "DBInstances")
        )

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        items = reader.aws.items(
            "rds", "describe_db_instances", "DBInstances", DBInstanceIdentifier=identifier
        )
        return self._describe(reader, items[0]) if items else None

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call(
            "rds", "delete_db_instance", DBInstanceIdentifier=resource.id, **resource.facts["delete"]
        )

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        name, subnets = item["DBInstanceIdentifier"], item.get("DBSubnetGroup", {})
        cluster, source = item.get("DBClusterIdentifier"), item.get("ReadReplicaSourceDBInstanceIdentifier")
        of_cluster = item.get("ReadReplicaSourceDBClusterIdentifier")
        is_a_part = cluster and item["Engine"] in MULTI_AZ_ENGINES
        storage = 0 if cluster and not is_a_part else item.get("AllocatedStorage", 0)
        parameters = (group["DBParameterGroupName"] for group in item.get("DBParameterGroups", ()))
        resource = self.database(
            reader,
            name,
            item,
            (
                *refs(names.DB_CLUSTER, cluster),
                *self.source_of_replica(reader, source, self.name),
                *self.source_of_replica(reader, of_cluster, names.DB_CLUSTER),
                *refs(names.DB_SUBNET_GROUP, subnets.get("DBSubnetGroupName")),
                *refs(names.DB_PARAMETER_GROUP, *parameters),
            ),
            arn=item.get("DBInstanceArn"),
            unique_id=item["DbiResourceId"],
            created=item.get("InstanceCreateTime"),
            part_of=ref_if(names.DB_CLUSTER, cluster if is_a_part else None),
            vpc=ref_if(names.VPC, subnets.get("VpcId")),
            size=f"a member of {cluster}" if cluster else f"{storage} GB",
            spared=why_replicas_keep(item.get("ReadReplicaDBInstanceIdentifiers", []), reader),
            hourly_cost=(self._compute(item) + storage * self.prices[_EACH_GB])
            * (2 if item.get("MultiAZ") else 1),
            remedy=aws_command(reader, "rds", "describe-db-instances", "--db-instance-identifier", name),
        )
        # A member's data is its cluster's, and a replica's is its source's.
        if cluster:
            return stuck(resource, to_start(cluster), reader) if resource.status == "stopped" else resource
        resource = self.with_backups(reader, resource, item, can_snapshot=not (source or of_cluster))
        if resource.status in _TAKE_NO_SNAPSHOT and "FinalDBSnapshotIdentifier" in resource.facts["delete"]:
            return stuck(resource, _without_a_snapshot(resource), reader)
        return resource

    def _compute(self, item: Item) -> float:
        family, _, size = str(item.get("DBInstanceClass")).removeprefix("db.").partition(".")
        if item.get("DBInstanceStatus") == "stopped":
            return 0
        if family == "serverless":
            return self.prices[_SERVERLESS]
        larger = re.match(r"([0-9]*)xlarge", size)
        units = 4 * int(larger[1] or 1) if larger else _SIZES.get(size, 0)
        return units * self.prices[_BURSTABLE if family.startswith("t") else _STANDARD]


def _without_a_snapshot(database: Resource) -> WayOut:
    keep = " --no-delete-automated-backups" if "DeleteAutomatedBackups" in database.facts["delete"] else ""
    return WayOut(
        "RDS cannot take the final snapshot that is asked for",
        f"rds delete-db-instance --db-instance-identifier {database.id} --skip-final-snapshot{keep}",
        once="you have decided that its data may go with no final snapshot",
    )
