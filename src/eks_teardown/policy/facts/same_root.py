"""Which other clusters our cluster's root makes. One root can mark two, and people paste tags too."""

from eks_teardown.evidence import ONE_APPLY
from eks_teardown.model import CLUSTER, OTHER_CLUSTERS, Resource, ref
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.proof import is_declared, is_own_vpc


def siblings_in(case: Case) -> list[Resource]:
    """The scope tells a root's second cluster from one that copied its tags. With none, its run must."""
    config, marked = case.config, marked_as_ours(case)
    ours = (o for o in marked if (config.in_scope(o.id) if config.clusters else _came_with_ours(o, case)))
    return [other for other in ours if not config.accepts(other)]


def _came_with_ours(other: Resource, case: Case) -> bool:
    if other.ref in case.record.request.managed:
        return True
    seen = ((one.created, case.run_of(one)) for one in filter(None, (case.live, case.record.known_cluster)))
    known = (*seen, *((one.created, one.run) for one in case.survey.evidence.clusters))
    run = case.run_of(other)
    reach = case.max_runtime if run else ONE_APPLY
    return any(its == run and at and other.created and abs(at - other.created) < reach for at, its in known)


def made_by_the_same_run(case: Case) -> list[Resource]:
    """Whatever the scope says, the run may not have all gone while one of these stands."""
    pinned = case.pinned
    return [other for other in marked_as_ours(case) if pinned and case.run_of(other) == case.run_of(pinned)]


def was_tagged_by_a_sibling(resource: Resource, other: str, case: Case) -> bool:
    """A root's second cluster, once gone, leaves its tags on marked resources in the VPC that both had."""
    in_our_vpc = case.pinned and resource.vpc == case.pinned.vpc and is_own_vpc(resource.vpc, case)
    has_gone = case.survey.confirms_absent(ref(CLUSTER, other)) and not case.survey.is_blind_to(
        OTHER_CLUSTERS
    )
    return bool(in_our_vpc) and has_gone and is_declared(resource, case)


def marked_as_ours(case: Case) -> list[Resource]:
    mark = case.config.tags.mark
    return [other for other in case.neighbours_here if (mark, other.tags.get(mark)) in case.marks.pairs]
