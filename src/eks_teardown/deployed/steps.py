"""The stages as steps of the state machine: JSON in, one stage, the cursor out."""

import math
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial

from eks_teardown.deployed.finish.report import run_report
from eks_teardown.deployed.notify.delivery import announce
from eks_teardown.deployed.runtime import Runtime
from eks_teardown.deployed.telemetry import Handler, Json, emit, lambda_handler, logger
from eks_teardown.documents.report import Row
from eks_teardown.documents.request import parse_input
from eks_teardown.documents.serial import from_data, to_data
from eks_teardown.errors import BadInput
from eks_teardown.stages.admit import admit
from eks_teardown.stages.context import Context
from eks_teardown.stages.cursor import Cursor, Stage
from eks_teardown.stages.notice import send_notice


def run_admit(runtime: Runtime, event: Json) -> Json:
    """Of the event, only `input` is the user's. The state machine sets the rest."""
    try:
        request = parse_input(event["input"], datetime.fromisoformat(event["started"]))
    except BadInput:
        # Report reads the same input, and says what is wrong with it.
        return _output(Cursor("", event["execution"], Stage.REPORT))
    logger.append_keys(cluster=request.cluster)
    cursor = admit(runtime.timed_context, request, event["execution"])
    return _output(replace(cursor, steps=event["steps"] + 1))


def run_report_or_notice(runtime: Runtime, event: Json) -> Json:
    """One function does both, so that only one role may publish or read Slack's secret."""
    if event.get("next") != Stage.NOTICE:
        return run_report(runtime, event)
    context = replace(runtime.context, announce=partial(announce, runtime))
    return _output(send_notice(context, from_data(event, Cursor)))


def stage_handler(stage: Callable[[Context, Cursor], Cursor]) -> Handler:
    def run(runtime: Runtime, event: Json) -> Json:
        def log_write(row: Row) -> None:
            logger.info("AWS accepted a delete", kind=row.kind, id=row.id, proof=row.reason)
            emit(runtime, "Deletes")

        return _output(stage(replace(runtime.timed_context, on_write=log_write), from_data(event, Cursor)))

    return lambda_handler(run)


def _output(cursor: Cursor) -> Json:
    seconds = math.ceil(cursor.wait)  # a Wait state takes whole seconds only
    logger.info("Step done", next=cursor.next, wait=seconds, waiting_for=cursor.waiting_for)
    return {key: value for key, value in to_data(cursor).items() if value is not None} | {"wait": seconds}
