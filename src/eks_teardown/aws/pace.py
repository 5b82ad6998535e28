"""Spacing out calls that share a limit with everyone else in the account."""

from datetime import datetime, timedelta
from threading import Lock
from typing import Any

from eks_teardown.values.times import Clock


class Pace:
    def __init__(self, clock: Clock, gap: timedelta) -> None:
        self._clock, self._gap = clock, gap
        self._last: datetime | None = None
        self._lock = Lock()

    def wait(self, **_: Any) -> None:
        """botocore calls this before each attempt, so retries and pages keep the pace too."""
        with self._lock:
            if self._last and (left := self._last + self._gap - self._clock.now()) > timedelta():
                self._clock.sleep(min(left, self._gap).total_seconds())
            self._last = self._clock.now()
