"""Still in use means keep: spreading "stays" from each thing that stays to all that it stands on."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from eks_teardown.model import Ref, Resource


@dataclass(frozen=True)
class Stay:
    reason: str
    spoils: bool = True  # it is the run's, so the outcome cannot be clean
    held_by: Ref = ""
    firm: bool = False  # not even AWS may remove it along with something else


class InUse:
    """Starts from all that is wanted gone, and takes back whatever something else still needs."""

    def __init__(
        self,
        things: Mapping[Ref, Resource],
        wanted: Iterable[Ref],
        own_vpcs: Collection[Ref],
        still_wanted: Callable[[Resource, Collection[Ref]], bool],
    ) -> None:
        self.going = set(wanted)
        self.stays: dict[Ref, Stay] = {}
        self._things = things
        self._own_vpcs = own_vpcs
        self._still_wanted = still_wanted
        self._queue = [reference for reference in things if reference not in self.going]
        self._needs: dict[Ref, list[Ref]] = defaultdict(list)
        self._dependents: dict[Ref, list[Ref]] = defaultdict(list)
        self._fixtures: dict[Ref, list[Ref]] = defaultdict(list)
        for thing in things.values():
            self._needs[thing.ref] += [*thing.uses, *thing.relies_on]
            for user in thing.used_by:
                self._needs[user].append(thing.ref)
            for leader in (thing.part_of, *thing.follows):
                self._dependents[leader].append(thing.ref)
            if thing.fixture:
                self._fixtures[thing.vpc].append(thing.ref)

    def keep(self, reference: Ref, stay: Stay) -> None:
        if reference not in self.going:
            return
        thing = self._things[reference]
        if thing.part_of in self.going:
            # Only its whole can save a part. A stack is never hollowed out, so any need saves that.
            if not stay.firm and not thing.in_stack:
                return
            self.keep(thing.part_of, Stay(f"its {thing} stays: {stay.reason}", True, reference, stay.firm))
        self.going.remove(reference)
        self.stays[reference] = stay
        self._queue.append(reference)

    def keep_network(self, vpc: Ref, stay: Stay) -> None:
        for fixture in self._fixtures.pop(vpc, ()):
            self.keep(fixture, stay)

    def spread(self) -> None:
        while self._queue:
            self._spread_from(self._things[self._queue.pop()])

    def _spread_from(self, thing: Resource) -> None:
        own = self.stays.get(thing.ref)
        spoils = own.spoils if own else not thing.facts.get("twin")
        holder = self._whole_of(thing)
        who = f"{holder} ({holder.note})" if holder.note else str(holder)
        for needed in self._needs.get(thing.ref, ()):
            if needed in self.going:
                self.keep(needed, Stay(f"still in use by {who}", spoils, holder.ref))
        if thing.tenant and thing.vpc in self._own_vpcs:
            self.keep_network(thing.vpc, Stay(f"its network is still in use by {who}", spoils, holder.ref))
        for reference in self._dependents.get(thing.ref, ()):
            if reference in self.going and not self._still_wanted(self._things[reference], self.going):
                self.keep(reference, Stay(f"it belongs to {thing}, which stays", spoils, thing.ref))

    def _whole_of(self, thing: Resource) -> Resource:
        """A reader knows the load balancer, not its interface."""
        whole = self._things.get(thing.part_of)
        return whole if whole and not whole.is_stack else thing
