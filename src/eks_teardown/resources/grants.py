"""The shapes of grant that several kinds need."""

from collections.abc import Callable

from eks_teardown.config import Config
from eks_teardown.model import DataClass
from eks_teardown.resources.kind import Fence, Grant
from eks_teardown.tags.marks import Tags


def _scope_has_wildcard(config: Config) -> bool:
    """With one, IAM cannot read `kubernetes.io/cluster/NAME`: a condition's key takes no wildcard."""
    return any("*" in pattern for pattern in config.clusters)


def on_any(actions: tuple[str, ...], resources: tuple[str, ...], *more: Grant) -> Grant:
    """Grants a right to what may have no mark. `strict_fence` asks for the mark or a claim after all."""
    return Grant(actions, resources, Fence.CODE, narrowed=(Grant(actions, resources), *more))


def in_place_of_owned(grant: Grant, tags: Tags) -> Grant:
    """Grants the same rights by another tag, or by a name, in which IAM can read the cluster."""
    return Grant(
        grant.actions, grant.resources, Fence.CODE, tags, lambda c: grant.when(c) and _scope_has_wildcard(c)
    )


def opted_in(data_class: DataClass) -> Callable[[Config], bool]:
    return lambda config: config.deletes(data_class)


def opt_in_read(data_class: DataClass, *actions: str) -> Grant:
    """Reads that only deleting needs, so a role has them only with the opt-in."""
    return Grant(actions, ("*",), Fence.CODE, when=opted_in(data_class))


def to_delete_logs(prefix: str, *classes: DataClass) -> Grant:
    """Grants the right to delete the groups that AWS creates, with no tags, under a kind's `log_prefix`."""
    return Grant(
        ("logs:DeleteLogGroup",),
        (f"logs:log-group:{prefix.format(id='*')}*".replace("**", "*"),),
        Fence.CODE,
        when=lambda config: any(map(config.deletes, (DataClass.LOGS, *classes))) and not config.keep_logs,
    )
