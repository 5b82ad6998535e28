"""A thing's tags, with their past: the tag index answers from a while ago."""

from collections.abc import Callable
from datetime import datetime
from typing import Any


def _remembering(change: Callable[..., Any]) -> Any:
    def method(self: "Tags", *args: Any, **kwargs: Any) -> Any:
        self.past.append((self.now(), dict(self)))
        return change(self, *args, **kwargs)

    return method


class Tags(dict[str, str]):
    def __init__(self, tags: dict[str, str], now: Callable[[], datetime]) -> None:
        super().__init__(tags)
        self.now = now
        self.past: list[tuple[datetime, dict[str, str]]] = [(now(), {})]  # each change, and what it replaced

    def as_of(self, moment: datetime) -> dict[str, str]:
        return next((before for changed, before in self.past if changed > moment), self)

    __setitem__ = _remembering(dict.__setitem__)
    __delitem__ = _remembering(dict.__delitem__)
    __ior__ = _remembering(dict.__ior__)
    update = _remembering(dict.update)
    pop = _remembering(dict.pop)
    clear = _remembering(dict.clear)
