"""Resource groups. Deleting one leaves its members."""

from eks_teardown.model import Resource
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Grant, TerraformType, Unique, aws_command
from eks_teardown.resources.lookup import Lookup

_SERVICE = "resource-groups"


class ResourceGroup(Indexed):
    name = "resource-groups:group"
    label = "resource group"
    terraform = (TerraformType("aws_resourcegroups_group", "arn", plan_name="name"),)
    cloudformation = ("AWS::ResourceGroups::Group",)
    unique = Unique.ID
    not_found = ("NotFoundException",)
    reads = ("resource-groups:GetGroup", "resource-groups:GetTags", "tag:GetResources")
    grants = (Grant(("resource-groups:DeleteGroup",), ("resource-groups:group/*",)),)
    stack_actions = ("resource-groups:DeleteGroup",)

    def read(self, reader: Lookup, identifier: str) -> Resource:
        item = reader.aws.call(_SERVICE, "get_group", Group=self.arn_of(reader, identifier))["Group"]
        arn = item["GroupArn"]
        return self.resource(
            reader,
            identifier,
            reader.aws.call(_SERVICE, "get_tags", Arn=arn).get("Tags", {}),
            arn=arn,
            remedy=aws_command(reader, _SERVICE, "get-group", "--group", arn),
        )

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call(_SERVICE, "delete_group", Group=resource.arn)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn(_SERVICE, f"group/{identifier}")
