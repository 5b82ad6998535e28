"""When a run is over by the clock alone."""

from datetime import datetime

from eks_teardown.config import Config
from eks_teardown.marks import Tags
from eks_teardown.model import Power, Resource
from eks_teardown.policy.case import Case
from eks_teardown.times import format_duration, parse_time


def expiry_counts(case: Case) -> bool:
    """A person gets what they asked for, and no more."""
    return any(t.power is Power.FINISH and not t.by_a_person for t in case.record.triggers)


def expiry_of(thing: Resource, case: Case) -> str:
    """With no creation time, its age counts from our first sight of it."""
    entry = case.entry_of(thing)
    born = thing.created or (entry.first_seen if entry else None)
    return why_expired(case.name, thing.tags, born, case.config, case.now)


def why_expired(cluster: str, tags: Tags, born: datetime | None, config: Config, now: datetime) -> str:
    """Nothing if it has not. An expiry that cannot be read never comes."""
    if (stated := tags.get(config.tags.expires)) is not None:
        moment = parse_time(stated)
        return f"it expired at {stated}" if moment and moment <= now else ""
    limit = config.max_runtime_of(cluster)
    return f"it is older than max_runtime ({format_duration(limit)})" if born and now - born > limit else ""
