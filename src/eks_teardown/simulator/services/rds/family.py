"""What all of RDS's things share: names, ARNs, tags, not-found errors and the Describe call."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...cloud import Json, Region, Thing
from ...errors import AwsError
from ..registry import answers, drop_tags, tag_dict, tag_list

KINDS: dict[str, "Kind"] = {}
# A filter's name, and the fields that it compares.
FILTERS = {
    "db-instance-id": ("DBInstanceIdentifier", "DBInstanceArn"),
    "db-cluster-id": ("DBClusterIdentifier", "DBClusterArn"),
    "dbi-resource-id": ("DbiResourceId",),
    "db-cluster-resource-id": ("DbClusterResourceId",),
    "db-snapshot-id": ("DBSnapshotIdentifier",),
    "db-cluster-snapshot-id": ("DBClusterSnapshotIdentifier", "DBClusterSnapshotArn"),
    "snapshot-type": ("SnapshotType",),
    "engine": ("Engine",),
}


@dataclass
class Kind:
    type: str  # as in its ARN
    noun: str  # as in the API's field names
    id_field: str
    not_found_code: str
    duplicate_code: str

    def __post_init__(self) -> None:
        self.name = f"rds:{self.type}"
        KINDS[self.type] = self

    def find(self, aws: Region, name_or_arn: str) -> Thing | None:
        name = name_or_arn.split(":", 6)[-1] if name_or_arn.startswith("arn:") else name_or_arn
        return aws.find(self.name, name.lower())

    def get(self, aws: Region, name_or_arn: str) -> Thing:
        if thing := self.find(aws, name_or_arn):
            return thing
        raise AwsError(self.not_found_code, f"{self.noun} {name_or_arn} not found.", 404)

    def named_in(self, aws: Region, params: Json) -> Thing:
        return self.get(aws, params[self.id_field])

    def all(self, aws: Region, **where: object) -> list[Thing]:
        return aws.all(self.name, **where)

    def refuse_duplicate(self, aws: Region, name: str) -> None:
        if self.find(aws, name):
            raise AwsError(self.duplicate_code, f"{self.noun} {name} already exists.")

    def create(self, aws: Region, name: str, data: Json, tags: dict[str, str], **notes: Any) -> Thing:
        self.refuse_duplicate(aws, name)
        name = name.lower()
        arn = aws.arn("rds", f"{self.type}:{name}")
        return aws.add(
            self.name, name, arn, {**data, self.id_field: name, f"{self.noun}Arn": arn}, tags, **notes
        )

    def described_by(
        self,
        method: str,
        show: Callable[[Region, Thing], Json] | None = None,
        narrowed_by: tuple[str, ...] = (),
    ) -> None:
        """A missing name fails the call, where a filter or a field of `narrowed_by` only returns less."""

        @answers("rds", method)
        def describe(aws: Region, params: Json) -> Json:
            where = {field: params[field] for field in narrowed_by if field in params}
            things = [self.named_in(aws, params)] if params.get(self.id_field) else self.all(aws, **where)
            things = [one for one in things if all(_passes(one, rule) for rule in params.get("Filters", []))]
            return {f"{self.noun}s": [show(aws, one) if show else one.data for one in things]}


def _passes(thing: Thing, rule: Json) -> bool:
    if rule["Name"] not in FILTERS:
        raise AwsError("InvalidParameterValue", f"Unrecognized filter name: {rule['Name']}")
    return any(thing.data.get(field) in rule["Values"] for field in FILTERS[rule["Name"]])


INSTANCE = Kind("db", "DBInstance", "DBInstanceIdentifier", "DBInstanceNotFound", "DBInstanceAlreadyExists")
CLUSTER = Kind(
    "cluster", "DBCluster", "DBClusterIdentifier", "DBClusterNotFoundFault", "DBClusterAlreadyExistsFault"
)


def with_tags(_aws: Region, thing: Thing) -> Json:
    return {**thing.data, "TagList": tag_list(thing.tags)}


def resource_id(aws: Region, prefix: str, name: str) -> str:
    """Differs between two databases that bear one name in turn."""
    made = sum(map(len, aws.cloud.made.values()))
    return f"{prefix}-{hashlib.sha256(f'{aws.name} {name} {made}'.encode()).hexdigest()[:26].upper()}"


def bad_combination(message: str) -> AwsError:
    return AwsError("InvalidParameterCombination", message)


def _by_arn(aws: Region, params: Json) -> Thing:
    arn = params["ResourceName"]
    parts = arn.split(":")
    if len(parts) < 7 or parts[5] not in KINDS:
        raise AwsError("InvalidParameterValue", f"Invalid resource name: {arn}")
    return KINDS[parts[5]].get(aws, arn)


@answers("rds")
def list_tags_for_resource(aws: Region, params: Json) -> Json:
    return {"TagList": tag_list(_by_arn(aws, params).tags)}


@answers("rds", "add_tags_to_resource", "remove_tags_from_resource")
def change_tags(aws: Region, params: Json) -> None:
    tags = _by_arn(aws, params).tags
    tags.update(tag_dict(params.get("Tags")))
    drop_tags(tags, params.get("TagKeys", []))
