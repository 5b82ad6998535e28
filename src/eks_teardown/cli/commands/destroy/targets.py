"""The clusters that the flags and the state name, each with a connection."""

from dataclasses import replace

from eks_teardown.cli.local import local_context
from eks_teardown.cli.narrator import Narrator
from eks_teardown.cli.output import Output
from eks_teardown.cli.refusals import refuse_elsewhere
from eks_teardown.cli.selection import Selection, chosen_in, request_in
from eks_teardown.errors import BadInput
from eks_teardown.operations.destroy.root import Root
from eks_teardown.operations.destroy.target import Target
from eks_teardown.operations.runner import Runner
from eks_teardown.values.names import parse_cluster


def targets_in(root: Root, asked: Selection, output: Output) -> list[Target]:
    """Return the named cluster, or else each in the state, if we can reach it. A refusal ends the command."""
    state = root.state
    given = None if asked.cluster is None else parse_cluster(asked.cluster)
    if given and state.clusters:
        state.choose(given, asked.region)  # a state with other clusters may be the wrong root's
    targets = []
    for cluster in state.in_order if asked.cluster is None else [asked.cluster]:
        with root.setbacks.trying_to(f"unblock or verify {parse_cluster(cluster).name}"):
            named = chosen_in(state, replace(asked, cluster=cluster), output)
            output.about(named.name)
            aws = root.sign_in(named.region)
            if named.account not in (None, aws.place.account):  # as when the provider assumes a role
                raise BadInput(
                    f"it is in account {named.account}, and our credentials are for {aws.place.account}. "
                    "Pass --profile with a profile for that account."
                )
            output.announce(aws.place)
            request = request_in(state, named, asked)
            refuse_elsewhere(request, aws, root.config, output)
            context = local_context(aws, root.config, root.clock, root.poll, saves=True)
            targets.append(Target(Runner(context, Narrator(output)), request, state, named))
    return targets
