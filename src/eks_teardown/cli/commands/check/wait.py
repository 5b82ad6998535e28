"""Reading a run's names until they are free, or the wait is over."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from eks_teardown.cli.commands.check.plan import check_plan
from eks_teardown.cli.commands.check.read import read_names
from eks_teardown.cli.commands.check.report import report_of_names
from eks_teardown.cli.deployed_stack import Deployment, find_deployment
from eks_teardown.cli.output import Output
from eks_teardown.deployment import MODE_OUTPUT
from eks_teardown.documents.report import Report
from eks_teardown.documents.request import Request, Source
from eks_teardown.errors import BadInput
from eks_teardown.model import Power
from eks_teardown.operations.listener import REMINDER_EVERY
from eks_teardown.policy.names.collisions import Names
from eks_teardown.policy.names.outlook import may_clear_itself, why_taken_until
from eks_teardown.resources.reader import Reader
from eks_teardown.stages.admit import new_record
from eks_teardown.stages.context import Context
from eks_teardown.terraform.plan import SavedPlan
from eks_teardown.values.times import format_duration, format_time

_GAP = 30.0
_IDLE_READS = 3  # a failed read may pass, and a destroy's last deletes follow within seconds


def check_names(
    context: Context, request: Request, output: Output, patience: timedelta, plan: SavedPlan | None = None
) -> Report:
    record, clock = new_record(context, request, "", patience), context.clock
    clean_up, next_word, barred_for, idle = _CleanUp(context, output), record.started, 0.0, 0
    while True:
        names, report = _check_once(Reader(context.aws, context.config, record), plan, clock.now())
        left = record.deadline - clock.now()
        if names.are_free and barred_for:  # it has only just gone, and AWS does not take its name yet
            clock.sleep(barred_for)
        if names.are_free or not patience:
            return report
        barred_for = max([barred_for, *(holder.resource.free_after or 0 for holder in names.holders)])
        if left <= timedelta():
            return _ended(report, f"Waited {format_duration(patience)}.", clean_up)
        useless = _why_waiting_is_useless(names, clean_up)
        idle = idle + 1 if useless else 0
        if idle == _IDLE_READS:
            return _ended(report, f"Stopped waiting, as {useless}.", clean_up)
        if clock.now() >= next_word and not useless:
            output.say(f"{report.reason} Waiting up to {format_duration(left)}.")
            next_word = clock.now() + REMINDER_EVERY
        clock.sleep(min(context.poll or _GAP, left.total_seconds()))


def _check_once(reader: Reader, plan: SavedPlan | None, now: datetime) -> tuple[Names, Report]:
    if plan:
        return check_plan(plan, reader, now)
    names = read_names(reader, now)
    return names, report_of_names(names)


@dataclass
class _CleanUp:
    """The one execution that we ask the deployed stack for."""

    context: Context
    output: Output
    said: str = ""
    started: tuple[Deployment, str] | None = None

    def ask(self, cluster: str) -> None:
        if not self.said:
            self.said = self._start(cluster)
            self.output.say(self.said)

    def may_be_running(self) -> bool:
        if self.started is None:
            return False
        deployment, arn = self.started
        try:
            return deployment.execution(arn).is_running
        except BadInput:  # starting one takes no right to read it
            return deployment.outputs.get(MODE_OUTPUT) == Power.FINISH

    def _start(self, cluster: str) -> str:
        """As the schedule would, so that the stack wants proof. A person's request would need none."""
        aws, now = self.context.aws, self.context.clock.now()
        trigger = {"source": Source.SCHEDULE, "at": format_time(now), "detail": "check --wait"}
        try:
            deployment = find_deployment(aws)
            if deployment is None:
                return f"No stack is deployed in {aws.place}, so no clean-up could be started."
            arn = deployment.start({"cluster": cluster, "trigger": trigger})
        except BadInput as error:
            return f"No clean-up could be started: {error}"
        self.started = deployment, arn
        return f"Asked the deployed stack to clear what has expired: {arn}"


def _why_waiting_is_useless(names: Names, clean_up: _CleanUp) -> str:
    if not names.holders:
        return "that read keeps failing"
    is_alive = may_clear_itself(names)
    if names.expiry or not (is_alive or names.case.live):
        clean_up.ask(names.case.name)
    if why := why_taken_until(names, names.case.record.deadline):
        return why
    if is_alive or clean_up.may_be_running():
        return ""
    return "the stack's clean-up has not freed them" if clean_up.started else "nothing is clearing them"


def _ended(report: Report, why: str, clean_up: _CleanUp) -> Report:
    warnings = [*report.warnings, *filter(None, [clean_up.said])]
    return replace(report, reason=f"{report.reason} {why}", warnings=warnings)
