"""`eks-teardown pause` and `eks-teardown resume`."""

from typing import Annotated

import typer

from eks_teardown.cli import options

EXAMPLES = """\b
Examples:
  eks-teardown pause --reason "investigating last night's failure"
  eks-teardown resume
"""

Reason = Annotated[str, options.valued("--reason", "TEXT", "Shown by status, and in reports.")]


def pause(
    invocation: typer.Context,
    reason: Reason = "",
    region: options.Region = None,
    profile: options.Profile = None,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Hold every execution before its next delete.

    It applies to one region's stack, at once, and needs no deploy. Deletions that AWS has begun go on.
    """
    from eks_teardown.cli.output import Output

    with Output(as_json, profile, config) as output:
        from eks_teardown.cli.commands.pause.switch import set_pause

        set_pause(invocation.obj, output, profile, region, reason)


def resume(
    invocation: typer.Context,
    region: options.Region = None,
    profile: options.Profile = None,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Lift the pause.

    Executions that wait go on within a minute. The schedule takes up those that ran out of time.
    """
    from eks_teardown.cli.output import Output

    with Output(as_json, profile, config) as output:
        from eks_teardown.cli.commands.pause.switch import set_pause

        set_pause(invocation.obj, output, profile, region, None)
