"""What was asked, and the triggers that may prove that a run is over."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Literal

from eks_teardown.config import TagKeys
from eks_teardown.errors import BadInput, quoted
from eks_teardown.model import NODEGROUP, Power, Ref, Resource, ref
from eks_teardown.tags.marks import Marks
from eks_teardown.values.names import parse_account, parse_cluster, parse_region
from eks_teardown.values.validation import structure

_RUN = re.compile(r"[\w .:/=+@-]{1,256}")  # what a tag's value may hold
_DETAIL_LIMIT = 300


class Source(StrEnum):
    OPERATOR = "operator"  # the command line, after its confirmation
    PERSON = "person"  # the console, or `start`
    REFUSED_DELETE = "refused-delete"
    CI_FAILURE = "ci-failure"
    RUN_OVER = "run-over"
    SCHEDULE = "schedule"
    EXPIRY = "expiry"  # noted by an execution itself, when it first sees the cluster expired
    LOCK = "exclusive-run"  # likewise, for each other run that it sees under `Request.exclusive_run`


@dataclass(frozen=True)
class Trigger:
    source: Source
    at: datetime | None = None  # by AWS's or the CI's clock; None where only our own would do
    run: str | None = None
    power: Power = Power.FINISH  # the most that it may allow
    detail: str = ""
    look: int = 0  # the first of the record's reads that came after it

    @property
    def by_a_person(self) -> bool:
        return self.source in (Source.OPERATOR, Source.PERSON)

    def is_like(self, other: "Trigger") -> bool:
        """Of two such triggers, only the later is kept."""
        return (self.source, self.run, self.power) == (other.source, other.run, other.power)

    def is_after(self, other: "Trigger") -> bool:
        return bool(self.at and other.at and self.at > other.at)


@dataclass(frozen=True, kw_only=True)
class Recorded:
    """What a Terraform state tells, beside the resources that it manages. Identifiers and times only."""

    source: str = ""  # as --state would name it
    cluster: Resource | None = None
    runs: tuple[str, ...] = ()  # the run tags on its resources
    newest: datetime | None = None  # the last creation that it dates
    stores: tuple[str, ...] = ()  # ARNs of what no listing finds, and must be asked after
    unchecked: tuple[Ref, ...] = ()  # by Terraform's type: what we neither delete nor read
    skipped: tuple[Ref, ...] = ()  # what has skip_destroy
    generated: tuple[Ref, ...] = ()  # what Terraform named, from a prefix
    options: dict[Ref, dict[str, str]] = field(default_factory=dict)  # how far its own destroy would go
    attachments: dict[Ref, tuple[Ref, ...]] = field(default_factory=dict)  # each policy's roles
    contents: dict[Ref, tuple[str, ...]] = field(default_factory=dict)  # what it manages inside each
    dns: dict[Ref, tuple[str, ...]] = field(default_factory=dict)  # fingerprints of addresses and records
    addresses: dict[Ref, str] = field(default_factory=dict)  # for a reader of the report


@dataclass(frozen=True, kw_only=True)
class Keeping:
    """What a root's configuration wants kept. Each mapping gives a kind the block that says so."""

    protected: dict[str, str] = field(default_factory=dict)  # by prevent_destroy
    forgotten: dict[str, str] = field(default_factory=dict)  # by `removed`
    others: tuple[Ref, ...] = ()  # what its state shows to be another block's

    def protecting(self, resource: Resource) -> str:
        return self._block_for(resource, self.protected)

    def forgetting(self, resource: Resource) -> str:
        return self._block_for(resource, self.forgotten)

    def _block_for(self, resource: Resource, blocks: dict[str, str]) -> str:
        is_no_blocks = resource.controlled or resource.part_of or resource.ref in self.others
        return "" if is_no_blocks or resource.leaving or resource.spent else blocks.get(resource.kind, "")


@dataclass(frozen=True, kw_only=True)
class Request:
    cluster: str
    trigger: Trigger
    dry_run: bool = False
    region: str | None = None  # these two are only checked
    account: str | None = None

    # Only the command line can give the rest.
    tags: dict[str, str] = field(default_factory=dict)  # each counts as the mark
    managed: dict[Ref, str] = field(default_factory=dict)  # in a Terraform state, with any unique id
    state: Recorded | None = None
    creates: tuple[Ref, ...] = ()  # names that the root asks for, by the plan that `check` was given
    keeping: Keeping = field(default_factory=Keeping)
    stray_nodegroups: tuple[str, ...] = ()  # to unblock although they have not failed
    unblock_only: tuple[Ref, ...] = ()  # if it names any, the rest are Terraform's to delete
    dates_by_run: bool = False  # stored under this name: see `is_from_a_runner`
    before_an_apply: bool = False  # which may build on whatever holds none of its names
    builds_on: tuple[Ref, ...] = ()  # by the plan that `check` was given
    exclusive_run: str | None = None  # CI's lock lets only this run use the name
    adoptable: dict[Ref, str] = field(default_factory=dict)  # what `adopt` would mark, with its evidence

    @property
    def is_from_a_runner(self) -> bool:
        """True for `check --clear` and `reap`. The machine may be new, and nobody reads its log in time."""
        return self.dates_by_run

    @property
    def strays(self) -> list[Ref]:
        return [ref(NODEGROUP, name) for name in self.stray_nodegroups]

    def marks(self, keys: TagKeys) -> Marks:
        return Marks(self.cluster, keys, self.tags)


@dataclass(frozen=True)
class _TriggerInput:
    source: Literal["refused-delete", "ci-failure", "run-over", "schedule"]
    at: datetime
    detail: str = ""


@dataclass(frozen=True)
class _ExecutionInput:
    cluster: str
    run: str | None = None
    dry_run: bool = False
    power: Power = Power.FINISH
    region: str | None = None
    account: str | None = None
    trigger: _TriggerInput | None = None


def parse_run(value: object, field: str = "run") -> str:
    """An empty id is an unset CI variable: taken for "no run", it would finish every run."""
    if not isinstance(value, str) or not _RUN.fullmatch(value.strip()):
        raise BadInput(f"{field}: {quoted(value)} is not a run's id, which is the value of its run tag.")
    return value.strip()


def parse_input(data: object, started: datetime) -> Request:
    """Read an execution's input. Without a `trigger` it is a person's request, made at `started`."""
    given = structure(data, _ExecutionInput)
    named = parse_cluster(given.cluster)
    region = None if given.region is None else parse_region(given.region)
    account = None if given.account is None else parse_account(given.account)
    for name, stated, in_arn in (("region", region, named.region), ("account", account, named.account)):
        if stated and in_arn and stated != in_arn:
            raise BadInput(f"{name}: {stated} disagrees with the cluster's ARN, which says {in_arn}.")
    run = None if given.run is None else parse_run(given.run)
    cause = given.trigger
    source = Source(cause.source) if cause else Source.PERSON
    if source in (Source.CI_FAILURE, Source.RUN_OVER) and run is None:
        raise BadInput(f"run: a {source} trigger must name its run.")
    at, detail = (cause.at, cause.detail[:_DETAIL_LIMIT]) if cause else (started, "")
    return Request(
        cluster=named.name,
        trigger=Trigger(source, at, run, given.power, detail),
        dry_run=given.dry_run or given.power is Power.OBSERVE,
        region=region or named.region,
        account=account or named.account,
    )
