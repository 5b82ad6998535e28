"""What a reader is told, and in what words. Every renderer lays out this one view.

All its text is printable and on one line. Escaping it for a markup is left to the renderer.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import groupby
from typing import Literal

from eks_teardown.model import Outcome, Ref, split_ref
from eks_teardown.report import Action, Cause, Cost, Report, Row
from eks_teardown.reporting.links import console_url
from eks_teardown.reporting.standing import next_run_of, noun_of, remains, remains_of, still_billed
from eks_teardown.reporting.text import clip, counted, dollars, list_price, printable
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
_NEXT_RUN_TONES: dict[bool | None, Tone] = {True: "good", False: "warn", None: "quiet"}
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
    known_as: str = ""  # its Terraform address, or else its Name tag
    count: int = 1  # with the rules that are folded into it

    @property
    def named(self) -> str:
        return f"{self.label} {self.id}" + (f" [{self.known_as}]" if self.known_as else "")


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    tone: Tone
    goes: bool  # its reasons are proofs, and its order is that of deletion
    count: int
    items: list[Item]
    warning: str = ""  # only data that goes has one
    tally: list[tuple[str, int]] = field(default_factory=list)  # by label. It adds up to `count`

    @property
    def more(self) -> int:
        return self.count - sum(item.count for item in self.items)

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
    rate: tuple[str, str] = ("", "")  # the one hourly figure to show, and what it is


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
    remains: str = ""  # of a blocked teardown: what is left, and what that still costs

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
    undo = [row.command for row in report.resources if row.action is Action.SCHEDULED and row.command]
    worked = any(row.requested for row in report.resources)
    is_notice = report.due is not None
    tells_of_next_run = report.cluster.name and report.outcome is not Outcome.BAD_INPUT and not is_notice
    return View(
        outcome=_heading(report),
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
        next_run=words.text(next_run_of(report)) if tells_of_next_run else "",
        next_run_tone=_NEXT_RUN_TONES[report.next_run_can_start],
        remains=words.text(remains_of(report)),
        failures=_failures(report, words),
        next_command=words.command(report.next_command),
        next_once=words.text(report.next_once),
        sections=_sections(report, words),
        bill=_bill(report.cost, report, words) if report.cost else None,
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
        return "deleting" if row.deleting else "unknown"
    if row.action in (Action.KEPT, Action.FAILED):
        return "remains" if remains(row) else "kept"
    return "deleted"


def loses_data(row: Row) -> bool:
    return bool(row.data) and row.action in (Action.WOULD_DELETE, Action.DELETED)


class _Words:
    def __init__(self, limits: Limits | None) -> None:
        self._limits = limits
        self.most = limits.items if limits else None

    def text(self, text: str) -> str:
        return clip(printable(text), self._limits.text) if self._limits else printable(text)

    def name(self, text: str) -> str:
        """Anyone can set a Name tag, so it must leave room for what the line says after it."""
        return clip(printable(text), self._limits.text // 3) if self._limits else printable(text)

    def command(self, text: str) -> str:
        text = printable(text)
        return WITHHELD if self._limits and len(text.encode()) > self._limits.command else text

    def some(self, texts: list[str], clean: Callable[[str], str]) -> list[str]:
        shown = [clean(text) for text in texts[: self.most]]
        return shown + [f"and {len(texts) - len(shown):,} more"] * (len(texts) > len(shown))


def _heading(report: Report) -> str:
    if report.due:
        return "Notice"
    if report.is_check and report.outcome is Outcome.NOT_FOUND:
        return "Check passed"
    if report.would_end and report.outcome is Outcome.BLOCKED:
        return "Blocked plan"
    return report.outcome.replace("_", " ").capitalize()


def _warnings(report: Report) -> list[str]:
    """Without those that a reminder says too. The warning may count more resources that have the tag."""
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
        "deleting": ("AWS is still deleting", "plan"),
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
            shown = _with_rules_folded(rows)[: words.most and max(words.most - taken, 1)]
            items = [_item(row, goes, report, words, rules) for row, rules in shown]
            sections.append(Section(key, title, tone, goes, len(rows), items, tally=_tally(rows, words)))
    return sections


def _data_sections(report: Report, words: _Words) -> list[Section]:
    """They come first, so that no long list or size limit hides them."""
    sections = []
    planned = "Data that will be deleted" if report.due else "Would delete data"
    for key, title in (("planned", planned), ("deleted", "Deleted data")):
        if rows := [row for row in report.resources if loses_data(row) and section_key(row) == key]:
            items = [_item(row, True, report, words, []) for row in rows[: words.most]]
            sections.append(
                Section(f"{key}-data", title, "warn", True, len(rows), items, FOR_GOOD, _tally(rows, words))
            )
    return sections


def _with_rules_folded(rows: list[Row]) -> list[tuple[Row, list[Row]]]:
    """A rule keeps its own line if its group fares otherwise, or if it needs a person."""
    groups = {row.ref for row in rows if not row.part_of}
    rules: dict[Ref, list[Row]] = defaultdict(list)
    lines: list[Row] = []
    for row in rows:
        is_folded = (
            row.part_of in groups and row.action is not Action.FAILED and (row.held_by or not row.command)
        )
        (rules[row.part_of] if is_folded else lines).append(row)
    return [(row, rules.pop(row.ref, [])) for row in lines]


def _tally(rows: list[Row], words: _Words) -> list[tuple[str, int]]:
    counts = Counter(map(noun_of, rows))
    return [(words.text(label), count) for label, count in counts.most_common()]


def _item(row: Row, goes: bool, report: Report, words: _Words, rules: list[Row]) -> Item:
    went_earlier = row.gone and report.started and row.gone < report.started
    asides = [
        row.data if loses_data(row) or remains(row) else "",
        _ASIDES.get(row.action, ""),
        "in an earlier execution" if went_earlier else "",
        f"in {split_ref(row.part_of)[1]}" if row.part_of else "",
        f"with {counted(len(rules), rules[0].label or rules[0].kind)}" if rules else "",
    ]
    return Item(
        label=words.text(row.label or row.kind),
        id=words.text(row.id),
        reason=words.text(row.reason.rstrip(".")),
        aside=words.text(", ".join(filter(None, asides))),
        command="" if goes or row.held_by else words.command(row.command),
        known_as=words.name(row.address or (row.name_tag if row.name_tag != row.id else "")),
        count=1 + len(rules),
    )


def _cost(cost: Cost, report: Report) -> str:
    total = f"{dollars(cost.total)} in all since {when(cost.since)}"
    rate = "" if cost.hourly_remaining == cost.hourly else f", at up to {dollars(cost.hourly)} an hour"
    spared = any((row.hourly_cost or row.data) and section_key(row) == "kept" for row in report.resources)
    aside = " What is left alone is billed too, and is not counted." if spared else ""
    return f"About {total}{rate}. {still_billed(report)}{aside}"


def _bill(cost: Cost, report: Report, words: _Words) -> Bill:
    return Bill(
        summary=_cost(cost, report),
        rate=(dollars(cost.hourly_remaining), "An hour, still billed")
        if cost.hourly_remaining
        else (dollars(cost.hourly), "An hour, before the teardown"),
        basis=words.text(f"An estimate, from list prices of {cost.prices_date} ({cost.prices_basis})."),
        charges=[
            (words.text(c.label), f"{c.count:,}", dollars(c.hourly), dollars(c.total)) for c in cost.charges
        ],
        prices=[(words.text(name), list_price(price)) for name, price in cost.prices.items()],
    )


def _trigger(cause: Cause) -> str:
    # `check` asks with the schedule's source, so as to have no more power. There may be no schedule.
    is_check = cause.source == "schedule" and cause.detail.startswith("check --")
    parts = [
        _SOURCES.get("operator" if is_check else cause.source, cause.source),
        cause.run and f"run {cause.run}",
        when(cause.at) if cause.at else None,
    ]
    return ", ".join(filter(None, parts)) + (f": {cause.detail}" if cause.detail else "")
