"""Who made a link that bears no tags, such as a subscription or a DNS record. Its ends do not say."""

from collections.abc import Iterator

from eks_teardown.aws.history import MOST_PAGES, Question
from eks_teardown.evidence import ONE_APPLY, Event
from eks_teardown.model import Resource
from eks_teardown.resources.logs.roots_names import cluster_creations
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kinds

_ALL = MOST_PAGES * 50 + 1  # so that an answer which is cut short is a gap


def is_the_runs_link(reader: Lookup, link: Resource) -> bool:
    """It is the run's by a mark or a state, or if the job that created the cluster made it in that apply."""
    if reader.may_be_ours(link):
        return True
    (operation,) = kinds()[link.kind].created_by
    return link.id in made_in_the_apply(reader, operation)


def made_in_the_apply(reader: Lookup, operation: str) -> set[str]:
    """Returns the ids that the job which created the cluster made with such calls."""
    return {call.made for call, is_its_job in calls_beside_the_apply(reader, operation) if is_its_job}


def calls_beside_the_apply(
    reader: Lookup, operation: str, region: str | None = None
) -> Iterator[tuple[Event, bool]]:
    """Each comes with whether it had the very credentials that created the cluster.

    One question serves every link, so that many links cannot use up those that a read may ask.
    """
    for cluster in cluster_creations(reader)[:2]:  # a leak may have stopped the apply after its own
        span = (cluster.time - ONE_APPLY, cluster.time + ONE_APPLY)
        for call in reader.recall(Question("EventName", operation, "", *span, _ALL, region)):
            yield call, (call.actor, call.key) == (cluster.actor, cluster.key)
