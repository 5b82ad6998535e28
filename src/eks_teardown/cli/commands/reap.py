"""`eks-teardown reap`."""

from typing import Annotated

import typer

from eks_teardown.cli import options

EXAMPLES = """\b
Examples:
  eks-teardown reap --region us-east-1
  eks-teardown reap --region us-east-1 --yes --json
"""

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Delete. Without it, only plan.")]


def reap(
    invocation: typer.Context,
    region: options.Region = None,
    profile: options.Profile = None,
    config: options.ConfigFile = None,
    yes: Yes = False,
    delete_data: options.DeleteData = None,
    grace: options.Grace = None,
    timeout: options.Timeout = None,
    poll: options.Poll = None,
    settle: options.Settle = None,
    chdir: options.Root = None,
    as_json: options.Json = False,
    html: options.Html = None,
    markdown: options.Markdown = None,
) -> None:
    """Clear every expired run in scope, for cron.

    It is one round of the deployed stack's schedule in one region, with nothing deployed. It needs
    `clusters` in teardown.toml, and obeys `mode` and the cap.
    """
    from eks_teardown.cli.output import INTERRUPTED, Output

    with Output(as_json, profile, config) as output:
        output.also_write(html, markdown)
        from eks_teardown.cli.connection import connect
        from eks_teardown.cli.inputs import read_config, read_poll, read_root, read_span
        from eks_teardown.cli.local import local_context
        from eks_teardown.cli.narrator import Narrator
        from eks_teardown.deployment import require_scope
        from eks_teardown.model import Outcome
        from eks_teardown.operations.reap import reap_once

        settings = read_config(config, settle, delete_data, grace)
        require_scope(settings)
        limit, gap = read_span(timeout, "--timeout"), read_poll(poll)
        root = read_root(chdir)

        invocation.obj.limit_calls_to(limit)
        aws = connect(invocation.obj, profile, region)
        output.announce(aws.place)
        context = local_context(aws, settings, invocation.obj.clock, gap, saves=yes, root=root)
        ending = reap_once(context, Narrator(output), limit, yes)
        has_failed = ending.report.outcome is Outcome.BLOCKED  # a refusal is routine
        output.finish(ending.report, INTERRUPTED if ending.was_interrupted else int(has_failed))
