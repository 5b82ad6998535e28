"""A living cluster protects all that shares its mark: people paste tags."""

from collections.abc import Collection

from eks_teardown.model import CLUSTER, OTHER_CLUSTERS, OTHER_REGIONS, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.finding import Finding, Standing
from eks_teardown.policy.same_run import needed_by, reach
from eks_teardown.tags.marks import Tags

_UNCHECKED = "could not check that no other cluster shares its mark"


def vouches(resource: Resource, case: Case) -> bool:
    """Whether its mark shows that the run opted in. A neighbour's copy of the mark does not."""
    runs = {case.run_of(cluster) for cluster in _sharing_clusters(case)}
    is_ours = resource.is_of_cluster or not runs or case.run_of(resource) not in (None, *runs)
    return is_ours and bool(case.marks.borne_by(resource.tags))


def _sharing_clusters(case: Case) -> list[Resource]:
    here = (other for other in case.neighbours if other.neighbour_in == case.record.place.region)
    return [other for other in here if case.marks.borne_by(_root_tags(other, case))]


def _root_tags(cluster: Resource, case: Case) -> Tags:
    """A module's tags can replace the mark on the cluster alone. Its VPC then shows what its root has."""
    vpc, is_ours = case.survey.resources.get(cluster.vpc), case.pinned and case.pinned.vpc == cluster.vpc
    if vpc is None or vpc.spared or is_ours or case.marks.borne_by(cluster.tags):
        return cluster.tags
    return vpc.tags if case.marks.borne_by(vpc.tags) else cluster.tags


class SharedMark:
    """What is surely our cluster's, while another cluster has its mark, or unseen ones may."""

    def __init__(self, case: Case, proofs: Collection[Ref], referred: Collection[Ref]) -> None:
        self._case = case
        sharing = [
            other for other in case.neighbours if case.marks.borne_by(other.tags) or other is case.twin
        ]
        self.clusters = _sharing_clusters(case)
        self._elsewhere = [other for other in sharing if other not in self.clusters]
        errors = {spot.kind: spot.error for spot in case.survey.blind_spots}
        self._unseen, self._unseen_elsewhere = errors.get(OTHER_CLUSTERS, ""), errors.get(OTHER_REGIONS, "")
        is_needed = sharing or self.clusters or self._unseen or self._unseen_elsewhere
        self.anchored = self._anchored(proofs, referred) if is_needed else set()
        self._needs = {cluster.ref: self._needed_by(cluster) for cluster in self.clusters}
        self._runs = {cluster.ref: self._runs_of(cluster) for cluster in self.clusters}
        self.left_to_other_regions: set[Ref] = set()
        self.awaits_a_region = False  # something stays because another region could not be read

    @property
    def of_the_same_run(self) -> list[Resource]:
        """Clusters that our cluster's own root may have made."""
        case, pinned, mark = self._case, self._case.pinned, self._case.config.tags.mark
        marked = (other for other in self.clusters if (mark, other.tags.get(mark)) in case.marks.pairs)
        return [other for other in marked if pinned and case.run_of(other) == case.run_of(pinned)]

    def doubt_about(self, resource: Resource) -> Finding | None:
        """Why the mark is not proof enough for this resource. Age and a shared run tag tell nothing here."""
        case = self._case
        if resource.is_of_cluster or resource.ref in self.anchored or case.state.proves(resource):
            return None
        if not case.marks.borne_by(resource.tags):
            # A claim names a cluster but no region.
            return self._doubt_from([case.twin], resource) if resource.is_global and case.twin else None
        return self._doubt_here(resource) or self._doubt_from_elsewhere(resource)

    def in_words(self, other: Resource) -> str:
        shared = self._case.marks.borne_by(other.tags)
        if not shared and other in self.clusters:
            return f"the living {other}, whose VPC is tagged with the mark"
        return f"the living {other}, which " + (f"is also tagged {shared}" if shared else "has the same name")

    def _doubt_here(self, resource: Resource) -> Finding | None:
        rivals = [cluster for cluster in self.clusters if self._could_be_its(resource, cluster)]
        # One whose VPC alone has the mark may have borrowed that VPC from our run.
        for cluster in (one for one in rivals if self._case.marks.borne_by(one.tags)):
            if resource.ref in self._needs[cluster.ref] or self._bears_only_its_run(resource, cluster):
                return Finding(Standing.OTHERS, f"it belongs to {self.in_words(cluster)}")
        if rivals:
            return Finding(Standing.UNSURE, f"it may belong to {self.in_words(rivals[0])}")
        return Finding(Standing.UNSURE, f"{_UNCHECKED}: {self._unseen}") if self._unseen else None

    def _doubt_from_elsewhere(self, resource: Resource) -> Finding | None:
        """A root can reach into a second region. With no cluster of ours here, all may be such a root's."""
        case, run = self._case, self._case.run_of(resource)
        if not resource.is_global:
            clusters = [
                one for one in self._elsewhere if one.kind == CLUSTER and case.marks.borne_by(one.tags)
            ]
            if not case.pinned:
                return self._doubt_from(clusters, resource)
            its = next(
                (one for one in clusters if run and run == case.run_of(one) != case.run_of(case.pinned)), None
            )
            return Finding(Standing.OTHERS, f"it has the run tag of {self.in_words(its)}") if its else None
        if (doubt := self._doubt_from(self._elsewhere, resource)) or not self._unseen_elsewhere:
            return doubt
        self.awaits_a_region = True
        return Finding(Standing.UNSURE, f"{_UNCHECKED}: {self._unseen_elsewhere}")

    def _doubt_from(self, others: list[Resource], resource: Resource) -> Finding | None:
        """One root in two regions is a good night, so what both may own in IAM spoils neither's outcome."""
        rival = next((other for other in others if self._could_be_its(resource, other)), None)
        if rival is None:
            return None
        if not resource.is_global:
            return Finding(Standing.UNSURE, f"it may belong to {self.in_words(rival)}")
        self.left_to_other_regions.add(resource.ref)
        return Finding(Standing.OTHERS, f"IAM is global, and it may belong to {self.in_words(rival)}")

    def _anchored(self, proofs: Collection[Ref], referred: Collection[Ref]) -> set[Ref]:
        """What our cluster refers to, made or holds in a VPC of its own, and what those stand on."""
        case, pinned = self._case, self._case.pinned
        vpc = pinned.vpc if pinned else ""
        is_its_own = vpc in proofs and not self._unseen and all(other.vpc != vpc for other in self.clusters)
        seeds = [
            resource
            for resource in map(case.survey.resources.__getitem__, proofs)
            if (is_its_own and resource.vpc == vpc)
            or (resource.claim and resource.controlled and not (resource.is_global and case.twin))
            or self._came_with_our_stack(resource)
            or ((entry := case.entry_of(resource)) and entry.anchored)
        ]
        return {*referred, *reach(seeds, case, proofs)}

    def _came_with_our_stack(self, resource: Resource) -> bool:
        """IAM is global, but a stack is not. A member that is newer than the cluster may be a namesake."""
        case, cluster = self._case, self._case.live
        if not (cluster and case.is_pinned(cluster) and cluster.in_stack and resource.is_global):
            return False
        is_no_newer = resource.created and cluster.created and resource.created <= cluster.created
        return bool(is_no_newer) and resource.part_of == cluster.part_of

    def _could_be_its(self, resource: Resource, cluster: Resource) -> bool:
        case, mark = self._case, self._case.config.tags.mark
        if (
            resource.tags.get(mark) == case.name
            and _root_tags(cluster, case).get(mark) != case.name
            and cluster is not case.twin
        ):
            return False  # they share only a --tag, and this resource says more
        return case.run_of(resource) in self._runs.get(cluster.ref, (None, case.run_of(cluster)))

    def _runs_of(self, cluster: Resource) -> set[str | None]:
        """A root that is applied again does not always re-tag all of its resources, or its cluster."""
        case, needed = self._case, self._needs[cluster.ref] - self.anchored
        resources = filter(None, map(case.survey.resources.get, needed))
        return {
            None,
            case.run_of(cluster),
            *(case.run_of(t) for t in resources if case.marks.borne_by(t.tags)),
        }

    def _bears_only_its_run(self, resource: Resource, cluster: Resource) -> bool:
        case, run = self._case, self._case.run_of(resource)
        is_not_ours = case.pinned and run != case.run_of(case.pinned)
        return bool(run and is_not_ours and run in self._runs[cluster.ref] and not resource.vpc)

    def _needed_by(self, cluster: Resource) -> set[Ref]:
        resources, pinned = self._case.survey.resources, self._case.pinned
        has_own_vpc = cluster.vpc and pinned and cluster.vpc != pinned.vpc
        inside = [resource for resource in resources.values() if has_own_vpc and resource.vpc == cluster.vpc]
        return needed_by([cluster, *inside], resources)
