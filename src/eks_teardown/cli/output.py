"""What a command prints, and how it ends: the report on stdout, all else on stderr."""

import json
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from types import TracebackType
from typing import NoReturn, Self

import typer

from eks_teardown.cli.report_files import ReportFiles
from eks_teardown.documents.report import Report, Subject
from eks_teardown.documents.serial import to_data
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome
from eks_teardown.reporting.merged import with_lists_of
from eks_teardown.reporting.terminal import Page, console_on, print_report
from eks_teardown.values.names import Place

INTERRUPTED = 130


class Output:
    """As a context manager, it turns bad input and an early Ctrl-C into a report and an exit code."""

    def __init__(self, as_json: bool, profile: str | None = None, config: str | None = None) -> None:
        self.as_json = as_json
        self.stdout, self.stderr = console_on(sys.stdout), console_on(sys.stderr)
        self._profile = ["--profile", profile] if profile else []
        self.config_file = config
        self._config = ["--config", config] if config else []
        self._endpoints: dict[str, str] = {}
        self._subject = Subject("", "", "")
        self._files = ReportFiles()
        self._others: list[Report] = []
        self.writes_have_begun = False
        self.more_json: dict[str, object] = {}  # keys to print beside the report's own

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        while self._others and not self.as_json:  # no report came to hold them
            print_report(self._others.pop(0), self.stdout)
        if isinstance(error, BadInput):
            raise typer.Exit(self.reject(str(error)))
        if isinstance(error, MemoryError) and not self.writes_have_begun:
            raise typer.Exit(self.reject("memory: it ran out. A state needs several times its size."))
        if isinstance(error, KeyboardInterrupt) and self.writes_have_begun:  # it cut the last report short
            self.say("Interrupted. Run it again to see what is left.")
            raise typer.Exit(INTERRUPTED)
        if isinstance(error, KeyboardInterrupt):
            self.stderr.print()
            self.conclude(Outcome.BLOCKED, "Interrupted. Nothing was changed.", INTERRUPTED)

    def also_write(self, html: str | None, markdown: str | None) -> None:
        """Call it first: a path that cannot be written is bad input."""
        self._files = ReportFiles(html, markdown)

    def about(self, cluster: str) -> None:
        self._subject = replace(self._subject, name=cluster)

    def announce(self, place: Place, regions: Sequence[str] = ()) -> None:
        """Say where we are before anything else, as the wrong place is the costliest mistake."""
        self._subject = Subject(self._subject.name, place.region, place.account, partition=place.partition)
        self.say(f"Account {place.account}, region {', '.join(regions) or place.region}", "bold")

    def say(self, text: str, style: str = "") -> None:
        Page(self.stderr).prose(text, style)

    def preview(self, report: Report) -> None:
        """Print a report on the way to the last one, such as the plan before the question."""
        self.stderr.print()
        print_report(self._with_flags(report), self.stderr)
        self.stderr.print()

    def show_others(self, reports: list[Report]) -> None:
        """Keep reports about other clusters, to be parts of the last one."""
        self._others += map(self._with_flags, reports)
        if self.as_json:
            self.more_json["other_reports"] = to_data(self._others)

    def print_json(self, data: object) -> None:
        # JSON has # only in strings, and some CI systems obey ##[...] anywhere in a line.
        print(json.dumps(data, indent=2).replace("##", r"\u0023\u0023"), flush=True)

    def finish(
        self, report: Report, code: int | None = None, brief: bool = False, whole: bool = False
    ) -> NoReturn:
        """Print the report and exit.

        `brief` spares a reader what they have just seen, and `whole` lists every resource.
        """
        report = self._with_flags(report)
        self._write_files(report if report.cluster.name else with_lists_of(report, self._others))
        if self.as_json:
            self.print_json(to_data(report) | self.more_json)
            self.say(f"{report.outcome}: {report.reason}")
        else:
            self.stderr.print()
            shown = (
                replace(report, resources=[], nodegroup_issues=[], warnings=[], cost=None)
                if brief
                else report
            )
            others, self._others = self._others, []
            print_report(shown, self.stdout, others=others, whole=whole)
        raise typer.Exit(report.outcome.exit_code if code is None else code)

    def conclude(self, outcome: Outcome, reason: str, code: int | None = None) -> NoReturn:
        """Finish with no resources to tell of."""
        self.finish(Report(outcome=outcome, reason=reason, cluster=self._subject), code)

    def reject(self, reason: str) -> int:
        """Tell of bad input, and return its exit code."""
        Page(self.stderr).line((f"Error: {reason}", "red"))
        report = Report(outcome=Outcome.BAD_INPUT, reason=reason, cluster=self._subject)
        self._write_files(report)  # or an earlier run's page would pass for this one's
        if self.as_json:
            self.print_json(to_data(report) | self.more_json)
        return Outcome.BAD_INPUT.exit_code

    def _write_files(self, report: Report) -> None:
        for problem in self._files.write(report):
            self.say(problem, "yellow")

    def _with_flags(self, report: Report) -> Report:
        """Pasted without this profile and endpoint, a command would meet a namesake in another account."""
        rows = [replace(row, command=self.flagged(row.command)) for row in report.resources]
        return replace(
            report,
            reason=self.flagged_within(report.reason),
            warnings=list(map(self.flagged_within, report.warnings)),
            next_command=self.flagged(report.next_command),
            resources=rows,
        )

    def flagged_within(self, prose: str) -> str:
        return re.sub(r"`(eks-teardown [^`]+)`", lambda quoted: f"`{self.flagged(quoted[1])}`", prose)

    def flagged(self, command: str) -> str:
        if re.search(r"(^|&& )eks-teardown ", command):  # ours ends a chain
            command = " ".join([command, *map(shlex.quote, [*self._profile, *self._config])])
        return re.sub(r"(?:^|(?<=&& ))aws (?=([\w-]+) )", lambda at: self._aws_for(at[1]), command)

    def _aws_for(self, service: str) -> str:
        from eks_teardown.cli.endpoint import custom_endpoint  # late, as botocore is slow to load

        if service not in self._endpoints:
            self._endpoints[service] = custom_endpoint(service, self._profile[-1] if self._profile else None)
        endpoint = ["--endpoint-url", url] if (url := self._endpoints[service]) else []
        return f"{shlex.join(['aws', *self._profile, *endpoint])} "
