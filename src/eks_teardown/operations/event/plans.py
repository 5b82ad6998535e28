"""The dry runs that an event's notices would start."""

from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.aws.calls import Aws
from eks_teardown.config import Config
from eks_teardown.documents.report import Report
from eks_teardown.documents.request import parse_input
from eks_teardown.model import Power
from eks_teardown.operations.runner import Runner, execution_name
from eks_teardown.reporting.merged import worst_first
from eks_teardown.stages.admit import admit
from eks_teardown.stages.context import Context
from eks_teardown.store.records import MemoryBlobs, Records
from eks_teardown.triggers.notice import Notice
from eks_teardown.values.times import Clock

_OBSERVING = 'mode is "observe", so the stack would only report. This is what "finish" would do.'


def plans_for(notices: Iterable[Notice], caveat: str, aws: Aws, config: Config, clock: Clock) -> list[Report]:
    """Return a report for each cluster, the worst first. The stack knows no inventory on this machine."""
    context = Context(aws=aws, config=config, records=Records(MemoryBlobs()), unattended=True, clock=clock)
    warnings = [text for text in (caveat, _OBSERVING if config.mode is Power.OBSERVE else "") if text]
    requests = (parse_input(notice.execution_input | {"dry_run": True}, notice.at) for notice in notices)
    reports = (Runner(context).follow(admit(context, request, execution_name())) for request in requests)
    return worst_first(replace(report, warnings=[*warnings, *report.warnings]) for report in reports)
