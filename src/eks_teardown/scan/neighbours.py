"""The other clusters that share a name or a mark, from what the scan has already read."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.model import CLUSTER, Resource, split_ref
from eks_teardown.resources.registry import kinds
from eks_teardown.scan.regions import Region
from eks_teardown.tags.marks import Marks

Where = tuple[str, str]  # a region, and a cluster's name


class Neighbourhood:
    def __init__(self, regions: Iterable[Region]) -> None:
        self._clusters: dict[Where, Resource] = {}
        self._by_name: dict[str, set[Where]] = defaultdict(set)
        self._by_tag: dict[tuple[str, str], set[Where]] = defaultdict(set)
        for region in regions:
            for name, own in region.clusters.items():
                where = (region.aws.place.region, name)
                for cluster in (resource for resource in own.resources if resource.kind == CLUSTER):
                    footing = dict.fromkeys(used for resource in own.resources for used in resource.uses)
                    self._clusters[where] = replace(cluster, uses=tuple(footing))
                    self._by_name[name].add(where)
                    for pair in cluster.tags.items():
                        self._by_tag[pair].add(where)

    def of(self, marks: Marks, region: str) -> list[Resource]:
        """List them as a read from `region` would."""
        sharing = self._by_name[marks.cluster].union(*(self._by_tag[pair] for pair in marks.pairs))
        return [
            _as_neighbour(self._clusters[there, name], there, there == region, name == marks.cluster)
            for there, name in sorted(sharing - {(region, marks.cluster)})
        ]


def _as_neighbour(cluster: Resource, region: str, is_here: bool, is_twin: bool) -> Resource:
    return Resource(
        kind=CLUSTER,
        id=cluster.id if is_here else f"{cluster.id} in {region}",
        label=cluster.label,
        arn=cluster.arn,
        relies_on=tuple(used for used in cluster.uses if is_here or kinds()[split_ref(used)[0]].is_global),
        tags=cluster.tags,
        vpc=cluster.vpc if is_here else "",
        tenant=is_here,
        neighbour_in=region,
        facts={"twin": is_twin},
    )
