"""What RDS's instances and clusters share. All are listed, as anyone's may use the run's resources."""

from dataclasses import replace
from typing import Any, ClassVar

from eks_teardown.model import DataClass, Deletion, Resource, ref
from eks_teardown.resources import names
from eks_teardown.resources.grants import opted_in, to_delete_logs
from eks_teardown.resources.kind import (
    Fence,
    Grant,
    Item,
    Kind,
    Unique,
    addresses_in,
    name_in,
    refs,
    split_arn,
    tags_of,
)
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.states import WayOut

OPTED_IN = opted_in(DataClass.DATABASES)
_GROUPS = (names.DB_SUBNET_GROUP, names.DB_PARAMETER_GROUP, names.DB_CLUSTER_PARAMETER_GROUP)
DESTROY_OPTIONS = ("skip_final_snapshot", "final_snapshot_identifier", "delete_automated_backups")
MULTI_AZ_ENGINES = ("mysql", "postgres")  # of a cluster whose members RDS deletes only with it


def to_start(cluster: str) -> WayOut:
    why = "RDS deletes nothing of a cluster until it has been started"
    return WayOut(why, f"rds start-db-cluster --db-cluster-identifier {cluster}")


def grants_for(
    delete: str,
    snapshot: str,
    arn_type: str,
    snapshot_type: str,
    log_prefix: str,
    also_on_snapshot: tuple[str, ...] = (),
) -> tuple[Grant, ...]:
    return (
        # RDS takes a final snapshot with the caller's rights, and a given state can ask for one by any name.
        Grant((delete, snapshot), (f"rds:{arn_type}:*",), when=OPTED_IN),
        # IAM also asks about the snapshot, which has no tags until RDS copies the database's to it.
        Grant((snapshot, *also_on_snapshot), (f"rds:{snapshot_type}:*",), Fence.CODE, when=OPTED_IN),
        Grant(
            ("rds:AddTagsToResource",),
            (f"rds:{snapshot_type}:*final*",),
            Fence.CODE,
            when=lambda config: OPTED_IN(config) and config.final_snapshot,
        ),
        to_delete_logs(log_prefix, DataClass.DATABASES),
    )


class Database(Kind):
    proof = "the mark, and only with `databases`"
    group = names.NETWORK  # it stays whenever its network must
    unique = Unique.ID
    ignores_case = True
    data_class = DataClass.DATABASES
    deletion = Deletion.SLOW
    beside_cluster = True
    busy = ("InvalidDBInstanceState", "InvalidDBClusterStateFault")
    may_use: ClassVar[tuple[str, ...]] = (names.NETWORK, names.KEY, *_GROUPS)

    def database(
        self, reader: Lookup, name: str, item: Item, uses: tuple[str, ...], **fields: Any
    ) -> Resource:
        groups = refs(
            names.SECURITY_GROUP, *(one["VpcSecurityGroupId"] for one in item.get("VpcSecurityGroups", ()))
        )
        roles = (
            item.get("MonitoringRoleArn"),
            *(one.get("RoleArn") for one in item.get("AssociatedRoles", ())),
        )
        keys = (item.get("KmsKeyId"), item.get("PerformanceInsightsKMSKeyId"))
        secret = split_arn(item.get("MasterUserSecret", {}).get("SecretArn", ""))
        # RDS dates one only when it has been built, which can be after its job was killed.
        seen = reader.first_seen(ref(self.name, name), fields["unique_id"])
        if seen and fields["created"] and seen < fields["created"]:
            fields["created"] = None  # our first sight of it is all that dates it
        return self.resource(
            reader,
            name,
            tags_of(item.get("TagList")),
            uses=(
                *uses,
                *groups,
                *refs(names.ROLE, *map(name_in, roles)),
                *(reference for key in keys for reference in names.key_refs(key)),
            ),
            parts=refs(*secret),
            tenant=True,
            addresses=addresses_in(item, "Address", "Endpoint", "ReaderEndpoint", "CustomEndpoints"),
            status=self.states.of(item),
            protected="deletion protection" if item.get("DeletionProtection") else "",
            writes_logs=bool(item.get("EnabledCloudwatchLogsExports")),
            facts={"interface_groups": sorted(groups), "delete": {}},
            **fields,
        )

    def with_backups(
        self, reader: Lookup, resource: Resource, item: Item, *, can_snapshot: bool = True
    ) -> Resource:
        """Adds what is to outlive it. We never keep less than the given state's own destroy would."""
        options = reader.options_in_state(resource.ref)
        is_asked = options is not None and options["skip_final_snapshot"] != "true"
        snapshot = options["final_snapshot_identifier"] if options and is_asked else ""
        if reader.config.final_snapshot and not snapshot:
            snapshot = f"{resource.id}-final-{resource.unique_id.rpartition('-')[2][:12].lower()}".rstrip("-")
        snapshot = snapshot if can_snapshot else ""
        if options is not None:
            keeps_backups = options["delete_automated_backups"] == "false"
        else:
            keeps_backups = OPTED_IN(reader.config) and _can_retain_backups(item) and not resource.in_stack
        delete: dict[str, Any] = {"SkipFinalSnapshot": not snapshot}
        delete |= {"FinalDBSnapshotIdentifier": snapshot} if snapshot else {}
        delete |= {"DeleteAutomatedBackups": False} if keeps_backups else {}
        unnamed = (
            "the state does not say skip_final_snapshot, and names no snapshot. Set final_snapshot = true"
        )
        in_stack = "its stack would delete it without our snapshot" if snapshot and resource.in_stack else ""
        return replace(
            resource,
            facts={**resource.facts, "delete": delete},
            leaves_needing=names.key_refs(item.get("KmsKeyId")) if snapshot or keeps_backups else (),
            spared=resource.spared
            or (unnamed if is_asked and can_snapshot and not snapshot else "")
            or in_stack,
        )

    def source_of_replica(self, reader: Lookup, source: str | None, kind: str) -> tuple[str, ...]:
        """A source in another region is named by its ARN, and is not ours to see."""
        here = f":{reader.aws.place.region}:{reader.aws.place.account}:"
        if not source or not source.startswith("arn:"):
            return refs(kind, source)
        return (ref(*split_arn(source)),) if here in source else ()


def _can_retain_backups(item: Item) -> bool:
    """They then expire by themselves. DocumentDB and Neptune always delete theirs."""
    return bool(item.get("BackupRetentionPeriod")) and item.get("Engine") not in ("docdb", "neptune")


def why_replicas_keep(replicas: list[str], reader: Lookup) -> str:
    """One that is here keeps its source by standing on it."""
    away = [arn for arn in replicas if arn.startswith("arn:") and f":{reader.aws.place.region}:" not in arn]
    return f"it has a replica elsewhere: {away[0]}" if away else ""
