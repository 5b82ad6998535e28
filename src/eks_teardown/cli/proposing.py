"""From the flags of `plan` and `run` to the clusters that they mean."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from eks_teardown.cli.narrator import Narrator
from eks_teardown.cli.output import Output
from eks_teardown.cli.selection import Selection, chosen_in, request_for_one, request_in
from eks_teardown.documents.request import Request
from eks_teardown.operations.proposal import Proposal, refusal_before_any_read
from eks_teardown.stages.context import Context
from eks_teardown.terraform.state import State
from eks_teardown.values.names import ClusterName

_Meant = tuple[Request, tuple[State, ClusterName] | None]  # with its place in a state that has several


def meant_by(asked: Selection, state: State | None, output: Output) -> list[_Meant]:
    if not (state and asked.means_several(state)):
        return [(request_for_one(asked, state, output), None)]
    clusters = (chosen_in(state, replace(asked, cluster=one), output) for one in state.in_order)
    return [(request_in(state, named, asked), (state, named)) for named in clusters]


def propose(
    meant: list[_Meant],
    context_in: Callable[[str | None], Context],
    output: Output,
    timeout: timedelta | None = None,
) -> Proposal:
    proposal = Proposal(Narrator(output), timeout)
    for request, of in meant:
        output.about(request.cluster)
        context = context_in(of[1].region if of else request.region)
        output.announce(context.aws.place)
        if refusal := refusal_before_any_read(context, request):
            output.finish(refusal)
        proposal.add(context, request, of)
    return proposal
