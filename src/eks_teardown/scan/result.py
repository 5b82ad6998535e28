"""What a scan found. `--json` prints these as they are."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from eks_teardown.model import Power
from eks_teardown.resources.prices import PRICES_DATE

GLOBAL = "global"  # stands for the region, where only IAM's resources are left


class Would(StrEnum):
    """What the schedule of a deployed stack would do. The most pressing comes first."""

    FINISH = "finish"
    UNBLOCK = "unblock"
    BLOCKED = "blocked"  # something has expired or failed, but may not go
    UNKNOWN = "unknown"
    WAIT = "wait"
    LEAVE = "leave"


@dataclass(frozen=True)
class FailedGroup:
    name: str
    status: str
    issues: list[str]


@dataclass(frozen=True)
class Charge:
    kind: str
    id: str
    hourly_cost: float


@dataclass(frozen=True)
class Suspect:
    """Why what has no mark looks like a leak."""

    signs: list[str]
    vpcs: list[str]  # that seem to be its own
    charges: list[Charge]
    command: str


@dataclass(frozen=True, kw_only=True)
class Found:
    """One cluster's name in one region."""

    name: str
    region: str
    status: str | None  # the cluster's. None: it has gone, or could not be read
    would: Would
    reason: str
    marked: bool = False
    run: str | None = None
    created: datetime | None = None  # the cluster, or else the oldest leftover that tells
    age_seconds: int | None = None
    failed_nodegroups: list[FailedGroup] = field(default_factory=list)
    hourly_cost: float = 0.0
    leftovers: list[dict[str, str]] = field(default_factory=list)  # only where the cluster has gone
    next_command: str = ""
    remarks: list[str] = field(default_factory=list)  # on holds, expiries and clusters that share its mark
    overdue: bool = False  # older than max_runtime, whatever its tags say
    next_run_can_start: bool | None = None  # None: we could not tell
    suspect: Suspect | None = None


@dataclass(frozen=True, order=True)
class Unread:
    """A read that failed. What it would have shown is missing from the scan."""

    region: str
    what: str
    error: str


@dataclass(frozen=True, kw_only=True)
class Scan:
    schema: int = 1
    account: str
    regions: list[str]
    at: datetime
    mode: Power | None  # None: there is no configuration to deploy
    clusters: list[Found]
    unread: list[Unread]
    hourly_cost: float
    warnings: list[str] = field(default_factory=list)  # where history could not show every suspect
    next_command: str = ""
    prices_date: str = PRICES_DATE
