"""What the record keeps of a plan: all that is to go, and the ties that its going would erase."""

from eks_teardown.model import is_stack
from eks_teardown.policy.facts.claims import Whereabouts
from eks_teardown.policy.facts.gather import Facts
from eks_teardown.policy.noting.record import entry_for, withdraw_notice
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.rules.claim_vetoes import ON_A_CLAIM
from eks_teardown.policy.verdict.outcome import blind_spots_of


def note_plan(plan: Plan) -> None:
    case, resources, triggers = plan.case, plan.case.survey.resources, plan.standings.facts.triggers
    if case.live and (
        case.cluster_hold or ((triggers.void or triggers.deferred) and not triggers.of_cluster)
    ):
        withdraw_notice(case.record)
    case.record.alive_until = plan.run.life.until if plan.run.life else None
    case.record.owed = list(dict.fromkeys([*case.record.owed, *triggers.deferred]))
    if plan.refusal:
        return
    _note_ties(plan.standings.facts)
    if case.dry:
        return
    case.record.finishing |= plan.run.cluster_is_due and case.may_finish
    case.record.spoiled = bool(blind_spots_of(plan)) or any(stay.blocks_clean for stay in plan.stays.values())
    for step in plan.steps:
        resource, entry = step.resource, entry_for(step.resource, case)
        if not entry.proof or entry.automatic:
            entry.proof = step.proof
        # What AWS was to remove stays out of the report, unless we have to delete it after all.
        entry.automatic = step.automatic or (resource.lingers and not entry.requested)
        entry.after = tuple(sorted({*entry.after, *step.after}))
        # What a stack leaves behind, it was told to retain.
        leaders = [r for r in (resource.part_of, *resource.follows) if r and not is_stack(r)]
        entry.leaders = tuple({*leaders, *(r for r in entry.leaders if r not in resources)})
        if resource.lingers and not step.automatic:
            entry.lingering_since = entry.lingering_since or case.now


def _note_ties(facts: Facts) -> None:
    """What shows these is among what we delete."""
    case, ties, proved = facts.case, facts.ties, facts.proofs.keys()
    for resource in facts.graph.seen(sorted(ties.tied)):
        entry = entry_for(resource, case)
        entry.tied, entry.referred = True, resource.ref in ties.referred
    case.record.tied_unseen |= ties.tied - facts.graph.resources.keys() - {case.cluster_ref}
    for resource in facts.graph.seen(ties.anchored & proved):
        entry_for(resource, case).anchored = True
    for resource in facts.graph.seen(ties.under_our_own & proved):
        entry_for(resource, case).under_our_own = True
    for resource in facts.graph.seen(facts.claims.whereabouts):
        entry, whereabouts = entry_for(resource, case), facts.claims.whereabouts[resource.ref]
        entry.outside |= whereabouts is Whereabouts.OUTSIDE
        if whereabouts is Whereabouts.WITH_THE_CLUSTER and resource.vpc in facts.claims.where_it_ran:
            entry.placed |= not any(veto(resource, facts) for veto in ON_A_CLAIM)
