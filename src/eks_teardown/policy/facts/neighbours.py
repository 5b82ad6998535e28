"""The living clusters that share our mark or our name, and what each stands on. People paste tags."""

from collections.abc import Mapping
from dataclasses import dataclass

from eks_teardown.model import OTHER_CLUSTERS, OTHER_REGIONS, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.graph import Graph
from eks_teardown.tags.marks import Tags


@dataclass(frozen=True)
class Neighbours:
    here: tuple[Resource, ...]
    elsewhere: tuple[Resource, ...]
    unread_here: str  # why clusters could not be listed, or nothing
    unread_elsewhere: str
    footings: Mapping[Ref, frozenset[Ref]]  # for each that is here, what it stands on or has in its VPC

    @property
    def may_share_the_mark(self) -> bool:
        return bool(self.here or self.elsewhere or self.unread_here or self.unread_elsewhere)


def neighbours_in(case: Case, graph: Graph) -> Neighbours:
    here = sharing_the_mark_here(case)
    sharing = (other for other in case.neighbours if case.marks.borne_by(other.tags) or other is case.twin)
    errors = {spot.kind: spot.error for spot in case.survey.blind_spots}
    return Neighbours(
        here,
        tuple(other for other in sharing if other not in here),
        errors.get(OTHER_CLUSTERS, ""),
        errors.get(OTHER_REGIONS, ""),
        {cluster.ref: _footing_of(cluster, case, graph) for cluster in here},
    )


def sharing_the_mark_here(case: Case) -> tuple[Resource, ...]:
    return tuple(other for other in case.neighbours_here if case.marks.borne_by(root_tags(other, case)))


def vouches(resource: Resource, case: Case) -> bool:
    """Returns True if its mark shows that the run opted in. A neighbour's copy of the mark does not."""
    runs = {case.run_of(cluster) for cluster in sharing_the_mark_here(case)}
    is_ours = resource.is_of_cluster or not runs or case.run_of(resource) not in (None, *runs)
    return is_ours and bool(case.marks.borne_by(resource.tags))


def root_tags(cluster: Resource, case: Case) -> Tags:
    """A module's tags can replace the mark on the cluster alone. Its VPC then shows what its root has."""
    vpc, is_ours = case.survey.resources.get(cluster.vpc), case.pinned and case.pinned.vpc == cluster.vpc
    if vpc is None or vpc.spared or is_ours or case.marks.borne_by(cluster.tags):
        return cluster.tags
    return vpc.tags if case.marks.borne_by(vpc.tags) else cluster.tags


def neighbour_in_words(other: Resource, case: Case) -> str:
    if shared := case.marks.borne_by(other.tags):
        return f"the living {other}, which is also tagged {shared}"
    if other in sharing_the_mark_here(case):
        return f"the living {other}, whose VPC is tagged with the mark"
    return f"the living {other}, which has the same name"


def _footing_of(cluster: Resource, case: Case, graph: Graph) -> frozenset[Ref]:
    runs_apart = cluster.vpc and case.pinned and cluster.vpc != case.pinned.vpc
    inside = (resource for resource in graph.resources.values() if runs_apart and resource.vpc == cluster.vpc)
    return graph.needed_by([cluster, *inside])
