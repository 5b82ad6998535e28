"""The one event in a file, and whether intake would take it."""

from datetime import datetime

from eks_teardown.config import Config
from eks_teardown.errors import BadInput
from eks_teardown.operations.event.wrappers import unwrap
from eks_teardown.triggers.detection import Detected, detect
from eks_teardown.triggers.notice import Ignored, Notice


def event_in(raw: bytes, config: Config, now: datetime) -> Detected:
    """Find the only event, or the only trigger among many."""
    found = unwrap(raw)
    events, errors = [], [item for item in found.events if isinstance(item, BadInput)]
    for payload in (item for item in found.events if isinstance(item, dict)):
        try:
            events.append(detect(payload, config, now))
        except BadInput as error:
            errors.append(error)
    triggers = [event for event in events if not isinstance(event.reading, Ignored)]
    if len(triggers) == 1 or (len(events) == 1 and not errors):
        return (triggers or events)[0]
    if not found.wrapper:
        raise errors[0]
    if triggers:
        raise BadInput(f"it is {found.wrapper}, with {len(triggers):,} triggers. Give one of them.")
    if errors:
        raise BadInput(f"it is {found.wrapper}, and what it holds cannot be read: {errors[0]}")
    raise BadInput(f"it is {found.wrapper}, with {len(events):,} events and no trigger. Give one event.")


def in_reach(reading: list[Notice] | Ignored, config: Config) -> list[Notice] | Ignored:
    """What intake would drop by name needs no credentials. A pipeline's clusters are all in scope."""
    if isinstance(reading, Ignored):
        return reading
    first = reading[0]
    if not config.in_scope(first.cluster):
        scope = (
            f"clusters = {', '.join(config.clusters)}"
            if config.clusters
            else "no teardown.toml sets clusters"
        )
        return Ignored(f"{first.cluster} is out of scope: {scope}.")
    if first.region and config.regions and first.region not in config.regions:
        return Ignored(
            f"It is from {first.region}, which has no stack: regions = {', '.join(config.regions)}."
        )
    return reading
