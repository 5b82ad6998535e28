"""The report, as data. Its JSON form is part of the public contract."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from eks_teardown.model import Issue, Outcome, Ref, called, ref

SCHEMA = 1


class Action(StrEnum):
    WOULD_DELETE = "would_delete"
    DELETED = "deleted"
    SCHEDULED = "scheduled"
    ALREADY_GONE = "already_gone"
    KEPT = "kept"
    FAILED = "failed"
    UNKNOWN = "unknown"


@dataclass(frozen=True, kw_only=True)
class Row:
    kind: str
    id: str
    action: Action
    reason: str  # the proof for what goes, the cause for what stays
    label: str = ""
    arn: str = ""
    blocks_clean: bool = False
    after: tuple[Ref, ...] = ()  # what had to go first
    held_by: Ref = ""  # what keeps it
    command: str = ""  # for a person: how to remove it, or how to cancel a scheduled deletion
    hourly_cost: float = 0.0
    created: datetime | None = None
    requested: datetime | None = None
    gone: datetime | None = None
    data: str = ""  # if it holds data: its class and size, in words
    name_tag: str = ""
    address: str = ""  # in the Terraform state that was given
    part_of: Ref = ""  # of a rule: its group
    deleting: bool = False  # AWS was still deleting it, so its action is UNKNOWN

    @property
    def ref(self) -> Ref:
        return ref(self.kind, self.id)

    def __str__(self) -> str:
        return called(self.kind, self.id, self.label)


@dataclass(frozen=True)
class Name:
    """One name that was checked."""

    kind: str
    name: str
    collides: bool | None  # None: we could not tell
    reason: str
    label: str = ""


@dataclass(frozen=True)
class Subject:
    name: str
    region: str
    account: str
    created: datetime | None = None
    run: str | None = None
    partition: str = "aws"


@dataclass(frozen=True)
class Cause:
    source: str
    at: datetime | None = None
    run: str | None = None
    detail: str = ""


@dataclass(frozen=True)
class Moment:
    """The start of a stretch of the execution's time."""

    at: datetime
    stage: str
    text: str


@dataclass(frozen=True)
class Charge:
    label: str
    count: int
    hourly: float
    total: float


@dataclass(frozen=True, kw_only=True)
class Cost:
    """An estimate, in US dollars. Each resource counts from its creation until it went, or until now."""

    hourly: float
    hourly_remaining: float  # still being billed
    total: float
    since: datetime
    charges: tuple[Charge, ...] = ()
    currency: str = "USD"
    prices_basis: str = ""
    prices_date: str = ""
    prices: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Report:
    schema: int = SCHEMA
    outcome: Outcome
    reason: str
    nodegroup_issues: list[Issue] = field(default_factory=list)
    next_run_can_start: bool | None = None  # None: we could not tell
    next_command: str = ""
    cluster: Subject
    would_end: Outcome | None = None  # of a plan
    warnings: list[str] = field(default_factory=list)
    reminders: list[str] = field(default_factory=list)  # holds and unreadable times on an overdue run
    due: datetime | None = None  # of a notice: when deleting starts
    resources: list[Row] = field(default_factory=list)
    cost: Cost | None = None  # None: nothing that has a price leaked
    triggers: list[Cause] = field(default_factory=list)
    execution: str = ""
    console_url: str = ""
    started: datetime | None = None
    ended: datetime | None = None
    timeline: list[Moment] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)  # what `next_run_can_start` rests on
    next_once: str = ""  # what a person must decide or do before `next_command` can get further
    is_check: bool = False  # only names were checked
    is_of_a_plan: bool = False  # they were those of a saved plan
    is_cleared: bool = False  # nothing of the run is left, and only a name that is taken spoils `clean`

    @property
    def leaves_nothing(self) -> bool:
        is_cleared = self.is_cleared and self.outcome is Outcome.UNBLOCKED
        return is_cleared or self.outcome in (Outcome.CLEAN, Outcome.NOT_FOUND)
