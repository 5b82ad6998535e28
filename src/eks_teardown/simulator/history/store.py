"""The account's records: which calls leave one, how late it comes, and which never do."""

import hashlib
import re
import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from urllib.parse import unquote

from ..calls import Call, Json
from ..identities import Identity
from .record import Record

if TYPE_CHECKING:
    from ..cloud import Cloud

KEPT = timedelta(days=90)
PERCENT_MISSING = {"none": 0, "some": 5, "many": 50}
# These are data events, which event history never holds.
_DATA_EVENTS = {
    "dynamodb": re.compile("Item|Statement|Transaction"),
    "s3": re.compile("Object(?!Lock)|Upload"),
    "sqs": re.compile("Message"),
    "sns": re.compile("Publish"),
    "logs": re.compile("PutLogEvents"),
    "lambda": re.compile("Invoke"),
    "cloudwatch": re.compile("PutMetricData"),
    "events": re.compile("PutEvents"),
}
_PROVIDER = re.compile(r'arn:aws:iam::\d+:oidc-provider/[^"]+')


@dataclass
class _Shelf:
    """One region's records. An attribute's index is brought up to date only when it is asked by."""

    records: list[Record] = field(default_factory=list)
    indexes: dict[str, dict[str, list[Record]]] = field(default_factory=dict)
    indexed: Counter[str] = field(default_factory=Counter)

    def under(self, attribute: str, value: str) -> list[Record]:
        index = self.indexes.setdefault(attribute, {})
        for record in self.records[self.indexed[attribute] :]:
            for one in record.values(attribute):
                index.setdefault(one, []).append(record)
        self.indexed[attribute] = len(self.records)
        return index.get(value, [])


class History:
    def __init__(self, cloud: "Cloud", seed: int) -> None:
        self._cloud, self._seed = cloud, seed
        self._shelves: dict[str, _Shelf] = defaultdict(_Shelf)
        self._counts: Counter[tuple[str, str, str]] = Counter()
        self._pruned = cloud.clock.now()

    def __len__(self) -> int:
        return sum(len(shelf.records) for shelf in self._shelves.values())

    def note(self, call: Call) -> Record | None:
        """Keep a call that has been answered, if it is one that CloudTrail would."""
        data_events = _DATA_EVENTS.get(call.service)
        if not call.is_write or (data_events and data_events.search(call.operation)):
            return None
        # The nth call of its name, so that neither the date nor other calls move the gaps.
        key = (call.recorded_in, call.service, call.operation)
        self._counts[key] += 1
        record = self.record_of(call, f"{key} {self._counts[key]}")
        self._shelves[call.recorded_in].records.append(record)
        if call.time - self._pruned > timedelta(days=1):
            self._prune(call.time)
        return record

    def record_of(self, call: Call, which: str) -> Record:
        """`which` tells the record from all others. With the seed, it gives the id and the luck."""
        digest = hashlib.sha256(f"{self._seed} {which}".encode()).digest()
        call.event_id = str(uuid.UUID(bytes=digest[:16], version=4))
        record = Record(call, luck=int.from_bytes(digest[16:20]) % 100)
        if role := self._cloud.region("global").find("iam:role", Identity(call.caller).role):
            record.role = role.data
            provider = _PROVIDER.search(unquote(role.data["AssumeRolePolicyDocument"]))
            record.provider = provider[0] if provider else None
        return record

    def tell(
        self, caller: str, region: str, service: str, operation: str, params: Json, reply: Json | None = None
    ) -> Record | None:
        """Record a call that did not pass the gateway, such as one that AWS makes for itself."""
        return self.note(
            Call(self._cloud.clock.now(), caller, region, service, operation, params, reply=reply)
        )

    def add(
        self,
        service: str,
        operation: str,
        params: Json | None = None,
        *,
        text: str | None = None,
        times: int = 1,
        caller: str = "busy-neighbour",
        region: str = "us-east-1",
    ) -> None:
        """For tests: records that change nothing and are never missing. `text` may be malformed."""
        for _ in range(times):
            record = self.tell(caller, region, service, operation, params or {})
            if record is None:
                raise ValueError(f"event history does not hold {service} {operation}")
            record.text, record.luck = text, 0

    def find(self, region: str, attribute: str | None, value: str) -> list[Record]:
        """Oldest first, whether or not they can be seen yet."""
        shelf = self._shelves[region]
        return shelf.under(attribute, value) if attribute else shelf.records

    def visible(self, records: list[Record]) -> list[Record]:
        if not records:
            return []
        now, switches = self._cloud.clock.now(), self._cloud.switches
        newest, luckless = (
            now - timedelta(seconds=switches.history_delay),
            PERCENT_MISSING[switches.history_gaps],
        )
        oldest = now - KEPT
        return [one for one in records if oldest < one.call.time <= newest and one.luck < 100 - luckless]

    def _prune(self, now: datetime) -> None:
        self._pruned, oldest = now, now - KEPT
        for region, shelf in self._shelves.items():
            if shelf.records and shelf.records[0].call.time <= oldest:
                self._shelves[region] = _Shelf([one for one in shelf.records if one.call.time > oldest])
