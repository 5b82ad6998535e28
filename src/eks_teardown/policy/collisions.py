"""What the next apply would collide with. It guesses at no name."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.decision import Plan
from eks_teardown.policy.expiry import expiry_of


@dataclass(frozen=True)
class Holder:
    thing: Resource
    why: str  # its name is one of the run's
    run: str | None


@dataclass(frozen=True)
class Names:
    case: Case
    holders: list[Holder]
    of_a_twin: list[Resource]

    @property
    def are_free(self) -> bool:
        return not (self.holders or self.case.survey.blind_spots)

    @property
    def expiry(self) -> str:
        """Why the run that holds them is certainly over, or nothing. A live cluster speaks for its run."""
        case = self.case
        things = [case.live] if case.live else [holder.thing for holder in self.holders]
        marked = (t for t in things if case.marks.borne_by(t.tags) and not case.hold_on(t))
        return next(filter(None, (expiry_of(thing, case) for thing in marked)), "")

    @property
    def may_be_a_twins(self) -> list[Holder]:
        """IAM is global, so a namesake in another region has roles with this same mark."""
        managed = self.case.record.request.managed
        return (
            []
            if self.case.live
            else [h for h in self.holders if h.thing.is_global and h.thing.ref not in managed]
        )


def names_in(case: Case) -> Names:
    """Before a run."""
    holders = [
        Holder(thing, why, case.run_of(thing))
        for thing in case.survey.resources.values()
        if _holds_a_name(thing, case)
        and not _is_another_roots(thing, case)
        and (why := _why_the_runs(thing, case))
    ]
    theirs = _of_a_twin(Names(case, holders, []))
    return Names(case, [holder for holder in holders if holder.thing not in theirs], theirs)


def names_taken(plan: Plan) -> list[Ref]:
    """After a decision."""
    things = plan.case.survey.resources
    candidates = [*plan.proofs, *(step.thing.ref for step in plan.steps)]
    taken = [r for r in candidates if things[r].holds_name and not _is_another_roots(things[r], plan.case)]
    names = names_in(plan.case)
    return list(dict.fromkeys([*taken, *(holder.thing.ref for holder in names.holders)]))


def names_barred(case: Case) -> dict[Ref, datetime]:
    """What has gone, but whose name AWS does not take again yet, and until when."""
    ends = {
        e.ref: e.gone + timedelta(seconds=e.free_after)
        for e in case.record.entries.values()
        if e.gone and e.free_after
    }
    return {reference: end for reference, end in ends.items() if end > case.now}


def _is_another_roots(thing: Resource, case: Case) -> bool:
    """It shares only a --tag with ours, and its own mark names another cluster."""
    mark = (case.config.tags.mark, thing.tags.get(case.config.tags.mark, case.name))
    is_asked_for = thing.named_after_cluster or thing.ref in case.record.request.managed
    return mark not in case.marks.pairs and not is_asked_for


def _holds_a_name(thing: Resource, case: Case) -> bool:
    """A name that is unique in its VPC collides where every run uses the same VPC."""
    if not thing.holds_name_in_vpc:
        return thing.holds_name
    if thing.controlled or thing.part_of or not _will_be_made_again(thing, case):
        return False
    vpc = case.survey.resources.get(thing.vpc)
    return not (vpc and _will_be_made_again(vpc, case))


def _will_be_made_again(thing: Resource, case: Case) -> str:
    """Even a stale state tells which names its root asks for."""
    if mark := case.marks.borne_by(thing.tags):
        return f"it bears the mark {mark}"
    return "the state has its name" if thing.ref in case.record.request.managed else ""


def _why_the_runs(thing: Resource, case: Case) -> str:
    if thing.ref == case.cluster_ref:
        return "it has the cluster's name"
    if why := _will_be_made_again(thing, case):
        return why
    if thing.named_after_cluster:
        return "it is named after the cluster"
    leaders = filter(None, map(case.survey.resources.get, thing.follows))
    leader = next(
        (
            leader
            for leader in leaders
            if _will_be_made_again(leader, case) and not _is_another_roots(leader, case)
        ),
        None,
    )
    return f"it belongs to the run's {leader}" if leader else ""


def _of_a_twin(names: Names) -> list[Resource]:
    case, things = names.case, names.case.survey.resources
    twins = (thing for thing in things.values() if thing.facts.get("twin"))
    used = (things[reference] for twin in twins for reference in twin.relies_on if reference in things)
    runs = {case.run_of(thing) for thing in used if case.marks.borne_by(thing.tags)}
    return [holder.thing for holder in names.may_be_a_twins if holder.run in runs]
