"""What a run is doing: a line for each write and each wait and, on a terminal, a live line below."""

from datetime import datetime, timedelta
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from eks_teardown.documents.report import Action, Row
from eks_teardown.operations.listener import REMINDER_EVERY, Watcher
from eks_teardown.reporting.terminal import Page
from eks_teardown.reporting.text import printable
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.values.times import Clock, format_duration

_DOING = {
    Stage.ADMIT: "Taking the inventory",
    Stage.NODEGROUPS: "Reading the node groups",
    Stage.CLUSTER: "Reading the cluster",
    Stage.SWEEP: "Reading the leftovers",
    Stage.NOTICE: "Giving notice",
    Stage.VERIFY: "Reading everything again",
}


class Progress(Watcher):
    def __init__(self, console: Console, clock: Clock, live: bool = True) -> None:
        self._page, self._clock = Page(console), clock
        self._started = self._since = self._last_line = clock.now()
        self._doing, self._last_wait = _DOING[Stage.ADMIT], ""
        self._wait_began = self._started
        self._spinner = Spinner("dots", style="cyan")
        # FORCE_COLOR makes Rich take a CI log for a terminal, so ask the stream too.
        self._is_live = live and console.file.isatty() and console.is_interactive
        self._live = Live(console=console, get_renderable=self._status, transient=True, redirect_stdout=False)

    def __enter__(self) -> Self:
        if self._is_live:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def on_write(self, row: Row) -> None:
        verb = "Scheduling the deletion of" if row.action is Action.SCHEDULED else "Deleting"
        self._line(f"{verb} {row.label or row.kind} {row.id}")

    def on_step(self, cursor: Cursor, until: datetime | None = None) -> None:
        now = self._clock.now()
        if cursor.next is not Stage.WAIT:
            self._doing, self._since = _DOING[cursor.next], now
            return
        if cursor.waiting_for != self._last_wait:
            self._last_wait, self._wait_began = cursor.waiting_for, now
            if not self._is_live:
                length = f", about {_whole(until - now)}" if until and until > now else ""
                self._line(f"Waiting for {cursor.waiting_for}{length}")
        elif not self._is_live and now - self._last_line >= REMINDER_EVERY:
            self._line(f"Still waiting for {cursor.waiting_for} ({format_duration(now - self._wait_began)})")
        self._doing, self._since = f"Waiting for {cursor.waiting_for}", self._wait_began

    def _line(self, text: str) -> None:
        self._last_line = self._clock.now()
        self._page.line((f"{_whole(self._last_line - self._started):>7}  ", "dim"), (text, ""))

    def _status(self) -> Spinner:
        waited = _whole(self._clock.now() - self._since)
        self._spinner.update(text=Text.assemble(printable(self._doing), (f" ({waited})", "dim")))
        return self._spinner


def _whole(span: timedelta) -> str:
    return format_duration(timedelta(seconds=int(span.total_seconds())))
