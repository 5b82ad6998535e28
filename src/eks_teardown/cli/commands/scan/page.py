"""A scan for a terminal: one line for each name, and below it why."""

from collections import Counter
from datetime import timedelta

from eks_teardown.model import Power
from eks_teardown.reporting.standing import tally_in_words
from eks_teardown.reporting.terminal import Page
from eks_teardown.reporting.text import counted, printable
from eks_teardown.resources.registry import kinds
from eks_teardown.scan.result import Found, Scan, Suspect, Would
from eks_teardown.scan.suspects import HAS_A_FAILED_GROUP
from eks_teardown.values.times import format_duration

_COLOURS = {Would.FINISH: "red", Would.UNBLOCK: "yellow", Would.BLOCKED: "red", Would.UNKNOWN: "yellow"}
_HEADINGS = ("WOULD", "NAME", "REGION", "STATUS", "AGE", "$/HOUR")
_WIDEST_COLUMN = 40
_MODES = {
    None: "With no teardown.toml, WOULD is what a stack in finish mode would do with every name in scope.",
    Power.OBSERVE: "In observe mode the stack only reports. WOULD is what it would do in finish mode.",
    Power.UNBLOCK: "WOULD is what the stack does in unblock mode.",
    Power.FINISH: "WOULD is what the stack does in finish mode.",
}


def print_scan(scan: Scan, page: Page) -> None:
    page.prose(summary_of(scan), "bold")
    suspects = [one for one in scan.clusters if one.suspect]
    if others := [one for one in scan.clusters if not one.suspect]:
        page.line()
        _table(others, page)
    if suspects:
        page.heading(f"Unmarked suspects ({len(suspects)})")
        _table(suspects, page)
    if scan.clusters:
        page.line()
        page.prose(_MODES[scan.mode], "dim")
        page.prose(f"Costs are estimates, at us-east-1's on-demand prices of {scan.prices_date}.", "dim")
    if scan.unread:
        page.heading(f"Could not be read ({len(scan.unread)})")
    for one in scan.unread:
        page.prose(f"{one.region}, {one.what}: {one.error}", "red", "  ", "    ")
    if scan.warnings:
        page.heading("Warnings")
    for warning in scan.warnings:
        page.prose(warning, "yellow", "  - ", "    ")
    page.heading("Next")
    page.prose(_next_step(scan), indent="  ")
    if scan.next_command:
        page.command(scan.next_command)


def summary_of(scan: Scan) -> str:
    gone = sum(bool(one.leftovers) for one in scan.clusters)
    clusters = sum(one.status is not None for one in scan.clusters)
    where = scan.regions[0] if len(scan.regions) == 1 else f"{len(scan.regions)} regions"
    leftovers = f"the leftovers of {counted(gone, 'other')}" if gone else "no marked leftovers"
    suspects = [one.hourly_cost for one in scan.clusters if one.suspect]
    text = f"{counted(clusters, 'cluster')} and {leftovers} in {where}"
    if suspects:
        text += f", with {counted(len(suspects), 'unmarked suspect')} at ${sum(suspects):,.2f} an hour"
        if len(suspects) < len(scan.clusters):
            text += f". All of it costs about ${scan.hourly_cost:,.2f} an hour"
    elif scan.clusters:
        text += f", costing about ${scan.hourly_cost:,.2f} an hour"
    return f"{text}." + (" The scan is incomplete." if scan.unread or scan.warnings else "")


def _next_step(scan: Scan) -> str:
    if any(one.suspect for one in scan.clusters):
        return "See what seems to belong to a suspect. This asks before marking, and deletes nothing:"
    if scan.next_command:
        return "See what would go, and why. This changes nothing:"
    if scan.unread or scan.warnings:
        return "What was not read may hide a leak. Fix the errors above, and scan again."
    return (
        "Nothing here is due to be cleared, and nothing unmarked looks like a leak. "
        "If you know of one, give its cluster's name to `eks-teardown adopt`."
    )


def _table(found: list[Found], page: Page) -> None:
    rows = [_cells(one) for one in found]
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(_HEADINGS, *rows, strict=True)]

    def padded(cells: tuple[str, ...]) -> list[str]:
        left = (f"{cell:{width}}  " for cell, width in zip(cells[:-1], widths, strict=False))
        return [*left, cells[-1].rjust(widths[-1])]

    page.line(("".join(padded(_HEADINGS)), "dim"))
    for one, cells in zip(found, rows, strict=True):
        would, name, *rest = padded(cells)
        page.line((would, _COLOURS.get(one.would, "")), (name, "bold"), ("".join(rest), ""))
        _details(one, page, " " * len(would))


def _cells(one: Found) -> tuple[str, ...]:
    age = "?" if one.age_seconds is None else format_duration(timedelta(seconds=one.age_seconds))
    left = f"gone, {len(one.leftovers)} left" if one.leftovers else "?"
    status = one.status or ("gone" if one.suspect else left)
    return one.would.value, printable(one.name), one.region, status, age, f"{one.hourly_cost:.2f}"


def _details(one: Found, page: Page, indent: str) -> None:
    page.prose(one.reason, "" if one.would in _COLOURS else "dim", indent)
    if one.suspect:
        signs = (sign for sign in one.suspect.signs if sign != HAS_A_FAILED_GROUP)  # each is named below
        for line in (*signs, _bill(one.suspect)):
            page.prose(line, "", indent, indent + "  ")
    for remark in one.remarks:
        page.prose(remark, "yellow", indent, indent + "  ")
    for group in one.failed_nodegroups:
        causes = f": {'; '.join(group.issues)}" if group.issues else "."
        page.prose(f"Node group {group.name} is {group.status}{causes}", "", indent, indent + "  ")
    if one.next_command:
        page.command(one.next_command, indent)
    if one.suspect and one.suspect.command != one.next_command:
        page.command(one.suspect.command, indent)


def _bill(suspect: Suspect) -> str:
    numbers = Counter(kinds()[charge.kind].label for charge in suspect.charges)
    return f"Billed for: {tally_in_words(list(numbers.items()))}." if numbers else "We saw nothing billed."
