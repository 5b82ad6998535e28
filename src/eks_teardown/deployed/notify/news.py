"""Whether a report is worth a message, and whether an alarm. It is stored either way."""

from datetime import datetime, timedelta

from eks_teardown.documents.record import Record
from eks_teardown.documents.report import Action, Report
from eks_teardown.documents.request import Source
from eks_teardown.documents.serial import short_digest
from eks_teardown.model import CLUSTER, Outcome
from eks_teardown.store.items import REMINDER_GAP, ClusterItem

_OUR_WORK = (Action.DELETED, Action.SCHEDULED, Action.WOULD_DELETE)
_OUTAGE = timedelta(hours=2)  # reads that fail for longer will not mend themselves


def is_news(report: Report, item: ClusterItem, now: datetime, kept: str = "") -> bool:
    """`kept` is what `only_kept_in` gives."""
    if report.reminders and item.may_remind(now):
        return True
    is_idle = not any(row.action in _OUR_WORK for row in report.resources)
    if kept and kept == item.told_kept and is_idle and report.next_run_can_start:
        return False
    last = item.announced
    if last and last.digest == digest_of(report):
        return now - last.at >= REMINDER_GAP and not _is_routine(report)
    is_cleared = report.outcome is Outcome.CLEAN or report.is_cleared
    ends_a_block = last and last.outcome is Outcome.BLOCKED and is_cleared
    return bool(ends_a_block) or strands_a_name(report) or not _is_routine(report)


def needs_a_person(report: Report, record: Record | None, item: ClusterItem, now: datetime) -> bool:
    """Says whether to raise the alarm for a verdict. `item` is as it was before the execution ended."""
    kept = only_kept_in(report, record)
    is_told = is_news(report, item, now, kept)
    if record and strands_a_name(report) and not record.request.trigger.by_a_person:
        return is_told
    if record is None or report.outcome not in (Outcome.BLOCKED, Outcome.REFUSED):
        return False
    if report.outcome is Outcome.REFUSED:
        # The schedule comes back for what is marked. Nothing else will clear what is not.
        return is_told and not record.vouched and not record.request.trigger.by_a_person
    if kept:
        return kept != item.told_kept and not report.next_run_can_start
    # One setback may be a bad moment of AWS's, and the schedule tries again at once.
    setbacks = setbacks_after(report, item)
    return setbacks == 2 or (is_told and (setbacks > 2 or now >= record.deadline))


def setbacks_after(report: Report, item: ClusterItem) -> int:
    """Counts the executions in a row that have left work undone. Those in one short outage count as one."""
    is_blind = any(row.id == "*" for row in report.resources)
    is_early = report.started and item.leak_since and report.started - item.leak_since < _OUTAGE
    return 1 if is_blind and is_early and item.setbacks < 2 else item.setbacks + 1


def only_kept_in(report: Report, record: Record | None) -> str:
    """Returns a digest of what blocks, if policy keeps it all, or nothing if another try may get further."""
    blocking = [row for row in report.resources if row.blocks_clean]
    if not (record and blocking and report.outcome is Outcome.BLOCKED):
        return ""
    doomed = {entry.ref for entry in record.entries.values() if entry.proof and not entry.gone}
    if any(row.action is not Action.KEPT or row.ref in doomed for row in blocking):
        return ""
    return short_digest(repr(sorted((row.ref, str(row.created)) for row in blocking)))


def digest_of(report: Report) -> str:
    """It leaves out times and triggers, which differ at every try."""
    rows = {(r.kind, r.id, r.action) for r in report.resources if r.blocks_clean or r.action in _OUR_WORK}
    reason = report.reason if report.outcome is Outcome.REFUSED or not rows else ""
    return short_digest(repr((report.outcome, report.cluster.created, reason, sorted(rows))))


def strands_a_name(report: Report) -> bool:
    """No cluster stands, and what we may not delete will fail every later `check`."""
    taken = {name.kind for name in report.names if name.collides}
    return report.outcome in (Outcome.REFUSED, Outcome.NOT_FOUND) and bool(taken) and CLUSTER not in taken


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
