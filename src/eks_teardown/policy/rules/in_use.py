"""Still in use means keep: spreading "stays" from each resource that stays to all that it stands on."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import product

from eks_teardown.model import Ref, Resource, Takeover
from eks_teardown.policy.facts.graph import Graph


@dataclass(frozen=True)
class Stay:
    reason: str
    blocks_clean: bool = True  # it is the run's, so the outcome cannot be clean
    held_by: Ref = ""
    firm: bool = False  # not even AWS may remove it along with something else
    unanswered: bool = False  # a question about its users failed, and another try may settle it
    at_rest: bool = False  # only for a store of the run's own, which needs no way out of its VPC


class InUse:
    """It starts from all that is wanted gone, and takes back whatever something else still needs."""

    def __init__(
        self,
        graph: Graph,
        wanted: Iterable[Ref],
        proved: Collection[Ref],  # a workload in one of these VPCs keeps its whole network
        still_wanted: Callable[[Resource, Collection[Ref]], bool],
        harmless: Collection[Ref],  # what these keep does not block a clean outcome
    ) -> None:
        self.going = set(wanted)
        self.stays: dict[Ref, Stay] = {}
        self._graph, self._resources = graph, graph.resources
        self._proved, self._still_wanted, self._harmless = proved, still_wanted, harmless
        # By whether they are at rest, and harmless. The greatest need spreads first, so it gives the reason.
        self._queues: dict[tuple[bool, ...], list[Resource]] = {
            key: [] for key in product((False, True), repeat=2)
        }
        for resource in (one for one in graph.resources.values() if one.ref not in self.going):
            self._queue(resource)
        self._links: list[tuple[Resource, Stay]] = []
        self._fixtures: dict[Ref, list[Ref]] = defaultdict(list)
        # A workload may be using a store, and we could not tell.
        for resource in (one for one in graph.resources.values() if one.fixture or one.data_class):
            self._fixtures[resource.vpc].append(resource.ref)

    def keep(self, reference: Ref, stay: Stay) -> None:
        if reference not in self.going:
            return
        resource = self._resources[reference]
        if resource.part_of in self.going:
            # Only its whole can save a part. A stack is never hollowed out, so any need saves that.
            if not stay.firm and not resource.in_stack:
                return
            self.keep(
                resource.part_of, Stay(f"its {resource} stays: {stay.reason}", True, reference, stay.firm)
            )
        self.going.remove(reference)
        self.stays[reference] = stay
        self._queue(resource)

    def keep_with_its_needs(self, references: Iterable[Ref], stay: Stay) -> None:
        for reference in references:
            self.keep(reference, stay)
        self.spread()

    def keep_for(self, user: Ref, references: Iterable[Ref], reason: str) -> None:
        """What a user keeps blocks a clean outcome, unless the user itself was meant to stay."""
        blocks_clean = user not in self._resources or self._needs_block_clean(self._resources[user])
        self.keep_with_its_needs(references, Stay(reason, blocks_clean, held_by=user))

    def keep_network(self, vpc: Ref, stay: Stay) -> None:
        for fixture in self._fixtures.pop(vpc, ()):
            self.keep(fixture, stay)

    def spread(self) -> None:
        while queue := next(filter(None, self._queues.values()), None):
            self._spread_from(queue.pop())
        for link, stay in self._links:
            if self.going.isdisjoint(link.uses):
                self.keep(link.ref, stay)

    def _queue(self, resource: Resource) -> None:
        own = self.stays.get(resource.ref)
        self._queues[bool(own and own.at_rest), not self._needs_block_clean(resource)].append(resource)

    def _blocks_clean(self, resource: Resource) -> bool:
        own = self.stays.get(resource.ref)
        return own.blocks_clean if own else not (resource.ref in self._harmless or resource.spared_by_choice)

    def _needs_block_clean(self, resource: Resource) -> bool:
        """What can be taken over, or is everyone's, cannot collide itself, but what it needs can."""
        cannot_collide = resource.takeover is not Takeover.NONE or resource.adopted
        return self._blocks_clean(resource) or cannot_collide

    def _spread_from(self, resource: Resource) -> None:
        own, blocks_clean = self.stays.get(resource.ref), self._needs_block_clean(resource)
        fed = resource.feeds if self._blocks_clean(resource) else ()
        at_rest = bool(own and own.at_rest)
        holder = self._whole_of(resource)
        who = f"{holder} ({holder.note})" if holder.note else str(holder)
        for needed in (*self._graph.needs[resource.ref], *self._graph.joined.get(resource.ref, ()), *fed):
            if needed in self.going and not (at_rest and self._is_a_way_out(needed, resource)):
                self.keep(needed, Stay(f"still in use by {who}", blocks_clean, holder.ref, at_rest=at_rest))
        for vpc in resource.joins or (resource.vpc,):
            if resource.tenant and vpc in self._proved and not at_rest:
                self.keep_network(
                    vpc, Stay(f"its network is still in use by {who}", blocks_clean, holder.ref)
                )
        belongs = Stay(f"it belongs to {resource}, which stays", blocks_clean, resource.ref, at_rest=at_rest)
        is_only_in_use = bool(own and (own.held_by or own.unanswered))
        for reference in self._graph.dependents.get(resource.ref, ()):
            if reference in self.going and not self._still_wanted(self._resources[reference], self.going):
                self._keep_dependent(self._resources[reference], belongs, is_only_in_use=is_only_in_use)

    def _is_a_way_out(self, needed: Ref, user: Resource) -> bool:
        """A subnet can do without its route table, and a route table without where it leads."""
        is_a_subnets_table = self._resources[needed].only_a_route and needed not in user.relies_on
        return is_a_subnets_table or (user.only_a_route and needed in user.relies_on)

    def _keep_dependent(self, dependent: Resource, stay: Stay, is_only_in_use: bool) -> None:
        if dependent.only_a_link and stay.at_rest:
            self._links.append((dependent, stay))  # it stays only if its other end does
        elif dependent.only_a_route and stay.at_rest and dependent.tags and not dependent.part_of:
            return  # GuardDuty's endpoint. What has no tags goes only because its VPC does
        elif dependent.in_stack or not (dependent.only_a_name and is_only_in_use):
            self.keep(dependent.ref, stay)

    def _whole_of(self, resource: Resource) -> Resource:
        """A reader knows the load balancer, not its interface."""
        whole = self._resources.get(resource.part_of)
        return whole if whole and not whole.is_stack else resource
