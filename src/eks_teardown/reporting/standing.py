"""Where things stand, in sentences: which names are taken, what remains, and what is still billed."""

from collections import Counter

from eks_teardown.documents.report import Action, Report, Row
from eks_teardown.model import CLUSTER, Outcome
from eks_teardown.reporting.text import dollars

_MOST_NAMES, _MOST_KINDS = 4, 6


def next_run_of(report: Report) -> str:
    if report.next_run_can_start is None:
        return "Whether the next run can start is not known."
    if report.next_run_can_start:
        checked = "a name in its plan" if report.is_of_a_plan else "its tags or its cluster's name"
        return f"The next run can start, as far as we checked: nothing with {checked} is in the way."
    taken = sorted((name for name in report.names if name.collides), key=lambda name: name.kind != CLUSTER)
    if not taken:  # a report of an earlier release lists no names
        return "The next run cannot start: its names are taken."
    named = [f"{name.label or name.kind} {name.name}" for name in taken[:_MOST_NAMES]]
    named += [f"{len(taken) - len(named):,} more"] * (len(taken) > len(named))
    subject = "As things stand, the next run" if report.outcome is Outcome.PLANNED else "The next run"
    return f"{subject} cannot start: it will collide with {_joined(named)}."


def remains_of(report: Report) -> str:
    """Only a teardown that is blocked has remains."""
    if report.outcome is not Outcome.BLOCKED or report.would_end or report.is_check:
        return ""
    rows = [row for row in report.resources if remains(row)]
    kinds = Counter(map(noun_of, sorted(rows, key=lambda row: not row.data)))
    named = [_numbered(label, count) for label, count in kinds.items()][:_MOST_KINDS]
    others = sum(list(kinds.values())[_MOST_KINDS:])
    named += [f"{others:,} more"] * bool(others)
    deleting = sum(row.deleting for row in report.resources)
    sentences = [
        f"Still there: {_joined(named)}." if named else "",
        f"AWS is still deleting {deleting:,}{' more' * bool(named)}." if deleting else "",
        still_billed(report) if named or deleting else "",
    ]
    return " ".join(filter(None, sentences))


def noun_of(row: Row) -> str:
    """This is its label where no id follows. "suspension of Terminate on" needs one."""
    return (row.label or row.kind).removesuffix(" on")


def remains(row: Row) -> bool:
    return row.blocks_clean and row.action in (Action.KEPT, Action.FAILED)


def still_billed(report: Report) -> str:
    """Our prices do not cover everything, so billing has stopped only if nothing is left or unread."""
    left = [row for row in report.resources if row.blocks_clean]
    if report.cost and report.cost.hourly_remaining:
        unpriced = any(row.action is Action.UNKNOWN or row.data for row in left if not row.hourly_cost)
        rate = dollars(report.cost.hourly_remaining)
        return f"{'At least' if unpriced else 'About'} {rate} an hour is still being billed."
    return "We have no price for what is left, which may still be billed." if left else "That has stopped."


def tally_in_words(tally: list[tuple[str, int]]) -> str:
    return _joined([_numbered(label, count) for label, count in tally])


def _numbered(label: str, count: int) -> str:
    return f"{label} ({count:,})" if count > 1 else label


def _joined(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
