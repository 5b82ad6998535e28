"""Users are never deleted, and the tag index does not list them. A marked one must still be named."""

from collections.abc import Iterable
from functools import partial

from eks_teardown.model import Resource
from eks_teardown.resources.delete_commands import command
from eks_teardown.resources.iam.base import IamKind, every
from eks_teardown.resources.kind import Item, TerraformType, tags_of
from eks_teardown.resources.lookup import Lookup


class User(IamKind):
    name = "iam:user"
    label = "user"
    proof = "never deleted"
    group = ""  # nothing of a run stands on a user
    terraform = (TerraformType("aws_iam_user", None, plan_name="name"),)
    reads = ("iam:GetAccountAuthorizationDetails",)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        for item in every(reader, "User"):
            yield self.resource(
                reader,
                item["UserName"],
                tags_of(item.get("Tags")),
                arn=item["Arn"],
                unique_id=item["UserId"],
                created=item.get("CreateDate"),
                spared="we do not delete users",
                remedy=command("iam", "GetUser", UserName=item["UserName"]),
                delete_command=_delete_command(item),
            )

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return (user for user in self.find(reader) if user.id.lower() == name)


def _delete_command(item: Item) -> str:
    """IAM refuses while a user has keys, policies or groups. We do not list keys, so the command does."""
    for_user = partial(command, "iam", UserName=item["UserName"])
    keys = for_user("ListAccessKeys", Query="AccessKeyMetadata[].[AccessKeyId]", Output="text")
    steps = (
        f"{keys} | xargs -I KEY% {for_user('DeleteAccessKey', AccessKeyId='KEY%')}",
        *(
            for_user("DetachUserPolicy", PolicyArn=p["PolicyArn"])
            for p in item.get("AttachedManagedPolicies", ())
        ),
        *(for_user("DeleteUserPolicy", PolicyName=p["PolicyName"]) for p in item.get("UserPolicyList", ())),
        *(for_user("RemoveUserFromGroup", GroupName=group) for group in item.get("GroupList", ())),
        for_user("DeleteUser"),
    )
    return " && ".join(steps)
