"""Tells a person what an operation is doing."""

from eks_teardown.cli.output import Output
from eks_teardown.cli.progress import Progress
from eks_teardown.documents.report import Report
from eks_teardown.model import Outcome
from eks_teardown.operations.listener import Listener
from eks_teardown.reporting.terminal import Page
from eks_teardown.values.times import Clock


class Narrator(Listener):
    def __init__(self, output: Output) -> None:
        self.output = output

    def say(self, text: str) -> None:
        self.output.say(text)

    def warn(self, text: str) -> None:
        self.output.say(self.output.flagged_within(text), "yellow")

    def offer(self, command: str) -> None:
        Page(self.output.stderr).command(command, indent="")

    def show_others(self, reports: list[Report]) -> None:
        self.output.show_others(reports)
        for report in reports:  # a job that is killed never prints its report
            if report.outcome is Outcome.BLOCKED:
                self.warn(f"{report.cluster.name}: {report.reason}")

    def before_writes(self) -> None:
        self.output.writes_have_begun = True

    def watch(self, clock: Clock, alone: bool = True) -> Progress:
        return Progress(self.output.stderr, clock, live=alone)
