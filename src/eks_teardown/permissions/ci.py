"""What a CI job's role needs for `check`, `destroy` and `run-over`, beside Terraform's own rights."""

from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.config import Config
from eks_teardown.deployment import STACK_NAME, STACK_SET_PREFIX
from eks_teardown.model import CLUSTER, Power
from eks_teardown.permissions.documents import Statement, by_condition, fits_one_policy, statement
from eks_teardown.permissions.fence import fenced, rights_of
from eks_teardown.permissions.functions import DELETING, SCHEDULE, kinds_deleted_by, reads_of
from eks_teardown.permissions.wildcards import is_covered, with_no_limit_by_type, with_reads_shortened
from eks_teardown.resources.eks import changes
from eks_teardown.tags.marks import PROTECTED
from eks_teardown.values.names import Place

# The tagging API also needs the service's own right. Terraform has it, but perhaps in a role of its own.
# Left out are s3:PutBucketTagging and Route 53's, which IAM cannot limit to one key.
_TAGGING = (
    "acm:AddTagsToCertificate",
    "autoscaling:CreateOrUpdateTags",
    "ec2:CreateTags",
    "elasticache:AddTagsToResource",
    "elasticloadbalancing:AddTags",
    "es:AddTags",
    *(f"iam:Tag{what}" for what in ("InstanceProfile", "OpenIDConnectProvider", "Policy", "Role", "User")),
    "rds:AddTagsToResource",
    "resource-groups:Tag",
    "sqs:TagQueue",
    "ssm:AddTagsToResource",
    *(
        f"{service}:TagResource"
        for service in (
            "cloudwatch",
            "dynamodb",
            "ecr",
            "eks",
            "elasticfilesystem",
            "events",
            "kms",
            "lambda",
            "logs",
            "secretsmanager",
            "sns",
        )
    ),
)


def ci_statements(
    config: Config, place: Place, event_source: str, finish: bool, machine: str | None
) -> list[Statement]:
    config = replace(config, mode=Power.FINISH if finish else Power.UNBLOCK)
    kinds = {kind.name: kind for function in DELETING for kind in kinds_deleted_by(function, config)}
    if not finish:
        del kinds[CLUSTER]  # that is left to Terraform's next attempt
    bus = place.arn("events", "event-bus/default")
    statements = [
        *reads_of("verify", config, place, confirms=False),  # Terraform can read what it creates
        *fenced(rights_of(kinds.values(), config), config, place),
        statement("Allow", ["events:PutEvents"], [bus], {"StringEquals": {"events:source": event_source}}),
        _to_hold(["tag:TagResources"], config),
    ]
    if finish:
        statements.append(
            _to_hold(_TAGGING, config, {f"aws:ResourceTag/{config.tags.mark}": config.clusters})
        )
        statements.append(_to_read_the_table(place))
    if machine:
        executions = f"{machine.replace(':stateMachine:', ':execution:')}:*"
        statements.append(
            statement("Allow", ["states:StartExecution", "states:DescribeExecution"], [machine, executions])
        )
    # One document is far easier to paste than two.
    brief = with_reads_shortened(by_condition(statements), fits_one_policy)
    return brief if fits_one_policy(brief) else statements


def _to_hold(
    actions: Iterable[str], config: Config, also: dict[str, Iterable[str]] | None = None
) -> Statement:
    """Allow only the hold that `destroy` places on what has prevent_destroy. It cannot write the mark."""
    like = {f"aws:RequestTag/{config.tags.hold}": [f"{PROTECTED}*"], **(also or {})}
    condition = {
        "StringLike": {key: list(values) for key, values in like.items()},
        "ForAllValues:StringEquals": {"aws:TagKeys": [config.tags.hold]},
    }
    return statement("Allow", actions, ["*"], condition)


def read_only_statements(config: Config, place: Place) -> list[Statement]:
    """These serve `scan`, `plan` and `check`, for any cluster in any region."""
    reads = [*reads_of("verify", config, place), *reads_of(SCHEDULE, config, place)]
    reads = with_no_limit_by_type([*reads, statement("Allow", changes.READS, ["*"])])
    statements = [*(one for one in reads if not is_covered(one, reads)), _to_read_the_table(place)]
    return with_reads_shortened(statements, fits_one_policy)


def _to_read_the_table(place: Place) -> Statement:
    """Commands obey a deployed stack's pause and signs of life."""
    tables = [place.arn("dynamodb", f"table/{prefix}{STACK_NAME}*") for prefix in ("", STACK_SET_PREFIX)]
    return statement("Allow", ["dynamodb:GetItem"], tables)
