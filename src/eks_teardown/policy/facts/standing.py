"""What has the mark, although no run made it. One provider block tags a standing root too.

A few resources show by their age or use that they are standing. The rest of their root is found from those.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

from eks_teardown.evidence import ONE_APPLY
from eks_teardown.model import Deletion, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.clusters import known_clusters, was_at_work
from eks_teardown.policy.facts.graph import Graph, closure
from eks_teardown.policy.facts.makers import made_by_another, may_be_of_an_older_root
from eks_teardown.policy.facts.use import (
    is_role_of,
    is_the_caller,
    is_under_a_workload,
    use_by_others,
    use_in_words,
)
from eks_teardown.policy.finding import Finding, Standing
from eks_teardown.values.times import format_duration, format_time

_LONG = timedelta(days=7)  # for a leak, where no cluster shows that nights have gone by
_VERY_LONG = timedelta(days=30)


class StandingRoots:
    def __init__(self, case: Case, graph: Graph) -> None:
        self._case, self._graph, self._evidence = case, graph, case.survey.evidence
        self._limit = case.config.max_runtime_of(case.name)
        self._clusters = known_clusters(case, graph)
        self._marked = {one.ref: one for one in graph.resources.values() if _may_be_standing(one, case)}
        self._remembered = {e.ref: e for e in case.record.entries.values() if e.standing and not e.gone}
        self.signs = {r: why for r, one in self._marked.items() if (why := self._why_standing(one))}
        self._seeds = graph.seen(self.signs)
        self._runs = {case.run_of(seed) for seed in self._seeds}

    def findings(self) -> dict[Ref, Finding]:
        found: dict[Ref, Finding] = {}
        for seed in self._seeds:
            found[seed.ref] = Finding(Standing.OTHERS, f"it is standing: {self.signs[seed.ref]}")
        for resource in self._marked.values():
            if resource.ref not in found and (beside := self._seed_beside(resource)):
                found[resource.ref] = Finding(Standing.OTHERS, self._with(beside, resource))
        self._spread(found, list(found))
        doubts = {
            r: why for r, one in self._marked.items() if r not in found and (why := self._doubt(one, found))
        }
        found |= {r: Finding(Standing.UNSURE, why, is_a_doubt=True) for r, why in doubts.items()}
        self._runs |= {self._case.run_of(self._marked[reference]) for reference in doubts}
        self._spread(found, list(doubts))
        return found

    def _why_standing(self, resource: Resource) -> str:
        if is_the_caller(resource, self._case):
            return "we are running as this role"
        known = self._remembered.get(resource.ref)
        if known and known.created == resource.created:
            return known.standing
        made = made_by_another(resource, self._clusters, self._case)
        if made and made.actor.is_person:
            return f"{made.actor} made it at {format_time(made.time)}, and created no cluster of this name"
        return (
            self._older_than_a_cluster(resource)
            or self._in_use_for_long(resource)
            or self._passed_by(resource)
        )

    def _passed_by(self, resource: Resource) -> str:
        """The day that a shared provider block gets the mark, so does all that it ever made."""
        born = (
            None if resource.data_class or resource.claimed_by_name else resource.created or resource.there_by
        )
        if not (born and self._clusters) or self._clusters[0].created - born < _VERY_LONG:
            return ""
        if self._came_with_a_cluster(born) or self._came_with_a_cluster_role(born):
            return ""
        return f"it dates from {format_time(born)}, came with no cluster, and is a month older than the last"

    def _older_than_a_cluster(self, resource: Resource) -> str:
        for cluster in self._clusters:
            creator = cluster.creator if cluster.creator and is_role_of(cluster.creator, resource) else None
            if not (creator or resource.ref in cluster.uses) or not (since := self._known_since(resource)):
                continue
            when, age = format_time(cluster.created), cluster.created - since
            if creator and age > timedelta() and (creator.issuer or age > self._limit):
                return f"it created the cluster of {when}"
            # A cluster also logs to a group that the last run leaked.
            may_be_a_leak = resource.claimed_by_name and (age < _LONG or self._came_with_a_cluster(since))
            if age > self._limit and not may_be_a_leak:
                maker = f", which {cluster.creator} created," if cluster.creator else ""
                return f"the cluster of {when}{maker} used it, and it was there {format_duration(age)} before"
        return ""

    def _in_use_for_long(self, resource: Resource) -> str:
        born, use = resource.created, self._evidence.used.get(resource.ref)
        if not (born and use) or self._came_with_a_cluster(born):
            return ""
        others = use_by_others(resource, born + _LONG, self._case, self._graph)
        if others and (others.calls or resource.is_global):
            return f"it dates from {format_time(born)}, and {use_in_words(others)}"
        outlived = any(born < cluster.created < use.time for cluster in self._clusters)
        if outlived and not is_under_a_workload(resource, self._case, self._graph):
            return f"it dates from {format_time(born)}, and {use_in_words(use)}"
        return ""

    def _seed_beside(self, resource: Resource) -> Resource | None:
        """Returns a standing resource that seems to be of the same root."""
        run, born = self._case.run_of(resource), self._born(resource)
        seeds = [seed for seed in self._seeds if self._case.run_of(seed) == run]
        if not seeds or resource.claimed_by_name:
            return None
        if born is None:
            is_no_runs = self._clusters and all(cluster.run != run for cluster in self._clusters)
            is_older = may_be_of_an_older_root(resource, self._clusters, self._case, self._graph)
            return seeds[0] if is_no_runs or (is_older and not self._history_may_lack()) else None
        if not self._came_with_a_cluster(born):
            passed_by = self._clusters[0].created if self._clusters else self._case.now - _LONG
            if born < passed_by or made_by_another(resource, self._clusters, self._case):
                return seeds[0]
        return self._born_with(born, seeds)

    def _born_with(self, born: datetime, seeds: Iterable[Resource]) -> Resource | None:
        """Returns the seed that came just before or after it, unless a cluster came closer still."""
        reach = min([ONE_APPLY, *(abs(cluster.created - born) for cluster in self._clusters)])
        last = self._clusters[0].created if self._clusters else self._case.now
        dated = ((seed, seed.created) for seed in seeds if seed.created)
        return next((seed for seed, at in dated if abs(at - born) < reach and last - at > ONE_APPLY), None)

    def _spread(self, found: dict[Ref, Finding], starts: Iterable[Ref]) -> None:
        for start in self._graph.seen(starts):
            first = found[start.ref]
            members = closure([start.ref], lambda r: (m for m in self._members_of(r) if m not in found))
            for member in self._graph.seen(members - {start.ref}):
                is_sure = first.standing is Standing.OTHERS
                reason = self._with(start, member) if is_sure else f"it may be standing, with the {start}"
                found[member.ref] = Finding(first.standing, reason, first.is_a_doubt)

    def _members_of(self, reference: Ref) -> Iterator[Ref]:
        """What it stands on, its parts and names and, of a VPC, its network."""
        graph, resource = self._graph, self._graph.resources[reference]
        inside = self._marked.values() if resource.ref == resource.vpc else ()
        network = [one for one in inside if one.vpc == reference and self._is_of_its_network(one)]
        for other in (
            *graph.seen((*graph.footing_of(reference), resource.part_of)),
            *graph.seen(graph.dependents.get(reference, ())),
            *graph.seen(graph.joined.get(reference, ())),
            *(one for one in network if self._case.run_of(one) == self._case.run_of(resource)),
        ):
            if (other.ref in self._marked or other.only_a_name) and not self._is_the_last_runs(other):
                yield other.ref

    def _is_of_its_network(self, resource: Resource) -> bool:
        """A run makes security groups of its own, even in a network that it borrows."""
        if not resource.holds_name_in_vpc:
            return resource.fixture
        since = self._known_since(resource)
        if resource.ref in self._evidence.made or resource.claim or self._replaced_another(resource):
            return False
        is_old = bool(since and self._clusters and since + self._limit < self._clusters[0].created)
        has_a_leak = self._case.live or self._case.record.known_cluster
        return (is_old and resource.ref in self._evidence.mentioned) or not has_a_leak

    def _doubt(self, resource: Resource, found: Mapping[Ref, Finding]) -> str:
        """Returns why it may be standing, where nothing dates it."""
        case, gap = self._case, self._evidence.gap
        lack = f", as history could not be read ({gap})" if gap else ""
        if any(is_role_of(one.creator, resource) for one in self._clusters[:1] if one.creator):
            return "" if resource.in_stack else "it created the cluster, so it may be the pipeline's own role"
        seed = next((one for one in self._seeds if case.run_of(one) == case.run_of(resource)), None)
        if seed and may_be_of_an_older_root(resource, self._clusters, case, self._graph):
            return f"it may be standing, as the {seed} is: nothing shows its age{lack}"
        if not self._clusters:
            return f"it is old, and may be what each run builds on{lack}" if self._is_old(resource) else ""
        if self._born(resource) or resource.claim or self._replaced_another(resource):
            return ""
        footing = self._graph.seen(found.keys() & {resource.vpc})
        if resource.ref == self._clusters[0].vpc:
            footing = self._graph.seen(sorted(self.signs.keys() & set(self._clusters[0].uses)))
        elif not resource.holds_name_in_vpc:
            return ""
        beside = next((one for one in footing if case.run_of(one) == case.run_of(resource)), None)
        return f"it may be standing, as the {beside} is: nothing shows its age{lack}" if beside else ""

    def _history_may_lack(self) -> bool:
        """It failed, or may have yet to show the last apply."""
        is_fresh = any(self._case.now - cluster.created < ONE_APPLY for cluster in self._clusters)
        return is_fresh or bool(self._evidence.gap)

    def _is_old(self, resource: Resource) -> bool:
        """True of a VPC or key that has long outlasted the rest of its run. A person may still clear it."""
        is_footing = resource.ref == resource.vpc or resource.deletion is Deletion.SCHEDULED
        since = self._known_since(resource) if is_footing and not resource.data_class else None
        if not since or self._case.now - since < _LONG:
            return False
        was_asked = any(trigger.by_a_person for trigger in self._case.record.triggers)
        return not (was_asked or self._came_with_a_cluster_role(since))

    def _came_with_a_cluster_role(self, born: datetime) -> bool:
        roles = (one.created for one in self._marked.values() if one.is_for_a_cluster and one.created)
        return any(abs(created - born) < ONE_APPLY for created in roles)

    def _is_the_last_runs(self, resource: Resource) -> bool:
        born = self._born(resource)
        if born is None:
            run = self._case.run_of(resource)
            return bool(run and self._runs and run not in self._runs) or self._replaced_another(resource)
        is_recent = bool(self._clusters) and was_at_work(self._clusters[0], born, self._case)
        nearest = min((abs(s.created - born) for s in self._seeds if s.created), default=timedelta.max)
        return is_recent and abs(self._clusters[0].created - born) < nearest

    def _replaced_another(self, resource: Resource) -> bool:
        """The last cluster stood on it, and the one before did not."""
        last_two = [resource.ref in cluster.uses for cluster in self._clusters[:2]]
        is_on_record = resource.ref == resource.vpc or any(
            resource.ref in cluster.uses for cluster in self._evidence.clusters
        )
        return last_two == [True, False] and is_on_record and not resource.fixture

    def _came_with_a_cluster(self, born: datetime) -> bool:
        return any(was_at_work(cluster, born, self._case) for cluster in self._clusters)

    def _born(self, resource: Resource) -> datetime | None:
        made = self._evidence.made.get(resource.ref)
        return resource.created or (made.time if made else None)

    def _known_since(self, resource: Resource) -> datetime | None:
        """Returns the earliest time at which it is known to have existed."""
        if (born := self._born(resource)) or resource.reusable_id:
            return born
        mention, entry = self._evidence.mentioned.get(resource.ref), self._case.entry_of(resource)
        inside = self._marked.values() if resource.ref == resource.vpc else ()
        times = (
            mention.time if mention else None,
            entry.first_seen if entry else None,
            *(cluster.created for cluster in self._clusters if resource.ref in cluster.uses),
            *(one.created for one in inside if one.vpc == resource.ref and one.fixture),
        )
        return min(filter(None, times), default=None)

    def _with(self, seed: Resource, resource: Resource) -> str:
        made = self._evidence.made.get(resource.ref)
        return f"it is standing, with the {seed}" + (f", and {made.actor} made it" if made else "")


def _may_be_standing(resource: Resource, case: Case) -> bool:
    is_the_clusters = resource.is_of_cluster or resource.controlled or resource.neighbour_in
    if is_the_clusters or resource.spent or resource.adopted or case.state.proves(resource):
        return False
    return bool(case.marks.borne_by(resource.tags))
