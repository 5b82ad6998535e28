"""Users are never deleted, and the tag index does not list them. A marked one must still be named."""

import shlex
from collections.abc import Iterable

from eks_teardown.model import Resource
from eks_teardown.resources.iam.base import IamKind, every
from eks_teardown.resources.kind import TerraformType, tags_of
from eks_teardown.resources.reader import Reader


class User(IamKind):
    name = "iam:user"
    label = "user"
    proof = "never deleted"
    group = ""  # nothing of a run stands on a user
    terraform = (TerraformType("aws_iam_user", None, plan_name="name"),)
    reads = ("iam:GetAccountAuthorizationDetails",)

    def find(self, reader: Reader) -> Iterable[Resource]:
        for item in every(reader, "User"):
            yield self.resource(
                reader,
                item["UserName"],
                tags_of(item.get("Tags")),
                arn=item["Arn"],
                unique_id=item["UserId"],
                created=item.get("CreateDate"),
                spared="we do not delete users",
                remedy=shlex.join(["aws", "iam", "get-user", "--user-name", item["UserName"]]),
            )

    def holders_of(self, reader: Reader, name: str, within: str) -> Iterable[Resource]:
        return (user for user in self.find(reader) if user.id.lower() == name)
