"""The clusters that have had the name, from AWS, the inventory and history."""

from dataclasses import replace
from datetime import datetime

from eks_teardown.evidence import Actor, KnownCluster
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.graph import Graph
from eks_teardown.values.times import ROUNDING


def known_clusters(case: Case, graph: Graph) -> list[KnownCluster]:
    """Returns them with the newest first."""
    known = list(case.survey.evidence.clusters)
    for cluster in filter(None, (case.record.known_cluster, case.live)):
        if created := cluster.created:
            same = [one for one in known if abs(one.created - created) <= ROUNDING]
            uses = {*cluster.uses, *(used for one in same for used in one.uses)}
            uses |= graph.needed_by([cluster, *case.attached]) if cluster is case.live else set()
            seen = KnownCluster(created, (*sorted(uses),), cluster.vpc, cluster.issuer, case.run_of(cluster))
            creator = case.survey.evidence.creator_of(created)
            known = [*(one for one in known if one not in same), replace(seen, creator=creator)]
    return sorted(known, key=lambda cluster: cluster.created, reverse=True)


def was_at_work(cluster: KnownCluster, time: datetime, case: Case) -> bool:
    """Returns True if the cluster's run could have made something at that time."""
    limit = case.max_runtime
    return cluster.created - limit <= time <= (cluster.deleted or cluster.created + limit)


def is_the_pipeline(actor: Actor, case: Case) -> bool:
    """Returns True for those who create clusters of this name, and for the job that we run in."""
    evidence = case.survey.evidence
    caller = evidence.caller if evidence.caller and not evidence.caller.is_person else None
    known = (caller, *(cluster.creator for cluster in evidence.clusters))
    return bool(actor.arn) and any(one and one.arn == actor.arn for one in known)
