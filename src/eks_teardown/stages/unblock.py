"""A failed node group goes on any trigger. So it need not wait for the first read of IAM and the rest."""

from dataclasses import replace

from eks_teardown.aws.calls import AWS_ERRORS
from eks_teardown.model import NODEGROUP, STACK, Phase, Resource, split_ref
from eks_teardown.policy.case import Case
from eks_teardown.policy.decide import decide
from eks_teardown.policy.noting.part_read import note_part
from eks_teardown.policy.order import Step
from eks_teardown.policy.plan import Plan
from eks_teardown.resources.reader import Reader
from eks_teardown.resources.registry import kinds
from eks_teardown.stages.context import Context
from eks_teardown.stages.step import case_from


def note_failed_groups(case: Case) -> bool:
    """Record the failed node groups that a read of EKS alone shows. False if none may be deleted yet."""
    request = case.record.request
    # Only the trigger's own time can date what the rest of the read will find.
    if case.dry or request.state or request.trigger.at is None:
        return False
    plan, noted = decide(case)
    if not (failed := _failed_groups(plan)):
        return False
    note_part(case, noted, [step.resource for step in failed])
    return True


def plan_unblock(context: Context, reader: Reader) -> Plan:
    """The failed node groups that nothing holds or holds up, by a read of only what could."""
    case = case_from(context, reader, _kinds_that_can_hold())
    plan, noted = decide(case)
    steps = [
        s for s in _failed_groups(plan) if not (s.after or _may_have_a_held_part(s.resource, case, reader))
    ]
    if steps:
        note_part(case, noted, [step.resource for step in steps])
    # A new case, as the old one has answered by the record as it was.
    return replace(plan, case=case_from(context, reader, ()), refusal=None, steps=steps, stays={})


def _failed_groups(plan: Plan) -> list[Step]:
    return [s for s in plan.steps_in(Phase.ATTACHED) if s.resource.kind == NODEGROUP and s.resource.failed]


def _kinds_that_can_hold() -> list[str]:
    return [
        kind.name
        for kind in kinds().values()
        if kind.name in (NODEGROUP, STACK)
        or Phase.EARLY in kind.phases
        or NODEGROUP in (*kind.may_use, *kind.taken_by)
    ]


def _may_have_a_held_part(group: Resource, case: Case, reader: Reader) -> bool:
    """Its instance profile is IAM's, and is asked for by name."""
    unread = (part for part in group.parts if case.survey.is_blind_to(split_ref(part)[0]))
    try:
        return any(part and case.marks.holds_in(part.tags) for part in map(reader.read_once, unread))
    except AWS_ERRORS:
        return True
