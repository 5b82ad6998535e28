"""A function must save its record and hand over before Lambda ends it, and say what took its time."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from botocore.exceptions import BotoCoreError

# One attempt may take 25 s by its timeouts, and the pause after it 8 s. The rest is for deciding and saving.
_RESERVE = timedelta(seconds=60)
_LONGEST_MILLIS = 900_000  # of any Lambda function
_BEGAN = "eks-teardown: began"  # in botocore's context for one call


class OutOfTime(BotoCoreError):  # type: ignore[misc]  # botocore has no types
    fmt = "AWS answered so slowly that the function ran out of time{slowest}"


class TimeLimit:
    """It times the invocation in progress. A Lambda process has one at a time."""

    def __init__(self) -> None:
        self.begin(lambda: _LONGEST_MILLIS)

    def begin(self, remaining_millis: Callable[[], int]) -> None:
        self._remaining_millis = remaining_millis
        self._calls: list[tuple[str, int]] = []  # each with its milliseconds; threads may append

    def time_calls_of(self, session: Any) -> None:
        session.events.register("before-call", self._note_start)
        for event in ("after-call", "after-call-error"):
            session.events.register(event, self._note_end)

    def left(self) -> timedelta:
        """Returns the time that is left for calls to AWS."""
        return timedelta(milliseconds=self._remaining_millis()) - _RESERVE

    def slowest(self) -> str:
        """Names the operation whose calls have taken longest in all, as words to end a sentence."""
        spent: dict[str, int] = {}
        for operation, millis in list(self._calls):
            spent[operation] = spent.get(operation, 0) + millis
        worst = max(spent, key=spent.__getitem__, default="")
        return worst and f", as {worst} took {spent[worst] // 1000} s"

    def refuse_if_late(self, **_event: object) -> None:
        """botocore calls this before each attempt, as one call's retries can take minutes."""
        if self.left() <= timedelta():
            raise OutOfTime(slowest=self.slowest())

    def _note_start(self, context: dict[str, Any], **_event: object) -> None:
        context[_BEGAN] = self._remaining_millis()

    def _note_end(self, event_name: str, context: dict[str, Any], **_event: object) -> None:
        if _BEGAN in context:
            self._calls.append((event_name.rpartition(".")[2], context[_BEGAN] - self._remaining_millis()))
