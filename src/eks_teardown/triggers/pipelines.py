"""From a CI run's event to its clusters. Only `[[pipelines]]` names them, never the payload."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from eks_teardown.config import Config, Pipeline
from eks_teardown.documents.request import Source
from eks_teardown.errors import quoted
from eks_teardown.triggers.notice import Ignored, Notice, Reading, Started

FORK = Ignored("The run may be a fork's, whose author can make it fail at will.")
_NAMED_BY_PATH = ("github", "gitlab")
_LONGEST_NAME = 255
_ROOM_FOR_NAMES = 1500  # of the 2,048 characters in a rule's pattern


@dataclass(frozen=True, kw_only=True)
class RunEvent:
    source: str  # as in `[[pipelines]]`
    pipeline: str
    run: str  # exactly what this CI can put in the run tag
    failure: str  # how it ended; nothing if it has started
    at: datetime  # tells apart the attempts of a run that is retried under one id
    workflow: str = ""
    earlier: tuple[str, ...] = ()  # as in `Started`
    place: tuple[str, str] | tuple[None, None] = (None, None)  # region and account


def reading_of(event: RunEvent, config: Config) -> Reading:
    named = [one for one in config.pipelines if _is_named(one, event)]
    if not named:
        entry = f"source '{event.source}' and name {event.pipeline[:_LONGEST_NAME]!a}"
        what = "ended badly" if event.failure else "has started"
        return Ignored(f"Run {event.run} {what}, but no [[pipelines]] entry has {entry}.")
    chosen = [one for one in named if one.workflow in (None, event.workflow)]
    if not chosen:
        return Ignored(f"No [[pipelines]] entry for {named[0].name} has workflow {quoted(event.workflow)}.")
    region, account = event.place
    clusters = list(dict.fromkeys(cluster for one in chosen for cluster in one.clusters))
    if not event.failure:
        return Started(clusters=clusters, run=event.run, at=event.at, earlier=event.earlier)
    return [
        Notice(
            cluster=cluster,
            source=Source.CI_FAILURE,
            at=event.at,
            occurrence=f"{event.source}/{event.run}",
            detail=f"{event.source} pipeline {named[0].name}: {event.failure}",
            run=event.run,
            region=region,
            account=account,
        )
        for cluster in clusters
    ]


def no_failure(field: str, outcome: object, failures: Sequence[str]) -> Ignored:
    return Ignored(f"The run's {field} is {quoted(outcome)}. Only these count: {', '.join(failures)}.")


def names_to_match(config: Config, source: str) -> list[object]:
    """A rule matches these, so other builds' events and variables never reach us. Intake checks again."""
    names = sorted({one.name for one in config.pipelines if one.source == source})
    return [*names] if len(ascii(names)) <= _ROOM_FOR_NAMES else [{"exists": True}]


def _is_named(pipeline: Pipeline, event: RunEvent) -> bool:
    if pipeline.source != event.source:
        return False
    if event.source in _NAMED_BY_PATH:  # in any case, and with or without its owner
        path = event.pipeline.lower()
        return pipeline.name.lower() in (path, path.rpartition("/")[2])
    return pipeline.name == event.pipeline
