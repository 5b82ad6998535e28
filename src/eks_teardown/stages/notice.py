"""Notice: say what will go, when and why, before a standing cluster is deleted."""

from dataclasses import replace

from eks_teardown.documents.record import Record
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.stages.step import note, stage


@stage
def send_notice(context: Context, record: Record, cursor: Cursor) -> Cursor:
    """Verify has written it. Grace counts only once it has been delivered."""
    if notice := record.notice:
        note(context, record, Stage.NOTICE, "send a notice")
        record.notice_error, record.notice = context.announce(notice), None
        due = context.clock.now() + context.config.grace  # later than it says, if this is a retry
        record.notice_due = None if record.notice_error else max(due, notice.due or due)
    return replace(cursor, next=Stage.VERIFY)
