"""An adoption for a terminal: a list that a person can check in a minute, and how it ended."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

import typer

from eks_teardown.cli.commands.run.question import confirm
from eks_teardown.cli.output import INTERRUPTED, Output
from eks_teardown.documents.adoption import Adoption, Line, Marking
from eks_teardown.documents.serial import to_data
from eks_teardown.model import Outcome
from eks_teardown.reporting.terminal import Page
from eks_teardown.reporting.text import counted, dollars, next_heading

_HEADINGS = {
    Marking.WOULD_MARK: "To mark",
    Marking.WOULD_UNMARK: "To unmark",
    Marking.MARKED: "Marked",
    Marking.UNMARKED: "Unmarked",
    Marking.FAILED: "Failed",
    Marking.UNSURE: "Unsure, so marked only with --include ID",
    Marking.LEFT_OUT: "Left out",
}
_MOST_LEFT_OUT = 5  # for one reason


def ask(output: Output, yes: bool, shown: list[bool], listed: Adoption) -> bool:
    """With --yes the list is printed once, at the end."""
    if yes:
        return True
    output.stderr.print()
    _print(listed, Page(output.stderr))
    output.stderr.print()
    shown.append(True)
    to_do = [one for one in listed.resources if one.action in (Marking.WOULD_MARK, Marking.WOULD_UNMARK)]
    what = f"{counted(len(to_do), 'resource')} in account {listed.cluster.account}, {listed.cluster.region}"
    if to_do[0].action is Marking.WOULD_UNMARK:
        return confirm(output, f"Remove the mark from {what}?", doing="remove the marks")
    warning = [
        "Whatever has the mark can be deleted without another question, by `reap` or a deployed stack."
    ]
    return confirm(output, f"Mark {what} as disposable?", warning, doing="write the marks")


def finish(ended: Adoption, output: Output, was_shown: bool, was_interrupted: bool) -> NoReturn:
    commands = {name: output.flagged(getattr(ended, name)) for name in ("next_command", "undo_command")}
    ended = replace(ended, next_command=commands["next_command"], undo_command=commands["undo_command"])
    code = next((one.exit_code for one in Outcome if one == ended.outcome), 0)
    if output.as_json:
        output.print_json(to_data(ended))
        output.say(f"{ended.outcome}: {ended.reason}")
    else:
        output.stderr.print()
        _print(replace(ended, resources=[]) if was_shown and not code else ended, Page(output.stdout))
    raise typer.Exit(INTERRUPTED if was_interrupted else code)


def _print(adoption: Adoption, page: Page) -> None:
    cluster = adoption.cluster
    page.line(
        (f"{adoption.outcome.upper()}  {cluster.name}", "bold"),
        (f"  ({cluster.account}, {cluster.region})", "dim"),
    )
    cost = f" The run costs about {dollars(adoption.hourly_cost)} an hour." if adoption.hourly_cost else ""
    page.prose(adoption.reason + cost)
    for action, heading in _HEADINGS.items():
        if lines := [line for line in adoption.resources if line.action is action]:
            page.heading(f"{heading} ({len(lines)})")
            _by_reason(lines, page)
    for heading, texts, style in (
        ("Warnings", adoption.warnings, "yellow"),
        ("What deletes it now", adoption.outlook, ""),
    ):
        if texts:
            page.heading(heading)
        for text in texts:
            page.prose(text, style, "  - ", "    ")
    commands = {"To undo": adoption.undo_command, next_heading(adoption.next_once): adoption.next_command}
    for heading, command in commands.items():
        if command:
            page.heading(heading)
            page.command(command)


def _by_reason(lines: Sequence[Line], page: Page) -> None:
    groups, width = defaultdict(list), max(len(line.label) for line in lines)
    for line in lines:
        groups[line.reason].append(line)
    for reason, its in sorted(groups.items(), key=lambda group: -max(one.hourly_cost for one in group[1])):
        page.prose(f"{reason}:", "dim", "  ", "   ")
        told = its[:_MOST_LEFT_OUT] if its[0].action is Marking.LEFT_OUT else its
        for line in told:
            page.line(
                (f"    {line.label:{width}}  {line.id}", ""),
                (f"  {line.name_tag}" if line.name_tag not in ("", line.id) else "", "bold"),
                (f"  (data: {line.data})" if line.data else "", "yellow"),
                (f"  {dollars(line.hourly_cost)} an hour" if line.hourly_cost else "", "dim"),
            )
        if len(told) < len(its):
            page.line((f"    and {len(its) - len(told):,} more", "dim"))
