"""The surroundings of what has only a claim. A claim names the cluster but not the run, so they must say."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.clusters import known_clusters, was_at_work
from eks_teardown.policy.facts.graph import Graph
from eks_teardown.policy.facts.ownerless import is_being_built, ownerless_among
from eks_teardown.policy.facts.proof import is_declared, is_own_vpc
from eks_teardown.policy.facts.ties import Ties, is_ours_alone, is_under_our_own, our_groups_of
from eks_teardown.tags import claims
from eks_teardown.values.times import ROUNDING


class Whereabouts(Enum):
    OWN_VPC = auto()
    NAMED = auto()  # AWS or eksctl named it after the cluster, so its place and age do not matter
    WITH_THE_CLUSTER = auto()  # in the shared VPC where the cluster ran, or in no VPC
    OUTSIDE = auto()  # the cluster's VPC
    WITH_A_NEIGHBOUR = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Claims:
    whereabouts: Mapping[Ref, Whereabouts] = field(default_factory=dict)  # of all that has only a claim
    where_it_ran: frozenset[Ref] = frozenset()  # the VPCs that hold something of the run's
    servers: tuple[Resource, ...] = ()  # those that send traffic to targets
    ended_vpcs: frozenset[Ref] = frozenset()  # the own VPCs of runs that are over
    living_vpcs: frozenset[Ref] = frozenset()  # those with the tag of a run that is not
    ownerless: frozenset[Ref] = frozenset()
    self_managed: frozenset[Ref] = frozenset()  # a past cluster's own nodes, on nothing of a living run's
    is_being_built: bool = False  # an apply is under way, which may yet ask for a name
    some_run_has_ended: bool = False


def claims_in(
    case: Case, proofs: Collection[Ref], graph: Graph, ties: Ties, ended: Collection[Ref]
) -> Claims:
    """`ended` has the declared resources whose run is over."""
    proved = [resource for resource in graph.seen(proofs) if resource.ref not in case.not_the_runs]
    declared = [resource for resource in proved if is_declared(resource, case)]
    claimed = [one for one in proved if not (one.is_of_cluster or is_declared(one, case))]
    unfinished = [resource for resource in declared if resource.ref not in ended]
    placing = (*declared, *(one for one in proved if claims.EKS.is_on(one.tags, case.name)))
    where_it_ran = frozenset(resource.vpc for resource in placing if resource.vpc)
    ended_vpcs = frozenset(vpc for vpc in where_it_ran if vpc in ended and is_own_vpc(vpc, case))
    return Claims(
        whereabouts={one.ref: _whereabouts_of(one, case, where_it_ran, ended_vpcs) for one in claimed},
        where_it_ran=where_it_ran,
        servers=tuple(resource for resource in claimed if resource.serves),
        ended_vpcs=ended_vpcs,
        living_vpcs=frozenset(one.ref for one in unfinished if one.ref == one.vpc and case.run_of(one)),
        ownerless=ownerless_among(proved, unfinished, case),
        self_managed=_self_managed(claimed, {one.ref for one in unfinished}, case, graph, ties),
        is_being_built=is_being_built(unfinished, case),
        some_run_has_ended=any(one.ref in ended and not one.spent for one in declared),
    )


def _self_managed(
    claimed: Collection[Resource], unfinished: Collection[Ref], case: Case, graph: Graph, ties: Ties
) -> frozenset[Ref]:
    typed = [one for one in claimed if not one.controlled and is_under_our_own(one, case, ties)]
    living = (
        one for one in typed if any(r in unfinished for r in (one.vpc, *our_groups_of(one, case, graph)))
    )
    clusters = known_clusters(case, graph) if typed else []

    def came_with_one(resource: Resource) -> bool:
        """A template that is older than the last cluster may be one that each night's nodes borrow."""
        born, its = resource.created, clusters if resource.vpc else clusters[:1]
        return any(born and one.created <= born + ROUNDING and was_at_work(one, born, case) for one in its)

    return frozenset(one.ref for one in typed if came_with_one(one)) - graph.needed_by(living)


def _whereabouts_of(
    resource: Resource, case: Case, where_it_ran: Collection[Ref], ended_vpcs: Collection[Ref]
) -> Whereabouts:
    vpc, entry = resource.vpc, case.entry_of(resource)
    is_with_pinned = not vpc or (vpc == case.pinned.vpc if case.pinned else _had_a_cluster(resource, case))
    is_outside = not is_with_pinned and _is_outside(resource, case, where_it_ran)
    if is_ours_alone(vpc, case) and (vpc in ended_vpcs or not is_outside):
        return Whereabouts.OWN_VPC
    if resource.claimed_by_name or resource.is_stack:
        return Whereabouts.NAMED
    if is_outside:
        return Whereabouts.OUTSIDE
    # What once showed that the cluster ran here is among what we delete.
    if is_with_pinned or vpc in where_it_ran or (entry and entry.placed):
        return Whereabouts.WITH_THE_CLUSTER
    is_anothers = any(other.vpc == vpc for other in case.neighbours)
    return Whereabouts.WITH_A_NEIGHBOUR if is_anothers else Whereabouts.UNKNOWN


def _had_a_cluster(resource: Resource, case: Case) -> bool:
    """History shows that a cluster of this name ran in its VPC, and could have made it."""
    born = resource.created or case.now
    return any(one.vpc == resource.vpc and one.created <= born for one in case.survey.evidence.clusters)


def _is_outside(resource: Resource, case: Case, where_it_ran: Collection[Ref]) -> bool:
    """Once found outside, it stays so: the VPC that showed it is among what we delete."""
    record, entry = case.record, case.entry_of(resource)
    # Since an earlier execution saw the pinned cluster go, another may have come and gone elsewhere.
    is_later = entry and record.cluster_seen and record.cluster_look < record.first_look <= entry.look
    if (entry and entry.outside) or (case.pinned and not is_later):
        return True
    return bool(where_it_ran) and resource.vpc not in where_it_ran
