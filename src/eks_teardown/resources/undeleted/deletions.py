"""What history says of a resource that we do not delete, where its own service does not say."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from eks_teardown.aws.history import Question
from eks_teardown.evidence import HISTORY_LATENESS, Event, KnownCluster
from eks_teardown.model import Ref, Resource
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.undeleted.rows import rows

_MOST_TO_ASK_ABOUT = 10  # the rest of a read's questions are for what we delete
_SOURCES = {"mq": "amazonmq"}  # where history does not call a service what its ARNs do
_TO_SHOW_ALL = timedelta(minutes=30) + HISTORY_LATENESS  # of a destroy, once its cluster has gone


@dataclass
class Fates:
    deleted: list[Ref] = field(default_factory=list)
    outlived: list[Ref] = field(default_factory=list)  # history shows that no destroy removed it


def fates_of(reader: Lookup, declared: Collection[Resource], clusters: Collection[KnownCluster]) -> Fates:
    fates, now = Fates(), reader.now
    for resource in [one for one in declared if one.only_indexed][:_MOST_TO_ASK_ABOUT]:
        made, deleted = (_last(reader, resource, event) for event in _events_of(resource))
        run = reader.marks.run_of(resource.tags)
        # History is late and has gaps, so an earlier night's deletion must not pass for this one's.
        earlier = [*_times_of(run, reader, declared, clusters), *([made.time] if made else [])]
        if deleted and all(deleted.time > time for time in earlier):
            fates.deleted.append(resource.ref)
        elif _was_cleared(run, clusters) or (
            made and not reader.history_gap and _end_of(run, made, clusters, now) < now - _TO_SHOW_ALL
        ):
            fates.outlived.append(resource.ref)
    return fates


def creations_of(reader: Lookup, declared: Collection[Resource]) -> Iterator[tuple[Ref, datetime | None]]:
    """Only an age tells a standing name from a leaked one, and many services give none."""
    named = (one for one in declared if one.kind in rows() and one.holds_name and one.tags)
    undated = [
        one for one in named if not (one.created or one.only_indexed or rows()[one.kind].unique_elsewhere)
    ]
    for resource in undated[:_MOST_TO_ASK_ABOUT]:
        made = _last(reader, replace(resource, id=resource.name), _events_of(resource)[0])
        if made or not reader.history_gap:
            yield resource.ref, made.time if made else None


def _was_cleared(run: str | None, clusters: Collection[KnownCluster]) -> bool:
    """We deleted its run's last cluster, so that run had failed. `clusters` has the newest first."""
    return next((one.was_cleared for one in clusters if _may_be_one(run, one.run)), False)


def _end_of(run: str | None, made: Event, clusters: Collection[KnownCluster], now: datetime) -> datetime:
    its_own = (one.deleted or now for one in clusters if _may_be_one(run, one.run))
    return max([made.time, *its_own])


def _times_of(
    run: str | None, reader: Lookup, declared: Collection[Resource], clusters: Collection[KnownCluster]
) -> Iterator[datetime]:
    yield from (one.created for one in clusters if _may_be_one(run, one.run))
    for one in declared:
        if one.created and not one.controlled and _may_be_one(run, reader.marks.run_of(one.tags)):
            yield one.created


def _may_be_one(run: str | None, other: str | None) -> bool:
    return run is None or other in (None, run)


def _events_of(resource: Resource) -> tuple[str, str]:
    """For a type in no row they are guessed from its ARN. A wrong guess finds nothing."""
    if row := rows().get(resource.kind):
        return row.events
    words = re.split("[-_]", resource.kind.partition(":")[2])
    noun = "".join(word[:1].upper() + word[1:] for word in words)
    return f"Create{noun}", f"Delete{noun}"


def _last(reader: Lookup, resource: Resource, event: str) -> Event | None:
    """Services share the names of their calls, and a call may name it by its id or its ARN."""
    is_global = resource.is_global or ":global/" in resource.arn  # as WAF's are, for CloudFront
    region = reader.aws.place.home_region if is_global else None
    service = resource.kind.partition(":")[0]
    subject = f"{_SOURCES.get(service, service)} {resource.id}"
    return next(iter(reader.recall(Question("EventName", event, subject, most=1, region=region))), None)
