"""RDS's snapshots. They are never deleted, and one cannot be restored without its key."""

from collections.abc import Iterable
from typing import ClassVar

from botocore import xform_name
from botocore.exceptions import ClientError

from eks_teardown.aws import is_denied
from eks_teardown.model import CLUSTER, DataClass, Resource, ref
from eks_teardown.resources import names
from eks_teardown.resources.kind import Item, Kind, aws_command, tags_of
from eks_teardown.resources.reader import Reader


class _Snapshot(Kind):
    noun: ClassVar[str]  # as RDS's calls have it
    source: ClassVar[tuple[str, str]]  # the kind that it is taken of, and the field that names that

    proof = "never deleted"
    may_use = (names.KEY,)

    def find(self, reader: Reader) -> Iterable[Resource]:
        is_expected = reader.remembered(self.name) or any(map(self.id_in, reader.hints()))
        is_opted_in = reader.config.deletes(DataClass.DATABASES)
        if not (is_expected or _key_may_go(reader, is_opted_in)):
            return []
        try:
            items = reader.items("rds", xform_name(f"Describe{self.noun}s"), f"{self.noun}s")
        except ClientError as error:
            if is_expected or is_opted_in or not is_denied(error):
                raise
            return []  # a role made for an earlier release lacks the right, and must work as it did
        return (self._describe(reader, item) for item in items)

    def _describe(self, reader: Reader, item: Item) -> Resource:
        name, kind = item[f"{self.noun}Identifier"], self.source[0]
        database, is_backup = item.get(self.source[1], ""), item.get("SnapshotType") == "automated"
        options = reader.options_in_state(ref(kind, database)) or {}
        is_final = "final" in name or name == options.get("final_snapshot_identifier")
        is_ours = is_final and database in reader.to_go(kind)
        return self.resource(
            reader,
            name,
            tags_of(item.get("TagList")),
            arn=item.get(f"{self.noun}Arn"),
            unique_id=item.get(f"{self.noun}Arn"),  # its time changes while it is being taken
            relies_on=names.key_refs(item.get("KmsKeyId")),
            part_of=ref(kind, database) if is_backup else "",
            claim=f"a final snapshot of {database}" if is_ours else "",
            controlled=True,  # it can appear at any time, and is no sign that its run lives
            spared="it is a final snapshot" if is_final else "we do not delete snapshots",
            spared_by_choice=is_final or is_backup,
            remedy=aws_command(
                reader,
                "rds",
                xform_name(f"Delete{self.noun}", "-"),
                f"--{xform_name(self.noun, '-')}-identifier",
                name,
            ),
        )


def _key_may_go(reader: Reader, is_opted_in: bool) -> bool:
    """A snapshot may have no tags. With no hint of one, it is looked for only as the key's turn comes."""
    is_its_turn = not (reader.record.request.dry_run or reader.of(CLUSTER))
    return (is_opted_in or is_its_turn) and any(
        reader.may_be_ours(key) and not key.spent for key in reader.of(names.KEY)
    )


class DbSnapshot(_Snapshot):
    name = "rds:snapshot"
    label = "database snapshot"
    noun = "DBSnapshot"
    source = (names.DB_INSTANCE, "DBInstanceIdentifier")
    reads = ("rds:DescribeDBSnapshots", "tag:GetResources")


class DbClusterSnapshot(_Snapshot):
    name = "rds:cluster-snapshot"
    label = "database cluster snapshot"
    noun = "DBClusterSnapshot"
    source = (names.DB_CLUSTER, "DBClusterIdentifier")
    reads = ("rds:DescribeDBClusterSnapshots", "tag:GetResources")
