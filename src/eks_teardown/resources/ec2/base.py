"""What EC2's kinds share: one paged listing, and the same listing by id."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from botocore.exceptions import ClientError

from eks_teardown.model import Ref, Resource
from eks_teardown.resources.kind import Item, Kind, aws_command, ref_if, refs, split_arn, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import SECURITY_GROUP, SUBNET, VPC

# An account can hide what AWS manages in it, and a VPC in use would then look empty.
WITH_MANAGED = {"IncludeManagedResources": True}


@dataclass(frozen=True)
class Listing:
    operation: str
    key: str
    id_key: str
    page_size: int | None = 1000
    params: Mapping[str, Any] = field(default_factory=dict)

    def everything(self, reader: Lookup) -> list[Item]:
        paging = {"PaginationConfig": {"PageSize": self.page_size}} if self.page_size else {}
        return reader.items("ec2", self.operation, self.key, **self.params, **paging)

    def by_id(self, reader: Lookup, identifier: str) -> list[Item]:
        ids: dict[str, Any] = {f"{self.id_key}s": [identifier]}
        return reader.aws.items("ec2", self.operation, self.key, **self.params, **ids)

    def command(self, reader: Lookup, identifier: str) -> str:
        flag = "".join(f"-{c.lower()}" if c.isupper() else c for c in f"{self.id_key}s")
        return aws_command(reader, "ec2", self.operation.replace("_", "-"), f"-{flag}", identifier)


class Ec2Kind(Kind):
    listing: ClassVar[Listing]
    id_prefix: ClassVar[str]
    not_found: ClassVar[tuple[str, ...]] = ("*NotFound*",)  # EC2 spells each type's code differently

    def describe(self, reader: Lookup, item: Item) -> Resource | None:
        """It is given nothing that `states` has as gone, and makes no call."""
        raise NotImplementedError

    def find(self, reader: Lookup) -> Iterable[Resource]:
        return self._described(reader, self.listing.everything(reader))

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        found = self._described(reader, self.listing.by_id(reader, identifier))
        return next((resource for resource in found if resource.id == identifier), None)

    def id_in(self, arn: str) -> str | None:
        """It goes by the id, as the tag index does not always spell a type as IAM does."""
        arn_type, identifier = split_arn(arn)
        is_ours = arn_type.startswith("ec2:") and identifier.rpartition("-")[0] == self.id_prefix
        return identifier if is_ours else super().id_in(arn)

    def build(self, reader: Lookup, item: Item, **fields: Any) -> Resource:
        identifier = item[self.listing.id_key]
        defaults = {
            "arn": reader.aws.place.arn("ec2", f"{self.name.removeprefix('ec2:')}/{identifier}"),
            "status": self.states.of(item),
            "vpc": ref_if(VPC, item.get("VpcId")),
            "remedy": self.listing.command(reader, identifier),
        }
        tags = tags_of(item.get("Tags") or item.get("TagSet"))
        return self.resource(reader, identifier, tags, **(defaults | fields))

    def _described(self, reader: Lookup, items: Iterable[Item]) -> Iterable[Resource]:
        return filter(None, (self.describe(reader, item) for item in self.states.standing(items)))


def footing(item: Item, groups_key: str = "Groups") -> tuple[Ref, ...]:
    """Returns the VPC, subnets and security groups that an item names."""
    return (
        *refs(VPC, item.get("VpcId")),
        *refs(SUBNET, item.get("SubnetId"), *item.get("SubnetIds", ())),
        *refs(SECURITY_GROUP, *(group.get("GroupId") for group in item.get(groups_key, ()))),
    )


def has_tags(reader: Lookup, identifier: str) -> bool:
    """This one call serves every type. What is gone has no tags."""
    by_id = [{"Name": "resource-id", "Values": [identifier]}]
    return bool(reader.aws.items("ec2", "describe_tags", "Tags", Filters=by_id))


def raise_unsuccessful(reply: Item, operation: str) -> None:
    """EC2's batch deletes answer 200 even when they fail."""
    for failure in reply.get("Unsuccessful", ()):
        raise ClientError({"Error": failure.get("Error", {})}, operation)
