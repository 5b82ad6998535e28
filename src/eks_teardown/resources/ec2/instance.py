from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import CLUSTER, NODEGROUP, Resource
from eks_teardown.resources import names
from eks_teardown.resources.ec2.base import WITH_MANAGED, Ec2Kind, Listing, footing
from eks_teardown.resources.eks.nodegroup import nodegroup_named_in
from eks_teardown.resources.grants import in_place_of_owned
from eks_teardown.resources.kind import Grant, Item, TerraformType, name_in, ref_if, refs, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.states import States
from eks_teardown.tags import claims

_TERMINATE = Grant(("ec2:TerminateInstances",), ("ec2:instance/*",))
_EACH_VCPU = "instance, each vCPU, priced as t3.medium"


class _InReservations(Listing):
    def everything(self, reader: Lookup) -> list[Item]:
        return [item for reservation in super().everything(reader) for item in reservation["Instances"]]

    def by_id(self, reader: Lookup, identifier: str) -> list[Item]:
        return [
            item for reservation in super().by_id(reader, identifier) for item in reservation["Instances"]
        ]


class Instance(Ec2Kind):
    name = names.INSTANCE
    label = "instance"
    proof = "the mark, or a claim in the cluster's VPC. A scaling group's go with their group"
    prices = {_EACH_VCPU: 0.0208}
    terraform = (TerraformType("aws_instance", protection="disable_api_termination"),)
    cloudformation = ("AWS::EC2::Instance",)
    created_by = ("RunInstances",)
    claims = (claims.COMPUTE, claims.NODEGROUP_OF, claims.OWNED)
    id_prefix = "i"
    listing = _InReservations("describe_instances", "Reservations", "InstanceId", params=WITH_MANAGED)
    may_use = (
        names.NETWORK,
        *(names.INSTANCE_PROFILE, names.INTERFACE, names.VOLUME, names.KEY_PAIR, names.PLACEMENT_GROUP),
        *(names.SCALING_GROUP, NODEGROUP, CLUSTER),  # each takes its instances with it, held or not
    )
    states = States(
        "ec2:Instance.State.Name",
        delete=("running", "stopped"),
        wait=("pending", "stopping"),
        leaving=("shutting-down",),
        gone=("terminated",),
    )
    reads = ("ec2:DescribeInstances", "ec2:DescribeInstanceAttribute")
    grants = (_TERMINATE, in_place_of_owned(_TERMINATE, {"karpenter.sh/managed-by": "{cluster}"}))

    def find(self, reader: Lookup) -> Iterable[Resource]:
        for resource in super().find(reader):
            with unless_gone():
                yield _with_protection(resource, reader)

    def describe(self, reader: Lookup, item: Item) -> Resource:
        state, tags = self.states.of(item), tags_of(item.get("Tags"))
        managed = item.get("Operator", {}).get("Managed")
        auto_mode = ref_if(CLUSTER, tags.get(claims.COMPUTE.key)) if managed else ""
        group = ref_if(names.SCALING_GROUP, tags.get("aws:autoscaling:groupName"))
        profile = name_in(item.get("IamInstanceProfile", {}).get("Arn"))
        cpu = item.get("CpuOptions", {})
        vcpus = cpu.get("CoreCount", 1) * cpu.get("ThreadsPerCore", 2) if state == "running" else 0
        return self.build(
            reader,
            item,
            created=_first_launch(item),
            unique_id=item["InstanceId"],
            note=", ".join(filter(None, (tags.get("Name"), item.get("InstanceType")))),
            uses=(
                *footing(item, "SecurityGroups"),
                *refs(names.INSTANCE_PROFILE, profile),
                *refs(names.KEY_PAIR, item.get("KeyName")),
                *refs(names.PLACEMENT_GROUP, item.get("Placement", {}).get("GroupName")),
            ),
            part_of=group or nodegroup_named_in(tags, reader) or auto_mode,
            lingers=managed,
            tenant=True,
            hourly_cost=self.prices[_EACH_VCPU] * vcpus,
        )

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("ec2", "terminate_instances", InstanceIds=[resource.id])


def _with_protection(resource: Resource, reader: Lookup) -> Resource:
    if resource.part_of or resource.leaving or not reader.may_be_ours(resource):
        return resource
    reply = reader.aws.call(
        "ec2", "describe_instance_attribute", InstanceId=resource.id, Attribute="disableApiTermination"
    )
    protected = reply.get("DisableApiTermination", {}).get("Value")
    return replace(resource, protected="termination protection") if protected else resource


def _first_launch(item: Item) -> datetime | None:
    """A stop and start renews LaunchTime, but the primary interface stays attached."""
    links = (card.get("Attachment", {}) for card in item.get("NetworkInterfaces", ()))
    attached = (link.get("AttachTime") for link in links if link.get("DeviceIndex") == 0)
    return min(filter(None, (item.get("LaunchTime"), *attached)), default=None)
