"""Vetoes for a mark that a living cluster shares. Age and a shared run tag tell nothing here."""

from collections.abc import Iterable

from eks_teardown.model import CLUSTER, Resource
from eks_teardown.policy.facts.gather import Facts
from eks_teardown.policy.facts.neighbours import neighbour_in_words, root_tags
from eks_teardown.policy.finding import Finding, Standing

_UNCHECKED = "could not check that no other cluster shares its mark"


def a_neighbours_own(resource: Resource, facts: Facts) -> Finding | None:
    """A living cluster here shares its mark, and stands on it or alone has its run tag."""
    case, run = facts.case, facts.case.run_of(resource)
    has_anothers_run = run and case.pinned and run != case.run_of(case.pinned) and not resource.vpc
    for cluster in _rivals(resource, facts.neighbours.here, facts):
        # One whose VPC alone has the mark may have borrowed that VPC from our run.
        is_marked = case.marks.borne_by(cluster.tags)
        if is_marked and (has_anothers_run or resource.ref in facts.neighbours.footings[cluster.ref]):
            return _doubt(Standing.OTHERS, "it belongs to", [cluster], facts)
    return None


def mark_shared_here(resource: Resource, facts: Facts) -> Finding | None:
    """A living cluster here shares its mark, and nothing shows that it is our cluster's."""
    return _doubt(Standing.UNSURE, "it may belong to", _rivals(resource, facts.neighbours.here, facts), facts)


def clusters_unread(resource: Resource, facts: Facts) -> Finding | None:
    """The region's clusters cannot be listed, and nothing shows that it is our cluster's."""
    return _unchecked(facts.neighbours.unread_here, resource, facts)


def mark_shared_in_another_region(resource: Resource, facts: Facts) -> Finding | None:
    """A cluster in another region shares its mark, and alone has its run tag or ours was never seen here."""
    case, run = facts.case, facts.case.run_of(resource)
    if resource.is_global or not facts.neighbours.elsewhere or not _rests_on_the_mark(resource, facts):
        return None
    far = [one for one in facts.neighbours.elsewhere if one.kind == CLUSTER and case.marks.borne_by(one.tags)]
    if not case.pinned:  # a root can reach into a second region
        return _doubt(Standing.UNSURE, "it may belong to", _rivals(resource, far, facts), facts)
    its = [one for one in far if run and run == case.run_of(one) != case.run_of(case.pinned)]
    return _doubt(Standing.OTHERS, "it has the run tag of", its, facts)


def iam_is_global(resource: Resource, facts: Facts) -> Finding | None:
    """It is in IAM, a cluster in another region shares its mark or name, and nothing ties it to ours."""
    case = facts.case
    if not resource.is_global or _is_surely_ours(resource, facts):
        return None
    # A claim names a cluster but no region.
    far = facts.neighbours.elsewhere if case.marks.borne_by(resource.tags) else filter(None, [case.twin])
    rivals = [
        one for one in far if _could_be_its(resource, one, facts) and not _is_too_late(one, resource, facts)
    ]
    # One root in two regions is a good night, so what both may own in IAM spoils neither's outcome.
    return _doubt(Standing.OTHERS, "IAM is global, and it may belong to", rivals, facts)


def region_unread(resource: Resource, facts: Facts) -> Finding | None:
    """It is in IAM, another region cannot be read, and nothing shows that it is our cluster's."""
    return _unchecked(facts.neighbours.unread_elsewhere, resource, facts) if resource.is_global else None


ON_A_SHARED_MARK = (
    a_neighbours_own,
    mark_shared_here,
    clusters_unread,
    mark_shared_in_another_region,
    iam_is_global,
    region_unread,
)


def _doubt(standing: Standing, words: str, clusters: list[Resource], facts: Facts) -> Finding | None:
    if not clusters:
        return None
    return Finding(standing, f"{words} {neighbour_in_words(clusters[0], facts.case)}", is_a_doubt=True)


def _unchecked(error: str, resource: Resource, facts: Facts) -> Finding | None:
    if not (error and _rests_on_the_mark(resource, facts)):
        return None
    return Finding(Standing.UNSURE, f"{_UNCHECKED}: {error}", is_a_doubt=True)


def _is_surely_ours(resource: Resource, facts: Facts) -> bool:
    return resource.is_of_cluster or resource.ref in facts.ties.anchored or facts.case.state.proves(resource)


def _rests_on_the_mark(resource: Resource, facts: Facts) -> bool:
    return bool(facts.case.marks.borne_by(resource.tags)) and not _is_surely_ours(resource, facts)


def _rivals(resource: Resource, clusters: Iterable[Resource], facts: Facts) -> list[Resource]:
    return [
        one for one in clusters if _rests_on_the_mark(resource, facts) and _could_be_its(resource, one, facts)
    ]


def _could_be_its(resource: Resource, cluster: Resource, facts: Facts) -> bool:
    case, mark = facts.case, facts.case.config.tags.mark
    names_us_alone = resource.tags.get(mark) == case.name != root_tags(cluster, case).get(mark)
    if names_us_alone and cluster is not case.twin:
        return False  # they share only a --tag, and this resource says more
    return case.run_of(resource) in facts.neighbours_runs.get(cluster.ref, (None, case.run_of(cluster)))


def _is_too_late(rival: Resource, resource: Resource, facts: Facts) -> bool:
    """It was made in our cluster's run, and long before the rival's can have begun."""
    case, born, began = facts.case, resource.created, rival.facts.get("began")
    ours, one_run = case.pinned and case.pinned.created, case.max_runtime
    if not (born and ours and began):
        return False
    # Its root's state may have carried roles over from an earlier night, and this with them.
    its_own = (one for one in facts.graph.seen(rival.relies_on) if case.marks.borne_by(one.tags))
    began = min([began, *(one.created for one in its_own if one.created)])
    return bool(abs(born - ours) <= one_run < began - born)
