"""What is noted before the first attempt, as a failed destroy removes clues."""

from dataclasses import replace

from eks_teardown.cli.commands.destroy.setbacks import Setbacks
from eks_teardown.cli.commands.destroy.target import Target
from eks_teardown.cli.connection import connect
from eks_teardown.cli.local import local_context
from eks_teardown.cli.output import Output
from eks_teardown.cli.outside import Outside
from eks_teardown.cli.refusals import refuse_elsewhere
from eks_teardown.cli.selection import Selection, chosen_in, request_in
from eks_teardown.config import Config
from eks_teardown.errors import BadInput
from eks_teardown.store.folder import FolderBlobs, state_folder
from eks_teardown.terraform.program import Program
from eks_teardown.terraform.reading import as_state, read_state
from eks_teardown.terraform.state import State
from eks_teardown.values.names import Place, parse_cluster


def note_state(program: Program, config: Config) -> State:
    body = program.pull()
    state = State(read_state(body, config.tags) if body.strip() else [], config.tags)
    _ = state.clusters  # a damaged one should fail here, and not wherever it is first used
    return state


def targets_in(
    state: State,
    asked: Selection,
    config: Config,
    outside: Outside,
    profile: str | None,
    poll: float | None,
    output: Output,
    setbacks: Setbacks | None = None,
) -> list[Target]:
    """The named cluster, or else each in the state, if we can reach it. A refusal ends the command."""
    setbacks = setbacks or Setbacks(output)
    given = None if asked.cluster is None else parse_cluster(asked.cluster)
    if given and state.clusters:
        state.choose(given, asked.region)  # a state with other clusters may be the wrong root's
    targets = []
    for cluster in state.in_order if asked.cluster is None else [asked.cluster]:
        with setbacks.trying_to(f"check for a hold on, unblock or verify {parse_cluster(cluster).name}"):
            named = chosen_in(state, replace(asked, cluster=cluster), output)
            output.about(named.name)
            aws = connect(outside, profile, asked.region, named.region)
            if named.account not in (None, aws.place.account):  # as when the provider assumes a role
                raise BadInput(
                    f"it is in account {named.account}, and our credentials are for {aws.place.account}. "
                    "Pass --profile with a profile for that account."
                )
            output.announce(aws.place)
            request = request_in(state, named, asked)
            refuse_elsewhere(request, aws, config, output)
            context = local_context(aws, config, outside.clock, poll, saves=True)
            target = Target(context, request, state, named, output)
            if objection := target.objection(setbacks):
                output.finish(
                    target.unverified(objection.outcome, f"{objection.reason} Terraform was not started.")
                )
            targets.append(target)
    for target in targets:  # only now: a state that is refused must not replace one that was noted
        with setbacks.trying_to("save the state's identifiers for a later `run --state`"):
            noted = replace(state, source=_saved(state, target.named.name, target.context.aws.place))
            target.request = request_in(noted, target.named, asked)
    return targets


def _saved(state: State, cluster: str, place: Place) -> str:
    """A destroy in the wrong region empties the real state."""
    if not state.instances:  # an emptied one must not replace what an earlier destroy noted
        return ""
    folder, key = state_folder(place), f"states/{cluster}.json"
    FolderBlobs(folder).put(key, as_state(state.instances))
    return str(folder / key)
