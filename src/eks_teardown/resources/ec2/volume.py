from eks_teardown.model import CLUSTER, NODEGROUP, DataClass, Resource
from eks_teardown.resources.ec2.base import WITH_MANAGED, Ec2Kind, Listing
from eks_teardown.resources.grants import opted_in
from eks_teardown.resources.kind import Grant, Item, TerraformType, aws_command, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import INSTANCE, KEY, VOLUME, key_refs
from eks_teardown.resources.states import States
from eks_teardown.tags import claims

_DELETE = Grant(("ec2:DeleteVolume",), ("ec2:volume/*",), when=opted_in(DataClass.VOLUMES))
_GP3 = "gp3 volume, each GB"
_OTHER = "other volume, each GB, priced as gp2"


class Volume(Ec2Kind):
    name = VOLUME
    label = "volume"
    proof = "the mark or a claim, and only with `volumes`"
    data_class = DataClass.VOLUMES
    prices = {_GP3: 0.00011, _OTHER: 0.000137}
    terraform = (TerraformType("aws_ebs_volume", options=("final_snapshot",)),)
    cloudformation = ("AWS::EC2::Volume",)
    claims = (claims.EBS_CSI, claims.COMPUTE, claims.OWNED, claims.LEGACY)
    id_prefix = "vol"
    listing = Listing("describe_volumes", "Volumes", "VolumeId", page_size=500, params=WITH_MANAGED)
    may_use = (KEY,)
    taken_by = (NODEGROUP, CLUSTER)
    states = States(
        "ec2:Volume.State",
        delete=("available", "in-use"),
        wait=("creating",),
        lasting=("error",),
        leaving=("deleting",),
        gone=("deleted",),
    )
    reads = ("ec2:DescribeVolumes",)
    grants = (_DELETE,)

    def describe(self, reader: Lookup, item: Item) -> Resource:
        attachments, size = item.get("Attachments", []), item.get("Size", 0)
        instances = refs(INSTANCE, *(attachment.get("InstanceId") for attachment in attachments))
        goes_with_instance = any(attachment.get("DeleteOnTermination") for attachment in attachments)
        gp3 = item.get("VolumeType") == "gp3"
        return self.build(
            reader,
            item,
            created=item.get("CreateTime"),
            note=f"{size} GB",
            used_by=instances,
            relies_on=key_refs(item.get("KmsKeyId")),
            part_of=instances[0] if instances and goes_with_instance else "",
            size=f"{size} GB",
            remedy=aws_command(reader, "ec2", "delete-volume", "--volume-id", item["VolumeId"]),
            hourly_cost=size * self.prices[_GP3 if gp3 else _OTHER],
        )

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("ec2", "delete_volume", VolumeId=resource.id)
