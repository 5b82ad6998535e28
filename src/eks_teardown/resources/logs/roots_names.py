"""Whether the root creates a log group of this name, although the one that is there lacks the mark."""

from datetime import datetime, timedelta

from eks_teardown.aws.history import Question
from eks_teardown.documents.record import Entry
from eks_teardown.evidence import Actor, Event
from eks_teardown.model import Resource
from eks_teardown.resources.lookup import Lookup

_WRITERS_LAST_WORD = timedelta(hours=1)  # after a delete. A later group is someone else's doing
_ROUNDING = timedelta(seconds=2)


def was_seen_marked(reader: Lookup, group: Resource, since: datetime | None) -> bool:
    """The inventory has an earlier group of the name, which the root made. It saw that after `since`."""
    return any(
        since is None or (entry.requested or entry.first_seen) >= since for entry in _earlier(reader, group)
    )


def follows_our_delete(reader: Lookup, group: Resource) -> bool:
    """We deleted the root's own a moment before this one appeared."""
    deleted = (entry.requested for entry in _earlier(reader, group) if entry.requested)
    return any(group.created and abs(group.created - moment) < _WRITERS_LAST_WORD for moment in deleted)


def follows_the_roots_delete(reader: Lookup, name: str, created: datetime) -> bool:
    """Whoever creates the cluster deleted this name a moment before, and has made no cluster since."""
    since, until = created - _WRITERS_LAST_WORD, created + _ROUNDING
    deletes = reader.recall(Question("EventName", "DeleteLogGroup", name, since, until, most=1))
    if not deletes or deletes[0].actor.is_aws:
        return False
    delete, creations = deletes[0], cluster_creations(reader)
    is_the_root = any(creation.actor.arn == delete.actor.arn for creation in creations)
    return is_the_root and all(creation.time < delete.time for creation in creations)


def stopped_an_apply(reader: Lookup, name: str, created: datetime) -> bool:
    """A create with the mark has failed on this very group. So one night is lost to it, and no more."""
    question = Question(
        "EventName", "CreateLogGroup", name, since=created, error="ResourceAlreadyExistsException"
    )
    return any(reader.marks.borne_by(event.tags) for event in reader.recall(question))


def tagging_creator(reader: Lookup, name: str, created: datetime) -> Actor | None:
    """Returns who created the group with tags, as AWS's own writers never do."""
    question = Question("EventName", "CreateLogGroup", name, created - _ROUNDING, created + _ROUNDING)
    return next((event.actor for event in reader.recall(question) if event.tags), None)


def cluster_creations(reader: Lookup) -> list[Event]:
    events = reader.recall(Question("EventName", "CreateCluster", reader.cluster))
    return [event for event in events if event.service == "eks"]


def _earlier(reader: Lookup, group: Resource) -> list[Entry]:
    entries = (entry for entry in reader.record.entries.values() if entry.ref == group.ref)
    return [entry for entry in entries if entry.tagged and entry.created != group.created]
