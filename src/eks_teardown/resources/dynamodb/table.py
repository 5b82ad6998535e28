"""Tables. DynamoDB deletes a full one as readily as an empty one, so each counts as data."""

from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.aws.calls import unless_gone
from eks_teardown.config import Config
from eks_teardown.deployment import OWN_TAG, STACK_NAME
from eks_teardown.model import DataClass, Deletion, Resource, User
from eks_teardown.resources.dynamodb.backup import back_up
from eks_teardown.resources.grants import opt_in_read, opted_in
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Grant, Item, TerraformType, Unique, aws_command, reverse, tags_of
from eks_teardown.resources.lambda_.mapping import readers
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY, key_refs
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.resource_policy import admitted_by
from eks_teardown.resources.states import States
from eks_teardown.resources.stores import bytes_in_words
from eks_teardown.tags.marks import Tags

_OPTED_IN = opted_in(DataClass.TABLES)
_TABLES = ("dynamodb:table/*",)
_EACH_GB, _READ, _WRITE = "table, each GB", "table, each read unit", "table, each write unit"
_LOCK_KEY = {"AttributeName": "LockID", "KeyType": "HASH"}
_FIRST_GLOBAL_TABLES = "2017.11.29"  # whose replicas a table's description leaves out


@reverse(*readers.grant.actions, when=_OPTED_IN)
def _stream_readers(reader: Lookup, table: Resource) -> Iterable[User]:
    stream = table.facts["stream"]
    return readers.ask(reader, replace(table, arn=stream)) if stream else ()


@reverse("dynamodb:GetResourcePolicy", when=_OPTED_IN)
def _admitted(reader: Lookup, table: Resource) -> Iterable[User]:
    """Its stream has a policy of its own."""
    for arn in filter(None, (table.arn, table.facts["stream"])):
        with unless_gone(["PolicyNotFoundException"]):
            reply = reader.aws.call("dynamodb", "get_resource_policy", ResourceArn=arn)
            yield from admitted_by(reply.get("Policy"), reader)


class Table(Indexed):
    name = "dynamodb:table"
    label = "table"
    proof = "the mark, and only with `tables`. Never one that holds Terraform's locks"
    prices = {_EACH_GB: 0.000342, _READ: 0.00013, _WRITE: 0.00065}
    terraform = (
        TerraformType(
            "aws_dynamodb_table", "arn", plan_name="name", protection="deletion_protection_enabled"
        ),
    )
    cloudformation = ("AWS::DynamoDB::Table", "AWS::DynamoDB::GlobalTable")
    created_by = ("CreateTable", "RestoreTableFromBackup", "RestoreTableToPointInTime")
    unique = Unique.ID
    data_class = DataClass.TABLES
    deletion = Deletion.SLOW
    states = States(
        "dynamodb:TableDescription.TableStatus",
        delete=("ACTIVE",),
        wait=("CREATING", "UPDATING", "ARCHIVING"),
        lasting=("INACCESSIBLE_ENCRYPTION_CREDENTIALS", "ARCHIVED", "REPLICATION_NOT_AUTHORIZED"),
        leaving=("DELETING",),
    )
    busy = ("ResourceInUseException", "TableInUseException", "BackupInUseException", "LimitExceededException")
    not_found = ("ResourceNotFoundException", "TableNotFoundException")
    may_use = (KEY,)
    questions = (_stream_readers, _admitted)
    reads = ("dynamodb:DescribeTable", "tag:GetResources")
    opt_in_reads = (opt_in_read(data_class, "dynamodb:ListTagsOfResource"),)
    grants = (
        Grant(("dynamodb:DeleteTable",), _TABLES, when=_OPTED_IN),
        Grant(("dynamodb:CreateBackup",), _TABLES, when=lambda c: _OPTED_IN(c) and c.final_snapshot),
    )

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        if planned.get("hash_key") == _LOCK_KEY["AttributeName"]:
            return Prospect(obstacle="it may hold Terraform's locks. Move it to a root that stands")
        obstacle = "it is replicated between regions. Leave out the replica in tests" * bool(
            planned.get("replica")
        )
        return Prospect(data_class=self.data_class, obstacle=obstacle)

    def read(self, reader: Lookup, identifier: str) -> Resource:
        item = reader.aws.call("dynamodb", "describe_table", TableName=identifier)["Table"]
        key, size = (
            key_refs(item.get("SSEDescription", {}).get("KMSMasterKeyArn")),
            item.get("TableSizeBytes", 0),
        )
        resource = self.resource(
            reader,
            identifier,
            _tags_of(reader, item["TableArn"]),
            arn=item["TableArn"],
            unique_id=item.get("TableId"),
            created=item.get("CreationDateTime"),
            status=self.states.of(item),
            uses=key,
            leaves_needing=key if reader.config.final_snapshot else (),
            size=size and f"about {bytes_in_words(size)}",  # it is up to six hours old, so 0 says nothing
            hourly_cost=self._cost_of(item),
            protected=item.get("DeletionProtectionEnabled") and "deletion protection",
            facts={"stream": item.get("LatestStreamArn", "")},
            remedy=aws_command(reader, "dynamodb", "describe-table", "--table-name", identifier),
        )
        if never := _why_never(resource, item):
            return replace(resource, data_class=None, spared=never)  # so that no opt-in is suggested
        return replace(resource, spared=_why_spared(reader, resource, item))

    def delete(self, reader: Lookup, resource: Resource) -> None:
        if reader.config.final_snapshot:
            back_up(reader, resource)
        reader.aws.call("dynamodb", "delete_table", TableName=resource.id)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("dynamodb", f"table/{identifier}")

    def id_in(self, arn: str) -> str | None:
        """The ARN of a stream or an index stands for its table."""
        found = super().id_in(arn)
        return found and found.partition("/")[0]

    def _cost_of(self, item: Item) -> float:
        units = [
            one.get("ProvisionedThroughput", {}) for one in (item, *item.get("GlobalSecondaryIndexes", ()))
        ]
        return float(
            self.prices[_EACH_GB] * (item.get("TableSizeBytes", 0) // 10**9)
            + self.prices[_READ] * sum(one.get("ReadCapacityUnits", 0) for one in units)
            + self.prices[_WRITE] * sum(one.get("WriteCapacityUnits", 0) for one in units)
        )


def _tags_of(reader: Lookup, arn: str) -> Tags:
    """Without the opt-in it stays whatever its tags. While it comes or goes, DynamoDB shows none."""
    if _OPTED_IN(reader.config):
        with unless_gone(Table.not_found):
            return tags_of(reader.aws.items("dynamodb", "list_tags_of_resource", "Tags", ResourceArn=arn))
    return reader.hints().get(arn, {})


def _why_never(table: Resource, item: Item) -> str:
    if _LOCK_KEY in item["KeySchema"]:
        return "its key is LockID, so it may hold Terraform's locks, and we never delete that"
    is_ours = OWN_TAG in table.tags or table.id.startswith(STACK_NAME)
    return "it may hold eks-teardown's own pause and leases" if is_ours else ""


def _why_spared(reader: Lookup, table: Resource, item: Item) -> str:
    away = sorted({one["RegionName"] for one in item.get("Replicas", ())} - {reader.aws.place.region})
    if away or item.get("GlobalTableVersion") == _FIRST_GLOBAL_TABLES:
        return f"it is replicated to {', '.join(away) or 'other regions'}"
    return "its stack would delete it without our backup" * (table.in_stack and reader.config.final_snapshot)
