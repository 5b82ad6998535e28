"""The operator's confirmation, which stands in for the scope and the mark."""

import sys
from collections.abc import Sequence

from eks_teardown.cli.output import Output
from eks_teardown.errors import BadInput
from eks_teardown.reporting.terminal import Page


def confirm(output: Output, question: str, warning: Sequence[str] = ()) -> bool:
    """Only a yes typed at a terminal counts. With nobody to see the question, waiting would be a hang."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        # With `--state -`, stdin was the state.
        raise BadInput("--yes: there is no terminal to ask on. Pass --yes to delete without a question.")
    for line in warning:
        Page(output.stderr).line((line, "yellow"))
    output.stderr.print(f"{question} [y/N] ", style="bold", end="")
    answer = sys.stdin.buffer.readline()
    if not answer.endswith(b"\n"):
        output.stderr.print()
    return answer.strip().lower() in (b"y", b"yes")
