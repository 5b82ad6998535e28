"""RDS's snapshots. One cannot be restored without its key, and a final one is never deleted."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar

from botocore import xform_name

from eks_teardown.model import DataClass, Ref, Resource, User, ref
from eks_teardown.resources import names
from eks_teardown.resources.grants import opted_in
from eks_teardown.resources.kind import Grant, Item, Kind, Reverse, aws_command, reverse, tags_of
from eks_teardown.resources.kms.at_risk import keys_at_risk
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.resource_policy import shared_with
from eks_teardown.resources.states import States

_OPTED_IN = opted_in(DataClass.SNAPSHOTS)
_MANAGERS = {"automated": "RDS", "awsbackup": "AWS Backup"}
_EACH_GB = "database snapshot, each GB of its storage"


def _shares(noun: str, arn_type: str) -> Reverse:
    @reverse(f"rds:Describe{noun}Attributes", on=f"{arn_type}:*", when=_OPTED_IN)
    def ask(reader: Lookup, snapshot: Resource) -> Iterable[User]:
        by_name: dict[str, Any] = {f"{noun}Identifier": snapshot.id}
        reply = reader.aws.call("rds", xform_name(f"Describe{noun}Attributes"), **by_name)
        attributes = reply[f"{noun}AttributesResult"].get(f"{noun}Attributes", ())
        restorers = (one for one in attributes if one["AttributeName"] == "restore")
        return shared_with(account for one in restorers for account in one.get("AttributeValues", ()))

    return ask


class _Snapshot(Kind):
    noun: ClassVar[str]  # as RDS's calls have it
    source: ClassVar[tuple[str, str, str]]  # the kind that it is taken of, and the fields for its name and id

    proof = "the mark, and only with `snapshots`. Never a final one, or one that RDS or AWS Backup took"
    prices = {_EACH_GB: 0.00013}
    states = States(
        "rds:DBSnapshot.Status",
        delete=("available",),
        wait=("creating", "copying", "pending", "upgrading", "sharing"),
        lasting=("failed", "unavailable"),
        leaving=("deleting", "deleted"),
    )
    may_use = (names.KEY,)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        is_expected = reader.remembered(self.name) or any(map(self.id_in, reader.hints()))
        is_opted_in = reader.config.deletes(DataClass.DATABASES)
        if not (is_expected or keys_at_risk(reader, is_opted_in)):
            return []
        items = reader.items("rds", xform_name(f"Describe{self.noun}s"), f"{self.noun}s")
        return (self._describe(reader, item) for item in items)

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        by_name: dict[str, Any] = {f"{self.noun}Identifier": identifier}
        items = reader.aws.items("rds", xform_name(f"Describe{self.noun}s"), f"{self.noun}s", **by_name)
        return self._describe(reader, items[0]) if items else None

    def delete(self, reader: Lookup, resource: Resource) -> None:
        by_name: dict[str, Any] = {f"{self.noun}Identifier": resource.id}
        reader.aws.call("rds", xform_name(f"Delete{self.noun}"), **by_name)

    def _why_it_may_be_final(self, reader: Lookup, name: str, item: Item) -> str:
        """RDS does not say. One that was complete while its database still stood is not."""
        if name in reader.to_go(self.name) or item["Status"] in self.states.leaving:
            return ""
        kind, _, unique_field = self.source
        standing = {database.unique_id for database in reader.of(kind) if not database.leaving}
        if item.get(unique_field) in standing:
            return "it is not complete" if item["Status"] in self.states.wait else ""
        return "its database has gone, so it may be the final snapshot"

    def _taken_with(self, reader: Lookup, item: Item) -> Ref:
        """An automated one goes with its very database, unless that retains its backups."""
        kind, _, unique_field = self.source
        for database in reader.of(kind) if item.get("SnapshotType") == "automated" else ():
            takes_them = database.facts["delete"].get("DeleteAutomatedBackups", True)
            if takes_them and database.unique_id == item.get(unique_field):
                return database.ref
        return ""

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        name, kind, tags = item[f"{self.noun}Identifier"], self.source[0], tags_of(item.get("TagList"))
        database, size = item.get(self.source[1], ""), item.get("AllocatedStorage", 0)
        manager = _MANAGERS.get(item.get("SnapshotType", ""))
        options = reader.options_in_state(ref(kind, database)) or {}
        is_final = "final" in name or name == options.get("final_snapshot_identifier")
        is_ours = is_final and database in reader.to_go(kind)
        on_purpose = "it is a final snapshot" if is_final else f"{manager} manages it" if manager else ""
        may_go = not on_purpose and _OPTED_IN(reader.config) and reader.is_declared(self.name, name, tags)
        return self.resource(
            reader,
            name,
            tags,
            arn=item.get(f"{self.noun}Arn"),
            # Its time changes while it is being taken, and its name comes back with the next run's database.
            unique_id=f"{item.get(f'{self.noun}Arn')}/{item.get(self.source[2], '')}",
            created=item.get("SnapshotCreateTime") if may_go else None,
            reusable_id=may_go,
            status=self.states.of(item) if may_go else "",
            uses=names.key_refs(item.get("KmsKeyId")) if may_go else (),
            relies_on=names.key_refs(item.get("KmsKeyId")),
            part_of=self._taken_with(reader, item),
            claim=f"a final snapshot of {database}" if is_ours else "",
            controlled=not may_go,  # it can appear at any time, and is no sign that its run lives
            data_class=None if on_purpose else DataClass.SNAPSHOTS,
            size=f"up to {size} GB",
            hourly_cost=0 if on_purpose else size * self.prices[_EACH_GB],
            spared=self._why_it_may_be_final(reader, name, item) if may_go else on_purpose,
            spared_by_choice=bool(on_purpose),
            remedy=aws_command(
                reader,
                "rds",
                xform_name(f"Delete{self.noun}", "-"),
                f"--{xform_name(self.noun, '-')}-identifier",
                name,
            ),
        )


class DbSnapshot(_Snapshot):
    name = "rds:snapshot"
    label = "database snapshot"
    noun = "DBSnapshot"
    created_by = ("CreateDBSnapshot", "CopyDBSnapshot")
    source = (names.DB_INSTANCE, "DBInstanceIdentifier", "DbiResourceId")
    not_found = ("DBSnapshotNotFound",)
    busy = ("InvalidDBSnapshotState",)
    grants = (Grant(("rds:DeleteDBSnapshot",), ("rds:snapshot:*",), when=_OPTED_IN),)
    questions = (_shares(noun, name),)
    reads = ("rds:DescribeDBSnapshots", "tag:GetResources")


class DbClusterSnapshot(_Snapshot):
    name = "rds:cluster-snapshot"
    label = "database cluster snapshot"
    noun = "DBClusterSnapshot"
    created_by = ("CreateDBClusterSnapshot", "CopyDBClusterSnapshot")
    source = (names.DB_CLUSTER, "DBClusterIdentifier", "DbClusterResourceId")
    not_found = ("DBClusterSnapshotNotFoundFault",)
    busy = ("InvalidDBClusterSnapshotStateFault",)
    grants = (Grant(("rds:DeleteDBClusterSnapshot",), ("rds:cluster-snapshot:*",), when=_OPTED_IN),)
    states = replace(_Snapshot.states, source="rds:DBClusterSnapshot.Status")
    questions = (_shares(noun, name),)
    reads = ("rds:DescribeDBClusterSnapshots", "tag:GetResources")
