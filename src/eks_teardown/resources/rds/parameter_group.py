"""The parameter groups of instances and of clusters, whose calls differ only in their names."""

from collections.abc import Iterable
from typing import ClassVar

from botocore import xform_name

from eks_teardown.model import Resource, ids_among
from eks_teardown.resources import names
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Grant, TerraformType, Unique, aws_command, tags_of
from eks_teardown.resources.lookup import Lookup


class _ParameterGroup(Indexed):
    noun: ClassVar[str]  # as RDS's calls have it
    user: ClassVar[str]

    unique = Unique.ID
    ignores_case = True
    busy = ("InvalidDBParameterGroupState",)
    not_found = ("DBParameterGroupNotFound", "DBClusterParameterGroupNotFound")

    def named_by_others(self, reader: Lookup) -> Iterable[str]:
        used = (one for database in reader.ours(self.user) for one in database.uses)
        return (name for name in ids_among(self.name, used) if not name.startswith("default."))

    def read(self, reader: Lookup, identifier: str) -> Resource:
        self._call(reader, f"Describe{self.noun}s", identifier)
        flag = f"--{xform_name(self.noun, '-')}-name"
        return self.resource(
            reader,
            identifier,
            self._tags(reader, identifier),
            arn=self.arn_of(reader, identifier),
            remedy=aws_command(reader, "rds", xform_name(f"Delete{self.noun}", "-"), flag, identifier),
        )

    def delete(self, reader: Lookup, resource: Resource) -> None:
        self._call(reader, f"Delete{self.noun}", resource.id)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("rds", f"{self.name.removeprefix('rds:')}:{identifier}")

    def _call(self, reader: Lookup, operation: str, identifier: str) -> None:
        getattr(reader.aws.client("rds"), xform_name(operation))(**{f"{self.noun}Name": identifier})

    def _tags(self, reader: Lookup, identifier: str) -> dict[str, str]:
        arn = self.arn_of(reader, identifier)
        return tags_of(reader.aws.items("rds", "list_tags_for_resource", "TagList", ResourceName=arn))


class DbParameterGroup(_ParameterGroup):
    name = names.DB_PARAMETER_GROUP
    label = "DB parameter group"
    noun = "DBParameterGroup"
    user = names.DB_INSTANCE
    terraform = (TerraformType("aws_db_parameter_group", plan_name="name"),)
    cloudformation = ("AWS::RDS::DBParameterGroup",)
    created_by = ("CreateDBParameterGroup",)
    reads = ("rds:DescribeDBParameterGroups", "rds:ListTagsForResource", "tag:GetResources")
    grants = (Grant(("rds:DeleteDBParameterGroup",), ("rds:pg:*",)),)
    stack_actions = grants[0].actions


class DbClusterParameterGroup(_ParameterGroup):
    name = names.DB_CLUSTER_PARAMETER_GROUP
    label = "DB cluster parameter group"
    noun = "DBClusterParameterGroup"
    user = names.DB_CLUSTER
    terraform = (TerraformType("aws_rds_cluster_parameter_group", plan_name="name"),)
    cloudformation = ("AWS::RDS::DBClusterParameterGroup",)
    created_by = ("CreateDBClusterParameterGroup",)
    reads = ("rds:DescribeDBClusterParameterGroups", "rds:ListTagsForResource", "tag:GetResources")
    grants = (Grant(("rds:DeleteDBClusterParameterGroup",), ("rds:cluster-pg:*",)),)
    stack_actions = grants[0].actions
