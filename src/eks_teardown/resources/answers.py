"""Answers that threads share, so that each question is asked once."""

from collections.abc import Callable
from threading import RLock
from typing import Any, TypeVar

T = TypeVar("T")


class _Answer:
    """A `Future` would do, but making and reading one costs more than most questions do."""

    def __init__(self) -> None:
        self.lock = RLock()  # which the thread that asks holds until it knows
        self.is_asked = self.is_known = False
        self.value: Any = None
        self.error: BaseException | None = None


class Answers:
    def __init__(self) -> None:
        self._answers: dict[str, _Answer] = {}

    def to(self, question: str, ask: Callable[[], T]) -> T:
        answer = self._answers.get(question) or self._answers.setdefault(question, _Answer())
        with answer.lock:
            if not answer.is_asked:
                answer.is_asked = True
                try:
                    answer.value = ask()
                except BaseException as error:  # an interrupt too, which must stop the others
                    answer.error = error
                answer.is_known = True
        if not answer.is_known:
            raise RuntimeError(f"A read waits for itself: {question}")
        if answer.error is not None:
            raise answer.error
        value: T = answer.value
        return value
