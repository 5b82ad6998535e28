"""The case in which the policy says which leads another uses: they have the mark, and a person asks."""

from collections.abc import Collection
from dataclasses import replace

from eks_teardown.documents.record import blank_record
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.model import NEVER_DELETED, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.plan import Plan


def as_if_marked(case: Case, marked: Collection[Ref]) -> Case:
    request = Request(cluster=case.name, trigger=Trigger(Source.OPERATOR), dry_run=True)
    record = blank_record(request, case.record.place, case.now)
    record.add_trigger(request.trigger)
    record.cluster = case.pinned  # one that has gone, whose own uses of its key and roles are nobody else's
    resources = {r: _supposed(one, case, r in marked) for r, one in case.survey.resources.items()}
    return Case(replace(case.survey, resources=resources), record, case.config, case.now, unattended=False)


def _supposed(one: Resource, case: Case, is_marked: bool) -> Resource:
    """Only a hold, a cluster or a workload may keep anything. Any other reason to stay could hide those."""
    if one.neighbour_in or case.hold_on(one):
        return one
    one = replace(one, tags={case.config.tags.mark: case.name, **one.tags}) if is_marked else one
    is_ours = case.marks.borne_by(one.tags) or one.claim or one.part_of or one.follows
    is_a_backup = one.spared_by_choice and one.controlled
    if is_a_backup or (is_ours and _is_never_deleted(one)):
        return replace(one, uses=(), relies_on=(), may_need=())
    if one.holds_name_in_vpc and not case.marks.borne_by(one.tags):  # as an idle security group
        return replace(one, uses=())
    if one.lingers_for:  # AWS removes it after its function
        return replace(one, may_need=())
    if is_ours:
        return replace(one, data_class=None, protected="", spared="", may_need=(), leaves_needing=())
    return one


def _is_never_deleted(resource: Resource) -> bool:
    return resource.spared.startswith(NEVER_DELETED)


def objections_in(plan: Plan, references: Collection[Ref]) -> dict[Ref, str]:
    """Returns why each of these would stay, if it would."""
    going, resources = {step.resource.ref for step in plan.steps}, plan.case.survey.resources
    staying = (r for r in references if r not in going and not _is_never_deleted(resources[r]))
    return {reference: plan.stays[reference].reason for reference in staying if reference in plan.stays}
