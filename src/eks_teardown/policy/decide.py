"""The one decision that the plan, the run and the report all come from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from eks_teardown.model import CLUSTER, STACK, Phase, Ref, Resource, split_ref
from eks_teardown.policy.case import Case
from eks_teardown.policy.gate import Refusal, refusal_in
from eks_teardown.policy.in_use import InUse, Stay
from eks_teardown.policy.is_over import Coverage, Standing
from eks_teardown.policy.order import blockers_among, in_order
from eks_teardown.policy.same_run import of_another_run
from eks_teardown.policy.select import Selected

_STACK_LAG = timedelta(minutes=1)  # a member that is being created is dated from just before it exists


@dataclass(frozen=True)
class Step:
    thing: Resource
    proof: str
    after: frozenset[Ref]
    automatic: bool  # AWS removes it with its whole: there is no call to make


@dataclass(frozen=True)
class Plan:
    case: Case
    proofs: Mapping[Ref, str]
    coverage: Coverage
    refusal: Refusal | None = None
    steps: list[Step] = field(default_factory=list)  # in the order of deletion
    stays: Mapping[Ref, Stay] = field(default_factory=dict)

    def steps_in(self, *phases: Phase) -> list[Step]:
        return [step for step in self.steps if step.thing.phase in phases and not step.automatic]


def decide(case: Case, proofs: Mapping[Ref, str]) -> Plan:
    things = case.survey.resources
    coverage = Coverage(case, proofs)
    found_anything = any(not things[reference].spent for reference in proofs)
    refusal = refusal_in(case, found_anything)
    cannot_tell = not case.live and (
        case.survey.is_blind_to(CLUSTER) or (case.deployed and not case.record.vouched)
    )
    if refusal or cannot_tell:
        why = "the request was refused" if refusal else "the cluster or its mark could not be read"
        stays = {r: Stay(why, spoils=False) for r in proofs if not things[r].spent and not things[r].part_of}
        return Plan(case, proofs, coverage, refusal, stays=stays)

    selected = Selected(case, proofs, coverage)
    in_use = InUse(things, selected.reasons, proofs, selected.still_wanted)
    for reference in selected.reasons:
        if stay := _own_reason_to_stay(things[reference], case, coverage):
            in_use.keep(reference, stay)
    for thing in things.values():
        if hold := case.hold_on(thing):
            _keep_what_would_take(thing, hold, case, in_use)
    in_use.spread()
    behind_cluster = _behind_cluster(case, coverage, in_use.going)
    if case.live and case.cluster_ref not in in_use.going:
        for reference in behind_cluster:
            in_use.keep(reference, Stay(f"{case.name} still stands", held_by=case.cluster_ref))
        in_use.spread()

    going = {r: thing for r, thing in things.items() if r in in_use.going and not thing.spent}
    blockers = blockers_among(going, case.cluster_ref, behind_cluster)
    steps = [
        Step(going[r], selected.reasons[r], frozenset(blockers[r]), going[r].part_of in going)
        for r in in_order(blockers)
    ]
    stays = _never_wanted(case, coverage, selected) | in_use.stays
    return Plan(case, proofs, coverage, None, steps, _worth_telling(stays, case, selected))


def _keep_what_would_take(held: Resource, hold: str, case: Case, in_use: InUse) -> None:
    """AWS lets a VPC go from under a target group or a flow log, and a cluster takes its own group."""
    stay = Stay(f"its {held} is {hold}", held_by=held.ref)
    if held.ref == held.vpc:
        in_use.keep_network(held.ref, Stay(f"its VPC is {hold}", held_by=held.ref))
    else:
        in_use.keep(held.vpc, stay)
    if case.live and held.id == case.live.facts.get("security_group"):
        in_use.keep(case.cluster_ref, stay)


def _own_reason_to_stay(thing: Resource, case: Case, coverage: Coverage) -> Stay | None:
    if hold := case.hold_on(thing):
        return Stay(hold, firm=True)
    is_part = thing.part_of in case.survey.resources
    if is_part and split_ref(thing.part_of)[0] != STACK:
        return None
    entry = case.entry_of(thing)
    if entry and entry.failure:
        return Stay(entry.failure + _what_holds_its_parts(thing, case))
    if thing.unreadable:
        return Stay(thing.unreadable)
    if thing.protected:
        return Stay(f"it has {thing.protected}")
    if thing.spared:
        return Stay(thing.spared, spoils=not thing.spared_by_choice)
    if thing.kind == STACK and (namesake := _namesake_in(thing, case, coverage)):
        return namesake
    is_surely_ours = thing.ref in coverage.referred or case.state.proves(thing)
    if thing.is_global and not is_part and not is_surely_ours and (twin := case.twin):
        reason = f"IAM is global, and it may belong to the {twin}"
        return Stay(reason, spoils=False, held_by=twin.ref)
    for spot in case.survey.blind_spots:
        if thing.kind in spot.shields and not thing.leaving:
            return Stay(f"could not check that nothing uses it: {spot.error}")
    return None


def _namesake_in(stack: Resource, case: Case, coverage: Coverage) -> Stay | None:
    """A stack knows some members only by name. If one went behind its back, another's may bear that."""
    if stack.leaving:
        return None
    for part in stack.parts:
        member = case.survey.resources.get(part)
        if member is None and not case.survey.confirms_absent(part):
            return Stay(f"could not check whose its member {part} is now")
        if member is None or not (member.holds_name or member.phase in (Phase.CLUSTER, Phase.ATTACHED)):
            continue
        finding, taken = coverage.findings.get(member.ref), f"it would take the {member} with it, by name"
        if finding and finding.standing is not Standing.OVER:
            return Stay(f"{taken}: {finding.reason}")
        if (
            not finding
            and member.created
            and member.created > stack.facts["touched"][member.ref] + _STACK_LAG
        ):
            return Stay(f"{taken}: it is newer than the stack's own")
    return None


def _what_holds_its_parts(whole: Resource, case: Case) -> str:
    """AWS says that a part has "a dependent object", but not which."""
    for other in case.survey.resources.values():
        held = not other.part_of and set(whole.parts).intersection(other.uses)
        if held and other.ref not in whole.parts:
            whose = f" ({other.note})" if other.note else ""
            return f"; its {case.survey.resources.get(min(held), min(held))} is held by {other}{whose}"
    return ""


def _behind_cluster(case: Case, coverage: Coverage, going: set[Ref]) -> set[Ref]:
    """A cluster that stands keeps its roles, key and network, and replaces what its controllers made."""
    cluster, things = case.live, case.survey.resources
    if cluster is None or not coverage.cluster_over:
        return set()
    # A stack cannot be deleted round what controllers put in it, so there those go first.
    in_stack = split_ref(cluster.part_of)[0] == STACK
    return {
        reference
        for reference in going
        if (thing := things[reference]).phase is Phase.LEFTOVER
        and thing.part_of not in things
        and not of_another_run(thing, case)
        and not (in_stack and (thing.controlled or thing.kind == STACK))
        and not (in_stack and thing.follows and thing.vpc)
    }


def _never_wanted(case: Case, coverage: Coverage, selected: Selected) -> dict[Ref, Stay]:
    things, stays = case.survey.resources, {}
    for reference in coverage.tied - coverage.findings.keys() - selected.reasons.keys():
        if thing := things.get(reference):
            unsure = bool(thing.unreadable) and coverage.cluster_over
            only_used = "the run used it, but nothing proves that it is the run's"
            stays[reference] = Stay(thing.unreadable or only_used, spoils=unsure)
            if tag := _earlier_mark_on(thing, case):
                stays[reference] = Stay(f"the last try counted it as marked, but this one lacks --tag {tag}")
    for reference, finding in coverage.findings.items():
        if reference in selected.reasons:
            continue
        if reference in selected.own:
            stays[reference] = _belongs_to_another(things[reference], case)
        elif finding.standing is Standing.OVER:
            stays[reference] = Stay("the run is over, but mode is unblock")
        else:
            stays[reference] = Stay(finding.reason, spoils=finding.standing is Standing.UNSURE)
    return stays


def _earlier_mark_on(thing: Resource, case: Case) -> str:
    pairs = case.record.earlier_marks.items()
    return next((f"{key}={value}" for key, value in pairs if thing.tags.get(key) == value), "")


def _belongs_to_another(thing: Resource, case: Case) -> Stay:
    leader = thing.part_of or next(iter(thing.follows), "")
    return Stay(f"it belongs to {case.survey.resources.get(leader, leader)}, which stays", held_by=leader)


def _worth_telling(stays: dict[Ref, Stay], case: Case, selected: Selected) -> dict[Ref, Stay]:
    """A part is told through its whole, unless it is a stack's member or itself the cause."""
    things = case.survey.resources

    def is_told(thing: Resource, stay: Stay) -> bool:
        if thing.spent:
            # A pending key is a leftover for as long as its alias holds a name.
            return not stay.held_by and any(thing.ref in other.follows for other in things.values())
        if not thing.part_of or case.survey.confirms_absent(thing.part_of) or stay.firm:
            return True
        return split_ref(thing.part_of)[0] == STACK and thing.ref in selected.own

    return {r: stay for r, stay in stays.items() if is_told(things[r], stay)}
