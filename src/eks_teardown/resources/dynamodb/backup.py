"""Backups of tables, by `final_snapshot` or anyone else. One is never deleted, and keeps its key."""

from collections.abc import Iterable
from datetime import timedelta

from eks_teardown.aws.calls import client_error, unless_gone
from eks_teardown.model import DataClass, Resource
from eks_teardown.resources.kind import Item, Kind
from eks_teardown.resources.kms.at_risk import keys_at_risk
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY, key_refs

_FINAL = "-final-"
_LONGEST_STEM = 240  # a name may have 255 characters
_CLOCKS_DIFFER = timedelta(minutes=15)


class Backup(Kind):
    name = "dynamodb:backup"
    label = "table's backup"
    proof = "never deleted"
    in_tag_index = False
    may_use = (KEY,)
    reads = ("dynamodb:ListBackups", "dynamodb:DescribeBackup")

    def find(self, reader: Lookup) -> Iterable[Resource]:
        """It has no tags, and matters only to a key of the run's, which is older."""
        is_opted_in = reader.config.deletes(DataClass.TABLES)
        dates = [key.created for key in keys_at_risk(reader, is_opted_in) if key.created]
        for item in _listed(reader, TimeRangeLowerBound=min(dates)) if dates else ():
            with unless_gone(["BackupNotFoundException"]):
                yield from self._under_a_key(reader, item)

    def _under_a_key(self, reader: Lookup, item: Item) -> Iterable[Resource]:
        about = reader.aws.call("dynamodb", "describe_backup", BackupArn=item["BackupArn"])[
            "BackupDescription"
        ]
        if key := about.get("SourceTableFeatureDetails", {}).get("SSEDescription", {}).get("KMSMasterKeyArn"):
            yield self.resource(
                reader,
                item["BackupArn"].partition("/")[2],
                {},
                arn=item["BackupArn"],
                note=item["BackupName"],
                relies_on=key_refs(key),
                controlled=True,
                spared="it is a backup",
                spared_by_choice=True,
            )


def back_up(reader: Lookup, table: Resource) -> None:
    """Raises, as a busy table does, until this execution's backup of this very table is whole."""
    name = f"{table.id[:_LONGEST_STEM]}{_FINAL}{table.unique_id[:8]}"
    taken = _listed(reader, TableName=table.id, TimeRangeLowerBound=reader.record.started - _CLOCKS_DIFFER)
    states = {one["BackupStatus"] for one in taken if one["BackupName"] == name} - {"DELETED"}
    if not states:
        made = reader.aws.call("dynamodb", "create_backup", TableName=table.id, BackupName=name)
        states = {made["BackupDetails"]["BackupStatus"]}
    if "AVAILABLE" not in states:
        raise client_error("CreateBackup", "BackupInUseException", f"The backup {name} is still being taken.")


def _listed(reader: Lookup, **narrowed: object) -> list[Item]:
    return reader.items("dynamodb", "list_backups", "BackupSummaries", **narrowed)
