"""One thread at a time for each question, so that the first asks AWS and the others take its answer."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from threading import Condition, get_ident


class Turns:
    def __init__(self) -> None:
        self._changed = Condition()
        self._holders: dict[Hashable, int] = {}
        self._awaited: dict[int, Hashable] = {}

    @contextmanager
    def at(self, question: Hashable) -> Iterator[None]:
        """Where questions ask each other in a circle, one goes ahead, as it would on a single thread."""
        me = get_ident()
        with self._changed:
            while question in self._holders and not self._depends_on(question, me):
                self._awaited[me] = question
                try:
                    self._changed.wait()
                finally:
                    del self._awaited[me]
            is_first = question not in self._holders
            self._holders.setdefault(question, me)
        try:
            yield
        finally:
            if is_first:
                with self._changed:
                    del self._holders[question]
                    self._changed.notify_all()

    def _depends_on(self, question: Hashable, thread: int) -> bool:
        holder = self._holders.get(question)
        while holder is not None and holder != thread:
            holder = self._holders.get(self._awaited.get(holder))
        return holder == thread
