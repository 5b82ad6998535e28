"""Whether the root creates a log group of this name, although the one that is there lacks the mark."""

from datetime import datetime, timedelta

from eks_teardown.aws.history import Question
from eks_teardown.evidence import Event
from eks_teardown.model import Resource
from eks_teardown.resources.lookup import Lookup

_WRITERS_LAST_WORD = timedelta(hours=1)  # after a delete. A later group is someone else's doing
_ROUNDING = timedelta(seconds=2)


def follows_our_delete(reader: Lookup, group: Resource) -> bool:
    """We deleted the root's own a moment before this one appeared."""
    earlier = (e for e in reader.record.entries.values() if e.ref == group.ref and e.created != group.created)
    deleted = (entry.requested for entry in earlier if entry.tagged and entry.requested)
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


def cluster_creations(reader: Lookup) -> list[Event]:
    events = reader.recall(Question("EventName", "CreateCluster", reader.cluster))
    return [event for event in events if event.service == "eks"]
