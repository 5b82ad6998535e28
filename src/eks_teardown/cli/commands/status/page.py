"""What the deployed stack is doing, as data and as a page."""

from dataclasses import dataclass
from datetime import datetime

from eks_teardown.cli.commands.pause.switch import pause_in_words
from eks_teardown.cli.output import Output
from eks_teardown.deployment import MODE_OUTPUT, TABLE_OUTPUT, VERSION_OUTPUT
from eks_teardown.documents.serial import to_data
from eks_teardown.model import Outcome
from eks_teardown.operations.deployed_stack import Deployment, Execution, explained
from eks_teardown.reporting.terminal import Page
from eks_teardown.store.items import CAP, CLUSTER_PREFIX, PAUSE, Cap, ClusterItem, Pause
from eks_teardown.store.table import Table
from eks_teardown.values.names import parse_region
from eks_teardown.values.times import Clock, format_duration

_MOST_RUNNING, _MOST_RECENT = 100, 10
_MODES = {
    "observe": "it reports, and deletes nothing",
    "unblock": "it deletes failed node groups, and retries a refused DeleteCluster",
    "finish": "it deletes all that a run left, once that run is over",
}


@dataclass(frozen=True)
class Running:
    execution: str
    cluster: str
    started: datetime
    waiting_for: str
    status: str = "running"


@dataclass(frozen=True)
class Ended:
    execution: str
    cluster: str
    ended: datetime
    outcome: Outcome
    reason: str


@dataclass(frozen=True)
class Unfinished:
    cluster: str
    since: datetime | None
    next_try: datetime | None  # None: at the schedule's next run


@dataclass(frozen=True, kw_only=True)
class StackStatus:
    account: str
    region: str
    mode: str
    version: str
    paused: bool
    pause: Pause
    begun_this_hour: int  # what counts towards the cap
    running: list[Running]
    unfinished: list[Unfinished]
    recent: list[Ended]


def region_in(execution: str | None) -> str | None:
    parts = (execution or "").strip().split(":")
    return parse_region(parts[3], "execution") if parts[0] == "arn" and len(parts) > 3 else None


def show_stack(deployment: Deployment, output: Output, clock: Clock) -> None:
    status = _read(deployment, clock)
    if output.as_json:
        output.print_json(to_data(status))
        return
    page, now = Page(output.stdout), clock.now()
    page.prose(f"Mode {status.mode}: {_MODES.get(status.mode, 'unknown to this version')}.", "bold")
    page.prose(pause_in_words(status.pause), "yellow" if status.paused else "")
    page.prose(f"Clean-ups begun in the last hour: {status.begun_this_hour}")
    page.heading("Running" if status.running else "Nothing is running.")
    for running in status.running:
        _print_running(page, running, now)
    if status.unfinished:
        page.heading("Unfinished")
    for owed in status.unfinished:
        when = f"in {format_duration(owed.next_try - now)}" if owed.next_try else "at its next run"
        page.prose(f"{owed.cluster}: the schedule tries again {when}", indent="  ")
    page.heading("Recent" if status.recent else "No execution has ended yet.")
    for one in status.recent:
        outcome = (f"  {one.outcome:10}", "red" if one.outcome.exit_code else "green")
        page.line(outcome, (f"{_title(one)}, {format_duration(now - one.ended)} ago", ""))
        page.prose(one.reason, "dim", indent=" " * 12)


def show_execution(deployment: Deployment, name: str, output: Output, clock: Clock) -> None:
    execution = deployment.execution(name)
    if not execution.is_running:
        output.finish(deployment.report_of(execution), code=0, whole=True)  # the question has been answered
    running = _running(deployment, execution)
    if output.as_json:
        output.print_json(to_data(running))
    else:
        _print_running(Page(output.stdout), running, clock.now())


def _read(deployment: Deployment, clock: Clock) -> StackStatus:
    place, now = deployment.aws.place, clock.now()
    table = Table(deployment.aws, deployment.output(TABLE_OUTPUT), clock)
    with explained("read the stack's table"):
        pause, cap, items = (
            table.get(PAUSE, Pause),
            table.get(CAP, Cap),
            table.all(CLUSTER_PREFIX, ClusterItem),
        )
    running = [one for one in deployment.executions(_MOST_RUNNING, "RUNNING") if one.is_running]
    recent = [one for one in deployment.executions(_MOST_RECENT + len(running)) if not one.is_running]
    busy = {one.cluster for one in running}
    return StackStatus(
        account=place.account,
        region=place.region,
        mode=deployment.output(MODE_OUTPUT),
        version=deployment.output(VERSION_OUTPUT),
        paused=bool(pause.since),
        pause=pause,
        begun_this_hour=len(cap.within_hour(now)),
        running=[_running(deployment, one) for one in running],
        unfinished=[
            Unfinished(name, item.leak_since, _next_try(item, now))
            for name, item in sorted(items.items())
            if item.is_owed and name not in busy
        ],
        recent=[Ended(e.name, e.cluster, e.ended or e.started, *e.ending) for e in recent[:_MOST_RECENT]],
    )


def _next_try(item: ClusterItem, now: datetime) -> datetime | None:
    waits = (item.not_before if item.tries else None, None if item.is_behind else item.rests_until)
    return max((end for end in waits if end and end > now), default=None)


def _running(deployment: Deployment, execution: Execution) -> Running:
    return Running(execution.name, execution.cluster, execution.started, deployment.waiting_for(execution))


def _title(one: Running | Ended) -> str:
    """The console names an execution with a bare id."""
    return one.execution if one.execution.startswith(one.cluster) else f"{one.execution} ({one.cluster})"


def _print_running(page: Page, running: Running, now: datetime) -> None:
    page.line(
        ("  running   ", "cyan"), (f"{_title(running)}, for {format_duration(now - running.started)}", "")
    )
    if running.waiting_for:
        page.prose(f"Waiting for {running.waiting_for}", indent=" " * 12)
