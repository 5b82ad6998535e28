"""Who hears what an operation is doing. These base classes ignore it all."""

from contextlib import AbstractContextManager, nullcontext
from datetime import datetime, timedelta

from eks_teardown.documents.report import Report, Row
from eks_teardown.stages.cursor import Cursor
from eks_teardown.values.times import Clock

# Some CI systems end a job that has been silent for ten minutes.
REMINDER_EVERY = timedelta(minutes=5)


class Watcher:
    """Follows one execution."""

    def on_write(self, row: Row) -> None:
        """A delete is being sent."""

    def on_step(self, cursor: Cursor, until: datetime | None = None) -> None:
        """A stage is about to start. `until` is when its wait ends, if that is known."""


class Listener:
    def say(self, text: str) -> None:
        """Hear of progress."""

    def warn(self, text: str) -> None:
        """Hear of something that went wrong, and does not end the operation."""

    def offer(self, command: str) -> None:
        """See a command that a person may paste."""

    def show_others(self, reports: list[Report]) -> None:
        """See reports that are as final as the one that the operation returns."""

    def before_writes(self) -> None:
        """From now on, it is no longer true that nothing was changed."""

    def watch(self, clock: Clock, alone: bool = True) -> AbstractContextManager[Watcher]:
        """Follow a read or an execution while the block lasts. Unless it is `alone`, others run beside it."""
        return nullcontext(Watcher())
