from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.model import CLUSTER, NODEGROUP, Resource
from eks_teardown.resources.ec2.base import WITH_MANAGED, Ec2Kind, Listing
from eks_teardown.resources.ec2.template_users import groups_named_by
from eks_teardown.resources.eks.nodegroup import nodegroup_named_in
from eks_teardown.resources.kind import Grant, Item, TerraformType, Unique, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import (
    INSTANCE_PROFILE,
    KEY_PAIR,
    LAUNCH_TEMPLATE,
    PLACEMENT_GROUP,
    SECURITY_GROUP,
)
from eks_teardown.tags import claims


class LaunchTemplate(Ec2Kind):
    name = LAUNCH_TEMPLATE
    label = "launch template"
    proof = "the mark or a claim"
    unique = Unique.NAME
    terraform = (TerraformType("aws_launch_template", plan_name="name"),)
    cloudformation = ("AWS::EC2::LaunchTemplate",)
    stack_actions = ("ec2:DeleteLaunchTemplate",)
    claims = (claims.COMPUTE, claims.KARPENTER, claims.NODEGROUP_OF, claims.OWNED)
    id_prefix = "lt"
    listing = Listing(
        "describe_launch_templates", "LaunchTemplates", "LaunchTemplateId", page_size=200, params=WITH_MANAGED
    )
    may_use = (SECURITY_GROUP, INSTANCE_PROFILE, KEY_PAIR, PLACEMENT_GROUP)
    taken_by = (NODEGROUP, CLUSTER)
    reads = ("ec2:DescribeLaunchTemplates", "ec2:DescribeLaunchTemplateVersions")
    grants = (Grant(("ec2:DeleteLaunchTemplate",), ("ec2:launch-template/*",)),)

    def describe(self, reader: Lookup, item: Item) -> Resource:
        template = self.build(
            reader,
            item,
            created=item.get("CreateTime"),
            note=item.get("LaunchTemplateName"),
            unique_name=item.get("LaunchTemplateName"),
            part_of=nodegroup_named_in(tags_of(item.get("Tags")), reader),
            lingers=item.get("Operator", {}).get("Managed"),
        )
        if not template.claim or template.controlled or reader.marks.borne_by(template.tags):
            return template
        # Anyone can type its claim. Not as `uses`, since a template that stays in doubt keeps no group.
        return replace(template, facts={"security_groups": groups_named_by(reader, template.id)})

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        items = self.listing.everything(reader)
        return (self.describe(reader, item) for item in items if item.get("LaunchTemplateName") == name)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("ec2", "delete_launch_template", LaunchTemplateId=resource.id)
