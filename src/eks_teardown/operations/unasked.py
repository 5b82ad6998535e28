"""Is this run over? `check`, `scan`, `plan` and `run` all ask the decision that `reap` would make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from eks_teardown.errors import BadInput
from eks_teardown.model import OTHER_REGIONS, BlindSpot, Ref, Resource, Survey
from eks_teardown.operations.deployed_stack import find_deployment
from eks_teardown.operations.listener import Listener
from eks_teardown.operations.unattended import Unattended, what_the_stack_keeps, with_scope
from eks_teardown.policy.plan import Plan
from eks_teardown.stages.context import Context

NOT_SHOWN = "Nothing shows that its run is over"
_STACK = "the deployed stack"


@dataclass(frozen=True)
class Unasked:
    """What would happen to a name if nobody asked. With a `doubt`, a run at most seems to be over."""

    plan: Plan | None = None  # None if there is nothing to go by
    unread: tuple[BlindSpot, ...] = ()  # each may hide a sign of life
    keeps_more: str = ""  # the settings of a deployed stack whose configuration we lack

    @property
    def doubt(self) -> str:
        for spot in self.unread:
            return f"{spot.kind} could not be read ({spot.error.rstrip('.')})"
        return f"{_STACK} sets {self.keeps_more}, and we lack its configuration" if self.keeps_more else ""

    @property
    def why(self) -> str:
        return (self.plan and self.plan.run.why) or "what it left may go"

    def is_over(self, resources: Sequence[Resource]) -> bool:
        return self.seems_over(resources) and not self.doubt

    def seems_over(self, resources: Sequence[Resource]) -> bool:
        """Judge the run that made these. A standing cluster speaks for it. With none, any run counts."""
        if self.plan is None or self.plan.refusal:
            return False
        case, run = self.plan.case, self.plan.run
        if any(resource.ref == case.cluster_ref for resource in resources):
            return bool(case.live) and run.is_over
        marked = {one.ref for one in resources if case.marks.borne_by(one.tags) and not case.hold_on(one)}
        if marked:
            return run.is_due and marked <= self._ended
        return run.is_due and (not resources or any(one.ref in self._ended for one in resources))

    @cached_property
    def of_open_runs(self) -> dict[Ref, str | None]:
        """What a person's word would take under this name, though its run is not known to be over."""
        if self.plan is None:
            return {}
        case = self.plan.case
        left = [one for one in map(case.survey.resources.__getitem__, self.plan.proofs) if not one.spent]
        ended_runs = {case.run_of(one) for one in left if one.ref in self._ended} - {None}

        def is_open(one: Resource) -> bool:
            if one.ref in self._ended or one.spared or case.hold_on(one) or case.config.accepts(one):
                return False
            run = case.run_of(one)  # with none, only its own date tells it from the ended run's
            return run not in ended_runs if run else bool(one.created and case.marks.borne_by(one.tags))

        return {one.ref: case.run_of(one) for one in left if is_open(one)}

    @cached_property
    def _ended(self) -> set[Ref]:
        """What would go, or would be reported as left behind."""
        assert self.plan
        staying = {reference for reference, stay in self.plan.stays.items() if stay.blocks_clean}
        return staying | {step.resource.ref for step in self.plan.steps}


def decide_unasked(
    local: Context, name: str, seen: Survey | None = None, scope: str = "", tags: Mapping[str, str] = {}
) -> Unasked:
    """Decide from a whole read, or from one that has just been `seen`. Nothing is saved.

    A deployed stack only adds signs of life, so it is asked only about what is otherwise over.
    """
    scratch = replace(with_scope(local, scope or name), records=local.records.scratch())
    try:
        plan = Unattended(scratch, None, Listener()).plan(name, "", True, seen, tags)
    except BadInput as error:
        return Unasked(unread=(BlindSpot("what is known of it", str(error)),))
    unread = _unread_in(plan)
    if plan.refusal or not (plan.run.is_over or plan.run.is_due):
        return Unasked(plan, unread)
    try:
        if (stack := find_deployment(local.aws)) is None:
            return Unasked(plan, unread)
        unattended = Unattended(scratch, stack, Listener())
        plan = unattended.plan(name, "", True, plan.case.survey, tags)
    except BadInput as error:
        return Unasked(plan, (*unread, BlindSpot(_STACK, str(error))))
    if failure := unattended.coordinator.failed_read:
        unread += (BlindSpot(f"{_STACK}'s table", failure),)
    return Unasked(plan, unread, what_the_stack_keeps(local, stack))


def _unread_in(plan: Plan) -> tuple[BlindSpot, ...]:
    """Life shows in what was made lately, so list each failed read that may hide such a date."""
    survey = plan.case.survey
    undated = (one for one in map(survey.resources.__getitem__, plan.proofs) if not one.created)
    return (
        *(spot for spot in survey.blind_spots if spot.kind != OTHER_REGIONS),
        *(BlindSpot(str(one), one.unreadable) for one in undated if one.unreadable),
    )
