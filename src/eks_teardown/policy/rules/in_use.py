"""Still in use means keep: spreading "stays" from each resource that stays to all that it stands on."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from eks_teardown.model import Ref, Resource, Takeover


@dataclass(frozen=True)
class Stay:
    reason: str
    blocks_clean: bool = True  # it is the run's, so the outcome cannot be clean
    held_by: Ref = ""
    firm: bool = False  # not even AWS may remove it along with something else
    at_rest: bool = False  # only for a store of the run's own, which needs no way out of its VPC


class InUse:
    """Starts from all that is wanted gone, and takes back whatever something else still needs."""

    def __init__(
        self,
        resources: Mapping[Ref, Resource],
        wanted: Iterable[Ref],
        own_vpcs: Collection[Ref],
        still_wanted: Callable[[Resource, Collection[Ref]], bool],
        harmless: Collection[Ref] = (),  # what these keep does not spoil the outcome
    ) -> None:
        self._harmless = harmless
        self.going = set(wanted)
        self.stays: dict[Ref, Stay] = {}
        self._resources = resources
        self._own_vpcs = own_vpcs
        self._still_wanted = still_wanted
        self._queue = [reference for reference in resources if reference not in self.going]
        self._at_rest: list[Ref] = []  # these spread last, so that any greater need comes first
        self._links: list[tuple[Resource, Stay]] = []
        self._needs: dict[Ref, list[Ref]] = defaultdict(list)
        self._dependents: dict[Ref, list[Ref]] = defaultdict(list)
        self._fixtures: dict[Ref, list[Ref]] = defaultdict(list)
        for resource in resources.values():
            self._needs[resource.ref] += [*resource.uses, *resource.relies_on]
            for user in (*resource.used_by, *resource.joins):
                self._needs[user].append(resource.ref)
            for leader in (resource.part_of, *resource.follows):
                self._dependents[leader].append(resource.ref)
            if (
                resource.fixture or resource.data_class
            ):  # a workload may be using a store, and we could not tell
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
        (self._at_rest if stay.at_rest else self._queue).append(reference)

    def keep_network(self, vpc: Ref, stay: Stay) -> None:
        for fixture in self._fixtures.pop(vpc, ()):
            self.keep(fixture, stay)

    def spread(self) -> None:
        while self._queue or self._at_rest:
            self._spread_from(self._resources[(self._queue or self._at_rest).pop()])
        for link, stay in self._links:
            if self.going.isdisjoint(link.uses):
                self.keep(link.ref, stay)

    def _spread_from(self, resource: Resource) -> None:
        own = self.stays.get(resource.ref)
        blocks_clean = (
            own.blocks_clean if own else not (resource.ref in self._harmless or resource.spared_by_choice)
        )
        fed = resource.feeds if blocks_clean else ()
        blocks_clean |= (
            resource.takeover is not Takeover.NONE
        )  # it cannot collide itself, but what it needs can
        at_rest = bool(own and own.at_rest)
        holder = self._whole_of(resource)
        who = f"{holder} ({holder.note})" if holder.note else str(holder)
        for needed in (*self._needs.get(resource.ref, ()), *fed):
            if needed in self.going and not (at_rest and self._is_a_way_out(needed, resource)):
                self.keep(needed, Stay(f"still in use by {who}", blocks_clean, holder.ref, at_rest=at_rest))
        for vpc in resource.joins or (resource.vpc,):
            if resource.tenant and vpc in self._own_vpcs and not at_rest:
                self.keep_network(
                    vpc, Stay(f"its network is still in use by {who}", blocks_clean, holder.ref)
                )
        belongs = Stay(f"it belongs to {resource}, which stays", blocks_clean, resource.ref, at_rest=at_rest)
        for reference in self._dependents.get(resource.ref, ()):
            if reference in self.going and not self._still_wanted(self._resources[reference], self.going):
                self._keep_dependent(
                    self._resources[reference], belongs, is_only_in_use=bool(own and own.held_by)
                )

    def _is_a_way_out(self, needed: Ref, user: Resource) -> bool:
        """A subnet can do without its route table, and a route table without where it leads."""
        is_a_subnets_table = self._resources[needed].only_a_route and needed not in user.relies_on
        return is_a_subnets_table or (user.only_a_route and needed in user.relies_on)

    def _keep_dependent(self, dependent: Resource, stay: Stay, is_only_in_use: bool) -> None:
        if dependent.only_a_link and stay.at_rest:
            self._links.append((dependent, stay))  # it stays only if its other end does
        elif dependent.only_a_route and stay.at_rest and not dependent.part_of:
            return
        elif not (dependent.only_a_name and is_only_in_use):
            self.keep(dependent.ref, stay)

    def _whole_of(self, resource: Resource) -> Resource:
        """A reader knows the load balancer, not its interface."""
        whole = self._resources.get(resource.part_of)
        return whole if whole and not whole.is_stack else resource
