"""What a reader is told, and in what words. Every renderer lays out this one view.

All its text is printable and on one line. Escaping it for a markup is left to the renderer.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby

from eks_teardown.documents.report import Action, Cause, Cost, Report
from eks_teardown.model import Outcome
from eks_teardown.reporting.limits import Limits, Words
from eks_teardown.reporting.links import console_url, is_of_the_stack
from eks_teardown.reporting.sections import Section, Tone, section_key, sections_of
from eks_teardown.reporting.standing import next_run_of, remains_of, still_billed
from eks_teardown.reporting.text import dollars, list_price, next_heading
from eks_teardown.values.times import format_duration

OVERDUE = "Kept past max_runtime"
_TONES: dict[Outcome, Tone] = {
    Outcome.PLANNED: "plan",
    Outcome.BLOCKED: "bad",
    Outcome.BAD_INPUT: "bad",
    Outcome.REFUSED: "warn",
}
_NEXT_RUN_TONES: dict[bool | None, Tone] = {True: "good", False: "warn", None: "quiet"}
_AND_MORE = " The same goes for "
_SOURCES = {
    "operator": "The command line",
    "person": "A person's request",
    "refused-delete": "A refused DeleteCluster",
    "ci-failure": "A failed CI run",
    "run-over": "CI said that the run is over",
    "schedule": "The schedule",
    "exclusive-run": "CI's lock",
    "expiry": "The run expired",
}


@dataclass(frozen=True)
class Failure:
    nodegroup: str
    status: str
    causes: list[str]


@dataclass(frozen=True)
class Bill:
    summary: str
    basis: str
    charges: list[tuple[str, str, str, str]]  # what, how many, an hour, in all
    prices: list[tuple[str, str]]
    rate: tuple[str, str] = ("", "")  # the one hourly figure to show, and what it is


@dataclass(frozen=True, kw_only=True)
class View:
    outcome: str
    tone: Tone
    cluster: str
    account: str
    region: str
    run: str
    took: str
    ended: str
    reason: str
    next_run: str
    next_run_tone: Tone
    failures: list[Failure]
    next_command: str
    sections: list[Section]
    bill: Bill | None
    undo: list[str]
    triggers: list[str]
    outside_triggers: list[str]  # without the command that the reader has just typed
    reminders: list[str]
    warnings: list[str]
    is_notice: bool
    next_once: str = ""
    console_url: str
    has_execution_page: bool  # or else the address is only that of the region's clusters
    remains: str = ""  # of a blocked teardown: what is left, and what that still costs

    @property
    def title(self) -> str:
        return f"{self.outcome}: {self.cluster}" if self.cluster else self.outcome

    @property
    def next_title(self) -> str:
        return "To stop it" if self.is_notice else next_heading(self.next_once)

    @property
    def failures_title(self) -> str:
        return f"Why the node group{'s' if len(self.failures) > 1 else ''} failed"

    @property
    def facts(self) -> list[str]:
        named = {"account": self.account, "region": self.region, "run": self.run, "took": self.took}
        return [f"{name} {value}" for name, value in named.items() if value]


def view_of(report: Report, limits: Limits | None = None) -> View:
    words, subject = Words(limits), report.cluster
    undo = [row.command for row in report.resources if row.action is Action.SCHEDULED and row.command]
    worked = any(row.requested for row in report.resources)
    is_notice = report.due is not None
    tells_of_next_run = report.cluster.name and report.outcome is not Outcome.BAD_INPUT and not is_notice
    return View(
        outcome=_heading(report),
        is_notice=is_notice,
        tone="warn" if is_notice else _TONES.get(report.outcome, "good"),
        cluster=words.text(subject.name),
        account=words.text(subject.account),
        region=words.text(subject.region),
        run=words.text(subject.run or ""),
        took=format_duration(report.ended - report.started)
        if worked and not is_notice and report.started and report.ended
        else "",
        ended=when(report.ended) if report.ended else "",
        reason=words.text(report.reason),
        next_run=words.text(next_run_of(report)) if tells_of_next_run else "",
        next_run_tone=_NEXT_RUN_TONES[report.next_run_can_start],
        remains=words.text(remains_of(report)),
        failures=_failures(report, words),
        next_command=words.command(report.next_command),
        next_once=words.text(report.next_once),
        sections=sections_of(report, words),
        bill=_bill(report.cost, report, words) if report.cost else None,
        undo=words.some(undo, words.command),
        triggers=words.some([_trigger(cause) for cause in report.triggers], words.text),
        outside_triggers=words.some(
            [_trigger(c) for c in report.triggers if not _was_typed(c, report)], words.text
        ),
        reminders=words.some(report.reminders, words.text),
        warnings=words.some(_warnings(report), words.text),
        console_url=(url := console_url(subject, report.execution)),
        has_execution_page=bool(url) and is_of_the_stack(report.execution),
    )


def when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _heading(report: Report) -> str:
    if report.due:
        return "Notice"
    if report.is_check and report.outcome is Outcome.NOT_FOUND:
        return "Check passed"
    if report.would_end and report.outcome is Outcome.BLOCKED:
        return "Blocked plan"
    return report.outcome.replace("_", " ").capitalize()


def _warnings(report: Report) -> list[str]:
    """One that a reminder says too is left out, though it may count more resources with the tag."""
    said = {reminder.partition(_AND_MORE)[0] for reminder in report.reminders}
    return [warning for warning in report.warnings if warning.partition(_AND_MORE)[0] not in said]


def _failures(report: Report, words: Words) -> list[Failure]:
    failures = []
    for (name, status), issues in groupby(
        report.nodegroup_issues[: words.most], lambda issue: (issue.nodegroup, issue.status)
    ):
        causes = [
            f"{i.code}: {i.message}" + (f" ({', '.join(i.resource_ids)})" if i.resource_ids else "")
            for i in issues
        ]
        failures.append(Failure(words.text(name), words.text(status), list(map(words.text, causes))))
    return failures


def _cost(cost: Cost, report: Report) -> str:
    total = f"{dollars(cost.total)} in all since {when(cost.since)}"
    rate = "" if cost.hourly_remaining == cost.hourly else f", at up to {dollars(cost.hourly)} an hour"
    spared = any((row.hourly_cost or row.data) and section_key(row) == "kept" for row in report.resources)
    aside = " What is left alone is billed too, and is not counted." if spared else ""
    return f"About {total}{rate}. {still_billed(report)}{aside}"


def _bill(cost: Cost, report: Report, words: Words) -> Bill:
    return Bill(
        summary=_cost(cost, report),
        rate=(dollars(cost.hourly_remaining), "An hour, still billed")
        if cost.hourly_remaining
        else (dollars(cost.hourly), "An hour, before the teardown"),
        basis=words.text(f"An estimate, from list prices of {cost.prices_date} ({cost.prices_basis})."),
        charges=[
            (words.text(c.label), f"{c.count:,}", dollars(c.hourly), dollars(c.total)) for c in cost.charges
        ],
        prices=[(words.text(name), list_price(price)) for name, price in cost.prices.items()],
    )


def _was_typed(cause: Cause, report: Report) -> bool:
    """Outside the stack, the schedule is `reap` or `check`."""
    return cause.source in ("operator", "schedule") and not is_of_the_stack(report.execution)


def _trigger(cause: Cause) -> str:
    # `check` asks with the schedule's source, so as to have no more power. There may be no schedule.
    is_check = cause.source == "schedule" and cause.detail.startswith("check --")
    parts = [
        _SOURCES.get("operator" if is_check else cause.source, cause.source),
        cause.run and f"run {cause.run}",
        when(cause.at) if cause.at else None,
    ]
    return ", ".join(filter(None, parts)) + (f": {cause.detail}" if cause.detail else "")
