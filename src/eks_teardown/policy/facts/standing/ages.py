"""When each marked resource was made, as against the clusters that have had the name."""

from datetime import datetime, timedelta

from eks_teardown.evidence import ONE_APPLY
from eks_teardown.model import Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.clusters import known_clusters, was_at_work
from eks_teardown.policy.facts.graph import Graph

LONG = timedelta(days=7)  # for a leak, where no cluster shows that nights have gone by


class Ages:
    def __init__(self, case: Case, graph: Graph) -> None:
        self.case, self.graph, self.evidence = case, graph, case.survey.evidence
        self.limit = case.max_runtime
        self.clusters = known_clusters(case, graph)
        self.marked = {one.ref: one for one in graph.resources.values() if _may_be_standing(one, case)}

    def born(self, resource: Resource) -> datetime | None:
        made = self.evidence.made.get(resource.ref)
        return resource.created or (made.time if made else None)

    def known_since(self, resource: Resource) -> datetime | None:
        """Returns the earliest time at which it is known to have existed."""
        if (born := self.born(resource)) or resource.reusable_id:
            return born
        mention, entry = self.evidence.mentioned.get(resource.ref), self.case.entry_of(resource)
        inside = self.marked.values() if resource.ref == resource.vpc else ()
        times = (
            mention.time if mention else None,
            entry.first_seen if entry else None,
            *(cluster.created for cluster in self.clusters if resource.ref in cluster.uses),
            *(one.created for one in inside if one.vpc == resource.ref and one.fixture),
        )
        return min(filter(None, times), default=None)

    def came_with_a_cluster(self, born: datetime) -> bool:
        return any(was_at_work(cluster, born, self.case) for cluster in self.clusters)

    def came_with_a_cluster_role(self, born: datetime) -> bool:
        """An apply that was killed before its cluster leaves at least that role."""
        roles = (one.created for one in self.marked.values() if one.is_for_a_cluster and one.created)
        return any(abs(created - born) < ONE_APPLY for created in roles)

    def replaced_another(self, resource: Resource) -> bool:
        """The last cluster stood on it, and the one before did not."""
        last_two = [resource.ref in cluster.uses for cluster in self.clusters[:2]]
        is_on_record = resource.ref == resource.vpc or any(
            resource.ref in cluster.uses for cluster in self.evidence.clusters
        )
        return last_two == [True, False] and is_on_record and not resource.fixture


def _may_be_standing(resource: Resource, case: Case) -> bool:
    is_the_clusters = resource.is_of_cluster or resource.controlled or resource.neighbour_in
    if is_the_clusters or resource.spent or resource.adopted or case.state.proves(resource):
        return False
    return bool(case.marks.borne_by(resource.tags))
