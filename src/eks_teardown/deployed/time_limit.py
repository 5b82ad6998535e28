"""A function must save its record and hand over before Lambda ends it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from botocore.exceptions import BotoCoreError

# One attempt may take 25 s by its timeouts, and the pause after it 8 s. The rest is for deciding and saving.
_RESERVE = timedelta(seconds=60)
_LONGEST_MILLIS = 900_000  # of any Lambda function


class OutOfTime(BotoCoreError):  # type: ignore[misc]  # botocore has no types
    fmt = "AWS answered so slowly that the function ran out of time"


@dataclass
class TimeLimit:
    """Of the invocation in progress. A Lambda process has one at a time."""

    remaining_millis: Callable[[], int] = lambda: _LONGEST_MILLIS

    def left(self) -> timedelta:
        """For calls to AWS."""
        return timedelta(milliseconds=self.remaining_millis()) - _RESERVE

    def refuse_if_late(self, **_event: object) -> None:
        """Asked before each attempt, as one call's retries can take minutes."""
        if self.left() <= timedelta():
            raise OutOfTime
