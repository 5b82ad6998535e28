"""The order of deletion, from what each resource declares that it stands on."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from eks_teardown.model import Phase, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.cloudformation import goes_before_its_stack
from eks_teardown.policy.decision import Step
from eks_teardown.policy.is_over import Coverage
from eks_teardown.policy.same_run import of_another_run

Blockers = dict[Ref, set[Ref]]


def steps_for(
    case: Case, coverage: Coverage, going: Collection[Ref], proofs: Mapping[Ref, str]
) -> list[Step]:
    things = {r: thing for r, thing in case.survey.resources.items() if r in going and not thing.spent}
    behind = behind_cluster(case, coverage, going)
    nodes = tuple(reference for reference, thing in things.items() if thing.phase is Phase.ATTACHED)
    beside = {
        r: replace(things[r], after=(*things[r].after, *nodes))
        for r in behind & things.keys()
        if things[r].beside_cluster
    }
    blockers = blockers_among(things | beside, case.cluster_ref, behind - beside.keys())
    return [
        Step(things[r], proofs[r], frozenset(blockers[r]), things[r].part_of in things)
        for r in in_order(blockers)
    ]


def behind_cluster(case: Case, coverage: Coverage, going: Collection[Ref]) -> set[Ref]:
    """A cluster that stands keeps its roles, key and network, and replaces what its controllers made."""
    cluster, things = case.live, case.survey.resources
    if cluster is None or not coverage.cluster_over:
        return set()
    return {
        reference
        for reference in going
        if (thing := things[reference]).phase is Phase.LEFTOVER
        and thing.part_of not in things
        and not of_another_run(thing, case)
        and not goes_before_its_stack(thing, cluster)
    }


def blockers_among(going: Mapping[Ref, Resource], cluster: Ref, behind_cluster: Collection[Ref]) -> Blockers:
    """For each resource, what must be gone before we delete it."""
    blockers: Blockers = {reference: set() for reference in going}
    for thing in going.values():
        for used in thing.uses:
            if used in going:
                blockers[used].add(thing.ref)
        blockers[thing.ref].update(other for other in (*thing.used_by, *thing.after) if other in going)
        if cluster in going and thing.ref in behind_cluster:
            blockers[thing.ref].add(cluster)
        if cluster in going and thing.phase is Phase.EARLY and not thing.lingers:
            blockers[cluster].add(thing.ref)
    for shared in (thing for thing in going.values() if thing.lingers_for and thing.may_need):
        # Until it has gone, someone that we cannot see may be using the network through it.
        for thing in going.values():
            if thing.kind in shared.may_need or (thing.fixture and thing.vpc == shared.vpc):
                blockers[thing.ref].add(shared.ref)
    _fold_parts_into_wholes(going, blockers)
    return blockers


def _fold_parts_into_wholes(going: Mapping[Ref, Resource], blockers: Blockers) -> None:
    """A part goes when its whole does. So the whole waits for what holds its parts, where it can."""
    holders: Blockers = defaultdict(set)
    for thing in going.values():
        if (whole := _outermost(thing, going)) != thing.ref:
            holders[whole] |= blockers[thing.ref]
            blockers[thing.ref] = {whole}
    for whole in holders:
        holders[whole] |= blockers[whole]
        blockers[whole] = set()
    waiters: Blockers = defaultdict(set)
    for reference, others in blockers.items():
        for other in others:
            waiters[other].add(reference)
    for whole, others in holders.items():
        blockers[whole] = others - _behind(whole, waiters) if others else others
        for other in blockers[whole]:
            waiters[other].add(whole)


def _outermost(thing: Resource, going: Mapping[Ref, Resource]) -> Ref:
    while thing.part_of in going:
        thing = going[thing.part_of]
    return thing.ref


def _behind(start: Ref, waiters: Blockers) -> set[Ref]:
    found, queue = {start}, [start]
    while queue:
        new = waiters.get(queue.pop(), set()) - found
        found |= new
        queue += new
    return found


def in_order(blockers: Blockers) -> list[Ref]:
    """Blockers first. A circle is cut, which leaves it to AWS to refuse a wrong guess."""
    while True:
        try:
            return list(TopologicalSorter({r: sorted(blockers[r]) for r in sorted(blockers)}).static_order())
        except CycleError as error:
            first, second = error.args[1][:2]
            blockers[second].discard(first)
