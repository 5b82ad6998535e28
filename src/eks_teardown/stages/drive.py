"""The state machine's stages in a short loop, for the command line."""

from collections.abc import Callable

from eks_teardown.documents.report import Report
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.stages.delete import delete_cluster, delete_nodegroups, sweep
from eks_teardown.stages.notice import send_notice
from eks_teardown.stages.verify import verify
from eks_teardown.stages.wait import look_again

STAGES = {
    Stage.NODEGROUPS: delete_nodegroups,
    Stage.CLUSTER: delete_cluster,
    Stage.SWEEP: sweep,
    Stage.VERIFY: verify,
    Stage.NOTICE: send_notice,
    Stage.WAIT: look_again,
}


def drive(context: Context, cursor: Cursor, on_step: Callable[[Cursor], None] = lambda _: None) -> Report:
    """Go on from what `admit` returned, to the report. `on_step` hears of each stage before it starts."""
    while cursor.next is not Stage.REPORT:
        on_step(cursor)
        if cursor.wait:
            context.clock.sleep(cursor.wait)
        cursor = STAGES[cursor.next](context, cursor)
    record = context.records.load(cursor.cluster, cursor.execution)
    assert record is not None and record.report is not None  # a stage leads here only with a report
    return record.report
