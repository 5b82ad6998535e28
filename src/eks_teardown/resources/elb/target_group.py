from collections.abc import Iterable
from typing import Any

from eks_teardown.model import Resource
from eks_teardown.resources.elb.base import ElbKind, grants_to, with_tags
from eks_teardown.resources.elb.load_balancer import id_in
from eks_teardown.resources.kind import TerraformType, Unique, aws_command, ref_if, refs
from eks_teardown.resources.names import LOAD_BALANCER, TARGET_GROUP, VPC
from eks_teardown.resources.reader import Reader


class TargetGroup(ElbKind):
    name = TARGET_GROUP
    label = "target group"
    unique = Unique.NAME
    not_found = ("TargetGroupNotFound",)
    terraform = (TerraformType("aws_lb_target_group"), TerraformType("aws_alb_target_group"))
    reads = ("elasticloadbalancing:DescribeTargetGroups", "elasticloadbalancing:DescribeTags")
    grants = grants_to("DeleteTargetGroup", "targetgroup")

    def find(self, reader: Reader) -> Iterable[Resource]:
        return self._listed(reader)

    def read(self, reader: Reader, identifier: str) -> Resource | None:
        return next(iter(self._listed(reader, TargetGroupArns=[identifier])), None)

    def delete(self, reader: Reader, thing: Resource) -> None:
        reader.aws.call("elbv2", "delete_target_group", TargetGroupArn=thing.id)

    def _listed(self, reader: Reader, **params: Any) -> Iterable[Resource]:
        items = reader.aws.items("elbv2", "describe_target_groups", "TargetGroups", **params)
        for item, tags in with_tags(reader, "elbv2", items, "TargetGroupArn"):
            arn = item["TargetGroupArn"]
            yield self.resource(
                reader,
                arn,
                tags,
                arn=arn,
                vpc=ref_if(VPC, item.get("VpcId")),
                used_by=refs(LOAD_BALANCER, *map(id_in, item.get("LoadBalancerArns", ()))),
                remedy=aws_command(reader, "elbv2", "describe-target-groups", "--target-group-arns", arn),
            )
