"""Sorting what a shared read saw by the name that each resource has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from eks_teardown.model import Ref, Resource
from eks_teardown.resources.names import ALIAS
from eks_teardown.resources.registry import kinds
from eks_teardown.scan.reads import Terms
from eks_teardown.tags.marks import Tags


def by_mark(resources: Iterable[Resource], terms: Terms) -> dict[str, list[Resource]]:
    """A tag given with `--tag` names no cluster, so what has only that goes under KEY=VALUE."""
    groups: dict[str, list[Resource]] = defaultdict(list)
    names: dict[Ref, str] = {}
    # An alias has no tags, and goes with its key.
    for resource in sorted(resources, key=lambda resource: resource.kind == ALIAS):
        if resource.kind == ALIAS:
            name = next((names[key] for key in resource.follows if key in names), "")
        else:
            name = resource.tags.get(terms.config.tags.mark) or next(stand_ins(resource.tags, terms), "")
        if name:
            names[resource.ref] = name
            groups[name].append(resource)
    return dict(groups)


def is_marked(tags: Tags, terms: Terms) -> bool:
    """True whichever cluster the mark names."""
    return terms.config.tags.mark in tags or any(stand_ins(tags, terms))


def stand_ins(tags: Tags, terms: Terms) -> Iterator[str]:
    return (f"{key}={value}" for key, value in terms.tags.items() if tags.get(key) == value)


def costly_by_claim(resources: Iterable[Resource]) -> dict[str, list[Resource]]:
    """Nodes, volumes and load balancers have no mark, and are most of the bill."""
    groups: dict[str, list[Resource]] = defaultdict(list)
    for resource in resources:
        if resource.hourly_cost and (name := next(_claimed_for(resource), "")):
            groups[name].append(resource)
    return dict(groups)


def _claimed_for(resource: Resource) -> Iterator[str]:
    for claim in kinds()[resource.kind].claims:
        yield from filter(None, (claim.cluster_in(key, value) for key, value in resource.tags.items()))
