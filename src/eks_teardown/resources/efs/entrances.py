"""Mount targets and access points. They go with their file system, or alone if that is not the run's."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar

from botocore import xform_name

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import DataClass, Deletion, Resource
from eks_teardown.resources import names
from eks_teardown.resources.efs.file_system import OPTED_IN, FileSystem
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Fence, Grant, Item, TerraformType, aws_command, ref_if, refs, tags_of
from eks_teardown.resources.lookup import Lookup


class _Entrance(Indexed):
    noun: ClassVar[str]  # as EFS's calls have it

    data_class = DataClass.FILE_SYSTEMS
    goes_with = "aws_efs_file_system"
    may_use = (FileSystem.name,)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        listed: dict[str, Resource] = {}
        for system in reader.ours(FileSystem.name) if OPTED_IN(reader.config) else ():
            if not system.unreadable:
                with unless_gone(self.not_found):
                    listed |= {
                        resource.id: resource for resource in self._matching(reader, FileSystemId=system.id)
                    }
        yield from listed.values()
        yield from self.find_but(reader, set(listed))

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        return next(iter(self._matching(reader, **{f"{self.noun}Id": identifier})), None)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        params: dict[str, Any] = {f"{self.noun}Id": resource.id}
        reader.aws.call("efs", xform_name(f"Delete{self.noun}"), **params)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("elasticfilesystem", f"{xform_name(self.noun, '-')}/{identifier}")

    def _matching(self, reader: Lookup, **wanted: Any) -> list[Resource]:
        items = reader.aws.items("efs", xform_name(f"Describe{self.noun}s"), f"{self.noun}s", **wanted)
        return [self._describe(reader, item) for item in self.states.standing(items)]

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        identifier, system = item[f"{self.noun}Id"], refs(FileSystem.name, item["FileSystemId"])
        word = xform_name(self.noun, "-")
        return self.resource(
            reader,
            identifier,
            tags_of(item.get("Tags")),
            arn=item.get(f"{self.noun}Arn"),
            status=item["LifeCycleState"],
            uses=(*system, *refs(names.SUBNET, item.get("SubnetId"))),
            follows=system,
            vpc=ref_if(names.VPC, item.get("VpcId")),
            parts=refs(names.INTERFACE, item.get("NetworkInterfaceId")),
            remedy=aws_command(reader, "efs", f"delete-{word}", f"--{word}-id", identifier),
        )


class MountTarget(_Entrance):
    name = "elasticfilesystem:mount-target"
    label = "mount target"
    proof = "its file system is going; or a state, with `file-systems`"
    noun = "MountTarget"
    group = names.NETWORK
    in_tag_index = False
    terraform = (TerraformType("aws_efs_mount_target"),)
    cloudformation = ("AWS::EFS::MountTarget",)
    deletion = Deletion.SLOW
    not_found = ("MountTargetNotFound", "FileSystemNotFound")
    states = replace(FileSystem.states, source="efs:MountTargetDescription.LifeCycleState")
    reads = ("elasticfilesystem:DescribeMountTargets",)
    # IAM judges it by its file system's tags.
    grants = (
        Grant(("elasticfilesystem:DeleteMountTarget",), ("elasticfilesystem:file-system/*",), when=OPTED_IN),
    )


class AccessPoint(_Entrance):
    name = "elasticfilesystem:access-point"
    label = "access point"
    proof = "its file system is going; or the mark, with `file-systems`"
    noun = "AccessPoint"
    terraform = (TerraformType("aws_efs_access_point"),)
    cloudformation = ("AWS::EFS::AccessPoint",)
    not_found = ("AccessPointNotFound", "FileSystemNotFound")
    states = replace(FileSystem.states, source="efs:AccessPointDescription.LifeCycleState")
    reads = ("elasticfilesystem:DescribeAccessPoints", "tag:GetResources")
    # Those that the CSI driver creates do not name a cluster.
    _marked = Grant(
        ("elasticfilesystem:DeleteAccessPoint",), ("elasticfilesystem:access-point/*",), when=OPTED_IN
    )
    grants = (replace(_marked, fence=Fence.CODE, narrowed=(_marked,)),)
