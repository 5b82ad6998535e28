"""EBS snapshots: the run's, and those of a person or a backup tool, which would be lost with its key."""

from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.model import CLUSTER, DataClass, Resource, User, ref
from eks_teardown.resources.ec2.template_users import naming_templates
from eks_teardown.resources.grants import opted_in
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Grant, Item, TerraformType, aws_command, reverse, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY, SNAPSHOT, VOLUME, key_refs
from eks_teardown.resources.resource_policy import shared_with
from eks_teardown.resources.states import States
from eks_teardown.tags import claims

_OPTED_IN = opted_in(DataClass.SNAPSHOTS)
_EACH_GB = "snapshot, each GB of its volume"
# These copy a volume's tags, and delete their snapshots on their own schedule.
_MANAGERS = {
    "aws:backup:source-resource": "AWS Backup",
    "aws:dlm:lifecycle-policy-id": "Data Lifecycle Manager",
    "velero.io/backup": "Velero",
}


@reverse("ec2:DescribeImages", when=_OPTED_IN)
def _images(reader: Lookup, snapshot: Resource) -> Iterable[User]:
    with_it = [{"Name": "block-device-mapping.snapshot-id", "Values": [snapshot.id]}]
    images = reader.aws.items(
        "ec2", "describe_images", "Images", Owners=["self"], IncludeDisabled=True, Filters=with_it
    )
    return (User(ref("ec2:image", image["ImageId"]), "is made of it") for image in images)


@reverse("ec2:DescribeSnapshotAttribute", on="ec2:snapshot/*", when=_OPTED_IN)
def _shares(reader: Lookup, snapshot: Resource) -> Iterable[User]:
    reply = reader.aws.call(
        "ec2", "describe_snapshot_attribute", SnapshotId=snapshot.id, Attribute="createVolumePermission"
    )
    return shared_with(one.get("UserId") or one["Group"] for one in reply["CreateVolumePermissions"])


class Snapshot(Indexed):
    name = SNAPSHOT
    label = "snapshot"
    proof = "the mark or a claim, and only with `snapshots`"
    prices = {_EACH_GB: 0.000068}
    terraform = (TerraformType("aws_ebs_snapshot"), TerraformType("aws_ebs_snapshot_copy"))
    claims = (claims.EBS_CSI, claims.COMPUTE, claims.OWNED)
    data_class = DataClass.SNAPSHOTS
    not_found = ("InvalidSnapshot.NotFound",)
    may_use = (KEY,)
    questions = (_images, _shares, naming_templates)
    states = States(
        "ec2:Snapshot.State",
        delete=("completed",),
        wait=("pending", "recovering"),
        lasting=("error",),
        gone=("recoverable",),
    )
    reads = ("ec2:DescribeSnapshots", "ec2:DescribeTags", "tag:GetResources")
    grants = (Grant(("ec2:DeleteSnapshot",), ("ec2:snapshot/*",), when=_OPTED_IN),)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        """An account can have very many, so they are listed only as a key's turn comes."""
        keys = {key.ref for key in reader.ours(KEY) if not key.spent}
        of_cluster = {used for cluster in reader.of(CLUSTER) for used in cluster.uses}
        if not (keys and (reader.record.request.dry_run or keys - of_cluster)):
            yield from super().find(reader)
            return
        remembered = reader.remembered(self.name)
        mine = {"OwnerIds": ["self"], "PaginationConfig": {"PageSize": 1000}}
        for item in self.states.standing(reader.items("ec2", "describe_snapshots", "Snapshots", **mine)):
            resource = self._describe(reader, item)
            if reader.may_be_ours(resource):
                yield resource
            elif resource.id in remembered or keys.intersection(resource.uses):
                yield replace(resource, spared="it is not the run's", spared_by_choice=True)

    def named_by_others(self, reader: Lookup) -> Iterable[str]:
        """The tagging API needs a call for each claim. EC2's own index takes them all in one."""
        if reader.of(CLUSTER) and not reader.record.request.dry_run:
            return ()  # they wait for the cluster
        pairs = [claim.pair(reader.cluster) for claim in self.claims]
        keys, values = zip(*pairs, strict=True)
        wanted = {"resource-type": ["snapshot"], "key": keys, "value": values}
        filters = [{"Name": name, "Values": sorted(set(some))} for name, some in wanted.items()]
        tags = reader.aws.items("ec2", "describe_tags", "Tags", Filters=filters)
        return (tag["ResourceId"] for tag in tags if (tag["Key"], tag["Value"]) in pairs)

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        items = reader.aws.items("ec2", "describe_snapshots", "Snapshots", SnapshotIds=[identifier])
        return next((self._describe(reader, item) for item in self.states.standing(items)), None)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("ec2", "delete_snapshot", SnapshotId=resource.id)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("ec2", f"snapshot/{identifier}")

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        name, tags, size = item["SnapshotId"], tags_of(item.get("Tags")), item.get("VolumeSize", 0)
        resource = self.resource(
            reader,
            name,
            tags,
            arn=self.arn_of(reader, name),
            unique_id=name,
            created=item.get("StartTime"),
            status=self.states.of(item),
            uses=key_refs(item.get("KmsKeyId")),
            size=f"up to {size} GB",
            hourly_cost=size * self.prices[_EACH_GB],
            remedy=aws_command(reader, "ec2", "delete-snapshot", "--snapshot-id", name),
        )
        if why := _why_meant_to_stay(reader, resource, item):
            # It can appear at any time, and is no sign that its run lives.
            return replace(resource, data_class=None, controlled=True, spared=why, spared_by_choice=True)
        return resource


def _why_meant_to_stay(reader: Lookup, resource: Resource, item: Item) -> str:
    if manager := next((who for key, who in _MANAGERS.items() if key in resource.tags), ""):
        return f"{manager} manages it"
    of_volume = reader.options_in_state(ref(VOLUME, item.get("VolumeId", ""))) or {}
    is_final = of_volume.get("final_snapshot") == "true" and resource.ref not in reader.record.request.managed
    return "it is a final snapshot" if is_final else ""
