"""The case in which the policy says which leads another uses: they have the mark, and a person asks."""

from collections.abc import Collection
from dataclasses import replace

from eks_teardown.documents.record import blank_record
from eks_teardown.documents.request import Request, Source, Trigger
from eks_teardown.model import NEVER_DELETED, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.plan import Plan


def as_if_marked(case: Case, marked: Collection[Ref]) -> Case:
    """Nothing of the run stays for its own sake here, as that could hide another's use of what it needs."""
    mark = {case.config.tags.mark: case.name}

    def supposed(one: Resource) -> Resource:
        tags = {**mark, **one.tags} if one.ref in marked else one.tags
        is_ours = case.marks.borne_by(tags) or one.claim or one.part_of or one.follows
        if one.neighbour_in or not is_ours:
            return one
        if one.spared.startswith(NEVER_DELETED):  # it cannot go, so it must need nothing
            return replace(one, tags=tags, uses=(), relies_on=(), may_need=())
        return replace(
            one, tags=tags, data_class=None, protected="", spared="", may_need=(), leaves_needing=()
        )

    request = Request(cluster=case.name, trigger=Trigger(Source.OPERATOR), dry_run=True)
    record = blank_record(request, case.record.place, case.now)
    record.add_trigger(request.trigger)
    survey = replace(case.survey, resources={r: supposed(one) for r, one in case.survey.resources.items()})
    return Case(survey, record, case.config, case.now, unattended=False)


def objections_in(plan: Plan, references: Collection[Ref]) -> dict[Ref, str]:
    """Returns why each of these would stay, if it would."""
    resources = plan.case.survey.resources
    going = {step.resource.ref for step in plan.steps}
    going.update(r for r in references if resources[r].spared.startswith(NEVER_DELETED))
    return {r: plan.stays[r].reason for r in references if r not in going and r in plan.stays}
