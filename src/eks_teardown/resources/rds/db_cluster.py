"""RDS's clusters. Aurora's members go first, a Multi-AZ cluster's with it, and all stay if it does."""

from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.model import Resource
from eks_teardown.resources import names
from eks_teardown.resources.kind import Item, TerraformType, aws_command, refs, stuck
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

_PROMOTE = WayOut(
    "RDS does not delete the last member of a replica cluster",
    "rds promote-read-replica-db-cluster --db-cluster-identifier {id}",
)


class DbCluster(Database):
    name = names.DB_CLUSTER
    label = "database cluster"
    terraform = tuple(
        TerraformType(
            f"aws_{engine}_cluster",
            "arn",
            "cluster_resource_id",
            options=DESTROY_OPTIONS,
            dns=("endpoint", "reader_endpoint"),
            plan_name="cluster_identifier",
            protection="deletion_protection",
        )
        for engine in ("rds", "docdb", "neptune")
    )
    cloudformation = ("AWS::RDS::DBCluster",)
    created_by = ("CreateDBCluster", "RestoreDBClusterFromSnapshot", "RestoreDBClusterToPointInTime")
    log_prefix = "/aws/rds/cluster/{id}/"
    not_found = ("DBClusterNotFoundFault",)
    may_use = (*Database.may_use, names.DB_INSTANCE)  # it may be protected, and its members then stay too
    states = States(  # the Aurora User Guide's "Viewing DB cluster status"
        "rds:DBCluster.Status",
        delete=("available", "storage-optimization"),
        wait=(
            *("backing-up", "backtracking", "creating", "failing-over", "maintenance", "migrating"),
            *("modifying", "preparing-data-migration", "promoting", "rebooting", "renaming"),
            *("resetting-master-credentials", "starting", "stopping", "update-iam-db-auth", "upgrading"),
        ),
        lasting=(
            *("cloning-failed", "failed", "migration-failed"),
            *("inaccessible-encryption-credentials", "inaccessible-encryption-credentials-recoverable"),
        ),
        stuck={"stopped": to_start("{id}")},
        leaving=("deleting",),
    )
    reads = ("rds:DescribeDBClusters",)
    grants = grants_for(
        "rds:DeleteDBCluster",
        "rds:CreateDBClusterSnapshot",
        "cluster",
        "cluster-snapshot",
        log_prefix,
        also_on_snapshot=("rds:DeleteDBCluster",),
    )

    def find(self, reader: Lookup) -> Iterable[Resource]:
        vpcs = {group.ref: group.vpc for group in reader.of(names.DB_SUBNET_GROUP)}
        for item in reader.items("rds", "describe_db_clusters", "DBClusters"):
            resource = self._describe(reader, item)
            yield replace(resource, vpc=next((vpcs[used] for used in resource.uses if used in vpcs), ""))

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        items = reader.aws.items("rds", "describe_db_clusters", "DBClusters", DBClusterIdentifier=identifier)
        return self._describe(reader, items[0]) if items else None

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call(
            "rds", "delete_db_cluster", DBClusterIdentifier=resource.id, **resource.facts["delete"]
        )

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        name, whole = item["DBClusterIdentifier"], item.get("GlobalClusterIdentifier")
        members = [member["DBInstanceIdentifier"] for member in item.get("DBClusterMembers", ())]
        replicated = why_replicas_keep(item.get("ReadReplicaIdentifiers", []), reader)
        resource = self.database(
            reader,
            name,
            item,
            (
                *self.source_of_replica(reader, item.get("ReplicationSourceIdentifier"), self.name),
                *refs(names.DB_SUBNET_GROUP, item.get("DBSubnetGroup")),
                *refs(names.DB_CLUSTER_PARAMETER_GROUP, item.get("DBClusterParameterGroup")),
            ),
            arn=item.get("DBClusterArn"),
            unique_id=item["DbClusterResourceId"],
            created=item.get("ClusterCreateTime"),
            relies_on=refs(names.DB_INSTANCE, *members),
            size="RDS does not list its size",
            spared=f"it is a member of the global cluster {whole}" if whole else replicated,
            remedy=aws_command(reader, "rds", "describe-db-clusters", "--db-cluster-identifier", name),
        )
        if item["Engine"] in MULTI_AZ_ENGINES:
            resource = replace(resource, parts=(*resource.parts, *resource.relies_on), relies_on=())
        resource = self.with_backups(reader, resource, item)
        is_a_replica = resource.relies_on and ":cluster:" in item.get("ReplicationSourceIdentifier", "")
        return (
            stuck(resource, _PROMOTE, reader) if is_a_replica and resource.status == "available" else resource
        )
