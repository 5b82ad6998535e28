"""What a log group holds. AWS tells its size hours late, and its last event's time about an hour late."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from itertools import islice

from eks_teardown.aws.calls import unless_denied
from eks_teardown.resources.eks import sign_ins
from eks_teardown.resources.kind import Item
from eks_teardown.resources.lookup import Lookup

READ_STREAMS = "logs:DescribeLogStreams"
READ_SUBSCRIPTIONS = "logs:DescribeSubscriptionFilters"

_LAST_MINUTES = timedelta(minutes=10)  # no cluster is created, used and deleted in less
_LAST_MINUTES_BYTES = 1_000_000
_TIMES_SETTLE = timedelta(hours=2)
_SIZE_SETTLES = timedelta(hours=18)  # by the next night
_ZERO_SETTLES = timedelta(days=1)  # which is also the size of a group that has not been measured yet
_MOST_PAGES = 5


class Holds(Enum):
    NOTHING = auto()
    LAST_MINUTES = auto()
    LOGS = auto()  # or it may, as far as AWS would say
    MANY_RUNS = auto()  # so no apply has needed its name in between


@dataclass(frozen=True)
class Contents:
    holds: Holds
    began_with_logs: bool = False  # as one does that its writer created. One that was set up waits for them
    lacks: str = ""  # the right that might have shown that it holds less


def contents_of(reader: Lookup, item: Item, written_until: datetime, may_search: bool) -> Contents:
    """Nothing has been written since `written_until`. With `may_search`, we may ask for its events."""
    created = created_at(item)
    end = created + _LAST_MINUTES
    with unless_denied():
        oldest = reader.aws.call(
            "logs", "describe_log_streams", logGroupName=item["logGroupName"], orderBy="LastEventTime"
        )
        spans = sorted(map(_span_of, oldest.get("logStreams", ())))
        if not spans:
            is_empty = not (item.get("storedBytes") or oldest.get("nextToken"))
            return Contents(Holds.NOTHING if is_empty else Holds.LOGS)
        began = spans[0][0] <= end
        if _has_a_pause(created, spans):
            return Contents(Holds.MANY_RUNS, began)
        if oldest.get("nextToken") or max(last for _, last in spans) > end:
            return Contents(Holds.LOGS, began)
        if written_until <= end or reader.now >= end + _TIMES_SETTLE:
            return Contents(Holds.LAST_MINUTES, began)
        with unless_denied():
            is_silent = may_search and _is_silent_since(reader, item, end)
            return Contents(Holds.LAST_MINUTES if is_silent else Holds.LOGS, began)
        return Contents(Holds.LOGS, began, lacks=sign_ins.READ)
    return _by_its_size(item, reader.now, is_brief=written_until <= end)


def subscribers_of(reader: Lookup, name: str) -> list[str] | None:
    """Returns None if this role may not ask."""
    with unless_denied():
        found = reader.aws.items(
            "logs", "describe_subscription_filters", "subscriptionFilters", logGroupName=name
        )
        return [one.get("destinationArn", one["filterName"]) for one in found]
    return None


def has_stood_with_logs(item: Item, now: datetime) -> bool:
    """The listing alone shows that this is no group that came back last night."""
    return item.get("storedBytes", 0) > _LAST_MINUTES_BYTES and now - created_at(item) > 2 * _ZERO_SETTLES


def created_at(item: Item) -> datetime:
    return _moment(item["creationTime"])


def _by_its_size(item: Item, now: datetime, is_brief: bool) -> Contents:
    size, age = item.get("storedBytes", 0), now - created_at(item)
    has_expired = "retentionInDays" in item and age > timedelta(days=item["retentionInDays"])
    if size > _LAST_MINUTES_BYTES or has_expired:
        return Contents(Holds.LOGS)
    if size and age >= _SIZE_SETTLES:
        return Contents(Holds.LAST_MINUTES, began_with_logs=True)
    if is_brief:
        return Contents(Holds.LAST_MINUTES)
    return Contents(Holds.NOTHING) if age >= _ZERO_SETTLES else Contents(Holds.LOGS, lacks=READ_STREAMS)


def _span_of(stream: Item) -> tuple[datetime, datetime]:
    start = stream["creationTime"]
    return _moment(start), _moment(max(start, stream.get("lastEventTimestamp", 0)))


def _has_a_pause(created: datetime, spans: list[tuple[datetime, datetime]]) -> bool:
    written = created
    for start, last in spans:
        if start - written > _TIMES_SETTLE:
            return True
        written = max(written, last)
    return False


def _is_silent_since(reader: Lookup, item: Item, moment: datetime) -> bool:
    """Events, unlike the times of their streams, are there at once. A page may be empty and not the last."""
    search = reader.aws.client("logs").get_paginator("filter_log_events")
    since = round(moment.timestamp() * 1000)
    for page in islice(
        search.paginate(logGroupName=item["logGroupName"], startTime=since, limit=1), _MOST_PAGES
    ):
        if page["events"] or not page.get("nextToken"):
            return not page["events"]
    return False


def _moment(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)
