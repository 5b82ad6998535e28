"""Rules that name another group. Groups that name each other can go only once these have."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from eks_teardown.model import NODEGROUP, Phase, Resource, ref
from eks_teardown.resources.ec2.base import Ec2Kind, Listing
from eks_teardown.resources.grants import on_any
from eks_teardown.resources.kind import Fence, Grant, Item, TerraformType, aws_command, refs
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import SECURITY_GROUP
from eks_teardown.tags import claims

_ID = "security_group_rule_id"
_GROUPS = ("ec2:security-group/*",)
_REVOKES = ("ec2:RevokeSecurityGroupIngress", "ec2:RevokeSecurityGroupEgress")


class SecurityGroupRule(Ec2Kind):
    name = "ec2:security-group-rule"
    label = "security group rule"
    proof = "its group is going; the mark; or it is in the run's group and names a node group's own group"
    terraform = tuple(
        TerraformType(name, attributes=(_ID,), is_part=True)
        for name in (
            "aws_security_group_rule",
            "aws_vpc_security_group_egress_rule",
            "aws_vpc_security_group_ingress_rule",
        )
    )
    cloudformation = ("AWS::EC2::SecurityGroupEgress", "AWS::EC2::SecurityGroupIngress")
    phases = (Phase.LEFTOVER, Phase.EARLY)
    id_prefix = "sgr"
    listing = Listing("describe_security_group_rules", "SecurityGroupRules", "SecurityGroupRuleId")
    may_use = (SECURITY_GROUP,)
    reads = ("ec2:DescribeSecurityGroupRules",)
    # IAM judges a revoke by the group, and a VPC's default group has no tag.
    grants = (on_any(_REVOKES, _GROUPS, Grant(_REVOKES, _GROUPS, Fence.NAME, {claims.EKS.key: "{cluster}"})),)
    stack_actions = _REVOKES

    def find(self, reader: Lookup) -> Iterable[Resource]:
        groups = {group.ref: group for group in reader.of(SECURITY_GROUP)}
        of_nodegroups = {part for nodegroup in reader.of(NODEGROUP) for part in nodegroup.parts}
        for rule in super().find(reader):
            owner, *named = rule.uses
            group = groups.get(owner)
            group_is_ours = group is not None and reader.may_be_ours(group)
            vpc = group.vpc if group else ""
            if named and named[0] in of_nodegroups:
                # The node group cannot go until this has. Anyone else's goes only if its own group is going.
                is_ours = group_is_ours or owner in of_nodegroups
                yield replace(rule, vpc=vpc, follows=rule.uses if is_ours else (owner,), phase=Phase.EARLY)
            elif (
                named or reader.marks.holds_in(rule.tags) or (reader.may_be_ours(rule) and not group_is_ours)
            ):
                yield replace(rule, vpc=vpc)

    def describe(self, reader: Lookup, item: Item) -> Resource:
        owner, other = item["GroupId"], item.get("ReferencedGroupInfo")
        named = None if other is None else other["GroupId"]
        revoke = f"revoke-security-group-{'egress' if item['IsEgress'] else 'ingress'}"
        ids = ("--group-id", owner, "--security-group-rule-ids", item["SecurityGroupRuleId"])
        return self.build(
            reader,
            item,
            note=f"in security group {owner}",
            uses=refs(SECURITY_GROUP, owner, named if named != owner else None),
            follows=(ref(SECURITY_GROUP, owner),),
            only_a_link=True,
            facts={"group": owner, "egress": item["IsEgress"]},
            remedy=aws_command(reader, "ec2", revoke, *ids),
        )

    def named_in_state(self, its_type: TerraformType, get: Callable[[str], str]) -> tuple[str, str]:
        """The older type's own id is a hash."""
        return get(_ID), ""

    def delete(self, reader: Lookup, resource: Resource) -> None:
        operation = f"revoke_security_group_{'egress' if resource.facts['egress'] else 'ingress'}"
        reader.aws.call("ec2", operation, GroupId=resource.facts["group"], SecurityGroupRuleIds=[resource.id])
