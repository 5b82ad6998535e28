"""What is noted before the first attempt, as a failed destroy removes clues."""

from contextlib import suppress
from dataclasses import replace

from eks_teardown.cli.commands.destroy.target import Target
from eks_teardown.cli.connection import connect
from eks_teardown.cli.local import local_context
from eks_teardown.cli.output import Output
from eks_teardown.cli.outside import Outside
from eks_teardown.cli.refusals import refuse_elsewhere
from eks_teardown.cli.selection import Selection, chosen_in, request_in
from eks_teardown.config import Config
from eks_teardown.names import Place
from eks_teardown.store.folder import FolderBlobs, state_folder
from eks_teardown.terraform.program import Program
from eks_teardown.terraform.reading import as_state, read_state
from eks_teardown.terraform.state import State


def note_state(program: Program, config: Config) -> State:
    body = program.pull()
    return State(read_state(body, config.tags) if body.strip() else [], config.tags)


def targets_in(
    state: State,
    asked: Selection,
    config: Config,
    outside: Outside,
    profile: str | None,
    poll: float | None,
    output: Output,
) -> list[Target]:
    """The named cluster, or else every one in the state. Ends the command if one must not go."""
    every = [cluster.instance.get("arn") or cluster.named.name for cluster in state.clusters]
    targets = []
    for cluster in every if asked.cluster is None else [asked.cluster]:
        named = chosen_in(state, replace(asked, cluster=cluster), output)
        output.about(named.name)
        aws = connect(outside, profile, asked.region, named.region)
        output.announce(aws.place)
        request = request_in(state, named, asked)
        refuse_elsewhere(request, aws, config, output)
        context = local_context(aws, config, outside.clock, poll, saves=True)
        targets.append(target := Target(context, request, state, named, output))
        if objection := target.objection():
            output.finish(
                target.unverified(objection.outcome, f"{objection.reason} Terraform was not started.")
            )
    for target in targets:  # only now: a state that is refused must not replace one that was noted
        noted = replace(state, source=_saved(state, target.named.name, target.context.aws.place))
        target.request = request_in(noted, target.named, asked)
    if not targets:
        output.say(state.without_cluster(), "yellow")
        output.say("There is nothing to unblock or verify, unless you name the cluster with --cluster.")
    return targets


def _saved(state: State, cluster: str, place: Place) -> str:
    """Its identifiers, for a later `run --state`: a destroy in the wrong region empties the real one."""
    folder, key = state_folder(place), f"states/{cluster}.json"
    with suppress(OSError):
        # An emptied state must not replace what an earlier destroy noted.
        if state.instances:
            FolderBlobs(folder).put(key, as_state(state.instances))
            return str(folder / key)
    return ""
