"""Reads that serve many names at once. A whole read for each name would list the region each time."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from threading import Event

from eks_teardown.aws.calls import AWS_ERRORS, Aws, explain
from eks_teardown.config import Config
from eks_teardown.documents.record import Record
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.model import CLUSTER, LOG_GROUP, NODEGROUP, BlindSpot, Resource, Survey
from eks_teardown.resources.eks.cluster import log_groups_of
from eks_teardown.resources.kind import name_in
from eks_teardown.resources.kms.key import every_alias
from eks_teardown.resources.marked_names import cluster_log_groups
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.tag_index import tagged
from eks_teardown.tags.marks import Marks, Tags
from eks_teardown.values.names import CLUSTER_NAME

Names = Callable[[], Iterable[str]]

_NOBODY = "(every name)"  # no cluster is called so, so no claim matches it


@dataclass(frozen=True)
class Terms:
    config: Config
    tags: dict[str, str]  # each counts as the mark
    now: datetime
    abandoned: Event = field(default_factory=Event)  # Ctrl-C reaches only the main thread

    def age_of(self, created: datetime | None) -> int | None:
        """Returns it in seconds."""
        return max(int((self.now - created).total_seconds()), 0) if created else None

    def record_for(self, name: str, aws: Aws) -> Record:
        """Ask as the schedule would. It proves nothing by itself, so only failure and expiry count."""
        trigger = Trigger(Source.SCHEDULE, look=1)
        request = Request(cluster=name, trigger=trigger, dry_run=True, tags=self.tags)
        return Record(
            execution="scan",
            request=request,
            place=aws.place,
            started=self.now,
            deadline=self.now,
            triggers=[trigger],
        )


@dataclass
class Sighting:
    """What was seen of some kinds."""

    resources: list[Resource] = field(default_factory=list)
    blind_spots: list[BlindSpot] = field(default_factory=list)

    def survey(self, *more: Resource) -> Survey:
        return Survey(
            {resource.ref: resource for resource in (*more, *self.resources)}, tuple(self.blind_spots)
        )


def read_cluster(aws: Aws, terms: Terms, name: str) -> Sighting:
    """EKS has no bulk read: this is two calls, and one more for each node group."""
    if terms.abandoned.is_set():
        return Sighting()
    reader = Reader(aws, terms.config, terms.record_for(name, aws))
    resources = [*reader.of(CLUSTER), *reader.of(NODEGROUP)]
    return Sighting(resources, reader.blind_spots)


def read_regional_kinds(aws: Aws, terms: Terms, clusters: Collection[str], gone: Names) -> Sighting:
    reader = _RegionalReader(aws, terms, clusters, gone)
    return reader.at(k.name for k in kinds().values() if not (k.name.startswith("eks:") or k.is_global))


def read_returned_logs(aws: Aws, terms: Terms, clusters: Collection[str]) -> Sighting:
    """The log groups of gone clusters, by name alone. EKS brings one back with no mark."""
    config, seen = terms.config, Sighting()
    try:
        for name, arn, _ in cluster_log_groups(aws, config):
            is_wanted = CLUSTER_NAME.fullmatch(name) and (not config.clusters or config.in_scope(name))
            if is_wanted and name not in clusters:
                group = log_groups_of(name)[0]
                seen.resources.append(Resource(kind=LOG_GROUP, id=group, arn=arn, facts={"cluster": name}))
    except AWS_ERRORS as error:
        seen.blind_spots.append(BlindSpot(LOG_GROUP, explain(error)))
    return seen


def read_global_kinds(aws: Aws, terms: Terms, clusters: Collection[str]) -> Sighting:
    return _GlobalReader(aws, terms, clusters).at(kind.name for kind in kinds().values() if kind.is_global)


class _SharedReader(Reader):
    """Lists each kind once. Where AWS has no bulk read, it reads only what a gone cluster left."""

    def __init__(self, aws: Aws, terms: Terms, clusters: Collection[str]) -> None:
        super().__init__(
            aws, terms.config, terms.record_for(_NOBODY, aws), Marks(_NOBODY, terms.config.tags, terms.tags)
        )
        self._abandoned = terms.abandoned
        self._clusters = frozenset(clusters)
        self._wanted: frozenset[str] = frozenset()

    def at(self, names: Iterable[str]) -> Sighting:
        self._wanted = frozenset(names)
        resources = [resource for name in sorted(self._wanted) for resource in self.of(name)]
        return Sighting(resources, self.blind_spots)

    def of(self, name: str) -> list[Resource]:
        return super().of(name) if name in self._wanted and not self._abandoned.is_set() else []

    def is_declared(self, kind: str, identifier: str, tags: Tags) -> bool:
        mark = tags.get(self.config.tags.mark)
        return mark not in self._clusters if mark is not None else bool(self.marks.borne_by(tags))

    def _hints_in(self, region: str) -> dict[str, Tags]:
        hints = self._marked_in(region)
        for key, value in self.marks.extra.items():
            hints |= tagged(self.aws, key, value, region=region)
        return {arn: tags for arn, tags in hints.items() if self.is_declared("", "", tags)}

    def _marked_in(self, region: str) -> dict[str, Tags]:
        raise NotImplementedError


class _RegionalReader(_SharedReader):
    def __init__(self, aws: Aws, terms: Terms, clusters: Collection[str], gone: Names) -> None:
        super().__init__(aws, terms, clusters)
        self._gone = gone

    def _marked_in(self, region: str) -> dict[str, Tags]:
        mark, hints, gone = self.config.tags.mark, self._aliased_keys(region), sorted(self._gone())
        return hints | tagged(self.aws, mark, *gone, region=region) if gone else hints

    def _aliased_keys(self, region: str) -> dict[str, Tags]:
        """A pending key puts no name among the gone, yet its alias still stops the next run."""
        aliases = []
        with suppress(*AWS_ERRORS):  # the aliases' own kind reports that
            aliases = every_alias(self)
        aliased = {alias.get("TargetKeyId") for alias in aliases}
        keys = tagged(self.aws, self.config.tags.mark, region=region, service="kms") if aliased else {}
        return {arn: tags for arn, tags in keys.items() if name_in(arn) in aliased}


class _GlobalReader(_SharedReader):
    def _marked_in(self, region: str) -> dict[str, Tags]:
        return tagged(self.aws, self.config.tags.mark, region=region, service="iam")
