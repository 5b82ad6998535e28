"""One question to history serves a whole round. Whether a refusal counts is for the execution to decide."""

from dataclasses import replace
from datetime import datetime
from functools import cached_property

from eks_teardown.aws.history import Question
from eks_teardown.documents.record import blank_record
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.evidence import Event
from eks_teardown.resources.eks.refusals import last_word_of_its_owner, refusals_since
from eks_teardown.resources.recall import Recall
from eks_teardown.stages.context import Context

REFUSAL = "history has a refused DeleteCluster"
_ALL_THAT_IS_READ = 500  # one destroy can be refused a hundred times, and must not hide another's


class RecentRefusals:
    """It asks only once a cluster is asked about. A failure raises nothing, and shows in `gap`."""

    def __init__(self, context: Context, since: datetime) -> None:
        now = context.clock.now()
        record = blank_record(Request(cluster="", trigger=Trigger(Source.SCHEDULE)), context.aws.place, now)
        self._recall, self._since = Recall(context.aws, record, ()), since

    def last_of(self, name: str, created: datetime) -> datetime | None:
        return max((one.time for one in self.of(name, created)), default=None)

    def of(self, name: str, created: datetime) -> list[Event]:
        return [one for one in self._events if name in one.about and one.time >= created]

    def last_word_on(self, name: str, created: datetime, has_a_failed_group: bool) -> Event | None:
        def ask(question: Question) -> list[Event]:
            return self._recall.answer(question).events

        return last_word_of_its_owner(ask, self._events, name, created, has_a_failed_group)

    @property
    def gap(self) -> str:
        return self._recall.gap

    @cached_property
    def _events(self) -> list[Event]:
        def ask(question: Question) -> list[Event]:
            return self._recall.answer(replace(question, most=_ALL_THAT_IS_READ)).events

        return refusals_since(ask, self._since)
