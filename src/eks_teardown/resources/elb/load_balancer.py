"""Application, network and gateway load balancers. The id is the ARN's tail, as interfaces name it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import Resource
from eks_teardown.resources import names
from eks_teardown.resources.elb.base import ElbKind, grants_to, with_tags
from eks_teardown.resources.kind import TerraformType, Unique, addresses_in, aws_command, ref_if, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.states import States

# A controller finds one of these again by its tags, or gives the next another name.
_NAMED_BY_A_CONTROLLER = re.compile(r"k8s-.+-[0-9a-f]{10}|a[0-9a-f]{31}")
_BALANCER = "application or network load balancer"


class LoadBalancer(ElbKind):
    name = names.LOAD_BALANCER
    label = "load balancer"
    unique = Unique.NAME
    not_found = ("LoadBalancerNotFound",)
    prices = {_BALANCER: 0.0225}
    interface_description = r"ELB ((?:app|net|gwy)/\S+)"
    terraform = (
        TerraformType(
            "aws_lb", "arn", dns=("dns_name",), plan_name="name", protection="enable_deletion_protection"
        ),
        TerraformType(
            "aws_alb", "arn", dns=("dns_name",), plan_name="name", protection="enable_deletion_protection"
        ),
    )
    may_use = (names.CERTIFICATE, names.NETWORK, names.TARGET_GROUP, names.ADDRESS)
    states = States(
        "elbv2:LoadBalancer.State.Code",
        delete=("active",),
        wait=("provisioning",),
        lasting=("active_impaired", "failed"),
    )
    reads = (
        "elasticloadbalancing:DescribeLoadBalancers",
        "elasticloadbalancing:DescribeLoadBalancerAttributes",
        "elasticloadbalancing:DescribeTags",
    )
    grants = grants_to("DeleteLoadBalancer", "loadbalancer")

    def find(self, reader: Lookup) -> Iterable[Resource]:
        groups = defaultdict(list)
        for group in reader.of(names.TARGET_GROUP):
            for balancer in group.used_by:
                groups[balancer].append(group.ref)
        unread = spot.error if (spot := reader.blind_spot_of(names.TARGET_GROUP)) else ""
        return (
            replace(one, serves=tuple(groups[one.ref]), serves_unread=unread) for one in self._listed(reader)
        )

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        arn = reader.aws.place.arn("elasticloadbalancing", f"loadbalancer/{identifier}")
        return next(iter(self._listed(reader, LoadBalancerArns=[arn])), None)

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return self._listed(reader, Names=[name])

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("elbv2", "delete_load_balancer", LoadBalancerArn=resource.arn)

    def _listed(self, reader: Lookup, **params: Any) -> Iterable[Resource]:
        items = reader.aws.items("elbv2", "describe_load_balancers", "LoadBalancers", **params)
        for item, tags in with_tags(reader, "elbv2", items, "LoadBalancerArn"):
            arn, zones = item["LoadBalancerArn"], item.get("AvailabilityZones", ())
            addresses = (
                one.get("AllocationId") for zone in zones for one in zone.get("LoadBalancerAddresses", ())
            )
            resource = self.resource(
                reader,
                id_in(arn),
                tags,
                arn=arn,
                unique_name=item.get("LoadBalancerName"),
                created=item.get("CreatedTime"),
                status=self.states.of(item),
                vpc=ref_if(names.VPC, item.get("VpcId")),
                uses=(
                    *refs(names.SUBNET, *(zone.get("SubnetId") for zone in zones)),
                    *refs(names.SECURITY_GROUP, *item.get("SecurityGroups", ())),
                    *refs(names.ADDRESS, *addresses),
                ),
                addresses=addresses_in(item, "DNSName"),
                facts={"public": item.get("Scheme") == "internet-facing"},
                tenant=True,
                hourly_cost=self.prices[_BALANCER],
                remedy=aws_command(reader, "elbv2", "describe-tags", "--resource-arns", arn),
            )
            if resource.controlled and not _NAMED_BY_A_CONTROLLER.fullmatch(resource.name):
                why = f"it is {resource.claim}, under a name that an ingress or a service may ask for again"
                resource = replace(resource, suspected=why)
            with unless_gone():
                yield _with_protection(resource, reader) if reader.may_be_ours(resource) else resource


def id_in(arn: str) -> str:
    return arn.partition(":loadbalancer/")[2]


def _with_protection(resource: Resource, reader: Lookup) -> Resource:
    reply = reader.aws.call("elbv2", "describe_load_balancer_attributes", LoadBalancerArn=resource.arn)
    protected = {"Key": "deletion_protection.enabled", "Value": "true"} in reply["Attributes"]
    return replace(resource, protected="deletion protection") if protected else resource
