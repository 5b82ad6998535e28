"""Whether a report is worth a message. It is stored either way."""

import hashlib
from datetime import datetime

from eks_teardown.model import Outcome
from eks_teardown.report import Action, Report
from eks_teardown.request import Source
from eks_teardown.store.items import REMINDER_GAP, Docket

_OUR_WORK = (Action.DELETED, Action.SCHEDULED, Action.WOULD_DELETE)


def is_news(report: Report, docket: Docket, now: datetime) -> bool:
    if report.reminders and docket.may_remind(now):
        return True
    last = docket.announced
    if last and last.digest == digest_of(report):
        return now - last.at >= REMINDER_GAP and not _is_routine(report)
    ends_a_block = last and last.outcome is Outcome.BLOCKED and report.outcome is Outcome.CLEAN
    return bool(ends_a_block) or not _is_routine(report)


def digest_of(report: Report) -> str:
    """Leaves out times and triggers, which differ at every try."""
    rows = {(r.kind, r.id, r.action) for r in report.resources if r.blocks_clean or r.action in _OUR_WORK}
    reason = report.reason if report.outcome is Outcome.REFUSED or not rows else ""
    facts = (report.outcome, report.cluster.created, reason, sorted(rows))
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _is_routine(report: Report) -> bool:
    """Nobody asked, nothing was done, and nothing is left to do."""
    sources = {cause.source for cause in report.triggers}
    if report.outcome is Outcome.BLOCKED or Source.PERSON in sources or report.next_command:
        return False
    if any(row.action in _OUR_WORK or row.blocks_clean for row in report.resources):
        return False
    if report.outcome is not Outcome.REFUSED:
        return True
    # A refusal is routine if it kept nothing of a run that an event spoke of.
    events = [cause for cause in report.triggers if cause.source not in (Source.SCHEDULE, Source.EXPIRY)]
    return all(cause.run and report.cluster.run not in (None, cause.run) for cause in events)
