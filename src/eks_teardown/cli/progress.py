"""What a run is doing: what each pass deletes, each wait and, on a terminal, a live line below."""

from datetime import datetime, timedelta
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from eks_teardown.documents.report import Action, Row
from eks_teardown.model import shown_id
from eks_teardown.operations.listener import REMINDER_EVERY, Watcher
from eks_teardown.reporting.terminal import Page
from eks_teardown.reporting.text import printable
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.values.times import Clock, format_duration

_MOST_IDS = 10  # of one kind, in one pass
_TELL_WITHIN = timedelta(minutes=1)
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
        self._untold: list[Row] = []
        self._first_untold = self._started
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
        self._tell_writes()

    def on_write(self, row: Row) -> None:
        now = self._clock.now()
        if now - self._first_untold >= _TELL_WITHIN:
            self._tell_writes()
        if not self._untold:
            self._first_untold = now
        self._untold.append(row)
        self._doing, self._since = f"Deleting {row}", now

    def on_step(self, cursor: Cursor, until: datetime | None = None) -> None:
        self._tell_writes()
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

    def _tell_writes(self) -> None:
        rows, self._untold = self._untold, []
        if rows:
            self._line(f"Deleting {_by_kind(rows)}", self._first_untold)

    def _line(self, text: str, at: datetime | None = None) -> None:
        self._last_line = self._clock.now()
        time = f"{_whole((at or self._last_line) - self._started):>7}  "
        self._page.after((time, "dim"), text, hang=" " * len(time))

    def _status(self) -> Spinner:
        waited = _whole(self._clock.now() - self._since)
        self._spinner.update(text=Text.assemble(printable(self._doing), (f" ({waited})", "dim")))
        return self._spinner


def _by_kind(rows: list[Row]) -> str:
    """The report only counts what went, so this is where a log has the ids."""
    kinds: dict[str, list[str]] = {}
    for row in rows:
        aside = " (scheduled)" * (row.action is Action.SCHEDULED)
        kinds.setdefault(row.label or row.kind, []).append(shown_id(row.kind, row.id) + aside)
    return "; ".join(
        f"{label} {', '.join(ids[:_MOST_IDS])}"
        + f" and {len(ids) - _MOST_IDS:,} more" * (len(ids) > _MOST_IDS)
        for label, ids in kinds.items()
    )


def _whole(span: timedelta) -> str:
    return format_duration(timedelta(seconds=int(span.total_seconds())))
