from collections.abc import Iterable

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import Ref, Resource
from eks_teardown.resources import names
from eks_teardown.resources.kind import (
    Grant,
    Item,
    Kind,
    TerraformType,
    Unique,
    aws_command,
    ref_if,
    refs,
    tags_of,
)
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.states import States


class DbSubnetGroup(Kind):
    name = names.DB_SUBNET_GROUP
    label = "DB subnet group"
    terraform = (TerraformType("aws_db_subnet_group", plan_name="name"),)
    cloudformation = ("AWS::RDS::DBSubnetGroup",)
    created_by = ("CreateDBSubnetGroup",)
    unique = Unique.ID
    ignores_case = True
    busy = ("InvalidDBSubnetGroupStateFault",)
    not_found = ("DBSubnetGroupNotFoundFault",)
    may_use = (names.VPC, names.SUBNET)
    states = States("rds:DBSubnetGroup.SubnetGroupStatus", delete=("Complete",))
    reads = ("rds:DescribeDBSubnetGroups", "rds:ListTagsForResource", "tag:GetResources")
    grants = (Grant(("rds:DeleteDBSubnetGroup",), ("rds:subgrp:*",)),)
    stack_actions = ("rds:DeleteDBSubnetGroup",)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        """All are listed, as anyone's may be on the run's subnets. Tags cost a call for each."""
        ours = {subnet.ref for subnet in reader.ours(names.SUBNET)}
        known = reader.remembered(self.name)
        for item in reader.items("rds", "describe_db_subnet_groups", "DBSubnetGroups"):
            is_known = item["DBSubnetGroupName"] in known or ours.intersection(_subnets_of(item))
            with unless_gone():
                yield self._describe(
                    reader, item, bool(is_known) or item["DBSubnetGroupArn"] in reader.hints()
                )

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        items = reader.aws.items(
            "rds", "describe_db_subnet_groups", "DBSubnetGroups", DBSubnetGroupName=identifier
        )
        return self._describe(reader, items[0], with_tags=True) if items else None

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("rds", "delete_db_subnet_group", DBSubnetGroupName=resource.id)

    def _describe(self, reader: Lookup, item: Item, with_tags: bool) -> Resource:
        name, arn = item["DBSubnetGroupName"], item["DBSubnetGroupArn"]
        tags = (
            reader.aws.items("rds", "list_tags_for_resource", "TagList", ResourceName=arn)
            if with_tags
            else []
        )
        return self.resource(
            reader,
            name,
            tags_of(tags),
            arn=arn,
            status=item.get("SubnetGroupStatus"),
            vpc=ref_if(names.VPC, item.get("VpcId")),
            uses=_subnets_of(item),
            remedy=aws_command(reader, "rds", "delete-db-subnet-group", "--db-subnet-group-name", name),
        )


def _subnets_of(item: Item) -> tuple[Ref, ...]:
    return refs(names.SUBNET, *(subnet["SubnetIdentifier"] for subnet in item.get("Subnets", ())))
