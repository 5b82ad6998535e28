"""Asking history for one read of AWS. The inventory keeps the answers, so a teardown asks each once."""

from collections.abc import Collection, Iterator
from dataclasses import astuple, replace
from datetime import timedelta

from eks_teardown.aws.calls import AWS_ERRORS, Aws, explain, is_denied
from eks_teardown.aws.events import Json, event_in, subjects_in
from eks_teardown.aws.history import READ, CutShort, Question, records_for
from eks_teardown.documents.record import Answer, Record
from eks_teardown.evidence import HISTORY_LATENESS, Actor, Event

MOST_QUESTIONS = 60  # in one read, which is then half a minute longer
_FRESH_FOR = timedelta(minutes=5)


class Recall:
    def __init__(self, aws: Aws, record: Record, our_tags: Collection[str]) -> None:
        self._aws, self._record, self._our_tags = aws, record, our_tags
        self._asked = 0
        self._outage = ""  # once history has failed, this read does not wait for it again
        self.gap = ""
        self.has_failed = False  # which is worse than a gap

    def answer(self, question: Question) -> Answer:
        key = "|".join(str(part or "") for part in astuple(question))
        known = self._record.recalled.get(key)
        if known is None or self._is_stale(known, question):
            known = self._record.recalled[key] = self._ask(question, known.events if known else [])
        self.gap = self.gap or known.gap
        self.has_failed |= known.try_again or bool(self._record.history_denied)
        self._record.history_gap = self._record.history_gap or known.gap
        return known

    def _is_stale(self, known: Answer, question: Question) -> bool:
        if known.try_again:
            return True
        is_settled = question.until is not None and question.until + HISTORY_LATENESS < known.at
        return not is_settled and self._aws.clock.now() - known.at >= _FRESH_FOR

    def _ask(self, question: Question, earlier: list[Event]) -> Answer:
        """What an earlier answer showed is still true when a later one fails."""
        now, found = self._aws.clock.now(), list[Event]()
        if self._record.history_denied:
            return Answer(now, earlier, self._record.history_denied)
        if self._asked >= MOST_QUESTIONS:
            self._outage = self._outage or f"one read asks it at most {MOST_QUESTIONS} questions"
        if self._outage:
            return Answer(now, earlier, self._outage, try_again=True)
        self._asked += 1
        try:
            for event in self._events_for(question):
                found.append(event)
                if len(found) == question.most:
                    break
        except CutShort as cut:
            return Answer(now, found or earlier, str(cut))
        except AWS_ERRORS as error:
            if is_denied(error):
                self._record.history_denied = f"this role lacks {READ}"
            self._outage = self._record.history_denied or explain(error)
            return Answer(now, found or earlier, self._outage, try_again=not is_denied(error))
        return Answer(now, found)

    def _events_for(self, question: Question) -> Iterator[Event]:
        callers: set[Actor] = set()
        for record in records_for(self._aws, question):
            event = event_in(record, self._our_tags)
            if event and _answers(question, event, record):
                caller = replace(event.actor, session="")
                if not (question.uses and caller in callers):
                    yield event
                callers.add(caller)


def _answers(question: Question, event: Event, record: Json) -> bool:
    return (
        event.error == question.error
        and (question.about in ("", *event.about) or question.about in subjects_in(record))
        and event.name.startswith(question.uses or "")
        and (not question.made or event.made in question.made)
    )
