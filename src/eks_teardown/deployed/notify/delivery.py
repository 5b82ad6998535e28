"""A report goes to the bucket, to each channel and to the execution's output. None depends on another."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from operator import itemgetter

from eks_teardown.aws.calls import AWS_ERRORS, explain
from eks_teardown.deployed.notify.channels import FOR_PROGRAMS, TOPIC, Parcel, channels_for
from eks_teardown.deployed.notify.slack import NotDelivered
from eks_teardown.deployed.runtime import Runtime
from eks_teardown.deployed.telemetry import Json, emit, logger
from eks_teardown.documents.report import Report
from eks_teardown.documents.serial import to_data
from eks_teardown.reporting.html import html_of

# Small enough for the console, and for the event that tells of the execution's end.
OUTPUT_LIMIT = 30_000
_REASON_LIMIT = 1000
_LISTS = ("resources", "timeline", "nodegroup_issues", "warnings", "reminders", "triggers", "names")
_NO_CLUSTER = "_bad-input"  # no cluster's name starts with an underscore
_JOINT = "_log-groups"
_NOTICE_KEEPS = timedelta(minutes=1)  # sent any later, it would give less than the grace


@dataclass(frozen=True)
class Delivered:
    output: Json  # the execution's
    missed: set[str]  # the channels that were tried in vain


def deliver(runtime: Runtime, report: Report, announce: bool = True) -> Delivered:
    """A delivery that fails is a warning in the output, and changes no outcome.

    Without `announce` no person is told. The report is stored and the event is sent all the same.
    """
    delivery = _Delivery(runtime, report)
    missed = delivery.store_and_send(announce)
    return Delivered(output_of(delivery.report, delivery.address), missed)


def tell_people(runtime: Runtime, joint: Report, teller: str) -> None:
    """Send one message for many reports. Programs have had an event for each of them."""
    _Delivery(runtime, replace(joint, execution=teller), _JOINT).store_and_send(announce=True)


def announce(runtime: Runtime, notice: Report) -> str:
    """Send a notice. Returns why the topic did not take it, or nothing.

    The other channels wait for the topic. Until it has the notice no time is due, so they would be
    told a false one, and then told again.
    """
    delivery = _Delivery(runtime, notice)
    is_stale = notice.ended and runtime.context.clock.now() - notice.ended > _NOTICE_KEEPS
    if is_stale and TOPIC not in delivery.sent:
        return "it was held up, and must be written afresh"
    missed = delivery.store_and_send(announce=True)
    return delivery.report.warnings[0] if TOPIC in missed else ""


def repeat(runtime: Runtime, report: Report) -> Json:
    """Returns the output for another execution's report. Storing that again would erase who was not told."""
    key = f"{_stem(report)}.json"
    with suppress(*AWS_ERRORS):
        if runtime.context.records.blobs.get(key):
            return output_of(report, f"s3://{runtime.settings.bucket}/{key}")
    return deliver(runtime, report, announce=False).output


class _Delivery:
    def __init__(self, runtime: Runtime, report: Report, folder: str = "") -> None:
        self.runtime, self.report, self._is_joint = runtime, report, folder == _JOINT
        self.address = self.page = ""
        self._stem = _stem(report, folder)
        # A receipt keeps a retry from sending again. Where it cannot be kept, twice is better than never.
        self._receipt, self.sent = f"{self._stem}.sent", list[str]()
        with suppress(*AWS_ERRORS):
            self.sent = (runtime.context.records.blobs.get(self._receipt) or b"").decode().splitlines()

    def store_and_send(self, announce: bool) -> set[str]:
        """Returns the channels that do not have it."""
        self._store()
        stored = self.report
        missed = self._send(announce)
        if self.address and self.report is not stored:
            self._store()  # so that whoever reads it later learns who was not told
        return missed

    def _store(self) -> None:
        with self._attempt("stored"):
            self.address = self._put("json", json.dumps(to_data(self.report), indent=1), "application/json")
        with self._attempt("stored as a page"):
            self.page = self._put("html", html_of(self.report), "text/html; charset=utf-8")

    def _send(self, announce: bool) -> set[str]:
        blobs, sent = self.runtime.context.records.blobs, self.sent
        channels = channels_for(self.runtime, self.report, announce)
        channels = channels if self._is_joint else channels | FOR_PROGRAMS
        for name, channel in channels.items():
            if name in sent:
                continue
            with self._attempt(f"sent to {name}"):
                summary = output_of(self.report, self.address)
                channel(self.runtime, Parcel(self.report, summary, self.address, self.page))
                sent.append(name)
                with suppress(*AWS_ERRORS):
                    blobs.put(self._receipt, "\n".join(sent).encode())
            if self.report.due and TOPIC not in sent:
                break
        return channels.keys() - sent

    def _put(self, suffix: str, text: str, content_type: str) -> str:
        bucket, key = self.runtime.settings.bucket, f"{self._stem}.{suffix}"
        aws = self.runtime.context.aws
        aws.call("s3", "put_object", Bucket=bucket, Key=key, Body=text.encode(), ContentType=content_type)
        return f"s3://{bucket}/{key}"

    @contextmanager
    def _attempt(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # even a bug in one rendering must not hide a clean-up
            is_foreseen = isinstance(error, (NotDelivered, *AWS_ERRORS))
            cause = explain(error) if is_foreseen else type(error).__name__
            warning = f"This {'notice' if self.report.due else 'report'} could not be {what}: {cause}"
            if warning in self.report.warnings:
                return
            logger.error("A report was not delivered", problem=warning, exc_info=not is_foreseen)
            emit(self.runtime, "NotificationFailures")
            self.report = replace(self.report, warnings=[warning, *self.report.warnings])


def output_of(report: Report, address: str) -> Json:
    """Returns the report with its longest lists cut to fit. `left_out` counts what was cut."""
    left_out: dict[str, int] = {}
    output = {**to_data(report), "stored_at": address, "left_out": left_out}
    output["reason"] = report.reason[:_REASON_LIMIT]
    if _size(output) > OUTPUT_LIMIT:
        output["resources"].sort(key=lambda row: not row["blocks_clean"])
        output["names"].sort(key=lambda name: name["collides"] is False)
    while _size(output) > OUTPUT_LIMIT and any(output[name] for name in _LISTS):
        size, name = max(((_size(output[name]), name) for name in _LISTS), key=itemgetter(0))
        cut = len(output[name]) // (2 if size > 2 * OUTPUT_LIMIT else 8) + 1
        del output[name][-cut:]
        left_out[name] = left_out.get(name, 0) + cut
    return output


def _stem(report: Report, folder: str = "") -> str:
    """It is the same on a retry. It has the outcome, as a redriven execution may end in another way."""
    digest = hashlib.sha256(report.execution.encode()).hexdigest()[:12]
    if report.due:
        return f"notices/{report.cluster.name}/{report.due:%Y%m%dT%H%M%SZ}-{digest}"
    started = f"{report.started:%Y%m%dT%H%M%SZ}-" if report.started else ""
    return f"reports/{folder or report.cluster.name or _NO_CLUSTER}/{started}{digest}-{report.outcome}"


def _size(data: object) -> int:
    return len(json.dumps(data))
