"""`eks-teardown adopt`."""

from typing import Annotated

import typer

from eks_teardown.cli import options

EXAMPLES = """\b
Examples:
  eks-teardown adopt aws-test-dev-eks --region us-east-1
  eks-teardown adopt aws-test-dev-eks --include vpc-0123456789abcdef0 --exclude ci-artifacts
  eks-teardown adopt aws-test-dev-eks --yes --json
  eks-teardown adopt aws-test-dev-eks --undo
"""

Include = Annotated[
    list[str] | None, options.valued("--include", "ID", "Also mark this unsure resource. Repeatable.")
]
Exclude = Annotated[list[str] | None, options.valued("--exclude", "ID", "Do not mark this one. Repeatable.")]
Undo = Annotated[bool, typer.Option("--undo", help="Remove the mark from all that has it and no run tag.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before tagging.")]


def adopt(
    invocation: typer.Context,
    cluster: options.Cluster,
    region: options.Region = None,
    profile: options.Profile = None,
    config: options.ConfigFile = None,
    include: Include = None,
    exclude: Exclude = None,
    undo: Undo = False,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Mark what an unmarked leak left, so that it can be cleared.

    Lists what seems to be that cluster's run, each with its evidence and cost, and asks. It writes the
    mark with your own rights, and deletes nothing. It also works once the cluster has gone.
    """
    from eks_teardown.cli.output import Output

    with Output(as_json, profile, config) as output:
        from functools import partial

        from eks_teardown.cli.commands.adopt.page import ask, finish
        from eks_teardown.cli.connection import connect
        from eks_teardown.cli.inputs import read_config, read_request
        from eks_teardown.cli.local import local_context
        from eks_teardown.cli.narrator import Narrator
        from eks_teardown.cli.refusals import refuse_elsewhere
        from eks_teardown.errors import BadInput
        from eks_teardown.operations.adopt.adoption import Adopter
        from eks_teardown.operations.adopt.search import Choices, Search

        choices = Choices([one.strip() for one in include or ()], [one.strip() for one in exclude or ()])
        if undo and (include or exclude):
            raise BadInput("--undo: it takes neither --include nor --exclude.")
        if not all((*choices.include, *choices.exclude)):
            raise BadInput("--include and --exclude: each needs an id, and one is empty.")
        settings, request = read_config(config), read_request(cluster, None, None, unblock=False)
        output.about(request.cluster)
        aws = connect(invocation.obj, profile, region, request.region, config_file=config)
        output.announce(aws.place)
        refuse_elsewhere(request, aws, settings, output)
        context = local_context(aws, settings, invocation.obj.clock, None, saves=True)
        shown: list[bool] = []
        adopter = Adopter(
            Search(context, request.cluster, choices, Narrator(output)), partial(ask, output, yes, shown)
        )
        ended = adopter.undo() if undo else adopter.adopt()
        finish(ended, output, was_shown=bool(shown), was_interrupted=adopter.was_interrupted)
