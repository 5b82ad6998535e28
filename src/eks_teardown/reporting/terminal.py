"""The report for a terminal or a CI log. Whatever came from AWS or a user stays plain text."""

import textwrap
from itertools import count, product
from string import ascii_uppercase
from typing import TextIO

from rich.console import Console
from rich.text import Text

from eks_teardown.documents.report import Report
from eks_teardown.reporting.sections import Item, Section
from eks_teardown.reporting.text import inert, printable
from eks_teardown.reporting.view import OVERDUE, View, view_of

_WIDEST = 100
_COLOURS = {"good": "green", "bad": "red", "warn": "yellow", "plan": "cyan", "quiet": "dim"}


def console_on(stream: TextIO) -> Console:
    """Rich neither reads markup nor breaks lines here. It honours NO_COLOR by itself."""
    width = None if stream.isatty() else _WIDEST
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False, soft_wrap=True)


class Page:
    """Lines that can be searched and pasted: a break falls only between words, and never in a command."""

    def __init__(self, console: Console) -> None:
        self._console = console

    def line(self, *parts: tuple[str, str]) -> None:
        """Each part is a text and its style."""
        line = Text()
        for text, style in parts:
            line.append(inert(printable(text), starts_line=not line.plain.strip()), style)
        self._console.print(line)

    def prose(self, text: str, style: str = "", indent: str = "", hang: str | None = None) -> None:
        for line in textwrap.wrap(
            printable(text),
            min(self._console.width, _WIDEST),
            initial_indent=indent,
            subsequent_indent=indent if hang is None else hang,
            break_long_words=False,
            break_on_hyphens=False,
        ):
            self.line((line, style))

    def heading(self, text: str) -> None:
        self.line()
        self.line((text, "bold"))

    def command(self, text: str, indent: str = "  ") -> None:
        self.line((indent, ""), (text, "cyan"))


def print_report(report: Report, console: Console) -> None:
    page, view = Page(console), view_of(report)
    _lead(page, view)
    for section in view.sections:
        (_data if section.warning else _going if section.goes else _staying)(page, section)
    if bill := view.bill:
        charges = (f"{number} x {label} {hourly}" for label, number, hourly, _ in bill.charges)
        page.heading("Cost")
        page.prose(bill.summary, indent="  ")
        page.prose(f"Counted, an hour: {', '.join(charges)}. {bill.basis}", "dim", "  ")
    if view.undo:
        page.heading("To cancel a scheduled deletion")
        for command in view.undo:
            page.command(command)
    for heading, lines, style in (("Warnings", view.warnings, "yellow"), ("Triggered by", view.triggers, "")):
        if lines:
            page.heading(heading)
        for line in lines:
            page.prose(line, style, "  - ", "    ")
    if view.console_url:
        page.line()
        page.line((f"Console: {view.console_url}", "dim"))


def _lead(page: Page, view: View) -> None:
    details = ", ".join(filter(None, (view.account, view.region, view.took)))
    page.line(
        (view.outcome.upper(), f"bold {_COLOURS[view.tone]}"),
        (f"  {view.cluster}", "bold"),
        (f"  ({details})" if details else "", "dim"),
    )
    page.prose(view.reason)
    page.prose(view.next_run, _COLOURS[view.next_run_tone])
    page.prose(view.remains)
    if view.reminders:
        page.heading(OVERDUE)
    for reminder in view.reminders:
        page.prose(reminder, "yellow", "  - ", "    ")
    if view.failures:
        page.heading(view.failures_title)
    for failure in view.failures:
        page.line((f"  {failure.nodegroup}", ""), (f"  {failure.status}", "red"))
        for cause in failure.causes:
            page.prose(cause, indent="    ")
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


def _staying(page: Page, section: Section) -> None:
    width = _label_width(section)
    page.heading(f"{section.title} ({section.count})")
    for reason, items in section.groups:
        page.prose(f"{reason}:", "dim" if section.tone == "quiet" else "yellow", "  ")
        for item in items:
            page.line(*_parts(item, "    ", width))
            if item.command:
                page.command(item.command, "      ")


def _parts(item: Item, indent: str, width: int, aside_style: str = "dim") -> list[tuple[str, str]]:
    return [
        (f"{indent}{item.label:{width}}  {item.id}", ""),
        (f"  {item.known_as}" if item.known_as else "", "bold"),
        (f" ({item.aside})" if item.aside else "", aside_style),
    ]


def _label_width(section: Section) -> int:
    return max(len(item.label) for item in section.items)
