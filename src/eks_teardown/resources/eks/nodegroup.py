from eks_teardown.model import NODEGROUP, Issue, Ref, Resource
from eks_teardown.resources import names
from eks_teardown.resources.eks.attached import Attached
from eks_teardown.resources.kind import (
    IN_CLUSTER,
    Fence,
    Grant,
    Item,
    TerraformType,
    aws_command,
    name_in,
    ref_if,
    refs,
)
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.states import States
from eks_teardown.tags.claims import NODEGROUP_OF
from eks_teardown.tags.marks import Tags

FAILED_STATUSES = ("CREATE_FAILED", "DELETE_FAILED")
# With these codes, EKS names a resource of the node group's own that it could not remove.
_PARTS_IN_ISSUES = {
    "Ec2SecurityGroupDeletionFailure": names.SECURITY_GROUP,
    "AutoScalingGroupInvalidConfiguration": names.SCALING_GROUP,
}


class Nodegroup(Attached):
    name = NODEGROUP
    label = "node group"
    terraform = (
        TerraformType(
            "aws_eks_node_group",
            None,
            attributes=("node_role_arn", "subnet_ids.*", "launch_template.*.id"),
            plan_name="node_group_name",
            plan_scope=IN_CLUSTER,
        ),
    )
    cloudformation = ("AWS::EKS::Nodegroup",)
    stack_actions = ("eks:DeleteNodegroup",)
    states = States(
        "eks:Nodegroup.status",
        delete=("ACTIVE",),
        wait=("CREATING", "UPDATING"),
        lasting=("DEGRADED", *FAILED_STATUSES),
        leaving=("DELETING",),
    )
    reads = ("eks:ListNodegroups", "eks:DescribeNodegroup")
    grants = (Grant(("eks:DeleteNodegroup",), ("eks:nodegroup/{cluster}/*/*",), Fence.NAME),)

    def names(self, reader: Lookup) -> list[str]:
        return reader.aws.items("eks", "list_nodegroups", "nodegroups", clusterName=reader.cluster)

    def read(self, reader: Lookup, identifier: str) -> Resource:
        reply = reader.aws.call(
            "eks", "describe_nodegroup", clusterName=reader.cluster, nodegroupName=identifier
        )
        item = reply["nodegroup"]
        issues = tuple(
            Issue(
                identifier, item["status"], i["code"], i.get("message", ""), tuple(i.get("resourceIds", ()))
            )
            for i in item.get("health", {}).get("issues", ())
        )
        where = ("--cluster-name", reader.cluster, "--nodegroup-name", identifier)
        return self.attached(
            reader,
            identifier,
            item,
            nodegroup_footing(item),
            arn=item["nodegroupArn"],
            unique_id=item["nodegroupArn"],
            issues=issues,
            failed=item["status"] in FAILED_STATUSES,
            parts=_parts_of(item, issues),
            remedy=aws_command(reader, "eks", "describe-nodegroup", *where, "--query", "nodegroup.health"),
        )

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("eks", "delete_nodegroup", clusterName=reader.cluster, nodegroupName=resource.id)


def nodegroup_footing(item: Item) -> tuple[Ref, ...]:
    return (
        *refs(names.ROLE, name_in(item.get("nodeRole"))),
        *refs(names.SUBNET, *item.get("subnets", ())),
        *refs(names.LAUNCH_TEMPLATE, (item.get("launchTemplate") or {}).get("id")),
    )


def nodegroup_named_in(tags: Tags, reader: Lookup) -> Ref:
    """Returns the node group of our cluster that EKS made a resource for, or nothing."""
    return (
        ref_if(NODEGROUP, tags.get("eks:nodegroup-name")) if NODEGROUP_OF.is_on(tags, reader.cluster) else ""
    )


def _parts_of(item: Item, issues: tuple[Issue, ...]) -> tuple[Ref, ...]:
    made = item.get("resources") or {}
    parts = [
        *refs(names.SCALING_GROUP, *(group.get("name") for group in made.get("autoScalingGroups", ()))),
        *refs(names.SECURITY_GROUP, made.get("remoteAccessSecurityGroup")),
        *refs(names.INSTANCE_PROFILE, f"eks-{name_in(item['nodegroupArn'])}"),
    ]
    # Issues of the failed create stay in the list, so the cause may be anywhere in it.
    for issue in issues:
        if kind := _PARTS_IN_ISSUES.get(issue.code):
            parts += refs(kind, *issue.resource_ids)
    return tuple(dict.fromkeys(parts))
