"""All that exists in the account: things, by region and kind."""

import random
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from .calls import Json as Json
from .clock import Clock
from .durations import Durations
from .identities import ACCOUNT as ACCOUNT
from .identities import role_arn as role_arn
from .switches import Switches
from .tags import Tags

GLOBAL = "global"
REGIONS = ("us-east-1", "us-east-2", "us-west-1", "us-west-2", "eu-west-1", "eu-central-1")
STILL_LISTED_SECONDS = 3600

Key = tuple[str, str, str]
_SCALARS = {str, bool, int, datetime}


def copy(value: Any) -> Any:
    """A deep copy that leaves out None, as AWS leaves out what is not set."""
    if isinstance(value, dict):
        copied = dict(value)  # quicker than a comprehension, and every reply is copied
        for key, inner in value.items():
            if inner is None:
                del copied[key]
            elif type(inner) not in _SCALARS:
                copied[key] = copy(inner)
        return copied
    if isinstance(value, (list, tuple)):
        return list(map(copy, value)) if value else []
    return value


@dataclass(eq=False)
class Thing:
    """`data` has the API's shape, `notes` is what other calls tell, and `memory` is never compared."""

    region: str
    kind: str
    id: str
    arn: str
    data: Json
    tags: Tags
    notes: Json
    owner: object
    memory: Json = field(default_factory=dict)
    gone_at: datetime | None = None
    when_gone: list[Callable[[], object]] = field(default_factory=list)
    # For a thing that moto holds: what is in it now.
    contents: Callable[[], Json] = dict

    @property
    def key(self) -> Key:
        return (self.region, self.kind, self.id)

    @property
    def made_at(self) -> datetime:
        return self.tags.past[0][0]

    @property
    def gone(self) -> bool:
        return self.gone_at is not None


class Region:
    def __init__(self, cloud: "Cloud", name: str) -> None:
        self.cloud, self.name = cloud, name
        self.listed: dict[str, dict[str, Thing]] = defaultdict(dict)
        self.departed: dict[tuple[str, str], Thing] = {}

    @property
    def switches(self) -> Switches:
        return self.cloud.switches

    @property
    def durations(self) -> Durations:
        return self.cloud.durations

    @property
    def iam(self) -> "Region":
        return self.cloud.region(GLOBAL)

    def now(self) -> datetime:
        now = self.cloud.clock.now()
        return now.replace(microsecond=now.microsecond // 1000 * 1000)

    def arn(self, service: str, resource: str) -> str:
        return f"arn:aws:{service}:{'' if self.name == GLOBAL else self.name}:{ACCOUNT}:{resource}"

    def add(self, kind: str, id: str, arn: str, data: Json, tags: dict[str, str], /, **notes: Any) -> Thing:
        thing = Thing(self.name, kind, id, arn, copy(data), Tags(tags, self.now), notes, self.cloud.owner)
        self.listed[kind][id] = thing
        self.cloud.made[thing.owner].append(thing)
        self.cloud.history.watch(self, thing)
        return thing

    def adopt(self, thing: Thing) -> None:
        """A create call that met `thing` under its name succeeded, so it is the present owner's too."""
        if thing not in self.cloud.made[self.cloud.owner]:
            self.cloud.made[self.cloud.owner].append(thing)

    def seconds_since_gone(self, thing: Thing) -> float:
        return (self.now() - thing.gone_at).total_seconds() if thing.gone_at else 0

    def find(self, kind: str, id: str | None) -> Thing | None:
        thing = self.listed[kind].get(id or "")
        return thing if thing and not thing.gone else None

    def all(self, kind: str, **where: object) -> list[Thing]:
        things = [thing for thing in self.listed[kind].values() if thing.gone_at is None]
        for name, value in where.items():
            things = [thing for thing in things if thing.data.get(name) == value]
        return things

    def everything(self) -> list[Thing]:
        return [thing for kind in list(self.listed) for thing in self.all(kind)]

    def remove(self, thing: Thing, *, still_listed: bool = False) -> None:
        if thing.gone:
            return
        thing.gone_at = self.now()
        self.departed[thing.kind, thing.id] = thing
        self.later(STILL_LISTED_SECONDS if still_listed else 0, lambda: self.listed[thing.kind].pop(thing.id))
        with self.cloud.owned_by(thing.owner):
            for callback in thing.when_gone:
                callback()

    def later(self, seconds: float, action: Callable[[], object]) -> None:
        """Act after `seconds`, or now if that is zero. What the action makes has the present owner."""
        owner = self.cloud.owner

        def act() -> None:
            with self.cloud.owned_by(owner):
                action()

        if seconds > 0:
            self.cloud.clock.at(seconds, act)
        else:
            action()


class Cloud:
    # Set by the gateway: (service, region, caller) gives a client, for services that call others.
    connect: Callable[[str, str, str], Any]
    history: Any  # the gateway's `History`

    def __init__(self, clock: Clock, switches: Switches, durations: Durations, seed: int) -> None:
        self.clock, self.switches, self.durations = clock, switches, durations
        self.seed, self.random = seed, random.Random(seed)
        self.regions: dict[str, Region] = {}
        self.state_machines: dict[str, Any] = {}  # each one's `Engine`, by ARN
        self.enabled_regions = list(REGIONS)
        self.caller = ""
        # Who truly made each thing. No API tells this; it is what tests judge a clean-up by.
        self.owner: object = None
        self.made: dict[object, list[Thing]] = defaultdict(list)

    def region(self, name: str) -> Region:
        if name not in self.regions:
            self.regions[name] = Region(self, name)
        return self.regions[name]

    def role(self, name: str | None) -> Thing | None:
        """Unlike `region` and `find`, it adds no empty entry, which would change the order of a snapshot."""
        iam = self.regions.get(GLOBAL)
        return iam.find("iam:role", name) if iam and "iam:role" in iam.listed else None

    @contextmanager
    def owned_by(self, owner: object) -> Iterator[None]:
        with self.clock.lock:
            previous, self.owner = self.owner, owner
            try:
                yield
            finally:
                self.owner = previous

    def hex(self, digits: int) -> str:
        return f"{self.random.getrandbits(4 * digits):0{digits}x}"

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))
