"""The checks for a terminal: a line for each, and below each failure its fix."""

from collections import Counter
from itertools import groupby

from eks_teardown.cli.commands.doctor.check import Check, Status
from eks_teardown.reporting.terminal import Page

_STYLES = {
    Status.OK: "",
    Status.WARNING: "yellow",
    Status.FAILED: "red",
    Status.UNKNOWN: "yellow",
    Status.SKIPPED: "dim",
}
_STATUS_WIDTH = len("  unknown  ")


def print_checks(checks: list[Check], page: Page) -> None:
    page.prose(summary_of(checks), "bold green" if is_healthy(checks) else "bold red")
    width = max(len(check.name) for check in checks) + 2
    indent = " " * (_STATUS_WIDTH + width)
    for region, its_checks in groupby(checks, lambda check: check.region):
        page.heading(region or "teardown.toml")
        for check in its_checks:
            lead = f"{'  ' + check.status:{_STATUS_WIDTH}}{check.name:{width}}"
            page.prose(check.detail, _STYLES[check.status], lead, indent)
            if check.fix:
                page.prose(f"Fix: {check.fix}", "", indent)
            if check.command:
                page.command(check.command, indent)


def is_healthy(checks: list[Check]) -> bool:
    return all(check.status in (Status.OK, Status.WARNING, Status.SKIPPED) for check in checks)


def summary_of(checks: list[Check]) -> str:
    counts = Counter(check.status for check in checks)
    if is_healthy(checks) and not counts[Status.SKIPPED]:
        warnings = f", {counts[Status.WARNING]} with a warning" if counts[Status.WARNING] else ""
        return f"All {len(checks)} checks passed{warnings}."
    counts[Status.OK] += counts[Status.WARNING]
    words = {
        Status.FAILED: "failed",
        Status.UNKNOWN: "could not be made",
        Status.SKIPPED: "skipped",
        Status.OK: "passed",
    }
    told = (f"{counts[status]} {word}" for status, word in words.items() if counts[status])
    return f"Of {len(checks)} checks, {', '.join(told)}."
