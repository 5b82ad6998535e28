"""The report as Markdown, for a CI job's summary."""

import re
from collections.abc import Iterator

from eks_teardown.documents.report import Report
from eks_teardown.reporting.limits import Limits
from eks_teardown.reporting.sections import Item, Section
from eks_teardown.reporting.view import OVERDUE, View, view_of

_LIMITS = Limits(items=100, text=1000, command=1000)
_SECTION_BYTES = 60_000  # GitHub drops a summary of over 1 MiB, and so does Buildkite
_OPEN_UP_TO = 20
SIGNS = {
    "good": "\N{WHITE HEAVY CHECK MARK}",
    "bad": "\N{CROSS MARK}",
    "warn": "\N{NO ENTRY}",
    "plan": "\N{CLIPBOARD}",
}
_PLAIN_WORD = re.compile(r"""[("']?[A-Za-z0-9]+(?:[-'][A-Za-z0-9]+)*[)"']?[.,;:]?|=|\d+[.,]\d+""")


def markdown_of(report: Report) -> str:
    """It starts on a block of its own, as it may be appended to anything."""
    view = view_of(report, _LIMITS)
    blocks = [*_lead(view), *map(_section, view.sections), *_rest(view)]
    return "\n\n" + "\n\n".join(blocks) + "\n"


def is_plain(word: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(word))


def _prose(text: str) -> str:
    """A backslash does not stop GitHub's mentions, links and emoji. A code span does."""
    words = " ".join(map(_word, text.split()))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", words)


def _word(word: str) -> str:
    if is_plain(word):
        return word
    core = word.rstrip(".,;:)") or word
    return _code(core) + word[len(core) :]


def _code(text: str) -> str:
    if "`" not in text:
        return f"`{text or ' '}`"
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}"


def _fenced(command: str, indent: str = "") -> str:
    fence = _fence(command, 3)
    return "\n".join(indent + line for line in (f"{fence}sh", command, fence))


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _lead(view: View) -> Iterator[str]:
    yield f"## {SIGNS[view.tone]} {view.outcome}" + (f": {_code(view.cluster)}" if view.cluster else "")
    yield _prose(view.reason)
    if view.next_run:
        yield f"**{_prose(view.next_run)}**"
    if view.remains:
        yield _prose(view.remains)
    yield from _list(OVERDUE, view.reminders)
    causes = [f"{one.nodegroup} {one.status} {cause}" for one in view.failures for cause in one.causes]
    yield from _list(view.failures_title, causes)
    if view.next_command:
        yield from (f"### {view.next_title}", _fenced(view.next_command))


def _section(section: Section) -> str:
    lines, shown, size = [f"**{section.warning}**", ""] if section.warning else [], 0, 0
    for reason, items in section.groups:
        for number, item in enumerate(items):
            line = ("" if number else f"- {_prose(reason) or 'no reason given'}\n") + _item(item)
            size += len(line.encode())
            if size <= _SECTION_BYTES:
                lines.append(line)
                shown += item.count
    if section.count > shown:
        lines.append(f"- and {section.count - shown:,} more")
    is_open = section.count <= _OPEN_UP_TO or section.tone in ("bad", "warn")
    return _folded(f"<b>{section.title} ({section.count:,})</b>", lines, is_open)


def _item(item: Item) -> str:
    line = f"  - {_prose(item.label)} {_code(item.id)}" + (
        f" {_code(item.known_as)}" if item.known_as else ""
    )
    line += f" ({_prose(item.aside)})" if item.aside else ""
    return f"{line}\n{_fenced(item.command, '    ')}" if item.command else line


def _rest(view: View) -> Iterator[str]:
    if bill := view.bill:
        # GitHub reads what lies between two dollar signs as mathematics, so each gets a backslash.
        yield from ("### Cost", bill.summary.replace("$", r"\$") + f" {_prose(bill.basis)}")
        charges = [
            f"- {count} x {_prose(label)}: \\{hourly} an hour, \\{total} in all"
            for label, count, hourly, total in bill.charges
        ]
        table = [f"  - {_prose(name)}: \\{price}" for name, price in bill.prices]
        yield _folded("What was counted, at what prices", [*charges, "- Prices, an hour", *table], False)
    if view.undo:
        yield from ("### To cancel a scheduled deletion", *map(_fenced, view.undo))
    yield from _list("Warnings", view.warnings)
    yield from _list("Triggered by", view.triggers)
    link = [f"[Open the AWS console]({view.console_url})"] if view.console_url else []
    yield " \N{MIDDLE DOT} ".join([*map(_prose, view.facts), *link])


def _list(heading: str, items: list[str]) -> Iterator[str]:
    lines = [f"- {_prose(item)}" for item in items[:_OPEN_UP_TO]]
    if len(items) > _OPEN_UP_TO:
        lines.append("- and more")
    if lines:
        yield from (f"### {heading}", "\n".join(lines))


def _folded(summary: str, lines: list[str], is_open: bool) -> str:
    return "\n".join(
        [f"<details{' open' * is_open}><summary>{summary}</summary>", "", *lines, "", "</details>"]
    )
