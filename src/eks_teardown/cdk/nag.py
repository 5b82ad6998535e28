"""Accepting one of cdk-nag's findings, with the reason beside the resource that causes it."""

from collections.abc import Iterable
from typing import Any

from aws_cdk import Acknowledgment, Stack, Validations
from constructs import Construct


def accept(scope: Construct, rule: str, reason: str) -> None:
    Validations.of(scope).acknowledge(Acknowledgment(id=f"AwsSolutions-{rule}", reason=reason))


def accept_wildcards(scope: Construct, arns: Iterable[str], reason: str) -> None:
    """Each ARN is a finding of its own."""
    for arn in Stack.of(scope).resolve(list(arns)):
        accept(scope, f"IAM5[Resource::{_as_nag_writes(arn)}]", reason)


def _as_nag_writes(value: Any) -> str:
    match value:
        case {"Fn::Join": [glue, parts]}:
            return str(glue).join(map(_as_nag_writes, parts))
        case {"Fn::GetAtt": [resource, attribute]}:
            return f"<{resource}.{attribute}>"
        case {"Ref": name}:
            return f"<{name}>"
    return str(value).replace("${", "<").replace("}", ">")
