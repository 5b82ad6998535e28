"""Virtual time: waiting costs nothing, and whatever was due happens in order."""

import heapq
import itertools
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from email.utils import formatdate
from functools import lru_cache


@lru_cache(maxsize=1)
def _http_date(second: int) -> str:
    return formatdate(second, usegmt=True)


class Clock:
    def __init__(self, start: datetime | None = None) -> None:
        # One lock guards time and the cloud, because timers change the cloud.
        self.lock = threading.RLock()
        self._now = start or datetime.now(UTC).replace(microsecond=0)
        self._timers: list[tuple[datetime, int, Callable[[], object]]] = []
        self._order = itertools.count()
        self._real_mark: float | None = None

    def now(self) -> datetime:
        with self.lock:
            self.catch_up()
            return self._now

    def http_date(self) -> str:
        """For a reply's Date header, which has whole seconds."""
        return _http_date(int(self.now().timestamp()))

    def sleep(self, seconds: float) -> None:
        """Advance at once, running each timer at its own time."""
        with self.lock:
            self._advance(self.now() + timedelta(seconds=seconds))

    def at(self, when: datetime | float, callback: Callable[[], object]) -> None:
        """Run `callback` when time passes `when`: a moment, or seconds from now."""
        with self.lock:
            due = when if isinstance(when, datetime) else self.now() + timedelta(seconds=when)
            heapq.heappush(self._timers, (due, next(self._order), callback))

    def follow_real_time(self, follow: bool = True) -> None:
        """Let real time count too, for other processes, which cannot call `sleep`."""
        with self.lock:
            self.catch_up()
            self._real_mark = time.monotonic() if follow else None

    def catch_up(self) -> None:
        if self._real_mark is None:
            return
        mark, self._real_mark = self._real_mark, time.monotonic()
        self._advance(self._now + timedelta(seconds=self._real_mark - mark))

    def _advance(self, target: datetime) -> None:
        # Real time stands still while timers run, so each sees its own moment and none interrupts another.
        mark, self._real_mark = self._real_mark, None
        try:
            # A timer may itself sleep past the target; time never runs backwards.
            while self._timers and self._timers[0][0] <= max(target, self._now):
                due, _, callback = heapq.heappop(self._timers)
                self._now = max(self._now, due)
                callback()
        finally:
            self._real_mark = mark
        self._now = max(self._now, target)
