"""The list of commands, and the entry point."""

import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from eks_teardown.cli.commands import (
    adopt,
    check,
    ci_policy,
    demo,
    destroy,
    doctor,
    export,
    hold,
    pause,
    plan,
    reap,
    run,
    run_over,
    scan,
    start,
    status,
)
from eks_teardown.cli.outside import Outside
from eks_teardown.cli.streams import unfailing_streams

PROGRAM = "eks-teardown"
_ONLY_PRINT = ("ci-policy", "plan", "scan", "status")  # with no output, these have done nothing
EXAMPLES = """\b
Examples:
  eks-teardown demo
  eks-teardown scan
  eks-teardown plan aws-test-dev-eks --region us-east-1
  eks-teardown run aws-test-dev-eks --region us-east-1

Exit codes: 0 done, 1 blocked, 2 bad input, 3 refused, 130 interrupted.
"""

app = typer.Typer(
    epilog=EXAMPLES,
    rich_markup_mode=None,  # Rich's help takes longer to import than all the rest
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command(epilog=demo.EXAMPLES)(demo.demo)
app.command(epilog=scan.EXAMPLES)(scan.scan)
app.command(epilog=adopt.EXAMPLES)(adopt.adopt)
app.command(epilog=plan.EXAMPLES)(plan.plan)
app.command(epilog=run.EXAMPLES)(run.run)
app.command(epilog=hold.EXAMPLES)(hold.hold)
app.command(epilog=hold.EXAMPLES)(hold.release)
app.command(epilog=check.EXAMPLES)(check.check)
app.command(epilog=reap.EXAMPLES)(reap.reap)
app.command(epilog=destroy.EXAMPLES)(destroy.destroy)
app.command(epilog=run_over.EXAMPLES)(run_over.run_over)
app.command(epilog=ci_policy.EXAMPLES)(ci_policy.ci_policy)
app.command(epilog=export.EXAMPLES)(export.export)
app.command(epilog=start.EXAMPLES)(start.start)
app.command(epilog=status.EXAMPLES)(status.status)
app.command(epilog=pause.EXAMPLES)(pause.pause)
app.command(epilog=pause.EXAMPLES)(pause.resume)
app.command(epilog=doctor.EXAMPLES)(doctor.doctor)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"{PROGRAM} {version(PROGRAM)}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Clear the EKS cluster that a failed CI run leaked, so that the next run can start."""


def main(arguments: Sequence[str] | None = None, outside: Outside | None = None) -> int:
    """Run one command, and return its exit code."""
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    with unfailing_streams() as stdout:
        code = _run(words, outside or Outside())
        stdout.flush()
        if stdout.failures and not isinstance(stdout.failures[0], BrokenPipeError):  # as after `| head`
            print(f"Cannot write to stdout: {stdout.failures[0].strerror}.", file=sys.stderr, flush=True)
            return code or int(words[0] in _ONLY_PRINT)
        return code


def _run(words: list[str], outside: Outside) -> int:
    def interrupt(*_: object) -> None:
        outside.interrupted.set()
        raise KeyboardInterrupt

    # CI cancels a job with SIGTERM, which deserves the same last words as Ctrl-C.
    heard = [one for one in (signal.SIGTERM, signal.SIGINT) if signal.getsignal(one) is not signal.SIG_IGN]
    before = {one: signal.signal(one, interrupt) for one in heard}
    try:
        return int(app(words, prog_name=PROGRAM, standalone_mode=False, obj=outside) or 0)
    except typer.TyperException as error:
        return _misuse(error, as_json="--json" in words)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _misuse(error: typer.TyperException, as_json: bool) -> int:
    """A wrong flag is bad input like any other, so `--json` still gets its report."""
    from eks_teardown.cli.output import Output

    context = getattr(error, "ctx", None)
    command = context.command_path if context else PROGRAM
    return Output(as_json).reject(f"{error.format_message().rstrip('.')}. See `{command} --help`.")
