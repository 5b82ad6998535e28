"""The schedule's cheap look at one name: is there a sign of a leak? The execution decides what is so."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from eks_teardown.aws import unless_gone
from eks_teardown.marks import Marks, Tags, marks_for
from eks_teardown.policy.expiry import why_expired
from eks_teardown.policy.gate import why_kept, why_unmarked
from eks_teardown.resources.eks.cluster import protection_of
from eks_teardown.resources.eks.nodegroup import FAILED_STATUSES
from eks_teardown.resources.marked_names import is_global
from eks_teardown.stages.context import Context


@dataclass(frozen=True)
class Sign:
    words: str
    digest: str  # changes when there is something new to do
    is_leak: bool  # leftovers with no cluster may be a run that has only begun


def sign_of(context: Context, name: str, marked: Mapping[str, Tags]) -> Sign | None:
    marks, now = Marks(name, context.config.tags), context.clock.now()
    marked = {
        arn: tags
        for arn, tags in marked.items()
        if arn.split(":")[2] != "eks" and not marks.hold_on(tags, now)  # the index is slow to forget EKS's
    }
    cluster = cluster_named(context, name)
    if cluster is None:
        others = (region for region in context.config.regions if region != context.aws.place.region)
        if marked and all(map(is_global, marked)) and any(cluster_named(context, name, at) for at in others):
            return None
        return _of_leftovers(context, name, marked, "marked resources have no cluster")

    tags = cluster.get("tags") or {}
    born, marks = cluster["createdAt"], marks_for(name, context.config, tags)
    if why_unmarked(marks, tags) or why_kept(name, marks.hold_on(tags, now, born), protection_of(cluster)):
        return None
    if why_expired(marks, tags, born, born, context.config, now):
        return _sign("the cluster has expired", [str(cluster["createdAt"])], is_leak=True)
    if failed := _failed_nodegroups(context, name):
        return _sign("a node group has failed", failed, is_leak=True)
    runs = (None, marks.run_of(tags))
    of_others = {
        arn: its for arn, its in marked.items() if marks.run_of(its) not in runs and not is_global(arn)
    }
    return _of_leftovers(context, name, of_others, "marked resources are another run's than the cluster")


def cluster_named(context: Context, name: str, region: str | None = None) -> Any:
    with unless_gone():
        return context.aws.call("eks", "describe_cluster", region=region, name=name)["cluster"]
    return None


def _failed_nodegroups(context: Context, name: str) -> list[str]:
    aws, failed = context.aws, []
    for group in aws.items("eks", "list_nodegroups", "nodegroups", clusterName=name):
        with unless_gone():
            item = aws.call("eks", "describe_nodegroup", clusterName=name, nodegroupName=group)["nodegroup"]
            if item["status"] in FAILED_STATUSES:
                failed.append(item["nodegroupArn"])
    return failed


def _of_leftovers(context: Context, name: str, things: Mapping[str, Tags], words: str) -> Sign | None:
    if not things:
        return None
    config, now = context.config, context.clock.now()
    expired = [
        f"expired {arn}"
        for arn, tags in things.items()
        if why_expired(Marks(name, config.tags), tags, None, None, config, now)
    ]
    return _sign(words, [*things, *expired], is_leak=bool(expired))


def _sign(words: str, facts: Iterable[str], is_leak: bool) -> Sign:
    return Sign(words, hashlib.sha256("\n".join(sorted(facts)).encode()).hexdigest()[:16], is_leak)
