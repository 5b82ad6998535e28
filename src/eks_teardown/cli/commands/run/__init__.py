"""`eks-teardown run`."""

from dataclasses import replace
from functools import partial

import typer

from eks_teardown.cli import options

EXAMPLES = """\b
Examples:
  eks-teardown run aws-test-dev-eks --region us-east-1
  eks-teardown run aws-test-dev-eks --tag Stack=aws-test-dev
  eks-teardown run aws-test-dev-eks --run "$TF_VAR_run_id" --yes --json
  eks-teardown run aws-test-dev-eks --unblock --yes
  eks-teardown run aws-test-dev-eks --delete-data databases --delete-data buckets
  eks-teardown run --state terraform.tfstate
"""


def run(
    invocation: typer.Context,
    cluster: options.OptionalCluster = None,
    state: options.State = None,
    region: options.Region = None,
    profile: options.Profile = None,
    config: options.ConfigFile = None,
    tags: options.Tags = None,
    run: options.Run = None,
    unblock: options.Unblock = False,
    yes: options.Yes = False,
    timeout: options.Timeout = None,
    poll: options.Poll = None,
    settle: options.Settle = None,
    as_json: options.Json = False,
    html: options.Html = None,
    markdown: options.Markdown = None,
    delete_data: options.DeleteData = None,
    dns_zones: options.DnsZones = None,
) -> None:
    """Delete a leaked cluster and what its run left.

    Shows the plan and asks first. It needs nothing deployed. After Ctrl-C or a timeout, run it again: it
    goes on from where it stopped.
    """
    from eks_teardown.cli.output import INTERRUPTED, Output

    with Output(as_json, profile, config) as output:
        output.also_write(html, markdown)
        from eks_teardown.cli.commands.run.question import is_confirmed, say_what_was_confirmed
        from eks_teardown.cli.connection import connect
        from eks_teardown.cli.inputs import read_config, read_poll, read_span
        from eks_teardown.cli.local import local_context
        from eks_teardown.cli.proposing import meant_by, propose
        from eks_teardown.cli.selection import Selection, state_from
        from eks_teardown.stages.context import Context

        settings = read_config(config, settle, delete_data, dns_zones=dns_zones)
        asked = Selection(cluster, region, tags, run, unblock)
        meant = meant_by(asked, state_from(asked, state, settings, invocation.obj, profile), output)
        limit, gap = read_span(timeout, "--timeout"), read_poll(poll)
        start_timeout = partial(invocation.obj.limit_calls_to, limit)

        def context_in(its_region: str | None) -> Context:
            start_timeout()
            aws = connect(invocation.obj, profile, region, its_region, config_file=config)
            return local_context(aws, settings, invocation.obj.clock, gap, saves=True)

        proposal = propose(meant, context_in, output, limit)
        shown, plans = proposal.preview()
        has_steps = any(plan.steps for plan in plans)
        if has_steps and yes:
            say_what_was_confirmed(output, shown)
        elif has_steps:
            output.preview(replace(shown, next_command=""))
            if not is_confirmed(output, plans, shown):
                output.finish(replace(shown, reason="Declined. No write was made."), brief=True)
        elif not yes and (ending := proposal.ending_without_a_yes()):
            output.finish(ending)
        start_timeout()
        done = proposal.carry_out()
        output.finish(done.report, INTERRUPTED if done.was_interrupted else None)
