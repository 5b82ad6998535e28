"""The one index of how a survey's resources stand on each other, and the one way to walk it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from eks_teardown.model import Ref, Resource


@dataclass(frozen=True)
class Graph:
    resources: Mapping[Ref, Resource]
    needs: Mapping[Ref, Sequence[Ref]]  # what each stands on, whichever of the two declared it
    parts: Mapping[Ref, Sequence[Ref]]  # what AWS removes with each
    dependents: Mapping[Ref, Sequence[Ref]]  # those, and what we delete with it
    joined: Mapping[Ref, Sequence[Ref]]  # what joins each VPC to another network

    def seen(self, references: Iterable[Ref]) -> list[Resource]:
        return [self.resources[reference] for reference in references if reference in self.resources]

    def is_everyones(self, resource: Resource) -> bool:
        """A default VPC or subnet is everyone's, with its parts. A root can tag one, but did not make it."""
        return any(one.adopted for one in (resource, *self.seen([resource.part_of])))

    def footing_of(self, reference: Ref) -> tuple[Ref, ...]:
        if reference not in self.resources:
            return ()
        return (*self.needs.get(reference, ()), *self.parts.get(reference, ()))

    def needed_by(self, users: Iterable[Resource]) -> frozenset[Ref]:
        """Returns the users and all that they stand on, whoever's it is."""
        return closure((user.ref for user in users), self.footing_of)


def graph_of(resources: Mapping[Ref, Resource]) -> Graph:
    needs, parts, dependents, joined = (defaultdict[Ref, list[Ref]](list) for _ in range(4))
    for reference, resource in resources.items():
        needs[reference] += [*resource.uses, *resource.relies_on]
        for index, others in (
            (needs, resource.used_by),
            (parts, [resource.part_of]),
            (dependents, [resource.part_of, *resource.follows]),
            (joined, resource.joins),
        ):
            for other in others:
                index[other].append(reference)
    return Graph(resources, dict(needs), dict(parts), dict(dependents), dict(joined))


def closure(starts: Iterable[Ref], leads_to: Callable[[Ref], Iterable[Ref]]) -> frozenset[Ref]:
    found = set(starts)
    queue = list(found)
    while queue:
        new = set(leads_to(queue.pop())) - found
        found |= new
        queue += new
    return frozenset(found)
