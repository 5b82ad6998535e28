"""The operator's confirmation, which stands in for the scope and the mark."""

import sys
from collections.abc import Sequence

from eks_teardown.cli.output import Output
from eks_teardown.documents.report import Action, Report
from eks_teardown.errors import BadInput
from eks_teardown.model import DataClass
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.outcome import blind_spots_of
from eks_teardown.reporting.sections import FOR_GOOD, loses_data
from eks_teardown.reporting.terminal import Page
from eks_teardown.reporting.text import counted

_MOST_STORES = 10


def confirm(output: Output, question: str, warning: Sequence[str] = (), doing: str = "delete") -> bool:
    """Only a yes typed at a terminal counts. With nobody to see the question, waiting would be a hang."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        # With `--state -`, stdin was the state.
        raise BadInput(f"--yes: there is no terminal to ask on. Pass --yes to {doing} without a question.")
    for line in warning:
        Page(output.stderr).line((line, "yellow"))
    output.stderr.print(f"{question} [y/N] ", style="bold", end="")
    answer = sys.stdin.buffer.readline()
    if not answer.endswith(b"\n"):
        output.stderr.print()
    return answer.strip().lower() in (b"y", b"yes")


def is_confirmed(output: Output, plans: list[Plan], shown: Report) -> bool:
    return confirm(output, _question(plans, shown), _data_at_stake(shown, ", listed above"))


def say_what_was_confirmed(output: Output, shown: Report) -> None:
    """With --yes nobody reads a plan, but whoever watches may still want to stop it."""
    output.say(f"The plan: {output.flagged_within(shown.reason)}")
    for warning in shown.warnings:
        output.say(output.flagged_within(warning), "yellow")
    for line in _data_at_stake(shown, ""):
        Page(output.stderr).line((line, "yellow"))


def _question(plans: list[Plan], shown: Report) -> str:
    what = counted(sum(row.action is Action.WOULD_DELETE for row in shown.resources), "resource")
    if stores := sum(map(loses_data, shown.resources)):
        what += f" ({stores:,} with data)"
    if any(map(blind_spots_of, plans)):
        data_too = " data included," if any(map(plans[0].case.config.deletes, DataClass)) else ""
        what += f", and whatever of the run's turns up among what could not be seen,{data_too}"
    places = " and ".join(dict.fromkeys(str(plan.case.record.place) for plan in plans))
    return f"Delete {what} in {places}?"


def _data_at_stake(shown: Report, where_else: str) -> list[str]:
    """Name it again beside the question, as the plan may have scrolled away."""
    stores = [f"  {row} ({row.data})" for row in shown.resources if loses_data(row)]
    if len(stores) > _MOST_STORES:
        stores[_MOST_STORES:] = [f"  and {len(stores) - _MOST_STORES:,} more{where_else}"]
    return [f"Data would be deleted. {FOR_GOOD}", *stores] if stores else []
