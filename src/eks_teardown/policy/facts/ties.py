"""What is tied to our cluster. Two runs, or two roots, can share one mark, so the mark does not say.

The five sets answer different doubts, and only `referred` lies inside another. One set for all would
delete more, or less.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from eks_teardown.documents.request import Source
from eks_teardown.model import Phase, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.graph import Graph, closure
from eks_teardown.policy.facts.neighbours import Neighbours
from eks_teardown.policy.facts.proof import is_declared, is_own_vpc
from eks_teardown.policy.facts.triggers import Age, age_of
from eks_teardown.values.times import ROUNDING


@dataclass(frozen=True)
class Ties:
    referred: frozenset[Ref]  # the cluster refers to it, itself or through what is its own
    tied: frozenset[Ref]  # it is of the pinned cluster's run, and not of another with the same mark
    anchored: frozenset[Ref]  # it is surely our cluster's, though a neighbour has the same tags
    under_our_own: frozenset[Ref]  # it is in the run's own VPC or groups, or something there stands on it
    lives_with_cluster: frozenset[Ref]  # the live cluster may need it, whatever its tags say


def ties_in(case: Case, proofs: Collection[Ref], graph: Graph, neighbours: Neighbours) -> Ties:
    proved = graph.seen(proofs)

    def reach(seeds: Iterable[Resource]) -> frozenset[Ref]:
        return _reach({seed.ref: seed for seed in seeds}, case, proofs, graph)

    referred = tied = anchored = frozenset[Ref]()
    if case.pinned:
        known = [resource for resource in graph.resources.values() if _is_known_as_referred(resource, case)]
        its_own = (resource for resource in known if resource.ref in proofs or resource.part_of)
        referred = reach([*its_own, case.live or case.pinned]).union(resource.ref for resource in known)
        tied = referred | reach(_of_the_same_run(proved, case.pinned, case))
    if neighbours.may_share_the_mark:
        anchored = referred | reach(_anchors(proved, case, neighbours))
    own = {vpc for vpc in {one.vpc for one in proved} if is_ours_alone(vpc, case)}
    within = (one for one in proved if one.vpc in own or our_groups_of(one, case, graph))
    return Ties(referred, tied, anchored, graph.needed_by(within), tied | _lives_with_cluster(proved, case))


def of_another_run(resource: Resource, case: Case) -> bool:
    ours = case.pinned and case.run_of(case.pinned)
    return bool(ours) and case.run_of(resource) not in (None, ours) and resource.phase is not Phase.ATTACHED


def is_ours_alone(vpc: Ref, case: Case) -> bool:
    """Returns True if it is a run's own VPC, and no other cluster runs in it."""
    return is_own_vpc(vpc, case) and all(other.vpc != vpc for other in case.neighbours)


def our_groups_of(resource: Resource, case: Case, graph: Graph) -> list[Ref]:
    """Self-managed nodes have no controller, but they are in the run's own security groups."""
    members = graph.seen(() if resource.is_stack else resource.parts)
    used = (*(r for member in members for r in member.uses), *resource.facts.get("security_groups", ()))
    return [one.ref for one in graph.seen(used) if one.holds_name_in_vpc and is_declared(one, case)]


def is_under_our_own(resource: Resource, case: Case, ties: Ties) -> bool:
    """What once showed it is among what we delete."""
    entry = case.entry_of(resource)
    return resource.ref in ties.under_our_own or bool(entry and entry.under_our_own)


def _reach(seeds: dict[Ref, Resource], case: Case, proofs: Collection[Ref], graph: Graph) -> frozenset[Ref]:
    """Follow references, but only through what is ours: a shared role's policies are not."""

    @cache
    def counts(reference: Ref) -> bool:
        if (other := graph.resources.get(reference)) is None:
            return not case.survey.confirms_absent(reference)
        # A reference by name may have outlived what it named.
        may_be_a_namesake = other.holds_name and not other.controlled and not _coexisted(other, case)
        return not (may_be_a_namesake or of_another_run(other, case))

    @cache
    def referred_by(reference: Ref) -> list[Ref]:
        one = seeds.get(reference) or graph.resources[reference]  # the pinned cluster may have gone
        footing = (*graph.needs.get(reference, ()), *graph.parts.get(reference, ()))
        return list(filter(counts, {*one.uses, *one.relies_on, *one.feeds, *one.parts, *footing}))

    def ours_under(reference: Ref) -> list[Ref]:
        others = graph.seen(referred_by(reference))
        return [other.ref for other in others if other.ref in proofs or other.part_of == reference]

    ours = closure(seeds, ours_under)
    return ours.union(*map(referred_by, ours))


def _is_known_as_referred(resource: Resource, case: Case) -> bool:
    return resource.phase is Phase.ATTACHED or bool((entry := case.entry_of(resource)) and entry.referred)


def _of_the_same_run(proved: Collection[Resource], pinned: Resource, case: Case) -> list[Resource]:
    # A newcomer under the same run tag, or under none, shows that those no longer tell runs apart.
    overlap = any(case.run_of(one) == case.run_of(pinned) and _is_newcomer(one, case) for one in proved)
    return [one for one in proved if not of_another_run(one, case) and _is_tied(one, pinned, case, overlap)]


def _is_newcomer(resource: Resource, case: Case) -> bool:
    if resource.controlled or resource.ref in case.not_the_runs:
        return False
    # A run with no expiry of its own lasts at most max_runtime, so what came later is another's.
    pinned = case.pinned
    born = pinned.created if pinned and not case.marks.expiries_in(pinned.tags) else None
    if born and resource.created and resource.created - born > case.max_runtime:
        return True
    # A later trigger that says nothing about its run, as the schedule, does not make a newcomer old.
    triggers, runs = case.record.triggers, (None, case.run_of(resource))
    telling = [t for t in triggers if t.source is not Source.SCHEDULE and t.run in runs]
    return all(age_of(resource, trigger, case) is Age.NEWER for trigger in telling or triggers)


def _is_tied(resource: Resource, pinned: Resource, case: Case, overlap: bool) -> bool:
    entry = case.entry_of(resource)
    if entry is None:
        return False
    inside = bool(resource.vpc) and resource.vpc == pinned.vpc
    claimed_here = bool(resource.claim) and (inside or not resource.vpc)
    # A name may be another resource's by the time that it can be seen. An id cannot.
    was_tied = entry.tied or (resource.ref in case.record.tied_unseen and not resource.holds_name)
    if was_tied or (inside and is_own_vpc(pinned.vpc, case)) or (resource.controlled and claimed_here):
        return True
    born = resource.created or _recorded_birth(resource, pinned, case) or entry.first_seen
    if is_declared(resource, case) and pinned.created and born < pinned.created:
        return True
    same_run = case.run_of(resource) is not None and case.run_of(resource) == case.run_of(pinned)
    return (inside or same_run or claimed_here) and not overlap and _coexisted(resource, case)


def _recorded_birth(resource: Resource, pinned: Resource, case: Case) -> datetime | None:
    """History dates what AWS does not. That counts only if the cluster's own run could have made it then."""
    made = case.survey.evidence.made.get(resource.ref)
    is_of_its_run = made and pinned.created and pinned.created - made.time <= case.max_runtime
    return made.time if made and is_of_its_run else None


def _coexisted(resource: Resource, case: Case) -> bool:
    entry, record = case.entry_of(resource), case.record
    if case.live or (entry and entry.look <= record.cluster_look):
        return True
    return bool(resource.created and record.cluster_seen and resource.created < record.cluster_seen)


def _anchors(proved: Collection[Resource], case: Case, neighbours: Neighbours) -> list[Resource]:
    """Returns what our cluster made, or holds in a VPC where no cluster with its mark can be."""
    vpc = case.pinned.vpc if case.pinned else ""
    may_be_shared = neighbours.unread_here or any(other.vpc == vpc for other in neighbours.here)
    is_its_own = is_own_vpc(vpc, case) and not may_be_shared
    return [
        resource
        for resource in proved
        if (is_its_own and resource.vpc == vpc)
        or (resource.claim and resource.controlled and not (resource.is_global and case.twin))
        or _came_with_our_stack(resource, case)
        or ((entry := case.entry_of(resource)) and entry.anchored)
    ]


def _came_with_our_stack(resource: Resource, case: Case) -> bool:
    """IAM is global, but a stack is not. A member that is newer than the cluster may be a namesake."""
    cluster = case.live
    if not (cluster and case.is_pinned(cluster) and cluster.in_stack and resource.is_global):
        return False
    is_no_newer = resource.created and cluster.created and resource.created <= cluster.created
    return bool(is_no_newer) and resource.part_of == cluster.part_of


def _lives_with_cluster(proved: Collection[Resource], case: Case) -> set[Ref]:
    """A cluster can outlive a run: a later apply tags only some resources again, or a person extends it."""
    cluster = case.live
    if cluster is None:
        return set()
    has_own_vpc = is_own_vpc(cluster.vpc, case)

    def is_its_own(resource: Resource) -> bool:
        is_inside = bool(resource.vpc) and resource.vpc == cluster.vpc
        is_used = resource.ref in cluster.uses and not resource.reusable_id
        return (
            resource.is_of_cluster or is_used or (is_inside and (has_own_vpc or _made_by(cluster, resource)))
        )

    runs = {case.run_of(resource) for resource in proved if is_its_own(resource)} - {None}

    def is_of_its_runs(resource: Resource) -> bool:
        if run := case.run_of(resource):
            return run in runs
        return not case.run_of(cluster) and resource.vpc in ("", cluster.vpc)

    return {one.ref for one in proved if is_its_own(one) or is_of_its_runs(one) or _made_by(cluster, one)}


def _made_by(cluster: Resource, resource: Resource) -> bool:
    is_newer = resource.created and cluster.created and resource.created + ROUNDING >= cluster.created
    return bool(resource.claim and resource.controlled and is_newer) and resource.vpc in ("", cluster.vpc)
