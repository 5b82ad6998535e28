"""Wildcards that shorten a list of actions, where IAM's size limits leave no room to spell it out."""

from collections.abc import Callable
from fnmatch import fnmatchcase

from eks_teardown.permissions.documents import Statement, statement
from eks_teardown.resources.kind import Fence
from eks_teardown.resources.registry import kinds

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
    *("ec2:DescribeM*", "ec2:GetManaged*", "s3:GetBucket*", "s3:GetReplication*"),
    *("sns:ListSub*", "sns:ListTag*", "sns:GetSub*", "sns:GetTopic*"),
    *(f"{service}:List*" for service in ("cloudwatch", "ecr", "secretsmanager")),
    "iam:Get*",
)


def with_reads_shortened(
    statements: list[Statement], fit: Callable[[list[Statement]], bool]
) -> list[Statement]:
    """It uses as few of the wildcards as make them fit, or else all."""
    if not fit(statements):
        statements = with_no_limit_by_type(statements)
    for wildcard in READS:
        if fit(statements):
            break
        statements = [_with(wildcard, one) if _is_plain_allow(one) else one for one in statements]
        statements = [one for one in statements if not is_covered(one, statements)]
    return statements


def is_covered(one: Statement, others: list[Statement]) -> bool:
    """Returns True if it allows on some resources only what a wildcard now allows on all."""
    unlimited = (other for other in others if _is_plain_allow(other) and other["Resource"] == ["*"])
    patterns = [action for other in unlimited for action in other["Action"]]
    is_limited = _is_plain_allow(one) and one["Resource"] != ["*"]
    return is_limited and all(any(fnmatchcase(its, pattern) for pattern in patterns) for its in one["Action"])


def with_denials_widened(one: Statement) -> Statement:
    """Use it only on a role that is ours alone: on a CI job's, it would deny Terraform's own deletes too."""
    if one["Effect"] == "Deny":
        for service in {action.partition(":")[0] for action in one["Action"]}:
            one = _with(f"{service}:Delete*", one)
    return one


def with_log_groups_shortened(one: Statement) -> Statement:
    """A log group's ARN has two forms, and one pattern covers both."""
    arns = set(one["Resource"])
    twice = {arn for arn in arns if ":log-group:" in arn and f"{arn}:*" in arns}
    rest = arns - twice - {f"{arn}:*" for arn in twice}
    return one | {"Resource": sorted(rest | {f"{arn}*" for arn in twice})}


def with_no_limit_by_type(statements: list[Statement]) -> list[Statement]:
    """Of all limits, it costs least to drop one that allows a read on every resource of its type here."""
    grants = (one for kind in kinds().values() for one in kind.read_grants if one.fence is Fence.CODE)
    by_type = {action for grant in grants for action in grant.actions}
    plain = list(filter(_is_plain_allow, statements))
    joined = [one for one in plain if one["Resource"] == ["*"] or by_type.issuperset(one["Action"])]
    actions = [action for one in joined for action in one["Action"]]
    return [statement("Allow", actions, ["*"]), *(one for one in statements if one not in joined)]


def _is_plain_allow(one: Statement) -> bool:
    return one["Effect"] == "Allow" and "Condition" not in one


def _with(wildcard: str, one: Statement) -> Statement:
    actions = {wildcard if fnmatchcase(action, wildcard) else action for action in one["Action"]}
    return one | {"Action": sorted(actions)}
