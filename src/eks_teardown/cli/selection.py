"""The request that a command makes, from a cluster's name, from `--state`, or from both."""

from dataclasses import dataclass, replace

from eks_teardown.cli.inputs import read_request
from eks_teardown.cli.output import Output
from eks_teardown.cli.outside import Outside
from eks_teardown.cli.state_source import fetch_state
from eks_teardown.config import Config
from eks_teardown.documents.report import Report, Subject
from eks_teardown.documents.request import Request
from eks_teardown.errors import BadInput
from eks_teardown.model import Outcome
from eks_teardown.terraform.reading import read_state
from eks_teardown.terraform.state import NO_CLUSTER, State
from eks_teardown.values.names import ClusterName, parse_cluster, parse_region


@dataclass(frozen=True)
class Selection:
    """What the command line says about the cluster, before any state is read."""

    cluster: str | None
    region: str | None = None
    tags: list[str] | None = None
    run: str | None = None
    unblock: bool = False
    dry_run: bool = False

    def means_several(self, state: State) -> bool:
        return self.cluster is None and len(state.clusters) > 1

    def request_for(self, name: str) -> Request:
        return read_request(name, self.tags, self.run, self.unblock, self.dry_run)


def request_from(
    asked: Selection,
    source: str | None,
    config: Config,
    outside: Outside,
    profile: str | None,
    output: Output,
) -> Request:
    return request_for_one(asked, state_from(asked, source, config, outside, profile), output)


def state_from(
    asked: Selection, source: str | None, config: Config, outside: Outside, profile: str | None
) -> State | None:
    if source is None:
        return None
    body = fetch_state(source, outside, profile, asked.region)
    return State(read_state(body, config.tags), config.tags, source)


def request_for_one(asked: Selection, state: State | None, output: Output) -> Request:
    if state is not None:
        request = request_in(state, chosen_in(state, asked, output), asked)
    elif asked.cluster is not None:
        request = asked.request_for(asked.cluster)
    else:
        raise BadInput("CLUSTER: it is missing. Give a cluster's name or ARN, or --state.")
    output.about(request.cluster)
    return request


def request_in(state: State, named: ClusterName, asked: Selection) -> Request:
    request = state.inform(asked.request_for(named.name), named)
    if asked.means_several(state):
        return replace(request, tags=state.lent_mark(named) | request.tags)
    return request


def chosen_in(state: State, asked: Selection, output: Output) -> ClusterName:
    """Ends the command if the state is in another place than the user says."""
    given = None if asked.cluster is None else parse_cluster(asked.cluster)
    region = None if asked.region is None else parse_region(asked.region, "--region")
    named = state.choose(given, region)
    if not state.clusters:
        output.say(f"{NO_CLUSTER}, so going by the name {named.name}.", "yellow")
    given = given or named
    for who, said, found in (
        ("--region", region, named.region),
        ("the ARN", given.region, named.region),
        ("the ARN", given.account, named.account),
    ):
        if said and found and said != found:
            reason = f"The state has {named.name} in {found}, but {who} says {said}."
            subject = Subject(named.name, named.region or "", named.account or "")
            output.finish(Report(outcome=Outcome.REFUSED, reason=reason, cluster=subject))
    return replace(named, region=named.region or given.region, account=named.account or given.account)
