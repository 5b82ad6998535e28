"""One region's refused deletes. One question to history serves all of its clusters."""

from collections.abc import Callable
from datetime import datetime, timedelta
from threading import Lock

from eks_teardown.evidence import Event
from eks_teardown.model import Resource
from eks_teardown.stages.context import Context
from eks_teardown.stages.recent_refusals import RecentRefusals

_ALL_OF_HISTORY = timedelta(days=90)


class Refusals:
    def __init__(self, context: Callable[[], Context], now: datetime) -> None:
        self._context, self._now = context, now
        self._recent: RecentRefusals | None = None
        self._lock = Lock()

    def of(self, cluster: Resource) -> list[Event]:
        """Returns them with the newest first."""
        with self._lock:
            return self._history().of(cluster.id, cluster.created) if cluster.created else []

    def by_its_owner(self, cluster: Resource, has_failed: bool) -> Event | None:
        with self._lock:
            created = cluster.created
            return self._history().last_word_on(cluster.id, created, has_failed) if created else None

    @property
    def gap(self) -> str:
        """Why history could not answer all that it was asked."""
        return self._recent.gap if self._recent else ""

    def _history(self) -> RecentRefusals:
        self._recent = self._recent or RecentRefusals(self._context(), self._now - _ALL_OF_HISTORY)
        return self._recent
