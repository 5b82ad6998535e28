"""Scaling groups. The group is deleted, never its instances: it would only replace them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from eks_teardown.model import CLUSTER, NODEGROUP, Resource
from eks_teardown.resources import names
from eks_teardown.resources.eks.nodegroup import nodegroup_named_in
from eks_teardown.resources.grants import in_place_of_owned
from eks_teardown.resources.kind import Grant, Item, Kind, TerraformType, Unique, aws_command, refs, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.states import States
from eks_teardown.tags import claims

_ARN = "autoscaling:autoScalingGroup:*:autoScalingGroupName/"


def grants_to(action: str) -> tuple[Grant, ...]:
    # A self-managed group may have no tag but the one that IAM cannot read. Its name is the next best.
    by_name = Grant((action,), (_ARN + "{cluster}-*",))
    return Grant((action,), (_ARN + "*",)), in_place_of_owned(by_name, {})


class ScalingGroup(Kind):
    name = names.SCALING_GROUP
    label = "scaling group"
    proof = "the mark, or a claim in the cluster's VPC"
    in_tag_index = False
    unique = Unique.ID
    not_found = ("ValidationError: not found",)
    terraform = (TerraformType("aws_autoscaling_group", plan_name="name"),)
    cloudformation = ("AWS::AutoScaling::AutoScalingGroup",)
    stack_actions = (
        "autoscaling:DeleteAutoScalingGroup",
        "autoscaling:UpdateAutoScalingGroup",
        "autoscaling:DescribeScalingActivities",
    )
    claims = (claims.NODEGROUP_OF, claims.OWNED)
    may_use = (names.NETWORK, names.LAUNCH_TEMPLATE, names.TARGET_GROUP, names.PLACEMENT_GROUP)
    taken_by = (NODEGROUP, CLUSTER)
    # It has a status only while it goes.
    states = States("autoscaling:AutoScalingGroup.Status", leaving=("Delete in progress",))
    reads = ("autoscaling:DescribeAutoScalingGroups",)
    grants = grants_to("autoscaling:DeleteAutoScalingGroup")

    def find(self, reader: Lookup) -> Iterable[Resource]:
        vpcs = {subnet.ref: subnet.vpc for subnet in reader.of(names.SUBNET)}
        for item in _listed(reader):
            group = self._describe(reader, item)
            yield replace(group, vpc=next((vpcs[used] for used in group.uses if used in vpcs), ""))

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        items = _listed(reader, AutoScalingGroupNames=[identifier])
        return next((self._describe(reader, item) for item in items), None)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call(
            "autoscaling", "delete_auto_scaling_group", AutoScalingGroupName=resource.id, ForceDelete=True
        )

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        name, tags = item["AutoScalingGroupName"], tags_of(item.get("Tags"))
        subnets = refs(names.SUBNET, *map(str.strip, item.get("VPCZoneIdentifier", "").split(",")))
        template = _template_of(item)
        return self.resource(
            reader,
            name,
            tags,
            arn=item.get("AutoScalingGroupARN"),
            created=item.get("CreatedTime"),
            status=item.get("Status"),
            uses=(
                *subnets,
                *refs(names.LAUNCH_TEMPLATE, template[0]),
                *refs(names.TARGET_GROUP, *item.get("TargetGroupARNs", ())),
                *refs(names.PLACEMENT_GROUP, item.get("PlacementGroup")),
            ),
            part_of=nodegroup_named_in(tags, reader),
            parts=refs(names.INSTANCE, *(instance["InstanceId"] for instance in item.get("Instances", ()))),
            protected="deletion protection" if item.get("DeletionProtection", "none") != "none" else "",
            tenant=True,
            facts={
                "template": template,
                "suspended": [process["ProcessName"] for process in item.get("SuspendedProcesses", ())],
            },
            remedy=aws_command(
                reader, "autoscaling", "describe-auto-scaling-groups", "--auto-scaling-group-names", name
            ),
        )


def _listed(reader: Lookup, **params: Any) -> list[Item]:
    return reader.aws.items("autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups", **params)


def _template_of(item: Item) -> tuple[str, str]:
    """Its id and version."""
    mixed = item.get("MixedInstancesPolicy", {}).get("LaunchTemplate", {})
    template = item.get("LaunchTemplate") or mixed.get("LaunchTemplateSpecification", {})
    return template.get("LaunchTemplateId", ""), template.get("Version", "")
