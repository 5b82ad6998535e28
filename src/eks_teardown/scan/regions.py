"""Reading one region: its clusters side by side, and meanwhile one listing of every other kind."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from eks_teardown.aws.calls import AWS_ERRORS, Aws, explain, is_denied_by_scp
from eks_teardown.model import CLUSTER, Resource
from eks_teardown.resources.marked_names import marked_names
from eks_teardown.scan.grouping import by_mark, costly_by_claim, stand_ins
from eks_teardown.scan.reads import Sighting, Terms, read_cluster, read_regional_kinds, read_returned_logs
from eks_teardown.scan.result import Unread

WHOLE_REGION = "the whole region"
_READERS = 32


@dataclass
class Region:
    aws: Aws
    names: list[str] | None = None  # of its clusters. None: they could not be listed
    clusters: dict[str, Sighting] = field(default_factory=dict)
    seen: Sighting = field(default_factory=Sighting)  # of every other regional kind
    marked: dict[str, list[Resource]] = field(default_factory=dict)
    claimed: dict[str, list[Resource]] = field(default_factory=dict)
    stand_ins: set[str] = field(default_factory=set)  # the tags of `--tag` that a cluster here has
    unread: list[Unread] = field(default_factory=list)
    is_closed: bool = False  # by an SCP


def list_region(aws: Aws, purpose: str = WHOLE_REGION) -> Region:
    try:
        return Region(aws, aws.items("eks", "list_clusters", "clusters"))
    except AWS_ERRORS as error:
        return Region(
            aws, unread=[Unread(aws.place.region, purpose, explain(error))], is_closed=is_denied_by_scp(error)
        )


def read_region(region: Region, terms: Terms) -> None:
    if region.names is None:
        return  # without the clusters, nothing can be called a leftover
    aws, alive = region.aws, frozenset(region.names)
    with ThreadPoolExecutor(_READERS) as pool:
        # The search has a page for every hundred marked resources, so the other listings do not wait for it.
        gone = pool.submit(
            marked_names, aws, terms.config.tags.mark, lambda n: n not in alive, with_iam=False
        )
        rest = pool.submit(read_regional_kinds, aws, terms, alive, lambda: gone.result().resources)
        logs = pool.submit(read_returned_logs, aws, terms, alive)
        for name, own in pool.map(lambda name: (name, read_cluster(aws, terms, name)), region.names):
            if own.resources or own.blind_spots:  # ListClusters can name one that has gone
                region.clusters[name] = own
        seen = region.seen = rest.result()
        seen.blind_spots += (*gone.result().blind_spots, *logs.result().blind_spots)
    for name, own in region.clusters.items():
        region.unread += unread_in(own, aws.place.region, f" of {name}")
    region.unread += unread_in(seen, aws.place.region)
    region.marked, region.claimed = by_mark(seen.resources, terms), costly_by_claim(seen.resources)
    seen_marked = {resource.ref for resources in region.marked.values() for resource in resources}
    for group in (one for one in logs.result().resources if one.ref not in seen_marked):
        region.marked.setdefault(group.facts["cluster"], []).append(group)
    _give_stand_ins_to_clusters(region, terms)


def unread_in(seen: Sighting, region: str, whose: str = "") -> list[Unread]:
    failed = [Unread(region, spot.kind + whose, spot.error) for spot in seen.blind_spots]
    unread = (one for one in seen.resources if one.unreadable and not one.only_indexed)  # those get a remark
    return failed + [Unread(region, str(one), one.unreadable) for one in unread]


def _give_stand_ins_to_clusters(region: Region, terms: Terms) -> None:
    for name, own in region.clusters.items():
        for cluster in (resource for resource in own.resources if resource.kind == CLUSTER):
            for pair in stand_ins(cluster.tags, terms):
                region.stand_ins.add(pair)
                region.marked.setdefault(name, []).extend(region.marked.pop(pair, ()))
