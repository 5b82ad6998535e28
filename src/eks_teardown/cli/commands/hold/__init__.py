"""`eks-teardown hold` and `eks-teardown release`."""

from typing import Annotated

import typer

from eks_teardown.cli import options

EXAMPLES = """\b
Examples:
  eks-teardown hold aws-test-dev-eks --for 8h --reason "debugging the ingress"
  eks-teardown hold aws-test-dev-eks --region us-east-1
  eks-teardown release aws-test-dev-eks

Exits 1 if there is no such cluster, or it is too late to hold it.
"""

Span = Annotated[str | None, options.valued("--for", "DURATION", "Default: until it is released.")]
Reason = Annotated[str, options.valued("--reason", "TEXT", "Kept in a tag, for whoever meets the hold.")]


def hold(
    invocation: typer.Context,
    cluster: options.Cluster,
    span: Span = None,
    reason: Reason = "",
    region: options.Region = None,
    profile: options.Profile = None,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Keep a cluster and its whole run from being deleted.

    It writes the hold tag with your own rights, and needs nothing deployed. It never shortens a hold.
    """
    from eks_teardown.cli.output import Output

    with Output(as_json, profile, config) as output:
        from eks_teardown.cli.commands.hold.cluster import find_cluster
        from eks_teardown.cli.commands.hold.place import place_hold
        from eks_teardown.cli.commands.hold.value import read_reason
        from eks_teardown.cli.inputs import read_config, read_span

        settings, length, why = read_config(config), read_span(span, "--for"), read_reason(reason)
        found = find_cluster(cluster, settings, invocation.obj, profile, region, output)
        place_hold(found, length, why, output)


def release(
    invocation: typer.Context,
    cluster: options.Cluster,
    region: options.Region = None,
    profile: options.Profile = None,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Remove a cluster's hold, however its tag is spelled.

    If its run is over, a deployed stack may then delete it.
    """
    from eks_teardown.cli.output import Output

    with Output(as_json, profile, config) as output:
        from eks_teardown.cli.commands.hold.cluster import find_cluster
        from eks_teardown.cli.commands.hold.lift import lift_hold
        from eks_teardown.cli.inputs import read_config

        lift_hold(find_cluster(cluster, read_config(config), invocation.obj, profile, region, output), output)
