"""How far a Terraform state can be believed. Names repeat every night, and it may be last night's."""

from datetime import timedelta
from functools import cached_property

from eks_teardown.documents.request import Recorded, Request
from eks_teardown.model import CLUSTER, Phase, Ref, Resource, Survey, ref, split_ref
from eks_teardown.tags.marks import Marks
from eks_teardown.values.times import format_time

# A state dates only some of its resources. The rest of one apply follows within this long.
_REST_OF_AN_APPLY = timedelta(minutes=30)


def is_same_cluster(recorded: Resource | None, cluster: Resource) -> bool | None:
    """Returns None if the state recorded neither an issuer nor a time, as after a create that failed."""
    if recorded is None:
        return None
    answers = []
    if recorded.issuer and cluster.issuer:
        answers.append(recorded.issuer == cluster.issuer)
    if recorded.created and cluster.created:
        answers.append(abs(recorded.created - cluster.created) < timedelta(seconds=1))
    return all(answers) if answers else None


class StateProof:
    def __init__(self, request: Request, survey: Survey, marks: Marks) -> None:
        self._managed, self._state = request.managed, request.state
        self._survey, self._marks, self._named_run = survey, marks, request.trigger.run
        self._live = survey.resources.get(ref(CLUSTER, request.cluster))

    def proves(self, resource: Resource) -> bool:
        return not self.staleness and self._managed.get(resource.ref) in ("", resource.unique_id)

    @cached_property
    def staleness(self) -> str:
        """Returns why the live cluster is not this state's, or nothing."""
        state, live = self._state, self._live
        if state is None or live is None:
            return ""
        same = is_same_cluster(state.cluster, live)
        if same or (same is None and self._was_being_created(live, state)):
            return ""
        when = f", created at {format_time(live.created)}," if live.created else ""
        if same is False:
            return f"The state is stale: the live {live.id}{when} is not the cluster that it recorded."
        return f"The state may be stale: nothing in it shows that the live {live.id}{when} is its own."

    @property
    def sign_of_a_later_run(self) -> str:
        """With no cluster to go by, it returns what shows that the state's names are in use again."""
        if self._live or not self._reused:
            return ""
        return f"The state is stale: the {self._reused} is no longer the one that it recorded."

    def gives_away(self, resource: Resource, was_checked: bool = False) -> str:
        """Returns why a resource is another run's than this state's, or nothing."""
        state = self._state
        if (
            state is None
            or resource.controlled
            or resource.phase is not Phase.LEFTOVER
            or self._is_certain(resource.ref)
        ):
            return ""
        run = self._marks.run_of(resource.tags)
        if run and resource.reusable_id and not (resource.pin or self._live):  # nothing dates it
            for again in (one for one in self._namesakes if self._marks.run_of(one.tags) == run):
                return f"a retry may have made it: the {again} is no longer the one in the state"
        if run and state.runs:
            is_ours = run in state.runs or run == self._named_run
            return "" if is_ours else f"it is run {run}'s, and the state is another run's"
        if (
            self._live
            or was_checked
            or (resource.created and state.newest and resource.created <= state.newest)
        ):
            return ""
        if self._reused:
            return f"a later run may have made it: the {self._reused} is no longer the one in the state"
        is_late = resource.created and state.newest and resource.created > state.newest + _REST_OF_AN_APPLY
        if is_late and resource.ref in self._managed:
            return "it has a name from the state, but is much newer than all that the state records"
        return ""

    def cannot_vouch_for(self, resource: Resource) -> bool:
        """The state does not hold this very resource, and a read that would show a later run has failed."""
        if self._state is None or self._live or resource.controlled or self._is_certain(resource.ref):
            return False
        telling = {split_ref(reference)[0] for reference, unique_id in self._managed.items() if unique_id}
        return any(map(self._survey.is_blind_to, telling))

    def _was_being_created(self, live: Resource, state: Recorded) -> bool:
        """A killed apply leaves its cluster out of the state, but not what the cluster stands on."""
        run = self._marks.run_of(live.tags)
        if self._reused or (run and state.runs and run not in state.runs):
            return False
        return any(map(self._is_certain, live.uses))

    def _is_certain(self, reference: Ref) -> bool:
        """The state holds this very resource, and not just its name."""
        recorded, resource = self._managed.get(reference), self._survey.resources.get(reference)
        if recorded is None or resource is None:
            return False
        if recorded:
            return recorded == resource.unique_id
        return not resource.reusable_id

    @property
    def _reused(self) -> Resource | None:
        return next(iter(self._namesakes), None)

    @cached_property
    def _namesakes(self) -> list[Resource]:
        """Returns what has a name from the state, under another unique id."""
        resources = self._survey.resources
        named = ((resources.get(reference), unique_id) for reference, unique_id in self._managed.items())
        return [one for one, known in named if one and known and one.unique_id not in ("", known)]
