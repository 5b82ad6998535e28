"""A few resources show by their age or use that they are standing. This finds the rest of their roots."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from eks_teardown.evidence import ONE_APPLY
from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.clusters import was_at_work
from eks_teardown.policy.facts.graph import Graph, closure
from eks_teardown.policy.facts.standing.ages import LONG, Ages
from eks_teardown.policy.facts.standing.doubts import doubt_about
from eks_teardown.policy.facts.standing.makers import made_by_another, may_be_of_an_older_root
from eks_teardown.policy.facts.standing.signs import signs_among
from eks_teardown.policy.finding import Finding, Standing


class StandingRoots:
    def __init__(self, case: Case, graph: Graph) -> None:
        self._case, self._graph, self._evidence = case, graph, case.survey.evidence
        self._ages = ages = Ages(case, graph)
        self._clusters, self._marked = ages.clusters, ages.marked
        self.signs = signs_among(ages)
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
        rest = (one for one in self._marked.values() if one.ref not in found)
        doubts = {one.ref: why for one in rest if (why := doubt_about(one, self._ages, self._seeds, found))}
        found |= {r: Finding(Standing.UNSURE, why, is_a_doubt=True) for r, why in doubts.items()}
        self._runs |= {self._case.run_of(self._marked[reference]) for reference in doubts}
        self._spread(found, list(doubts))
        return found

    def _seed_beside(self, resource: Resource) -> Resource | None:
        """Returns a standing resource that seems to be of the same root."""
        run, born = self._case.run_of(resource), self._ages.born(resource)
        seeds = [seed for seed in self._seeds if self._case.run_of(seed) == run]
        if not seeds or resource.claimed_by_name:
            return None
        if born is None:
            is_no_runs = self._clusters and all(cluster.run != run for cluster in self._clusters)
            is_older = may_be_of_an_older_root(resource, self._ages)
            return seeds[0] if is_no_runs or (is_older and not self._history_may_lack()) else None
        if not self._ages.came_with_a_cluster(born):
            passed_by = self._clusters[0].created if self._clusters else self._case.now - LONG
            if born < passed_by or made_by_another(resource, self._ages):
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
        """Returns what it stands on, its parts and names and, of a VPC, its network."""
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
        since = self._ages.known_since(resource)
        if resource.ref in self._evidence.made or resource.claim or self._ages.replaced_another(resource):
            return False
        is_old = bool(since and self._clusters and since + self._ages.limit < self._clusters[0].created)
        has_a_leak = self._case.live or self._case.record.known_cluster
        return (is_old and resource.ref in self._evidence.mentioned) or not has_a_leak

    def _history_may_lack(self) -> bool:
        """It failed, or may have yet to show the last apply."""
        is_fresh = any(self._case.now - cluster.created < ONE_APPLY for cluster in self._clusters)
        return is_fresh or bool(self._evidence.gap)

    def _is_the_last_runs(self, resource: Resource) -> bool:
        born = self._ages.born(resource)
        if born is None:
            run = self._case.run_of(resource)
            return bool(run and self._runs and run not in self._runs) or self._ages.replaced_another(resource)
        is_recent = bool(self._clusters) and was_at_work(self._clusters[0], born, self._case)
        nearest = min((abs(s.created - born) for s in self._seeds if s.created), default=timedelta.max)
        return is_recent and abs(self._clusters[0].created - born) < nearest

    def _with(self, seed: Resource, resource: Resource) -> str:
        made = self._evidence.made.get(resource.ref)
        return f"it is standing, with the {seed}" + (f", and {made.actor} made it" if made else "")
