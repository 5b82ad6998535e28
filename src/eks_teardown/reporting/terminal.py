"""The report for a terminal or a CI log. Whatever came from AWS or a user stays plain text."""

import textwrap
from typing import TextIO

from rich.console import Console
from rich.text import Text

from eks_teardown.report import Report
from eks_teardown.reporting.text import inert, printable
from eks_teardown.reporting.view import OVERDUE, Section, View, view_of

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
        charges = (f"{count} x {label} {hourly}" for label, count, hourly, _ in bill.charges)
        page.heading("Cost")
        page.prose(bill.summary, indent="  ")
        page.prose(f"An hour: {', '.join(charges)}. {bill.basis}", "dim", "  ")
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
            page.line((f"  {item.label:{width}}  {item.id}", ""), (f" ({item.aside})", "yellow"))
        page.prose(f"Proof: {proof}", "dim", "    ")


def _going(page: Page, section: Section) -> None:
    """Many share a proof, so each proof is told once and the rows cite it."""
    proofs = {proof: number for number, (proof, _) in enumerate(section.groups, 1)}
    width, digits = _label_width(section), len(str(len(proofs))) + 2
    page.heading(f"{section.title}, in order ({section.count})")
    for item in section.items:
        cited, aside = f"[{proofs[item.reason]}]", f" ({item.aside})" if item.aside else ""
        page.line((f"  {cited:>{digits}} ", "dim"), (f"{item.label:{width}}  {item.id}", ""), (aside, "dim"))
    page.heading("On what proof")
    for proof, number in proofs.items():
        page.prose(proof, indent=f"  {f'[{number}]':>{digits}} ", hang=" " * (digits + 3))


def _staying(page: Page, section: Section) -> None:
    width = _label_width(section)
    page.heading(f"{section.title} ({section.count})")
    for reason, items in section.groups:
        page.prose(f"{reason}:", "dim" if section.tone == "quiet" else "yellow", "  ")
        for item in items:
            page.line((f"    {item.label:{width}}  {item.id}", ""))
            if item.command:
                page.command(item.command, "      ")


def _label_width(section: Section) -> int:
    return max(len(item.label) for item in section.items)
