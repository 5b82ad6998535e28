"""The report for a terminal or a CI log. Whatever came from AWS or a user stays plain text."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, product
from string import ascii_uppercase
from typing import TextIO

from rich.console import Console
from rich.text import Text

from eks_teardown.documents.report import Report
from eks_teardown.reporting.sections import Item, Section
from eks_teardown.reporting.standing import tally_in_words
from eks_teardown.reporting.text import inert, printable
from eks_teardown.reporting.view import OVERDUE, View, view_of

_WIDEST = 100
_MOST_LEFT_ALONE = 5  # for each reason
_COLOURS = {"good": "green", "bad": "red", "warn": "yellow", "plan": "cyan", "quiet": "dim"}


def console_on(stream: TextIO) -> Console:
    """Rich neither reads markup nor breaks lines here. It honours NO_COLOR by itself."""
    width = None if stream.isatty() else _WIDEST
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False, soft_wrap=True)


class Page:
    """Lines that can be searched and pasted: a break falls only between words, and never in a command."""

    def __init__(self, console: Console, margin: str = "") -> None:
        self._console, self._margin = console, margin

    def line(self, *parts: tuple[str, str]) -> None:
        """Each part is a text and its style."""
        line = Text(self._margin if parts else "")
        for text, style in parts:
            line.append(inert(printable(text), starts_line=not line.plain.strip()), style)
        self._console.print(line)

    def prose(self, text: str, style: str = "", indent: str = "", hang: str | None = None) -> None:
        for line in self._wrapped(text, indent, indent if hang is None else hang):
            self.line((line, style))

    def after(self, label: tuple[str, str], text: str, hang: str = "  ") -> None:
        """Print prose that begins on its label's line. The label is a text and its style."""
        first, *others = self._wrapped(text, label[0], hang) or [label[0]]
        self.line(label, (first.removeprefix(label[0]), ""))
        for line in others:
            self.line((line, ""))

    def heading(self, text: str) -> None:
        self.line()
        self.line((text, "bold"))

    def command(self, text: str, indent: str = "  ") -> None:
        self.line((indent, ""), (text, "cyan"))

    def _wrapped(self, text: str, indent: str, hang: str) -> list[str]:
        return textwrap.wrap(
            printable(text),
            max(min(self._console.width, _WIDEST) - len(self._margin), 1),
            initial_indent=indent,
            subsequent_indent=hang,
            break_long_words=False,
            break_on_hyphens=False,
        )


def print_report(
    report: Report, console: Console, *, others: Sequence[Report] = (), whole: bool = False
) -> None:
    """The verdict comes first, and the next command last, where the reader of a log begins.

    `others` are other clusters' reports, which become parts of this one. Only a plan, or a `whole` report,
    lists every resource.
    """
    page, view = Page(console), view_of(report)
    _headline(page, view)
    _body(page, view, whole or report.would_end is not None)
    for other in others:
        _part(console, other, view, whole)
    _next(page, view)


def _headline(page: Page, view: View) -> None:
    details = ", ".join(filter(None, (view.account, view.region, view.took)))
    page.line(
        (view.outcome.upper(), f"bold {_COLOURS[view.tone]}"),
        (f"  {view.cluster}" if view.cluster else "", "bold"),
        (f"  ({details})" if details else "", "dim"),
    )


def _part(console: Console, report: Report, within: View, whole: bool) -> None:
    page, inner, view = Page(console), Page(console, margin="  "), view_of(report)
    details = ", ".join(filter(None, (view.region * (view.region != within.region), view.took)))
    page.line()
    page.line(
        (f"{view.cluster}: ", "bold"),
        (view.outcome.lower(), _COLOURS[view.tone]),
        (f" ({details})" if details else "", "dim"),
    )
    told = replace(view, next_run="") if report.next_run_can_start else view
    _body(inner, told, whole or report.would_end is not None)
    _next(inner, view)


def _body(page: Page, view: View, whole: bool) -> None:
    page.prose(view.reason)
    page.prose(view.next_run, _COLOURS[view.next_run_tone])
    page.prose(view.remains)
    _remarks(page, OVERDUE, view.reminders)
    for section in view.sections:
        if not section.goes:
            _staying(page, section, whole)
    going = [section for section in view.sections if section.goes]
    summed_up = [section for section in going if section.key == "deleted" and not whole]
    for section in going:
        if section not in summed_up:
            (_data if section.warning else _going)(page, section)
    _notes(page, view, summed_up)
    _remarks(page, "Warnings", view.warnings)


def _notes(page: Page, view: View, summed_up: list[Section]) -> None:
    notes = [
        *((_counted(section), tally_in_words(section.tally)) for section in summed_up),
        *(
            ("Why the node group failed", f"{one.nodegroup} ({one.status}) {'; '.join(one.causes)}")
            for one in view.failures
        ),
        *(("Triggered by", trigger) for trigger in view.outside_triggers),
        *([("Estimated cost", view.bill.summary)] if view.bill else []),
    ]
    if notes or view.undo or view.has_execution_page:
        page.line()
    for label, text in notes:
        page.after((f"{label}: ", "bold"), text)
    if view.has_execution_page:
        page.line(("Console: ", "bold"), (view.console_url, "dim"))
    if view.undo:
        page.line(("To cancel a scheduled deletion:", "bold"))
    for command in view.undo:
        page.command(command)


def _counted(section: Section) -> str:
    """What an earlier command deleted is not in this one's progress."""
    share = "all" if section.earlier == section.count else f"{section.earlier:,} of them"
    return (
        f"{section.title} ({section.count:,}{f', {share} in an earlier execution' * bool(section.earlier)})"
    )


def _remarks(page: Page, heading: str, remarks: list[str]) -> None:
    if remarks:
        page.heading(heading)
    for remark in remarks:
        page.prose(remark, "yellow", "  - ", "    ")


def _next(page: Page, view: View) -> None:
    if view.next_command:
        page.heading(view.next_title)
        page.command(view.next_command)


def _data(page: Page, section: Section) -> None:
    width = _label_width(section)
    page.heading(f"{section.title} ({section.count})")
    page.prose(section.warning, "bold yellow", "  ")
    for proof, items in section.groups:
        for item in items:
            page.line(*_parts(item, "  ", width, "yellow"))
        page.prose(f"Proof: {proof}", "dim", "    ")


def _going(page: Page, section: Section) -> None:
    """Many share a proof, so each is told once and the rows cite it. Numbers would read as steps."""
    letters = ("".join(word) for length in count(1) for word in product(ascii_uppercase, repeat=length))
    proofs = {proof: next(letters) for proof, _ in section.groups}
    width = _label_width(section)
    page.heading(f"{section.title}, in order ({section.count})")
    for item in section.items:
        page.line(*_parts(item, "  ", width), (f"  proof {proofs[item.reason]}", "dim"))
    page.heading("On what proof")
    for proof, letter in proofs.items():
        page.prose(proof, indent=f"  {letter}: ", hang=" " * (len(letter) + 4))


def _staying(page: Page, section: Section, whole: bool) -> None:
    """In short, it lists only the causes: what they hold goes once they have."""
    width = _label_width(section)
    most = _MOST_LEFT_ALONE if section.key == "kept" and not whole else None
    page.heading(f"{section.title} ({section.count})")
    for reason, items in section.groups if whole else section.causes:
        page.prose(f"{reason}:", "dim" if section.tone == "quiet" else "yellow", "  ")
        for item in items[:most]:
            page.line(*_parts(item, "    ", width if whole else max(len(one.label) for one in items)))
            if item.command:
                page.command(item.command, "      ")
        if most and len(items) > most:
            page.line((f"    and {sum(item.count for item in items[most:]):,} more", "dim"))
    if section.held and not whole:
        page.prose(f"kept by the above: {tally_in_words(section.held)}", "dim", "  ", "    ")


def _parts(item: Item, indent: str, width: int, aside_style: str = "dim") -> list[tuple[str, str]]:
    return [
        (f"{indent}{item.label:{width}}  {item.id}", ""),
        (f"  {item.known_as}" if item.known_as else "", "bold"),
        (f" ({item.aside})" if item.aside else "", aside_style),
    ]


def _label_width(section: Section) -> int:
    return max(len(item.label) for item in section.items)
