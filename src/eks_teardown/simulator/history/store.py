"""The account's records: which calls leave one, how late it comes, and which never do."""

import hashlib
import re
import uuid
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from urllib.parse import unquote

from ..calls import Call, Json
from ..cloud import Cloud, Region, Thing
from ..identities import Identity
from .habits import USERS, Habit, habits_of
from .record import Record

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


@lru_cache(maxsize=256)
def _provider_in(trust_policy: str) -> str | None:
    provider = _PROVIDER.search(unquote(trust_policy))
    return provider[0] if provider else None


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
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._shelves: dict[str, _Shelf] = defaultdict(_Shelf)
        self._counts: Counter[tuple[str, str, str]] = Counter()
        self._habits: dict[str, list[Habit]] = defaultdict(list)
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
        record = self._record(call, self._id(f"{key} {self._counts[key]}"))
        self._shelves[call.recorded_in].records.append(record)
        if call.time - self._pruned > timedelta(days=1):
            self._prune(call.time)
        return record

    def watch(self, aws: Region, thing: Thing) -> None:
        """Learn which roles and keys a new thing will go on using."""
        for habit in habits_of(aws, thing) if thing.kind in USERS else ():
            key = (aws.name, thing.kind, "habit")
            self._counts[key] += 1
            habit.id_stem = self._id(f"{key} {self._counts[key]}")[:-8]
            self._habits[aws.name].append(habit)
            habit.used.memory.setdefault("habits", []).append(habit)

    def record_at(self, habit: Habit, time: datetime) -> Record:
        known = habit.records.get(time)
        if not known or (known.role, known.provider) != self._role_of(known.call.caller):
            seconds = int((time - habit.user.made_at).total_seconds())
            known = habit.records[time] = self._record(habit.call_at(time), f"{habit.id_stem}{seconds:08x}")
        return known

    def _id(self, which: str) -> str:
        digest = hashlib.sha256(f"{self._cloud.seed} {which}".encode()).digest()
        return str(uuid.UUID(bytes=digest[:16], version=4))

    def _record(self, call: Call, event_id: str) -> Record:
        call.event_id = event_id
        return Record(call, *self._role_of(call.caller), luck=zlib.crc32(event_id.encode()) % 100)

    def _role_of(self, caller: str) -> tuple[Json | None, str | None]:
        """The caller's role, if IAM lists it, and the OIDC provider that the role trusts."""
        role = self._cloud.role(Identity(caller).role)
        return (role.data, _provider_in(role.data["AssumeRolePolicyDocument"])) if role else (None, None)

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
            record = self.note(
                Call(self._cloud.clock.now(), caller, region, service, operation, params or {})
            )
            if record is None:
                raise ValueError(f"event history does not hold {service} {operation}")
            record.text, record.luck = text, 0

    def look_up(
        self, region: str, attribute: str | None, value: str, since: datetime, until: datetime
    ) -> list[Record]:
        """Those that have arrived, the newest first. Their times count in whole seconds."""
        shelf, now, switches = self._shelves[region], self._cloud.clock.now(), self._cloud.switches
        since = max(since, now - KEPT + timedelta(seconds=1))
        until = min(
            min(until, now).replace(microsecond=999_999), now - timedelta(seconds=switches.history_delay)
        )
        kept = shelf.under(attribute, value) if attribute else shelf.records
        records = [one for one in kept if since <= one.call.time <= until]
        for habit in self._habits[region]:
            if self._may_match(habit, attribute, value):
                uses = (self.record_at(habit, time) for time in habit.times(since, until))
                records += (one for one in uses if attribute != "EventId" or one.call.event_id == value)
        records = [one for one in records if one.luck < 100 - PERCENT_MISSING[switches.history_gaps]]
        return sorted(records, key=lambda one: one.call.time)[::-1]

    def _may_match(self, habit: Habit, attribute: str | None, value: str) -> bool:
        if attribute is None or attribute == "EventId":
            return attribute is None or value.startswith(habit.id_stem)
        if attribute not in habit.values:
            habit.values[attribute] = self.record_at(habit, habit.user.made_at).values(attribute)
        return value in habit.values[attribute]

    def _prune(self, now: datetime) -> None:
        self._pruned, oldest = now, now - KEPT
        for region, shelf in self._shelves.items():
            if shelf.records and shelf.records[0].call.time <= oldest:
                self._shelves[region] = _Shelf([one for one in shelf.records if one.call.time > oldest])
        for habits in self._habits.values():
            habits[:] = [habit for habit in habits if (habit.ended or now) > oldest]
