"""EC2's token buckets, one for each action and region, and CloudTrail's limit on lookups."""

from datetime import datetime, timedelta

from .calls import Call
from .errors import throttled


class Ec2TokenBuckets:
    def __init__(self) -> None:
        self._levels: dict[tuple[str, str, int], tuple[float, datetime]] = {}

    def take(self, call: Call) -> None:
        size, refill = _limits(call)
        bucket = (call.region, call.operation, size)
        level, since = self._levels.get(bucket, (size, call.time))
        level = min(size, level + refill * (call.time - since).total_seconds())
        if level < 1:
            raise throttled("ec2")
        self._levels[bucket] = (level - 1, call.time)


class LookupLimit:
    """Two LookupEvents calls in any second, for all callers in a region together."""

    def __init__(self) -> None:
        self._latest: dict[str, list[datetime]] = {}

    def take(self, call: Call) -> None:
        latest = self._latest.get(call.region, [])
        if len(latest) == 2 and call.time - latest[0] < timedelta(seconds=1):
            raise throttled("cloudtrail")
        self._latest[call.region] = [*latest[-1:], call.time]


def _limits(call: Call) -> tuple[int, int]:
    """The bucket's size, and its refill each second."""
    if call.is_write:
        return 50, 5
    narrowed = call.params.keys() - {"IncludeManagedResources", "DryRun"}
    return (100, 20) if narrowed else (50, 10)
