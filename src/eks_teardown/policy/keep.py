"""Why a resource stays although its run is over."""

from collections.abc import Collection
from dataclasses import replace

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.cloudformation import namesake_in
from eks_teardown.policy.collisions import collides
from eks_teardown.policy.data import why_data_stays
from eks_teardown.policy.in_use import InUse, Stay
from eks_teardown.policy.is_over import Coverage
from eks_teardown.policy.order import behind_cluster
from eks_teardown.policy.select import Selected
from eks_teardown.policy.takeover import made_again, taken_over
from eks_teardown.policy.wishes import left_on_purpose


def keep_what_must_stay(case: Case, proofs: Collection[Ref], coverage: Coverage, selected: Selected) -> InUse:
    things = case.survey.resources
    harmless = {
        *coverage.shared_mark.left_to_other_regions,
        *(twin.ref for twin in filter(None, [case.twin])),
    }
    in_use = InUse(things, selected.reasons, proofs, selected.still_wanted, harmless)
    for reference in selected.reasons:
        thing = things[reference]
        if stay := own_reason_to_stay(thing, case, coverage, selected.reasons):
            # A store of the run's own lies at rest. One that is held may be in someone's hands.
            in_use.keep(reference, replace(stay, at_rest=bool(thing.data_class) and not stay.firm))
    _keep_what_may_be_needed(case, proofs, in_use)
    for thing in things.values():
        if hold := case.hold_on(thing):
            _keep_what_would_take(thing, hold, case, in_use)
    in_use.spread()
    _keep_what_snapshots_will_need(case, in_use)
    if case.live and case.cluster_ref not in in_use.going:
        for reference in behind_cluster(case, coverage, in_use.going):
            in_use.keep(reference, Stay(f"{case.name} still stands", held_by=case.cluster_ref))
        in_use.spread()
    return in_use


def own_reason_to_stay(
    thing: Resource, case: Case, coverage: Coverage, selected: Collection[Ref]
) -> Stay | None:
    """The first rule that speaks gives the reason."""
    if hold := case.hold_on(thing):
        return Stay(hold, firm=True)
    if why := left_on_purpose(thing, case):
        return Stay(why, spoils=collides(thing, case), firm=True)
    if thing.part_of in case.survey.resources and not thing.in_stack:
        return None  # its whole answers for it
    if case.config.accepts(thing) and not thing.is_of_cluster:
        return Stay("it is listed in accept", spoils=False)
    return (
        _given_up_on(thing, case)
        or _kept_by_its_kind(thing, case)
        or taken_over(thing, case, coverage, selected)
        or made_again(thing, case, coverage)
        or namesake_in(thing, case, coverage)
        or _may_have_an_unseen_user(thing, case)
    )


def _given_up_on(thing: Resource, case: Case) -> Stay | None:
    entry = case.entry_of(thing)
    return Stay(entry.failure + _what_holds_its_parts(thing, case)) if entry and entry.failure else None


def _kept_by_its_kind(thing: Resource, case: Case) -> Stay | None:
    if thing.unreadable:
        in_state = thing.ref in case.record.request.managed
        return Stay(thing.unreadable, spoils=in_state or not thing.only_indexed)
    if reason := why_data_stays(thing, case.config):
        return Stay(reason)
    if thing.protected:
        return Stay(f"it has {thing.protected}")
    if thing.spared:
        return Stay(thing.spared, spoils=not (thing.spared_by_choice or thing.adopted))
    return None


def _may_have_an_unseen_user(thing: Resource, case: Case) -> Stay | None:
    spot = next((spot for spot in case.survey.blind_spots if thing.kind in spot.shields), None)
    return Stay(f"could not check that nothing uses it: {spot.error}") if spot and not thing.leaving else None


def _keep_what_may_be_needed(case: Case, proofs: Collection[Ref], in_use: InUse) -> None:
    """By what is the run's or stands on its resources, and whose needs cannot be read."""
    things = case.survey.resources.values()
    for unread in (t for t in things if t.may_need and any(r in proofs for r in (t.ref, *t.uses))):
        if unread.lingers_for and unread.ref in in_use.going:
            continue  # what it may need waits for it instead
        spoils = not (unread.spared_by_choice or unread.only_indexed or case.config.accepts(unread))
        stay = Stay(f"the {unread} may need it", spoils, held_by=unread.ref)
        for thing in things:
            if thing.kind in unread.may_need and not thing.spent:
                in_use.keep(thing.ref, stay)


def _keep_what_snapshots_will_need(case: Case, in_use: InUse) -> None:
    for thing in case.survey.resources.values():
        for needed in thing.leaves_needing if thing.ref in in_use.going else ():
            in_use.keep(needed, Stay(f"restoring the {thing} needs it", spoils=False, held_by=thing.ref))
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
        for thing in case.survey.resources.values():
            if thing.is_global:
                in_use.keep(thing.ref, may_need)


def _what_holds_its_parts(whole: Resource, case: Case) -> str:
    """AWS says that a part has "a dependent object", but not which."""
    for other in case.survey.resources.values():
        held = not other.part_of and set(whole.parts).intersection(other.uses)
        if held and other.ref not in whole.parts:
            whose = f" ({other.note})" if other.note else ""
            return f"; its {case.survey.resources.get(min(held), min(held))} is held by {other}{whose}"
    return ""
