"""`eks-teardown scan`."""

from typing import Annotated

import typer

from eks_teardown.cli import options

EXAMPLES = """\b
Examples:
  eks-teardown scan
  eks-teardown scan --region us-east-1 --region eu-west-1
  eks-teardown scan --tag Stack=aws-test-dev --json

Exits 1 if anything could not be read. Finding a leak is no failure.
"""

_REGIONS = "Repeat it for more. Default: the configuration's, or else every enabled region."
Regions = Annotated[list[str] | None, options.valued("--region", "REGION", _REGIONS)]


def scan(
    invocation: typer.Context,
    regions: Regions = None,
    profile: options.Profile = None,
    config: options.ConfigFile = None,
    tags: options.Tags = None,
    as_json: options.Json = False,
) -> None:
    """List every cluster and leftover, with its cost. Read-only.

    Shows each one's age, failed node groups and cost an hour, what a deployed stack would do about it,
    and why. What has no mark but looks like a leak is listed as a suspect, with the command that adopts it.
    It needs nothing deployed and no configuration.
    """
    from eks_teardown.cli.output import Output

    with Output(as_json, profile, config) as output:
        from dataclasses import replace
        from functools import partial

        from eks_teardown.cli.commands.scan.page import print_scan, summary_of
        from eks_teardown.cli.connection import connect
        from eks_teardown.cli.inputs import read_config, read_tags
        from eks_teardown.cli.local import local_context
        from eks_teardown.documents.serial import to_data
        from eks_teardown.reporting.terminal import Page
        from eks_teardown.scan.account import scan_account
        from eks_teardown.scan.reads import Terms
        from eks_teardown.values.names import parse_region

        asked = [parse_region(region, "--region") for region in regions or ()]
        settings, marks = read_config(config), read_tags(tags or [])
        named = asked or settings.regions
        aws = connect(invocation.obj, profile, None, next(iter(named), None), fallback="us-east-1")
        where = ", ".join(dict.fromkeys(named)) or "every enabled region"
        output.say(f"Account {aws.place.account}, {where}", "bold")
        clock = invocation.obj.clock
        context_for = partial(local_context, config=settings, clock=clock, poll=None, saves=False)
        result = scan_account(aws, Terms(settings, marks, clock.now()), context_for, asked)

        rows = [
            replace(
                row,
                next_command=output.flagged(row.next_command),
                remarks=list(map(output.flagged_within, row.remarks)),
                suspect=row.suspect and replace(row.suspect, command=output.flagged(row.suspect.command)),
            )
            for row in result.clusters
        ]
        result = replace(result, clusters=rows, next_command=output.flagged(result.next_command))
        if as_json:
            output.print_json(to_data(result))
            output.say(summary_of(result))
        else:
            output.stderr.print()
            print_scan(result, Page(output.stdout))
        raise typer.Exit(1 if result.unread else 0)
