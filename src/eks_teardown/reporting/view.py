"""What a reader is told, and in what words. Every renderer lays out this one view.

All its text is printable and on one line. Escaping it for a markup is left to the renderer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from typing import Literal

from eks_teardown.model import Outcome
from eks_teardown.report import Action, Cause, Cost, Report, Row
from eks_teardown.reporting.links import console_url
from eks_teardown.reporting.text import clip, dollars, printable
from eks_teardown.times import format_duration

Tone = Literal["good", "bad", "warn", "plan", "quiet"]

WITHHELD = "(see the whole report for this command)"
OVERDUE = "Kept past max_runtime"
FOR_GOOD = "This cannot be undone."
_TONES: dict[Outcome, Tone] = {
    Outcome.PLANNED: "plan",
    Outcome.BLOCKED: "bad",
    Outcome.BAD_INPUT: "bad",
    Outcome.REFUSED: "warn",
}
_NEXT_RUN: dict[bool | None, tuple[str, Tone]] = {
    True: ("The next run can start.", "good"),
    False: ("The next run cannot start: its names are taken.", "warn"),
    None: ("Whether the next run can start is not known.", "quiet"),
}
_AND_MORE = " The same goes for "
_ASIDES = {Action.SCHEDULED: "scheduled", Action.ALREADY_GONE: "already gone", Action.FAILED: "failed"}
_SOURCES = {
    "operator": "The command line",
    "person": "A person's request",
    "refused-delete": "A refused DeleteCluster",
    "ci-failure": "A failed CI run",
    "run-over": "CI said that the run is over",
    "schedule": "The schedule",
    "expiry": "The run expired",
}


@dataclass(frozen=True)
class Limits:
    """For a rendering that must fit somewhere."""

    items: int  # in each list
    text: int  # bytes
    command: int  # a longer one is withheld: half a command is worse than none


@dataclass(frozen=True)
class Item:
    label: str
    id: str
    reason: str
    aside: str  # how it went, or the class and size of the data that goes with it
    command: str  # how to remove it, where it stays for a reason of its own


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    tone: Tone
    goes: bool  # its reasons are proofs, and its order is that of deletion
    count: int
    items: list[Item]
    warning: str = ""  # only data that goes has one

    @property
    def more(self) -> int:
        return self.count - len(self.items)

    @property
    def groups(self) -> list[tuple[str, list[Item]]]:
        """By reason, as many share one."""
        found: dict[str, list[Item]] = {}
        for item in self.items:
            found.setdefault(item.reason, []).append(item)
        return list(found.items())


@dataclass(frozen=True)
class Failure:
    nodegroup: str
    status: str
    causes: list[str]


@dataclass(frozen=True)
class Bill:
    summary: str
    basis: str
    charges: list[tuple[str, str, str, str]]  # what, how many, an hour, in all
    prices: list[tuple[str, str]]


@dataclass(frozen=True, kw_only=True)
class View:
    outcome: str
    tone: Tone
    cluster: str
    account: str
    region: str
    run: str
    took: str
    ended: str
    reason: str
    next_run: str
    next_run_tone: Tone
    failures: list[Failure]
    next_command: str
    sections: list[Section]
    bill: Bill | None
    undo: list[str]
    triggers: list[str]
    reminders: list[str]
    warnings: list[str]
    is_notice: bool
    next_once: str = ""
    console_url: str

    @property
    def title(self) -> str:
        return f"{self.outcome}: {self.cluster}" if self.cluster else self.outcome

    @property
    def next_title(self) -> str:
        if self.is_notice:
            return "To stop it"
        return f"Next, once {self.next_once}" if self.next_once else "Next"

    @property
    def failures_title(self) -> str:
        return f"Why the node group{'s' if len(self.failures) > 1 else ''} failed"

    @property
    def facts(self) -> list[str]:
        named = {"account": self.account, "region": self.region, "run": self.run, "took": self.took}
        return [f"{name} {value}" for name, value in named.items() if value]


def view_of(report: Report, limits: Limits | None = None) -> View:
    words, subject = _Words(limits), report.cluster
    next_run, next_run_tone = _NEXT_RUN[report.next_run_can_start]
    undo = [row.command for row in report.resources if row.action is Action.SCHEDULED and row.command]
    worked = any(row.requested for row in report.resources)
    is_notice = report.due is not None
    tells_of_next_run = report.cluster.name and report.outcome is not Outcome.BAD_INPUT and not is_notice
    return View(
        outcome="Notice" if is_notice else report.outcome.replace("_", " ").capitalize(),
        is_notice=is_notice,
        tone="warn" if is_notice else _TONES.get(report.outcome, "good"),
        cluster=words.text(subject.name),
        account=words.text(subject.account),
        region=words.text(subject.region),
        run=words.text(subject.run or ""),
        took=format_duration(report.ended - report.started)
        if worked and not is_notice and report.started and report.ended
        else "",
        ended=when(report.ended) if report.ended else "",
        reason=words.text(report.reason),
        next_run=next_run if tells_of_next_run else "",
        next_run_tone=next_run_tone,
        failures=_failures(report, words),
        next_command=words.command(report.next_command),
        next_once=words.text(report.next_once),
        sections=_sections(report, words),
        bill=_bill(report.cost, report.resources, words) if report.cost else None,
        undo=words.some(undo, words.command),
        triggers=words.some([_trigger(cause) for cause in report.triggers], words.text),
        reminders=words.some(report.reminders, words.text),
        warnings=words.some(_warnings(report), words.text),
        console_url=console_url(subject, report.execution),
    )


def when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def section_key(row: Row) -> str:
    if row.action is Action.WOULD_DELETE:
        return "planned"
    if row.action is Action.UNKNOWN:
        return "unknown"
    if row.action in (Action.KEPT, Action.FAILED):
        return "remains" if row.blocks_clean else "kept"
    return "deleted"


def loses_data(row: Row) -> bool:
    return bool(row.data) and row.action in (Action.WOULD_DELETE, Action.DELETED)


class _Words:
    def __init__(self, limits: Limits | None) -> None:
        self._limits = limits
        self.most = limits.items if limits else None

    def text(self, text: str) -> str:
        return clip(printable(text), self._limits.text) if self._limits else printable(text)

    def command(self, text: str) -> str:
        text = printable(text)
        return WITHHELD if self._limits and len(text.encode()) > self._limits.command else text

    def some(self, texts: list[str], clean: Callable[[str], str]) -> list[str]:
        shown = [clean(text) for text in texts[: self.most]]
        return shown + [f"and {len(texts) - len(shown):,} more"] * (len(texts) > len(shown))


def _warnings(report: Report) -> list[str]:
    """Without those that a reminder says too. The warning may count more things that bear the tag."""
    said = {reminder.partition(_AND_MORE)[0] for reminder in report.reminders}
    return [warning for warning in report.warnings if warning.partition(_AND_MORE)[0] not in said]


def _failures(report: Report, words: _Words) -> list[Failure]:
    failures = []
    for (name, status), issues in groupby(
        report.nodegroup_issues[: words.most], lambda issue: (issue.nodegroup, issue.status)
    ):
        causes = [
            f"{i.code}: {i.message}" + (f" ({', '.join(i.resource_ids)})" if i.resource_ids else "")
            for i in issues
        ]
        failures.append(Failure(words.text(name), words.text(status), list(map(words.text, causes))))
    return failures


def _sections(report: Report, words: _Words) -> list[Section]:
    headings: dict[str, tuple[str, Tone]] = {
        "planned": ("Will be deleted" if report.due else "Would delete", "plan"),
        "deleted": ("Deleted", "good"),
        "remains": ("Remains" if report.would_end is None else "Would remain", "bad"),
        "unknown": ("Not known", "warn"),
        "kept": ("Left alone", "quiet"),
    }
    sections = _data_sections(report, words)
    others = [row for row in report.resources if not loses_data(row)]
    for key, (title, tone) in headings.items():
        goes = key in ("planned", "deleted")
        rows = [row for row in others if section_key(row) == key]
        if not goes:  # what stays for a reason of its own comes before what it holds
            holders = {row.ref for row in rows}
            rows.sort(key=lambda row: (row.held_by in holders, bool(row.held_by)))
        if rows:
            # Data shares its list's room, so that a message stays within its limit.
            taken = sum(len(data.items) for data in sections if data.key == f"{key}-data")
            items = [_item(row, goes, words) for row in rows[: words.most and max(words.most - taken, 1)]]
            sections.append(Section(key, title, tone, goes, len(rows), items))
    return sections


def _data_sections(report: Report, words: _Words) -> list[Section]:
    """They come first, so that no long list or size limit hides them."""
    sections = []
    planned = "Data that will be deleted" if report.due else "Would delete data"
    for key, title in (("planned", planned), ("deleted", "Deleted data")):
        if rows := [row for row in report.resources if loses_data(row) and section_key(row) == key]:
            items = [_item(row, True, words) for row in rows[: words.most]]
            sections.append(Section(f"{key}-data", title, "warn", True, len(rows), items, FOR_GOOD))
    return sections


def _item(row: Row, goes: bool, words: _Words) -> Item:
    return Item(
        label=words.text(row.label or row.kind),
        id=words.text(row.id),
        reason=words.text(row.reason.rstrip(".")),
        aside=words.text(row.data) if loses_data(row) else _ASIDES.get(row.action, ""),
        command="" if goes or row.held_by else words.command(row.command),
    )


def _cost(cost: Cost) -> str:
    text = f"About {dollars(cost.hourly)} an hour, and {dollars(cost.total)} in all since {when(cost.since)}."
    if not cost.hourly_remaining:
        return f"{text} That has stopped."
    if cost.hourly_remaining == cost.hourly:
        return f"{text} It is still being billed."
    return f"{text} {dollars(cost.hourly_remaining)} an hour is still being billed."


def _bill(cost: Cost, rows: list[Row], words: _Words) -> Bill:
    spared = any(row.hourly_cost and section_key(row) == "kept" for row in rows)
    return Bill(
        summary=_cost(cost) + (" What is left alone is billed too, and is not counted." if spared else ""),
        basis=words.text(f"An estimate, from list prices of {cost.prices_date} ({cost.prices_basis})."),
        charges=[
            (words.text(c.label), f"{c.count:,}", dollars(c.hourly), dollars(c.total)) for c in cost.charges
        ],
        prices=[(words.text(name), f"${price:g}") for name, price in cost.prices.items()],
    )


def _trigger(cause: Cause) -> str:
    parts = [
        _SOURCES.get(cause.source, cause.source),
        cause.run and f"run {cause.run}",
        when(cause.at) if cause.at else None,
    ]
    return ", ".join(filter(None, parts)) + (f": {cause.detail}" if cause.detail else "")
