"""`eks-teardown run`."""

from functools import partial

import typer

from eks_teardown.cli import options

EXAMPLES = """\b
Examples:
  eks-teardown run aws-test-dev-eks --region us-east-1
  eks-teardown run aws-test-dev-eks --tag Stack=aws-test-dev
  eks-teardown run aws-test-dev-eks --run "$BUILDKITE_BUILD_ID" --yes --json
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
) -> None:
    """Delete a leaked cluster and what its run left.

    Shows the plan and asks first. It needs nothing deployed. After Ctrl-C or a timeout, run it again: it
    goes on from where it stopped.
    """
    from eks_teardown.cli.output import Output

    with Output(as_json, profile, config) as output:
        output.also_write(html, markdown)
        from eks_teardown.cli.commands.run.clear import clear
        from eks_teardown.cli.commands.run.several import Root
        from eks_teardown.cli.connection import connect
        from eks_teardown.cli.inputs import read_config, read_poll, read_span
        from eks_teardown.cli.local import local_context
        from eks_teardown.cli.selection import Selection, request_for_one, state_from
        from eks_teardown.stages.context import Context

        settings = read_config(config, settle, delete_data)
        asked = Selection(cluster, region, tags, run, unblock)
        given = state_from(asked, state, settings, invocation.obj, profile)
        several = given if given and asked.means_several(given) else None
        request = None if several else request_for_one(asked, given, output)
        limit, gap = read_span(timeout, "--timeout"), read_poll(poll)
        start_timeout = partial(invocation.obj.limit_calls_to, limit)

        def context_in(its_region: str | None) -> Context:
            start_timeout()
            aws = connect(invocation.obj, profile, region, its_region)
            return local_context(aws, settings, invocation.obj.clock, gap, saves=True)

        if several:
            Root(several, asked, context_in, output, limit).clear(yes, start_timeout)
        elif request:
            context = context_in(request.region)
            output.announce(context.aws.place)
            clear(context, request, output, yes, limit, start_timeout)
