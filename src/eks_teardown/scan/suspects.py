"""What has no mark, and looks like a leak. It is only a hint: `adopt` gathers the evidence, and asks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from eks_teardown.evidence import Event
from eks_teardown.model import CLUSTER, Ref, Resource, split_ref
from eks_teardown.policy.verdict.next_command import adopt_command
from eks_teardown.resources.names import INTERFACE, SUBNET, VPC
from eks_teardown.scan.grouping import is_marked
from eks_teardown.scan.reads import Sighting, Terms
from eks_teardown.scan.refusals import Refusals
from eks_teardown.scan.regions import Region
from eks_teardown.scan.result import Charge, Found, Suspect, Would
from eks_teardown.tags.claims import networks_clusters
from eks_teardown.tags.marks import Marks
from eks_teardown.values.names import CLUSTER_NAME
from eks_teardown.values.times import format_duration, format_time

HAS_A_FAILED_GROUP = "It has a failed node group."
_UNTIL_ITS_CLUSTER = timedelta(hours=1)  # an apply makes the network first


class Suspects:
    """Those of one region."""

    def __init__(self, region: Region, terms: Terms, refusals: Refusals) -> None:
        self._region, self._terms, self._refusals = region, terms, refusals
        self._clusters_in = _clusters_by_vpc(region)
        self._contents = _contents_by_vpc(region.seen.resources)
        self._deserted = self._deserted_vpcs()

    def among(self, rows: Sequence[Found]) -> list[Found]:
        """Returns the region's rows with what is suspected of each, and new rows for names that had none."""
        listed = {row.name for row in rows}
        more = [self._row_for(name) for name in self._deserted if name not in listed]
        return [self._looked_at(row) for row in (*rows, *more)]

    def _row_for(self, name: str) -> Found:
        reason = f"Its cluster has gone, and nothing has the mark {self._terms.config.tags.mark}={name}."
        region = self._region.aws.place.region
        return Found(name=name, region=region, status=None, would=Would.LEAVE, reason=reason)

    def _looked_at(self, row: Found) -> Found:
        if own := self._region.clusters.get(row.name):
            row = self._as_living(row, own)
            earlier = () if row.suspect else self._deserted.get(row.name, ())
            return replace(row, remarks=[*row.remarks, *map(self._as_an_earlier_runs, earlier)])
        vpcs = self._deserted.get(row.name, {})
        signs = [sign for vpc, tags in vpcs.items() for sign in self._signs_of_vpc(row.name, vpc, tags)]
        return self._suspected(row, signs, list(vpcs)) if vpcs else row

    def _as_living(self, row: Found, own: Sighting) -> Found:
        cluster = next((one for one in own.resources if one.kind == CLUSTER), None)
        if cluster is None or cluster.leaving or cluster.protected or self._is_spoken_for(cluster):
            return row
        signs = [HAS_A_FAILED_GROUP] * bool(row.failed_nodegroups)
        signs += ["EKS failed to create it."] * cluster.failed
        if refusal := self._refusals.by_its_owner(cluster, bool(signs)):
            signs.append(f"{_in_words(refusal)}.")
        if signs:
            vpcs = [*[cluster.vpc] * self._came_with(cluster), *self._deserted.get(row.name, ())]
            return self._suspected(row, signs, vpcs, cluster)
        for refusal in self._refusals.of(cluster)[:1]:
            command = adopt_command(row.name, self._region.aws.place)
            doubt = "Nothing shows that this caller created it, and janitors try healthy clusters too."
            remark = f"{_in_words(refusal)}. {doubt} If it is a leak, use `{command}`."
            return replace(row, remarks=[*row.remarks, remark])
        return row

    def _as_an_earlier_runs(self, vpc: Ref) -> str:
        """`adopt` goes by the name, which is now a living cluster's."""
        cost = sum(one.hourly_cost for one in self._contents[vpc])
        return (
            f"VPC {split_ref(vpc)[1]} is tagged for this name, but has no mark and no cluster. "
            f"It may be an earlier run's, and costs about ${cost:,.2f} an hour."
        )

    def _suspected(self, row: Found, signs: list[str], vpcs: list[Ref], *cluster: Resource) -> Found:
        inside = [one for vpc in vpcs for one in self._contents[vpc] if not self._is_spoken_for(one)]
        claimed = self._region.claimed.get(row.name, [])
        billed = {one.ref: one for one in (*cluster, *claimed, *inside) if one.hourly_cost}
        marked = self._region.marked.get(row.name, [])
        counted = {one.ref for one in (*cluster, *claimed, *marked)} if row.status or row.leftovers else set()
        more = sum(one.hourly_cost for one in billed.values() if one.ref not in counted)
        charges = [Charge(one.kind, one.id, round(one.hourly_cost, 4)) for one in billed.values()]
        command = adopt_command(row.name, self._region.aws.place)
        created = row.created if cluster else _oldest(inside) or row.created
        return replace(
            row,
            suspect=Suspect(signs, [split_ref(vpc)[1] for vpc in vpcs], charges, command),
            created=created,
            age_seconds=self._terms.age_of(created),
            hourly_cost=round(row.hourly_cost + more, 4),
            next_command=(row.marked and row.next_command) or command,
        )

    def _signs_of_vpc(self, name: str, vpc: Ref, tags: dict[str, str]) -> Iterator[str]:
        identifier = split_ref(vpc)[1]
        yield f"VPC {identifier} is tagged {tags[name]}, but has no cluster."
        if others := [other for other in tags if other != name]:
            yield f"That VPC is also tagged for {', '.join(others)}, so it may be a standing network."
        began = _oldest(self._contents[vpc])
        if began and (age := max(self._terms.now - began, timedelta())) < _UNTIL_ITS_CLUSTER:
            yield f"Its resources are only {format_duration(age)} old, so its cluster may be yet to come."

    def _deserted_vpcs(self) -> dict[str, dict[Ref, dict[str, str]]]:
        """Returns each VPC under one name, so that it is counted once, with its tag for every name."""
        deserted: dict[str, dict[Ref, dict[str, str]]] = defaultdict(dict)
        if _may_hide_a_cluster(self._region):
            return deserted
        for vpc in list(self._contents):
            if self._clusters_in[vpc] or not self._is_free(vpc):
                continue
            network = (one for one in self._contents[vpc] if one.kind in (VPC, SUBNET))
            named = networks_clusters([one.tags for one in network if not is_marked(one.tags, self._terms)])
            if tags := {name: tag for name, tag in sorted(named.items()) if CLUSTER_NAME.fullmatch(name)}:
                living = (name for name in tags if name in self._region.clusters)
                deserted[next(living, min(tags))][vpc] = tags
        return deserted

    def _came_with(self, cluster: Resource) -> bool:
        """True if its VPC seems to be its own, and no standing network."""
        if self._clusters_in[cluster.vpc] != {cluster.id} or not self._is_free(cluster.vpc):
            return False
        began, limit = _oldest(self._contents[cluster.vpc]), self._terms.config.max_runtime_of(cluster.id)
        return not (began and cluster.created and began < cluster.created - limit)

    def _is_free(self, vpc: Ref) -> bool:
        contents = self._contents[vpc]
        itself = next((one for one in contents if one.ref == vpc), None)
        if itself is None or itself.adopted or self._is_spoken_for(itself):
            return False
        return not any(self._is_held(one) for one in contents if one.kind == SUBNET)

    def _is_spoken_for(self, resource: Resource) -> bool:
        return is_marked(resource.tags, self._terms) or self._is_held(resource)

    def _is_held(self, resource: Resource) -> bool:
        marks = Marks("", self._terms.config.tags)
        return bool(marks.hold_on(resource.tags, self._terms.now, resource.created))


def _clusters_by_vpc(region: Region) -> dict[Ref, set[str]]:
    """Interfaces also show a cluster that could not be read, or that is another account's."""
    clusters: dict[Ref, set[str]] = defaultdict(set)
    for name, own in region.clusters.items():
        for cluster in (one for one in own.resources if one.kind == CLUSTER):
            clusters[cluster.vpc].add(name)
    for card in (one for one in region.seen.resources if one.kind == INTERFACE):
        kind, name = split_ref(card.part_of)
        if kind == CLUSTER and (card.status != "available" or name in region.clusters):
            clusters[card.vpc].add(name)
    return clusters


def _may_hide_a_cluster(region: Region) -> bool:
    is_one_unread = any(own.survey().is_blind_to(CLUSTER) for own in region.clusters.values())
    return is_one_unread and region.seen.survey().is_blind_to(INTERFACE)


def _contents_by_vpc(resources: Sequence[Resource]) -> dict[Ref, list[Resource]]:
    """An address or a volume is where its user is."""
    vpc_of = {one.ref: one.vpc for one in resources if one.vpc}
    contents: dict[Ref, list[Resource]] = defaultdict(list)
    for one in resources:
        if vpc := one.vpc or next((vpc_of[user] for user in one.used_by if user in vpc_of), ""):
            contents[vpc].append(one)
    return contents


def _oldest(resources: Iterable[Resource]) -> datetime | None:
    return min((one.created for one in resources if one.created), default=None)


def _in_words(refusal: Event) -> str:
    return f"EKS refused to delete it for {refusal.actor} at {format_time(refusal.time)}"
