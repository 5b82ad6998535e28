"""Sorts a report's rows into the lists that a reader sees: what goes, what stays and what is not known."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from eks_teardown.documents.report import Action, Report, Row
from eks_teardown.model import Ref, shown_id, split_ref
from eks_teardown.reporting.limits import Words
from eks_teardown.reporting.standing import noun_of, remains
from eks_teardown.reporting.text import counted

Tone = Literal["good", "bad", "warn", "plan", "quiet"]

FOR_GOOD = "This cannot be undone."
_ASIDES = {Action.SCHEDULED: "scheduled", Action.ALREADY_GONE: "already gone", Action.FAILED: "failed"}


@dataclass(frozen=True)
class Item:
    label: str
    id: str
    reason: str
    aside: str  # how it went, or the class and size of the data that goes with it
    command: str  # how to remove it, where it stays for a reason of its own
    known_as: str = ""  # its Terraform address, or else its Name tag
    count: int = 1  # with the rules that are folded into it
    is_held: bool = False  # it stays only for something else in the same list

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
    held: list[tuple[str, int]] = field(default_factory=list)  # the tally of the items that are held
    earlier: int = 0  # how many went in an earlier execution

    @property
    def more(self) -> int:
        return self.count - sum(item.count for item in self.items)

    @property
    def groups(self) -> list[tuple[str, list[Item]]]:
        """Items are grouped by their reason, as many share one."""
        return _by_reason(self.items)

    @property
    def causes(self) -> list[tuple[str, list[Item]]]:
        """These are the groups, less the items that are held."""
        return _by_reason([item for item in self.items if not item.is_held])


def _by_reason(items: list[Item]) -> list[tuple[str, list[Item]]]:
    found: dict[str, list[Item]] = {}
    for item in items:
        found.setdefault(item.reason, []).append(item)
    return list(found.items())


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


def went_before(row: Row, started: datetime | None) -> bool:
    return bool(row.gone and started and row.gone < started)


def sections_of(report: Report, words: Words) -> list[Section]:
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
            held = set() if goes else _held_within(rows)
            items = [_item(row, goes, report, words, rules, row.ref in held) for row, rules in shown]
            of_held = [one for row, rules in shown if row.ref in held for one in (row, *rules)]
            tallies = _tally(rows, words), _tally(of_held, words)
            earlier = sum(went_before(row, report.started) for row in rows)
            sections.append(Section(key, title, tone, goes, len(rows), items, "", *tallies, earlier))
    return sections


def _held_within(rows: list[Row]) -> set[Ref]:
    """Each leads, by its holders, to a row that stays for a reason of its own. Data is always named."""
    listed = {row.ref for row in rows}
    held: set[Ref] = set()
    holders = {row.ref for row in rows if row.held_by not in listed or row.data}
    causes = set(holders)
    while holders := {row.ref for row in rows if row.held_by in holders} - held - causes:
        held |= holders
    return held


def _data_sections(report: Report, words: Words) -> list[Section]:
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


def _tally(rows: list[Row], words: Words) -> list[tuple[str, int]]:
    counts = Counter(map(noun_of, rows))
    return [(words.text(label), count) for label, count in counts.most_common()]


def _item(
    row: Row, goes: bool, report: Report, words: Words, rules: list[Row], is_held: bool = False
) -> Item:
    asides = [
        row.data if loses_data(row) or remains(row) else "",
        _ASIDES.get(row.action, ""),
        "in an earlier execution" if went_before(row, report.started) else "",
        f"in {split_ref(row.part_of)[1]}" if row.part_of else "",
        f"with {counted(len(rules), rules[0].label or rules[0].kind)}" if rules else "",
    ]
    return Item(
        label=words.text(row.label or row.kind),
        id=words.text(shown_id(row.kind, row.id)),
        reason=words.text(row.reason.rstrip(".")),
        aside=words.text(", ".join(filter(None, asides))),
        command="" if goes or row.held_by else words.command(row.command),
        known_as=words.name(
            row.address or (row.name_tag if row.name_tag != shown_id(row.kind, row.id) else "")
        ),
        count=1 + len(rules),
        is_held=is_held,
    )
