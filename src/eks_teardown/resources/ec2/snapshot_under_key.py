"""EBS snapshots that a person or a backup tool took. They have no mark, and are lost with their key."""

from collections.abc import Iterable

from botocore.exceptions import ClientError

from eks_teardown.aws import explain, is_denied
from eks_teardown.model import CLUSTER, DataClass, Resource
from eks_teardown.resources.kind import Kind, aws_command, only_hold, tags_of
from eks_teardown.resources.names import KEY, key_refs
from eks_teardown.resources.reader import Reader


class SnapshotUnderKey(Kind):
    name = "ec2:snapshot-under-key"
    label = "snapshot of a volume"
    proof = "never deleted"
    may_use = (KEY,)
    reads = ("ec2:DescribeSnapshots",)

    def find(self, reader: Reader) -> Iterable[Resource]:
        """An account can have very many, so they are listed only as a key's turn comes."""
        keys = [key for key in reader.of(KEY) if reader.may_be_ours(key) and not key.spent]
        of_cluster = {used for cluster in reader.of(CLUSTER) for used in cluster.uses}
        if not any(reader.record.request.dry_run or key.ref not in of_cluster for key in keys):
            return
        try:
            items = reader.items(
                "ec2",
                "describe_snapshots",
                "Snapshots",
                OwnerIds=["self"],
                Filters=[{"Name": "encrypted", "Values": ["true"]}],
                PaginationConfig={"PageSize": 1000},
            )
        except ClientError as error:
            # A role made for an earlier release lacks the right, and must work as it did.
            if is_denied(error) and set(reader.config.delete_data) <= {DataClass.VOLUMES}:
                reader.unasked.append(f"Did not check that no snapshot needs the key: {explain(error)}")
                return
            raise
        for item in items:
            name, tags, needs = item["SnapshotId"], tags_of(item.get("Tags")), key_refs(item.get("KmsKeyId"))
            if any(key.ref in needs for key in keys):
                yield self.resource(
                    reader,
                    name,
                    only_hold(reader, tags),  # one with the mark is reported as any unsupported resource is
                    relies_on=needs,
                    spared="we do not delete snapshots",
                    spared_by_choice=True,
                    remedy=aws_command(reader, "ec2", "describe-snapshots", "--snapshot-ids", name),
                )
