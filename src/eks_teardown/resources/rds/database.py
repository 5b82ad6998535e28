"""RDS. A database stays, and so do its subnets, security groups and key."""

from collections.abc import Iterable
from typing import Any

from eks_teardown.aws import unless_gone
from eks_teardown.model import DataClass, Resource
from eks_teardown.resources import names
from eks_teardown.resources.kind import (
    Item,
    Kind,
    TerraformType,
    Unique,
    aws_command,
    name_in,
    ref_if,
    refs,
    tags_of,
)
from eks_teardown.resources.reader import Reader


class _Database(Kind):
    proof = "never deleted"
    unique = Unique.ID
    data_class = DataClass.DATABASES
    may_use = (names.NETWORK, names.KEY)

    def database(
        self, reader: Reader, name: str, item: Item, subnet_group: str | None, **fields: Any
    ) -> Resource:
        groups = (group["VpcSecurityGroupId"] for group in item.get("VpcSecurityGroups", ()))
        return self.resource(
            reader,
            name,
            tags_of(item.get("TagList")),
            relies_on=(
                *refs(names.DB_SUBNET_GROUP, subnet_group),
                *refs(names.SECURITY_GROUP, *groups),
                *refs(names.ROLE, name_in(item.get("MonitoringRoleArn"))),
                *names.key_refs(item.get("KmsKeyId")),
            ),
            tenant=True,
            spared="it holds data, and we never delete a database",
            **fields,
        )


class DbInstance(_Database):
    name = "rds:db"
    label = "database"
    terraform = (TerraformType("aws_db_instance", "arn"), TerraformType("aws_rds_cluster_instance", "arn"))
    reads = ("rds:DescribeDBInstances",)

    def find(self, reader: Reader) -> Iterable[Resource]:
        for item in reader.items("rds", "describe_db_instances", "DBInstances"):
            name, subnets = item["DBInstanceIdentifier"], item.get("DBSubnetGroup", {})
            yield self.database(
                reader,
                name,
                item,
                subnets.get("DBSubnetGroupName"),
                arn=item.get("DBInstanceArn"),
                created=item.get("InstanceCreateTime"),
                vpc=ref_if(names.VPC, subnets.get("VpcId")),
                remedy=aws_command(reader, "rds", "describe-db-instances", "--db-instance-identifier", name),
            )


class DbCluster(_Database):
    name = "rds:cluster"
    label = "database cluster"
    terraform = (
        TerraformType("aws_rds_cluster", "arn"),
        TerraformType("aws_docdb_cluster", "arn"),
        TerraformType("aws_neptune_cluster", "arn"),
    )
    reads = ("rds:DescribeDBClusters",)

    def find(self, reader: Reader) -> Iterable[Resource]:
        for item in reader.items("rds", "describe_db_clusters", "DBClusters"):
            name = item["DBClusterIdentifier"]
            yield self.database(
                reader,
                name,
                item,
                item.get("DBSubnetGroup"),
                arn=item.get("DBClusterArn"),
                created=item.get("ClusterCreateTime"),
                remedy=aws_command(reader, "rds", "describe-db-clusters", "--db-cluster-identifier", name),
            )


class DbSubnetGroup(Kind):
    name = names.DB_SUBNET_GROUP
    label = "DB subnet group"
    proof = "never deleted"
    unique = Unique.ID
    terraform = (TerraformType("aws_db_subnet_group"),)
    may_use = (names.VPC, names.SUBNET)
    reads = ("rds:DescribeDBSubnetGroups", "rds:ListTagsForResource", "tag:GetResources")

    def find(self, reader: Reader) -> Iterable[Resource]:
        ours = {subnet.ref for subnet in reader.of(names.SUBNET) if reader.may_be_ours(subnet)}
        for item in reader.items("rds", "describe_db_subnet_groups", "DBSubnetGroups"):
            name, arn = item["DBSubnetGroupName"], item.get("DBSubnetGroupArn")
            subnets = refs(names.SUBNET, *(subnet["SubnetIdentifier"] for subnet in item.get("Subnets", ())))
            with unless_gone():
                worth_reading = ours.intersection(subnets) or arn in reader.hints()
                tags = (
                    reader.aws.items("rds", "list_tags_for_resource", "TagList", ResourceName=arn)
                    if worth_reading
                    else []
                )
                yield self.resource(
                    reader,
                    name,
                    tags_of(tags),
                    arn=arn,
                    vpc=ref_if(names.VPC, item.get("VpcId")),
                    relies_on=subnets,
                    spared="it belongs with the databases, which we never delete",
                    remedy=aws_command(
                        reader, "rds", "delete-db-subnet-group", "--db-subnet-group-name", name
                    ),
                )
