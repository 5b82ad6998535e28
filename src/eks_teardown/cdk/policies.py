"""Attaching the plain documents of `permissions` to a role."""

from typing import Any

from aws_cdk import aws_iam as iam
from constructs import Construct

from eks_teardown.cdk.nag import accept, accept_wildcards
from eks_teardown.permissions.documents import (
    INLINE_POLICIES_SIZE,
    Document,
    Statement,
    document,
    role_policies,
    size_of,
)
from eks_teardown.permissions.wildcards import READS
from eks_teardown.values.names import Place

HERE = Place(account="${AWS::AccountId}", region="${AWS::Region}", partition="${AWS::Partition}")
_FOR_TOKENS = 1200  # the stack's own ARNs, which are longer once deployed, and CDK's policy for tracing


class Policies(Construct):
    """One inline policy, and the fence in managed ones. What overflows those goes inline too."""

    def __init__(
        self, scope: Construct, role: iam.IRole, *, plain: list[Statement], fence: list[Statement]
    ) -> None:
        super().__init__(scope, "Policies")
        roles = [role.role_name]
        room = INLINE_POLICIES_SIZE - _FOR_TOKENS - size_of(document(plain))
        policies, overflow = role_policies(fence, room)
        plain = [*plain, *overflow]
        inline = iam.CfnPolicy(
            self, "Use", policy_name="use", policy_document=_template_of(document(plain)), roles=roles
        )
        _accept_wildcards(
            inline, plain, "Reads span the account, to see what else uses a resource; keys are by prefix."
        )
        for number, policy in enumerate(policies, 1):
            managed = iam.CfnManagedPolicy(
                self, f"Delete{number}", policy_document=_template_of(policy), roles=roles
            )
            reason = "Ids are not known in advance: tags and name patterns limit these. See docs/security.md."
            _accept_wildcards(managed, policy["Statement"], reason)


def attach_afterwards(scope: Construct, name: str, roles: list[iam.IRole], needs: list[Statement]) -> None:
    """These are rights to something that itself depends on the roles' functions."""
    names, body = [role.role_name for role in roles], _template_of(document(needs))
    policy = iam.CfnPolicy(scope, name, policy_name=name.lower(), policy_document=body, roles=names)
    _accept_wildcards(policy, needs, "An execution's name is not known in advance.")


def _template_of(policy: Document) -> Document:
    return document(map(_substituted, policy["Statement"]))


def _substituted(value: Any) -> Any:
    """A condition may name the account, as an ARN does."""
    match value:
        case dict():
            return {key: _substituted(item) for key, item in value.items()}
        case list():
            return [_substituted(item) for item in value]
        case str() if "${AWS::" in value:
            return {"Fn::Sub": value}
    return value


def _accept_wildcards(scope: Construct, statements: list[Statement], reason: str) -> None:
    allowing = [one for one in statements if one["Effect"] == "Allow"]
    accept_wildcards(
        scope, sorted({arn for one in allowing for arn in one["Resource"] if "*" in arn}), reason
    )
    for read in sorted({action for one in allowing for action in one["Action"]}.intersection(READS)):
        accept(scope, f"IAM5[Action::{read}]", "IAM's size limits leave no room to spell these reads out.")
