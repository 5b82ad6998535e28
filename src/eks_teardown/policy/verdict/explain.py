"""Of all that stays, what a report tells, and with what reason."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.finding import Standing
from eks_teardown.policy.names.collisions import names_in
from eks_teardown.policy.rules.in_use import InUse, Stay
from eks_teardown.policy.select import Selection
from eks_teardown.policy.verdict.unconfirmed import is_probably_left

_ONLY_USED = "the run used it, but nothing proves that it is the run's"


def dear_and_in_doubt(case: Case, stays: Mapping[Ref, Stay]) -> list[Resource]:
    """These bill, and no date shows them to be older than the run that used them: its address, say."""
    used = (case.survey.resources[one] for one, stay in sorted(stays.items()) if stay.reason == _ONLY_USED)
    return [one for one in used if one.hourly_cost and not one.created]


def all_kept(case: Case, proofs: Collection[Ref], why: str) -> dict[Ref, Stay]:
    resources = (case.survey.resources[reference] for reference in proofs)
    return {
        resource.ref: Stay(why, blocks_clean=False)
        for resource in resources
        if not resource.spent and not resource.part_of
    }


def stays_to_report(selection: Selection, in_use: InUse) -> dict[Ref, Stay]:
    case = selection.case
    stays = _worth_telling(_never_wanted(selection) | in_use.stays, case, selection)
    harmless = {r for r, stay in stays.items() if not stay.blocks_clean or _fails_nothing(r, selection)}
    if harmless & selection.reasons.keys():
        # However good the reason for which something of the run's stays, its name stops the next run.
        harmless -= selection.reasons.keys() & {holder.resource.ref for holder in names_in(case).holders}
    return {r: replace(stay, blocks_clean=r not in harmless) for r, stay in stays.items()}


def _fails_nothing(reference: Ref, selection: Selection) -> bool:
    """True if it never blocks a clean outcome, whatever else keeps it."""
    case, resource = selection.case, selection.case.survey.resources[reference]
    return (
        (resource.only_indexed and not is_probably_left(resource, selection))
        or resource.adopted
        or (case.config.accepts(resource) and not resource.is_of_cluster)
    )


def _never_wanted(selection: Selection) -> dict[Ref, Stay]:
    case, facts, findings = selection.case, selection.standings.facts, selection.standings.findings
    resources, stays = case.survey.resources, {}
    for reference in sorted(facts.ties.tied - findings.keys() - selection.reasons.keys()):
        if resource := resources.get(reference):
            unsure = bool(resource.unreadable and facts.triggers.ending_cluster)
            as_data = resource.spared if resource.data_class else ""
            stays[reference] = Stay(resource.unreadable or as_data or _ONLY_USED, blocks_clean=unsure)
            if tag := _earlier_mark_on(resource, case):
                stays[reference] = Stay(f"the last try counted it as marked, but this one lacks --tag {tag}")
    for reference, finding in findings.items():
        if reference in selection.reasons:
            continue
        if reference in selection.own:
            stays[reference] = _belongs_to_another(resources[reference], case)
        elif finding.is_over:
            stays[reference] = Stay("the run is over, but mode is unblock")
        else:
            stays[reference] = Stay(finding.reason, blocks_clean=finding.standing is Standing.UNSURE)
    for reference, evidence in case.record.request.adoptable.items():
        one = resources.get(reference)
        if one and reference not in selection.reasons and not case.marks.borne_by(one.tags):
            stays[reference] = Stay(f"it has no mark, but {evidence}")
    return stays


def _earlier_mark_on(resource: Resource, case: Case) -> str:
    pairs = case.record.earlier_marks.items()
    return next((f"{key}={value}" for key, value in pairs if resource.tags.get(key) == value), "")


def _belongs_to_another(resource: Resource, case: Case) -> Stay:
    leader = resource.part_of or next(iter(resource.follows), "")
    return Stay(f"it belongs to {case.survey.resources.get(leader, leader)}, which stays", held_by=leader)


def _worth_telling(stays: dict[Ref, Stay], case: Case, selection: Selection) -> dict[Ref, Stay]:
    """A part is told through its whole, unless it is a stack's member or itself the cause."""
    resources = case.survey.resources

    def is_told(resource: Resource, stay: Stay) -> bool:
        if resource.spent:
            # A pending key is a leftover for as long as its alias holds a name.
            return not stay.held_by and any(resource.ref in other.follows for other in resources.values())
        if not resource.part_of or case.survey.confirms_absent(resource.part_of) or stay.firm:
            return True
        return resource.in_stack and resource.ref in selection.own

    return {r: stay for r, stay in stays.items() if is_told(resources[r], stay)}
