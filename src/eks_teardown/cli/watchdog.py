"""Bounds each call to AWS in real time, on whichever thread it is made, and says what is slow."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from datetime import timedelta
from threading import Event, Thread, current_thread, main_thread
from typing import Any

from botocore import exceptions

from eks_teardown.values.times import format_duration

_TICK = 0.1
_SHRINK = 3  # each silence in a row divides a region's next wait by this, so a dead one costs little


class NoAnswer(exceptions.BotoCoreError):  # type: ignore[misc]  # botocore has no types
    fmt = "{call} in {region} gave no answer in {waited}"


@dataclass(frozen=True)
class Patience:
    """Seconds that one call may take, with its retries."""

    usual: float = 45
    overtime: float = 10  # past the time limit, where the report still needs its last read
    least: float = 1
    before_saying: float = 8


class Watchdog:
    def __init__(self, interrupted: Event, say: Callable[[str], None], patience: Patience) -> None:
        self._interrupted, self._say, self._patience = interrupted, say, patience
        self._silences: Counter[str] = Counter()
        self._said_at = float("-inf")

    def call(self, name: str, region: str, send: Callable[[], Any], deadline: float) -> Any:
        """A socket cannot be woken from another thread, so the call runs on one that can be left behind."""
        self._obey_signal()
        began, silences = time.monotonic(), self._silences[region]
        usual, overtime = (
            max(seconds / _SHRINK ** min(silences, 10), self._patience.least)
            for seconds in (self._patience.usual, self._patience.overtime)
        )
        ends = min(began + usual, max(deadline, began + overtime))
        reply: Future[Any] = Future()
        Thread(target=self._send, args=(send, region, reply), daemon=True).start()
        try:
            while not wait([reply], min(_TICK, self._patience.least)).done:
                self._obey_signal()
                now = time.monotonic()
                waited = format_duration(timedelta(seconds=now - began))
                if now >= ends:
                    raise NoAnswer(call=name, region=region, waited=waited)
                if now - max(began, self._said_at) >= self._patience.before_saying:
                    self._said_at = now
                    self._say(f"Still waiting for {name} in {region} ({waited})")
            return reply.result()
        except (NoAnswer, exceptions.ConnectionError, exceptions.ReadTimeoutError):
            self._silences[region] = silences + 1
            raise

    def _send(self, send: Callable[[], Any], region: str, reply: "Future[Any]") -> None:
        """Any answer restores the usual patience, even one that comes too late."""
        try:
            result = send()
        except BaseException as error:
            if isinstance(error, exceptions.ClientError):
                self._silences[region] = 0
            reply.set_exception(error)
        else:
            self._silences[region] = 0
            reply.set_result(result)

    def _obey_signal(self) -> None:
        """Python interrupts only the main thread, which then waits for its pools."""
        if self._interrupted.is_set() and current_thread() is not main_thread():
            raise KeyboardInterrupt
