from collections.abc import Iterable
from dataclasses import replace
from ipaddress import ip_address, ip_network
from typing import Any

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import Ref, Resource
from eks_teardown.resources.elb.base import ElbKind, grants_to, with_tags
from eks_teardown.resources.elb.load_balancer import id_in
from eks_teardown.resources.kind import TerraformType, Unique, aws_command, ref_if, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import INSTANCE, INTERFACE, LOAD_BALANCER, SECURITY_GROUP, TARGET_GROUP, VPC


class TargetGroup(ElbKind):
    name = TARGET_GROUP
    label = "target group"
    unique = Unique.NAME
    not_found = ("TargetGroupNotFound",)
    terraform = (
        TerraformType("aws_lb_target_group", plan_name="name"),
        TerraformType("aws_alb_target_group", plan_name="name"),
    )
    taken_by = (VPC,)
    reads = (
        "elasticloadbalancing:DescribeTargetGroups",
        "elasticloadbalancing:DescribeTargetHealth",
        "elasticloadbalancing:DescribeTags",
    )
    grants = grants_to("DeleteTargetGroup", "targetgroup")

    def find(self, reader: Lookup) -> Iterable[Resource]:
        for resource in self._listed(reader):
            is_only_claimed = resource.claim and not reader.is_declared(self.name, resource.id, resource.tags)
            with unless_gone():
                yield _with_targets(resource, reader) if is_only_claimed else resource

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        return next(iter(self._listed(reader, TargetGroupArns=[identifier])), None)

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return self._listed(reader, Names=[name])

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("elbv2", "delete_target_group", TargetGroupArn=resource.id)

    def _listed(self, reader: Lookup, **params: Any) -> Iterable[Resource]:
        items = reader.aws.items("elbv2", "describe_target_groups", "TargetGroups", **params)
        for item, tags in with_tags(reader, "elbv2", items, "TargetGroupArn"):
            arn = item["TargetGroupArn"]
            yield self.resource(
                reader,
                arn,
                tags,
                arn=arn,
                unique_name=item.get("TargetGroupName"),
                vpc=ref_if(VPC, item.get("VpcId")),
                used_by=refs(LOAD_BALANCER, *map(id_in, item.get("LoadBalancerArns", ()))),
                remedy=aws_command(reader, "elbv2", "describe-target-groups", "--target-group-arns", arn),
            )


def _with_targets(resource: Resource, reader: Lookup) -> Resource:
    reply = reader.aws.call("elbv2", "describe_target_health", TargetGroupArn=resource.id)
    ids = {one["Target"]["Id"] for one in reply["TargetHealthDescriptions"]}
    nodes = refs(INSTANCE, *sorted(one for one in ids if one.startswith("i-")))
    return replace(resource, serves=(*nodes, *_holders_of(ids, resource.vpc, reader)))


def _holders_of(targets: Iterable[str], vpc: Ref, reader: Lookup) -> Iterable[Ref]:
    """A pod's address is on its node's interface, alone or in a prefix, or on an interface of its own."""
    addresses = [ip_address(one) for one in targets if not one.startswith(("i-", "arn:"))]
    nodes = {node.ref for node in reader.of(INSTANCE)}
    our_groups = {group.ref for group in reader.ours(SECURITY_GROUP)}
    for card in (card for card in reader.of(INTERFACE) if addresses and card.vpc == vpc):
        ranges = [ip_network(one) for one in card.facts["addresses"] if one]
        if any(address in one for one in ranges for address in addresses):
            # With no node to go by, as on Fargate, its security groups say whose pod it is.
            yield from nodes.intersection(card.used_by) or our_groups.intersection(card.uses) or [card.ref]
