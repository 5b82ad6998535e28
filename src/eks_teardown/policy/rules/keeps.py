"""Why a resource stays although its run is over."""

from collections.abc import Collection
from dataclasses import replace

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.cloudformation import namesake_in
from eks_teardown.policy.is_over import Coverage
from eks_teardown.policy.names.collisions import collides
from eks_teardown.policy.order import behind_cluster
from eks_teardown.policy.rules.data import why_data_stays
from eks_teardown.policy.rules.in_use import InUse, Stay
from eks_teardown.policy.select import Selected
from eks_teardown.policy.takeover import made_again, taken_over
from eks_teardown.policy.verdict.remarks import left_on_purpose


def keep_what_must_stay(case: Case, proofs: Collection[Ref], coverage: Coverage, selected: Selected) -> InUse:
    resources = case.survey.resources
    harmless = {
        *coverage.shared_mark.left_to_other_regions,
        *(twin.ref for twin in filter(None, [case.twin])),
    }
    in_use = InUse(resources, selected.reasons, proofs, selected.still_wanted, harmless)
    for reference in selected.reasons:
        resource = resources[reference]
        if stay := own_reason_to_stay(resource, case, coverage, selected.reasons):
            # A store of the run's own lies at rest. One that is held may be in someone's hands.
            in_use.keep(reference, replace(stay, at_rest=bool(resource.data_class) and not stay.firm))
    _keep_what_may_be_needed(case, proofs, in_use)
    for resource in resources.values():
        if hold := case.hold_on(resource):
            _keep_what_would_take(resource, hold, case, in_use)
    in_use.spread()
    _keep_what_snapshots_will_need(case, in_use)
    if case.live and case.cluster_ref not in in_use.going:
        for reference in behind_cluster(case, coverage, in_use.going):
            in_use.keep(reference, Stay(f"{case.name} still stands", held_by=case.cluster_ref))
        in_use.spread()
    return in_use


def own_reason_to_stay(
    resource: Resource, case: Case, coverage: Coverage, selected: Collection[Ref]
) -> Stay | None:
    """The first rule that speaks gives the reason."""
    if hold := case.hold_on(resource):
        return Stay(hold, firm=True)
    if why := left_on_purpose(resource, case):
        return Stay(why, blocks_clean=collides(resource, case), firm=True)
    if resource.part_of in case.survey.resources and not resource.in_stack:
        return None  # its whole answers for it
    if case.config.accepts(resource) and not resource.is_of_cluster:
        return Stay("it is listed in accept", blocks_clean=False)
    return (
        _given_up_on(resource, case)
        or _kept_by_its_kind(resource, case)
        or taken_over(resource, case, coverage, selected)
        or made_again(resource, case, coverage)
        or namesake_in(resource, case, coverage)
        or _may_have_an_unseen_user(resource, case)
    )


def _given_up_on(resource: Resource, case: Case) -> Stay | None:
    entry = case.entry_of(resource)
    return Stay(entry.failure + _what_holds_its_parts(resource, case)) if entry and entry.failure else None


def _kept_by_its_kind(resource: Resource, case: Case) -> Stay | None:
    if resource.unreadable:
        in_state = resource.ref in case.record.request.managed
        return Stay(resource.unreadable, blocks_clean=in_state or not resource.only_indexed)
    if reason := why_data_stays(resource, case.config):
        return Stay(reason)
    if resource.protected:
        return Stay(f"it has {resource.protected}")
    if resource.spared:
        return Stay(resource.spared, blocks_clean=not (resource.spared_by_choice or resource.adopted))
    return None


def _may_have_an_unseen_user(resource: Resource, case: Case) -> Stay | None:
    spot = next((spot for spot in case.survey.blind_spots if resource.kind in spot.shields), None)
    return (
        Stay(f"could not check that nothing uses it: {spot.error}") if spot and not resource.leaving else None
    )


def _keep_what_may_be_needed(case: Case, proofs: Collection[Ref], in_use: InUse) -> None:
    """By what is the run's or stands on its resources, and whose needs cannot be read."""
    resources = case.survey.resources.values()
    for unread in (t for t in resources if t.may_need and any(r in proofs for r in (t.ref, *t.uses))):
        if unread.lingers_for and unread.ref in in_use.going:
            continue  # what it may need waits for it instead
        blocks_clean = not (unread.spared_by_choice or unread.only_indexed or case.config.accepts(unread))
        stay = Stay(f"the {unread} may need it", blocks_clean, held_by=unread.ref)
        for resource in resources:
            if resource.kind in unread.may_need and not resource.spent:
                in_use.keep(resource.ref, stay)


def _keep_what_snapshots_will_need(case: Case, in_use: InUse) -> None:
    for resource in case.survey.resources.values():
        for needed in resource.leaves_needing if resource.ref in in_use.going else ():
            in_use.keep(
                needed, Stay(f"restoring the {resource} needs it", blocks_clean=False, held_by=resource.ref)
            )
    in_use.spread()


def _keep_what_would_take(held: Resource, hold: str, case: Case, in_use: InUse) -> None:
    """AWS lets a VPC go from under a target group or a flow log, and a cluster takes its own group."""
    stay = Stay(f"its {held} is {hold}", held_by=held.ref)
    if held.ref == held.vpc:
        in_use.keep_network(held.ref, Stay(f"its VPC is {hold}", held_by=held.ref))
    else:
        in_use.keep(held.vpc, stay)
    if case.live and held.id == case.live.facts.get("security_group"):
        in_use.keep(case.cluster_ref, stay)
    if held.unreadable:  # such as a function, whose role we cannot ask for
        may_need = Stay(f"the {held} is {hold}, and may need it", held_by=held.ref)
        for resource in case.survey.resources.values():
            if resource.is_global:
                in_use.keep(resource.ref, may_need)


def _what_holds_its_parts(whole: Resource, case: Case) -> str:
    """AWS says that a part has "a dependent object", but not which."""
    for other in case.survey.resources.values():
        held = not other.part_of and set(whole.parts).intersection(other.uses)
        if held and other.ref not in whole.parts:
            whose = f" ({other.note})" if other.note else ""
            return f"; its {case.survey.resources.get(min(held), min(held))} is held by {other}{whose}"
    return ""
