"""`eks-teardown demo`."""

from importlib.util import find_spec
from typing import Annotated

import typer

from eks_teardown.cli import options
from eks_teardown.errors import BadInput

EXAMPLES = """\b
Examples:
  eks-teardown demo
  eks-teardown demo everything
  eks-teardown demo database --json
  eks-teardown demo --serve
"""
_DEMO_EXTRA = ("moto", "aws_lambda_powertools")

Scenario = Annotated[
    str | None,
    typer.Argument(
        metavar="SCENARIO",
        help="incident (the default), stuck, everything, database or held.",
        show_default=False,
    ),
]
Serve = Annotated[
    bool,
    typer.Option("--serve", help="Serve a simulated account with a leak, to try every other command on."),
]
Port = Annotated[
    int,
    typer.Option(
        "--port",
        metavar="PORT",
        min=0,
        max=65535,
        show_default=False,
        help="For --serve. Default: any free one.",
    ),
]


def demo(
    scenario: Scenario = None,
    as_json: options.Json = False,
    html: options.Html = None,
    markdown: options.Markdown = None,
    serve: Serve = False,
    port: Port = 0,
) -> None:
    """Watch a simulated leak being cleared.

    Plays the real state machine and handlers against simulated AWS. It needs no account and no network.
    """
    from eks_teardown.cli.output import Output
    from eks_teardown.reporting.terminal import Page

    with Output(as_json) as output:
        output.also_write(html, markdown)
        if not all(map(find_spec, _DEMO_EXTRA)):
            raise BadInput(
                "demo: it needs the demo extra. In a checkout, run `make demo` or "
                "`pip install '.[demo]'`; or add [demo] to the wheel or git URL that you installed."
            )
        if serve and (scenario or as_json or html or markdown):
            raise BadInput("--serve: it plays no scenario and writes no report. Give it only --port.")
        if port and not serve:
            raise BadInput("--port: it has no effect without --serve.")
        if serve:
            from eks_teardown.cli.commands.demo.serve import serve_rehearsal

            serve_rehearsal(port, output)
            return
        from eks_teardown.demo import DemoFailed, play

        story = Page(output.stderr)
        try:
            report = play(scenario, lambda line: story.line((line, "")))
        except DemoFailed as failure:
            output.say(str(failure), "red")
            raise typer.Exit(1) from None
        output.finish(report)
