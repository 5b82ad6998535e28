from eks_teardown.model import Resource
from eks_teardown.resources.ec2.base import Listing
from eks_teardown.resources.ec2.indexed import NamedEc2Kind
from eks_teardown.resources.ec2.template_users import naming_templates
from eks_teardown.resources.kind import Grant, Item, TerraformType
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY_PAIR


class KeyPair(NamedEc2Kind):
    name = KEY_PAIR
    label = "key pair"
    terraform = (TerraformType("aws_key_pair", unique_id="key_pair_id", plan_name="key_name"),)
    cloudformation = ("AWS::EC2::KeyPair",)
    id_prefix = "key"
    name_key = "KeyName"
    listing = Listing("describe_key_pairs", "KeyPairs", "KeyPairId", page_size=None)
    questions = (naming_templates,)
    reads = ("ec2:DescribeKeyPairs", "tag:GetResources")
    grants = (Grant(("ec2:DeleteKeyPair",), ("ec2:key-pair/*",)),)
    stack_actions = ("ec2:DeleteKeyPair",)

    def describe(self, reader: Lookup, item: Item) -> Resource:
        return self.build(reader, item, created=item.get("CreateTime"))

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("ec2", "delete_key_pair", KeyPairId=resource.unique_id)
