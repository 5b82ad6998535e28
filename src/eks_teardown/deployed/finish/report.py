"""The last step: find or make the execution's report, and deliver it."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from aws_lambda_powertools.metrics import MetricUnit

from eks_teardown.aws.calls import AWS_ERRORS
from eks_teardown.deployed.finish.release import EndedExecution, close
from eks_teardown.deployed.runtime import Runtime
from eks_teardown.deployed.telemetry import NEEDS_A_PERSON, Json, emit, logger
from eks_teardown.documents.record import Record
from eks_teardown.documents.report import Report, Subject
from eks_teardown.documents.request import Request, Source, parse_input
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome
from eks_teardown.policy.rules.gate import refusal_by_name
from eks_teardown.policy.verdict.next_command import next_command
from eks_teardown.policy.verdict.outcome import Verdict
from eks_teardown.policy.verdict.precondition import RUN_IS_OVER
from eks_teardown.reporting.build import report_without_read
from eks_teardown.stages.admit import new_record
from eks_teardown.stages.context import Context

NO_REPORT = "No report could be made"  # how the cause of the definition's last Fail state begins
_CAUSE_LIMIT = 500
_CUT_SHORT = {"ABORTED": "was stopped", "TIMED_OUT": "timed out", "FAILED": "was ended by Step Functions"}


def run_report(runtime: Runtime, event: Json) -> Json:
    crash = _crash_reason(event["stage"], event["error"]) if "error" in event else ""
    started = datetime.fromisoformat(event["started"])
    ending = _ending(runtime.context, event["execution"], event["input"], started, crash)
    if crash or ending.report.outcome is Outcome.BAD_INPUT:
        emit(runtime, NEEDS_A_PERSON)
    return _finish(runtime, ending)


def run_cut_short(runtime: Runtime, event: Json) -> Json:
    """It takes the event of an execution that Step Functions itself ended, so that no step could report."""
    context, execution = runtime.context, event["detail"]["executionArn"]
    logger.append_keys(execution=execution)
    # The event is only a hint: the execution may have been redriven since.
    item = context.aws.call("stepfunctions", "describe_execution", executionArn=execution)
    status, error = item["status"], item.get("error", "")
    is_uncaught = error.startswith("States.")
    if status == "FAILED" and (is_uncaught or item.get("cause", "").startswith(NO_REPORT)):
        emit(runtime, NEEDS_A_PERSON)  # a stop and a timeout have alarms of their own
    if status not in _CUT_SHORT or (status == "FAILED" and not is_uncaught):
        return {"result": "ignored"}
    detail = ": ".join(filter(None, (error, item.get("cause", "")[:_CAUSE_LIMIT]))).rstrip(".")
    reason = f"The execution {_CUT_SHORT[status]}{f' ({detail})' if detail else ''}."
    given, started = json.loads(item["input"]), item["startDate"].astimezone(UTC)
    return _finish(runtime, _ending(context, execution, given, started, reason, cut_short=True))


def _finish(runtime: Runtime, ending: EndedExecution) -> Json:
    report = ending.report
    logger.info("The execution ended", outcome=report.outcome, reason=report.reason)
    output = close(runtime, ending)
    if report.execution == ending.execution:  # a waiter repeats its holder's, which has been counted
        emit(runtime, report.outcome.title().replace("_", ""))
        if report.started and report.ended:
            emit(runtime, "Duration", (report.ended - report.started).total_seconds(), MetricUnit.Seconds)
    by_the_schedule = ending.record and ending.record.request.trigger.source is Source.SCHEDULE
    if by_the_schedule and report.reminders and report.outcome is Outcome.REFUSED:
        return output | {"only_reminds": True}  # it succeeds: the reminder is all that it was for
    return output


def _ending(
    context: Context, execution: str, given: object, started: datetime, crash: str, cut_short: bool = False
) -> EndedExecution:
    # The input names the cluster even when admit never returned a cursor.
    try:
        request = parse_input(given, started)
    except BadInput as error:
        return EndedExecution(execution, _of_bad_input(context, error, execution, started), in_table=False)
    logger.append_keys(cluster=request.cluster)
    in_table = not (request.dry_run or refusal_by_name(request, context.aws.place, context.config, True))
    try:
        record = context.records.load(request.cluster, execution)
    except (BadInput, *AWS_ERRORS):
        if not crash:
            raise
        record = None  # the bucket may be what is broken
    # A stop that comes after the verdict changes nothing, and the verdict may have been told already.
    if crash and not (cut_short and record and record.report):
        report = _of_crash(context, record, request, execution, started, crash)
        return EndedExecution(execution, report, None, in_table)
    if record is None or record.report is None:
        raise LookupError(f"The inventory of {request.cluster} holds no report.")
    broke_off = cut_short and record.outcome is Outcome.BLOCKED  # it may be our own, from an earlier try
    has_served = record.looks >= record.first_look and not broke_off
    return EndedExecution(execution, record.report, record if has_served else None, in_table)


def _of_bad_input(context: Context, error: BadInput, execution: str, started: datetime) -> Report:
    place = context.aws.place
    return Report(
        outcome=Outcome.BAD_INPUT,
        reason=f'{error} Nothing was touched. The least input is {{"cluster": "NAME"}}.',
        cluster=Subject("", place.region, place.account, partition=place.partition),
        execution=execution,
        started=started,
        ended=context.clock.now(),
    )


def _of_crash(
    context: Context, record: Record | None, request: Request, execution: str, started: datetime, reason: str
) -> Report:
    """A report is stored under its start. The execution's is the same at every try, record or no record."""
    command = next_command("run", request, context.aws.place, run=request.trigger.run)
    verdict, now = Verdict(Outcome.BLOCKED, reason, command, RUN_IS_OVER), context.clock.now()
    if record:
        record.report = replace(report_without_read(record, verdict, now), started=started)
        with suppress(*AWS_ERRORS):
            context.records.save(record)  # a record with no report also counts as unfinished
        return record.report
    blank = new_record(context, request, execution, None)
    blank.add_trigger(request.trigger)
    report = replace(report_without_read(blank, verdict, now), started=started)
    report.warnings.append("No inventory could be read, so this report lists nothing. Resources may be left.")
    return report


def _crash_reason(stage: str, error: Json) -> str:
    cause = error.get("Cause") or ""
    # A function's own error comes as JSON, with a stack trace that belongs in the log.
    with suppress(ValueError, LookupError, TypeError):
        cause = str(json.loads(cause)["errorMessage"])
    detail = ": ".join(filter(None, (error.get("Error"), cause[:_CAUSE_LIMIT])))
    return f"The execution broke off at its {stage} step. {detail.rstrip('.')}."
