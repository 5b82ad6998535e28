"""An alias outlives the scheduling of its key, and the next run collides on it."""

from collections.abc import Iterable

from eks_teardown.model import Resource
from eks_teardown.resources.kind import Fence, Grant, Item, Kind, TerraformType, Unique, aws_command, refs
from eks_teardown.resources.kms.key import conventional_alias, every_alias
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import ALIAS, KEY

_NAMED_IN_SCOPE = Grant(("kms:DeleteAlias",), ("kms:alias/*{cluster}*",), Fence.NAME)


class Alias(Kind):
    name = ALIAS
    label = "KMS alias"
    proof = "its key is the run's, even if that stays in use or is already scheduled"
    unique = Unique.ID
    not_found = ("NotFoundException",)
    terraform = (TerraformType("aws_kms_alias", unique_id="target_key_id", plan_name="name"),)
    cloudformation = ("AWS::KMS::Alias",)
    reads = ("kms:ListAliases", "kms:DescribeKey")
    # IAM asks about the alias and its key, and only the key has tags.
    grants = (
        Grant(("kms:DeleteAlias",), ("kms:key/*",)),
        Grant(("kms:DeleteAlias",), ("kms:alias/*",), Fence.CODE, narrowed=(_NAMED_IN_SCOPE,)),
    )

    def find(self, reader: Lookup) -> Iterable[Resource]:
        keys = {key.id for key in reader.of(KEY)}
        named = {*reader.remembered(ALIAS), conventional_alias(reader.cluster)}
        items = every_alias(reader)
        return (
            self._describe(reader, i)
            for i in items
            if i.get("TargetKeyId") in keys or i["AliasName"] in named
        )

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        key = reader.aws.call("kms", "describe_key", KeyId=identifier)["KeyMetadata"]["KeyId"]
        items = reader.aws.items("kms", "list_aliases", "Aliases", KeyId=key)
        return next((self._describe(reader, item) for item in items if item["AliasName"] == identifier), None)

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return (self._describe(reader, item) for item in every_alias(reader) if item["AliasName"] == name)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("kms", "delete_alias", AliasName=resource.id)

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        key = refs(KEY, item.get("TargetKeyId"))
        return self.resource(
            reader,
            item["AliasName"],
            {},
            arn=item.get("AliasArn"),
            unique_id=item.get("TargetKeyId"),
            created=item.get("CreationDate"),
            relies_on=key,
            follows=key,
            after=key,  # should we stop in between, the alias still leads to the key
            named_after_cluster=item["AliasName"] == conventional_alias(reader.cluster),
            only_a_name=True,
            remedy=aws_command(reader, "kms", "describe-key", "--key-id", item["AliasName"]),
        )
