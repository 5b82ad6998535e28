"""File systems. Mount targets and access points go first, and stay if their file system does."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import DataClass, Deletion, Resource
from eks_teardown.resources import names
from eks_teardown.resources.grants import opt_in_read, opted_in
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Grant, Item, TerraformType, Unique, aws_command, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.states import States
from eks_teardown.resources.stores import bytes_in_words

OPTED_IN = opted_in(DataClass.FILE_SYSTEMS)
_EACH_GB = "file system, each GB, priced as Standard"


class FileSystem(Indexed):
    name = "elasticfilesystem:file-system"
    label = "file system"
    proof = "the mark, and only with `file-systems`"
    group = names.NETWORK  # it stays whenever its network must
    prices = {_EACH_GB: 0.00041}
    terraform = (TerraformType("aws_efs_file_system", plan_name="creation_token"),)
    cloudformation = ("AWS::EFS::FileSystem",)
    unique = Unique.NAME
    data_class = DataClass.FILE_SYSTEMS
    deletion = Deletion.SLOW
    not_found = ("FileSystemNotFound",)
    busy = ("FileSystemInUse",)
    may_use = (names.KEY,)
    states = States(
        "efs:FileSystemDescription.LifeCycleState",
        delete=("available",),
        wait=("creating", "updating"),
        lasting=("error",),
        leaving=("deleting",),
        gone=("deleted",),
    )
    reads = ("elasticfilesystem:DescribeFileSystems", "tag:GetResources")
    opt_in_reads = (opt_in_read(data_class, "elasticfilesystem:DescribeReplicationConfigurations"),)
    grants = (
        Grant(("elasticfilesystem:DeleteFileSystem",), ("elasticfilesystem:file-system/*",), when=OPTED_IN),
    )

    def find(self, reader: Lookup) -> Iterable[Resource]:
        for resource in super().find(reader):
            # These tell where it is mounted, with no call and no right of their own.
            mounts = [
                interface
                for interface in reader.of(names.INTERFACE)
                if interface.note.startswith(f"EFS mount target for {resource.id} ") and interface.lingers
            ]
            yield replace(
                resource, parts=tuple(one.ref for one in mounts), vpc=mounts[0].vpc if mounts else ""
            )

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        resource = next(self._matching(reader, FileSystemId=identifier), None)
        if resource and OPTED_IN(reader.config) and _is_replicated(reader, identifier):
            return replace(resource, spared="it is the source or the destination of a replication")
        return resource

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return self._matching(reader, CreationToken=name)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("efs", "delete_file_system", FileSystemId=resource.id)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("elasticfilesystem", f"file-system/{identifier}")

    def _matching(self, reader: Lookup, **wanted: Any) -> Iterator[Resource]:
        items = reader.aws.items("efs", "describe_file_systems", "FileSystems", **wanted)
        return (self._describe(reader, item) for item in self.states.standing(items))

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        identifier, size = item["FileSystemId"], item["SizeInBytes"]["Value"]
        return self.resource(
            reader,
            identifier,
            tags_of(item.get("Tags")),
            arn=self.arn_of(reader, identifier),
            created=item.get("CreationTime"),
            unique_name=item.get("CreationToken"),
            status=item["LifeCycleState"],
            uses=names.key_refs(item.get("KmsKeyId")),
            size=bytes_in_words(size),
            hourly_cost=self.prices[_EACH_GB] * (size // 10**9),
            remedy=aws_command(reader, "efs", "describe-mount-targets", "--file-system-id", identifier),
        )


def _is_replicated(reader: Lookup, identifier: str) -> bool:
    """EFS would refuse to delete it, but only after its mount targets had gone."""
    with unless_gone(("ReplicationNotFound",)):
        call = ("efs", "describe_replication_configurations", "Replications")
        return bool(reader.aws.items(*call, FileSystemId=identifier))
    return False
