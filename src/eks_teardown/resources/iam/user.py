"""Users, with their access keys, policies and memberships. The tag index does not list them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from eks_teardown import model
from eks_teardown.aws.calls import client_error, unless_gone
from eks_teardown.evidence import Use
from eks_teardown.model import Ref, Resource, ref
from eks_teardown.resources.delete_commands import command
from eks_teardown.resources.iam.base import IamKind, every
from eks_teardown.resources.kind import Fence, Grant, Item, TerraformType, ref_if, refs, reverse, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import POLICY, USER

# A person's, or we cannot tell when they were last used. IAM would refuse the delete, but only at its end.
_OTHER_CREDENTIALS = {
    "MFA device": ("list_mfa_devices", "MFADevices"),
    "SSH key": ("list_ssh_public_keys", "SSHPublicKeys"),
    "signing certificate": ("list_signing_certificates", "Certificates"),
    "service credential": ("list_service_specific_credentials", "ServiceSpecificCredentials"),
}
_DELETE = ("iam:DeleteUser", "iam:DeleteAccessKey", "iam:DeleteUserPolicy", "iam:DetachUserPolicy")
_PARTS = ("access_key", "user_group_membership", "user_login_profile")


@reverse(
    "iam:GetLoginProfile",
    "iam:ListMFADevices",
    "iam:ListSSHPublicKeys",
    "iam:ListSigningCertificates",
    "iam:ListServiceSpecificCredentials",
)
def _holders(reader: Lookup, user: Resource) -> Iterable[model.User]:
    held = _other_credentials(reader, user.id)
    return (model.User(ref("holder", f"of its {one}"), "we never remove") for one in held)


class User(IamKind):
    name = USER
    label = "user"
    proof = "the mark, if it has no credential but access keys, and none of those was used after its run"
    group = ""  # nothing of a run stands on a user
    terraform = (
        TerraformType("aws_iam_user", unique_id="unique_id", plan_name="name"),
        *(TerraformType(f"aws_iam_{part}", None, attributes=("user",), is_part=True) for part in _PARTS),
    )
    cloudformation = ("AWS::IAM::User",)
    created_by = ("CreateUser",)
    may_use = (POLICY,)
    questions = (_holders,)
    reads = (
        "iam:GetAccountAuthorizationDetails",
        "iam:GetAccessKeyLastUsed",
        "iam:GetUser",
        "iam:ListAccessKeys",
        "iam:ListAttachedUserPolicies",
        "iam:ListGroupsForUser",
        "iam:ListUserPolicies",
    )
    grants = (
        Grant(_DELETE, ("iam:user/*",)),
        Grant(("iam:RemoveUserFromGroup",), ("iam:group/*",), Fence.CODE),  # IAM sees only the group
    )
    stack_actions = _DELETE

    def find(self, reader: Lookup) -> Iterable[Resource]:
        return (self._describe(reader, item) for item in every(reader, "User"))

    def read(self, reader: Lookup, identifier: str) -> Resource:
        return self._describe(reader, reader.aws.call("iam", "get_user", UserName=identifier)["User"])

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return (user for user in self.find(reader) if user.id.lower() == name)

    def last_use(self, reader: Lookup, resource: Resource) -> Use | None:
        return max(_uses_of_keys(reader, resource.id), key=lambda use: use.time, default=None)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        """Its keys go last, as they alone cannot be put back if AWS refuses a step."""
        for held in _other_credentials(reader, resource.id):  # someone may have added one since we asked
            raise client_error("DeleteUser", "DeleteConflict", f"someone has its {held}")
        listed = partial(reader.aws.items, "iam", UserName=resource.id)

        def remove(operation: str, **part: str) -> None:
            with unless_gone():
                reader.aws.call("iam", operation, UserName=resource.id, **part)

        for group in listed("list_groups_for_user", "Groups"):
            remove("remove_user_from_group", GroupName=group["GroupName"])
        for policy in listed("list_attached_user_policies", "AttachedPolicies"):
            remove("detach_user_policy", PolicyArn=policy["PolicyArn"])
        for name in listed("list_user_policies", "PolicyNames"):
            remove("delete_user_policy", PolicyName=name)
        for key in listed("list_access_keys", "AccessKeyMetadata"):
            remove("delete_access_key", AccessKeyId=key["AccessKeyId"])
        reader.aws.call("iam", "delete_user", UserName=resource.id)

    def content_in_state(self, get: Callable[[str], str]) -> tuple[Ref, str]:
        return ref_if(USER, get("user")), get("id")

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        policies = (policy["PolicyArn"] for policy in item.get("AttachedManagedPolicies", ()))
        boundary = item.get("PermissionsBoundary", {}).get("PermissionsBoundaryArn")
        return self.resource(
            reader,
            item["UserName"],
            tags_of(item.get("Tags")),
            arn=item["Arn"],
            unique_id=item["UserId"],
            created=item.get("CreateDate"),
            uses=refs(POLICY, *policies, boundary),
            facts={"unseen_users": True},
            remedy=command("iam", "ListAccessKeys", UserName=item["UserName"]),
        )


def _other_credentials(reader: Lookup, name: str) -> Iterator[str]:
    with unless_gone():  # as IAM answers where there is none
        reader.aws.call("iam", "get_login_profile", UserName=name)
        yield "console password"
    for credential, (operation, key) in _OTHER_CREDENTIALS.items():
        if reader.aws.items("iam", operation, key, UserName=name):
            yield credential


def _uses_of_keys(reader: Lookup, name: str) -> Iterator[Use]:
    """Whoever has just made a key is about to use it. To deactivate one says that it may go."""
    for key in reader.aws.items("iam", "list_access_keys", "AccessKeyMetadata", UserName=name):
        if key.get("Status") != "Inactive":
            reply = reader.aws.call("iam", "get_access_key_last_used", AccessKeyId=key["AccessKeyId"])
            time = reply["AccessKeyLastUsed"].get("LastUsedDate") or key["CreateDate"]
            yield Use(time, credential=f"the key {key['AccessKeyId']} (deactivate that if it may go)")
