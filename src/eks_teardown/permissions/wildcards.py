"""Wildcards that shorten a list of actions, where IAM's size limits leave no room to spell it out."""

from collections.abc import Callable
from fnmatch import fnmatchcase

from eks_teardown.permissions.documents import Statement

# Each matches only descriptions. `ec2:Describe*` would show a VPN connection's pre-shared keys,
# `lambda:List*` environment variables, and `ssm:Get*` values.
READS = (
    *(f"ec2:Describe{start}*" for start in ("Vpc", *"ILNSTEPRDAFK")),
    "elasticloadbalancing:Describe*",
    "rds:Describe*",
    "elasticache:Describe*",
    "elasticfilesystem:Describe*",
    "eks:List*",
    "eks:Describe*",
    "iam:List*",
    "events:List*",
    "route53:List*",
    "es:Describe*",
    "ecr:Describe*",
    "cloudformation:List*",
    "logs:Describe*",
    *(f"{service}:List*" for service in ("acm", "elasticache", "kms", "logs", "rds", "sqs")),
    "sqs:GetQueue*",
    "resource-groups:Get*",
    "iam:GetAccountAuth*",
    "iam:GetOpenID*",
    "s3:GetEncryption*",
    "autoscaling:DescribeAuto*",
    "lambda:GetEvent*",
    "lambda:ListEvent*",
)


def with_reads_shortened(
    statements: list[Statement], fit: Callable[[list[Statement]], bool]
) -> list[Statement]:
    """With as few of the wildcards as make them fit, or with all."""
    for wildcard in READS:
        if fit(statements):
            break
        statements = [_with(wildcard, one) if _is_plain_allow(one) else one for one in statements]
    return statements


def with_denials_widened(one: Statement) -> Statement:
    """Only for a role that is ours alone: on a CI job's, this would deny Terraform's own deletes too."""
    if one["Effect"] == "Deny":
        for service in {action.partition(":")[0] for action in one["Action"]}:
            one = _with(f"{service}:Delete*", one)
    return one


def _is_plain_allow(one: Statement) -> bool:
    return one["Effect"] == "Allow" and "Condition" not in one


def _with(wildcard: str, one: Statement) -> Statement:
    actions = {wildcard if fnmatchcase(action, wildcard) else action for action in one["Action"]}
    return one | {"Action": sorted(actions)}
