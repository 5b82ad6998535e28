from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.model import CLUSTER, Resource
from eks_teardown.resources.ec2.base import Listing
from eks_teardown.resources.ec2.template_users import naming_templates
from eks_teardown.resources.ec2.vpc import Vpc
from eks_teardown.resources.ec2.vpc_part import VpcPart, and_untagged, of_guardduty
from eks_teardown.resources.kind import IN_VPC, Grant, Item, TerraformType, Unique, ref_if, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import NETWORK, SECURITY_GROUP, VPC
from eks_teardown.tags import claims

_DELETE = Grant(("ec2:DeleteSecurityGroup",), ("ec2:security-group/*",))


class SecurityGroup(VpcPart):
    name = SECURITY_GROUP
    label = "security group"
    proof = "the mark; a claim; or no tags but GuardDuty's, in a VPC that is going"
    group = NETWORK
    unique = Unique.NAME_IN_VPC
    ignores_case = True
    terraform = (TerraformType("aws_security_group", plan_name="name", plan_scope=IN_VPC),)
    cloudformation = ("AWS::EC2::SecurityGroup",)
    stack_actions = ("ec2:DeleteSecurityGroup",)
    claims = (claims.EKS, claims.LOAD_BALANCING, claims.COMPUTE, claims.OWNED)
    created_by = ("CreateSecurityGroup",)
    id_prefix = "sg"
    listing = Listing("describe_security_groups", "SecurityGroups", "GroupId")
    may_use = (VPC, CLUSTER)  # a cluster takes its own group with it, held or not
    questions = (naming_templates,)
    reads = ("ec2:DescribeSecurityGroups",)
    grants = (*and_untagged(_DELETE), of_guardduty(_DELETE))

    def describe(self, reader: Lookup, item: Item) -> Resource:
        name, vpc = item["GroupName"], item.get("VpcId")
        resource = self.build(
            reader,
            item,
            note=name,
            unique_name=name,
            uses=refs(VPC, vpc),
            part_of=ref_if(VPC, vpc) if name == "default" else "",
        )
        pinned = reader.record.known_cluster
        if not resource.claim and pinned and pinned.security_group == resource.id:
            return replace(resource, claim=f"EKS made it for {reader.cluster}", controlled=True)
        # Kubernetes gives a classic load balancer's group no tag but the plain one.
        return (
            replace(resource, controlled=True) if resource.claim and name.startswith("k8s-elb-") else resource
        )

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        vpcs = (
            [within] if within else [v["VpcId"] for v in Vpc.listing.everything(reader) if v.get("IsDefault")]
        )
        items = (item for item in self.listing.everything(reader) if item.get("VpcId") in vpcs)
        return (self.describe(reader, item) for item in items if item["GroupName"].lower() == name)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("ec2", "delete_security_group", GroupId=resource.id)
