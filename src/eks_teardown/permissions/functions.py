"""What each function may do to the account's resources. The stack adds its own bucket, topic and logs."""

from contextlib import suppress

from eks_teardown.aws import history
from eks_teardown.config import Config
from eks_teardown.errors import BadInput
from eks_teardown.model import CLUSTER, NODEGROUP, Phase, Power
from eks_teardown.permissions.documents import (
    Statement,
    by_condition,
    fits_one_policy,
    managed_policies,
    statement,
)
from eks_teardown.permissions.fence import fenced, opt_in_reads, rights_of
from eks_teardown.permissions.wildcards import (
    with_denials_widened,
    with_log_groups_shortened,
    with_reads_shortened,
)
from eks_teardown.resources import marked_names
from eks_teardown.resources.eks import changes, parts, sign_ins
from eks_teardown.resources.eks.cluster import log_groups_of
from eks_teardown.resources.kind import Kind
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.undeleted.rows import rows
from eks_teardown.stages.delete import CLUSTER_PHASES, NODEGROUP_PHASES, SWEEP_PHASES
from eks_teardown.values.names import Place

DELETING = {"nodegroups": NODEGROUP_PHASES, "cluster": CLUSTER_PHASES, "sweep": SWEEP_PHASES}
READING = ("admit", *DELETING, "look_again", "verify")
INTAKE = "intake"
SCHEDULE = "schedule"
CUT_SHORT = "cut_short"
WEBHOOK = "webhook"


def reads_of(function: str, config: Config, place: Place, confirms: bool = True) -> list[Statement]:
    """No tag limits a read: under a tag condition, what is gone answers "denied" and not "not found"."""
    if function in (INTAKE, WEBHOOK):
        clusters = (place.arn("eks", f"cluster/{pattern}") for pattern in config.clusters)
        search = statement("Allow", ["eks:ListClusters", "tag:GetResources"], ["*"])
        return [statement("Allow", ["eks:DescribeCluster"], clusters), *[search] * config.has_generated_names]
    if function == SCHEDULE:
        of_eks = ("eks:ListClusters", "eks:DescribeCluster", "eks:ListNodegroups", "eks:DescribeNodegroup")
        return [statement("Allow", [*of_eks, history.READ, *marked_names.READS], ["*"])]
    if function in READING:
        in_doubt = reads_in_doubt(config, place) + (_to_confirm(place) if confirms else [])
        limited = [one for one in in_doubt if one["Resource"] != ["*"]]
        actions = [action for kind in kinds().values() for action in kind.reads]
        actions += (action for one in in_doubt if one not in limited for action in one["Action"])
        return [statement("Allow", actions, ["*"]), *limited]
    return []


def _to_confirm(place: Place) -> list[Statement]:
    """Allows reading what we do not delete. API Gateway has one action for all reads, so paths limit it."""
    rights = [row.action for row in rows().values()]
    listings = [f"arn:{place.partition}:apigateway:{place.region}::{path}" for _, path in rights if path]
    return [
        statement("Allow", (action for action, path in rights if not path), ["*"]),
        statement("Allow", (action for action, path in rights if path), listings),
    ]


def reads_in_doubt(config: Config, place: Place) -> list[Statement]:
    """Returns history, signs of life, and what each kind asks only about something that may go."""
    groups = (place.arn("logs", f"log-group:{log_groups_of(one)[0]}:*") for one in config.clusters)
    of_eks = (place.arn("eks", form.format(cluster=one)) for one in config.clusters for form in changes.ARNS)
    return [
        statement("Allow", [history.READ, *parts.READS_OF_ANY], ["*"]),
        statement("Allow", changes.READS, of_eks),
        statement("Allow", [sign_ins.READ], groups),
        *opt_in_reads(config, place),
    ]


def writes_of(function: str, config: Config, place: Place) -> list[Statement]:
    rights = rights_of(kinds_deleted_by(function, config), config)
    return [with_denials_widened(one) for one in fenced(rights, config, place)]


def plain_and_packed(function: str, config: Config, place: Place) -> tuple[list[Statement], list[Statement]]:
    """Returns the inline statements and the rest. A long scope makes some reads too big to be inline."""
    reads, writes = reads_of(function, config, place), writes_of(function, config, place)
    if fits_one_policy(reads):
        return reads, writes
    with suppress(BadInput):  # no read is widened while the managed policies have room
        managed_policies([*reads[1:], *writes])
        return reads[:1], [*reads[1:], *writes]
    plain, *scoped = with_reads_shortened(reads, fit=lambda _statements: False)
    return [plain], [with_log_groups_shortened(one) for one in by_condition([*scoped, *writes])]


def kinds_deleted_by(function: str, config: Config) -> list[Kind]:
    phases = DELETING.get(function, ())
    its_own = [kind for kind in kinds().values() if any(phase in phases for phase in kind.phases)]
    if config.mode is Power.FINISH:
        return its_own + [
            kind for kind in kinds().values() if kind.beside_cluster and Phase.CLUSTER in phases
        ]
    if config.mode is Power.UNBLOCK and Phase.LEFTOVER not in phases:
        return [kind for kind in its_own if kind.name in (NODEGROUP, CLUSTER) or Phase.EARLY in kind.phases]
    return []
