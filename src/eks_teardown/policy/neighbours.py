"""A living cluster protects all that shares its mark: people paste tags."""

from collections.abc import Collection

from eks_teardown.model import OTHER_CLUSTERS, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.finding import Finding, Standing
from eks_teardown.policy.same_run import needed_by, reach


def vouches(thing: Resource, case: Case) -> bool:
    """Whether its mark shows that the run opted in. A neighbour's copy of the mark does not."""
    runs = {case.run_of(cluster) for cluster in _sharing_clusters(case)}
    is_ours = thing.is_of_cluster or not runs or case.run_of(thing) not in (None, *runs)
    return is_ours and bool(case.marks.borne_by(thing.tags))


def _sharing_clusters(case: Case) -> list[Resource]:
    return [other for other in case.other_clusters if case.marks.borne_by(other.tags)]


class SharedMark:
    """What is surely our cluster's, while another cluster here bears its mark, or unseen ones may."""

    def __init__(self, case: Case, proofs: Collection[Ref], referred: Collection[Ref]) -> None:
        self._case = case
        self.clusters = _sharing_clusters(case)
        self._unseen = next((s.error for s in case.survey.blind_spots if s.kind == OTHER_CLUSTERS), "")
        self.anchored = self._anchored(proofs, referred) if self.clusters or self._unseen else set()
        self._needs = {cluster.ref: self._needed_by(cluster) for cluster in self.clusters}
        self._runs = {cluster.ref: self._runs_of(cluster) for cluster in self.clusters}

    def doubt_about(self, thing: Resource) -> Finding | None:
        """Why the mark is not proof enough for this thing. Age and a shared run tag tell nothing here."""
        case = self._case
        if thing.is_of_cluster or not case.marks.borne_by(thing.tags):
            return None
        if thing.ref in self.anchored or case.state.proves(thing):
            return None
        rivals = [cluster for cluster in self.clusters if self._could_be_its(thing, cluster)]
        for cluster in rivals:
            if thing.ref in self._needs[cluster.ref] or self._bears_only_its_run(thing, cluster):
                return Finding(Standing.OTHERS, f"it belongs to {self.in_words(cluster)}")
        if rivals:
            return Finding(Standing.UNSURE, f"it may belong to {self.in_words(rivals[0])}")
        if self._unseen:
            return Finding(
                Standing.UNSURE, f"could not check that no other cluster shares its mark: {self._unseen}"
            )
        return None

    def in_words(self, cluster: Resource) -> str:
        return f"the living {cluster}, which also bears {self._case.marks.borne_by(cluster.tags)}"

    def _anchored(self, proofs: Collection[Ref], referred: Collection[Ref]) -> set[Ref]:
        """What our cluster refers to, made or holds in a VPC of its own, and what those stand on."""
        case, pinned = self._case, self._case.pinned
        vpc = pinned.vpc if pinned else ""
        is_its_own = vpc in proofs and not self._unseen and all(other.vpc != vpc for other in self.clusters)
        seeds = [
            thing
            for thing in map(case.survey.resources.__getitem__, proofs)
            if (is_its_own and thing.vpc == vpc)
            or (thing.claim and thing.controlled)
            or ((entry := case.entry_of(thing)) and entry.anchored)
        ]
        return {*referred, *reach(seeds, case, proofs)}

    def _could_be_its(self, thing: Resource, cluster: Resource) -> bool:
        case, mark = self._case, self._case.config.tags.mark
        if thing.tags.get(mark) == case.name and cluster.tags.get(mark) != case.name:
            return False  # they share only a --tag, and this thing says more
        return case.run_of(thing) in self._runs.get(cluster.ref, (None, case.run_of(cluster)))

    def _runs_of(self, cluster: Resource) -> set[str | None]:
        """A root that is applied again does not always re-tag all of its things, or its cluster."""
        case, needed = self._case, self._needs[cluster.ref] - self.anchored
        things = filter(None, map(case.survey.resources.get, needed))
        return {None, case.run_of(cluster), *(case.run_of(t) for t in things if case.marks.borne_by(t.tags))}

    def _bears_only_its_run(self, thing: Resource, cluster: Resource) -> bool:
        case, run = self._case, self._case.run_of(thing)
        is_not_ours = case.pinned and run != case.run_of(case.pinned)
        return bool(run and is_not_ours and run in self._runs[cluster.ref] and not thing.vpc)

    def _needed_by(self, cluster: Resource) -> set[Ref]:
        things, pinned = self._case.survey.resources, self._case.pinned
        has_own_vpc = cluster.vpc and pinned and cluster.vpc != pinned.vpc
        inside = [thing for thing in things.values() if has_own_vpc and thing.vpc == cluster.vpc]
        return needed_by([cluster, *inside], things)
