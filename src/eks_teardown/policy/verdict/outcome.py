"""How a decision ends: the outcome, its reason, and what a person should do next."""

from dataclasses import dataclass, replace

from eks_teardown.model import (
    CLUSTER,
    DNS_RECORD,
    NODEGROUP,
    OTHER_REGIONS,
    BlindSpot,
    Outcome,
    Power,
    Ref,
    Resource,
    split_ref,
)
from eks_teardown.policy.facts.same_root import made_by_the_same_run
from eks_teardown.policy.finding import Standing
from eks_teardown.policy.names.collisions import names_barred, names_in, of_the_leading_run
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.rules.in_use import Stay
from eks_teardown.policy.rules.mark_vetoes import region_unread
from eks_teardown.policy.verdict.by_hand import commands_to_delete
from eks_teardown.policy.verdict.dns_records import zones_for
from eks_teardown.policy.verdict.explain import dear_and_in_doubt
from eks_teardown.policy.verdict.next_command import adopt_command, next_command
from eks_teardown.policy.verdict.precondition import (
    IS_NOBODY_ELSES,
    IS_THE_RUNS,
    MAY_GO,
    READ_WORKS,
    RUN_IS_OVER,
    precondition_for,
)
from eks_teardown.policy.verdict.way_past import run_command, way_past

_NOTHING_LEFT = (Outcome.CLEAN, Outcome.NOT_FOUND)


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str
    next_command: str = ""
    next_once: str = ""
    is_cleared: bool = False


def verdict_of(plan: Plan, interruption: str = "") -> Verdict:
    """It takes the plan's steps as done, unless an `interruption` says why they are not."""
    verdict = _on_the_run(plan, interruption)
    return _beside_its_names(verdict, plan) if verdict.outcome in _NOTHING_LEFT else verdict


def _beside_its_names(verdict: Verdict, plan: Plan) -> Verdict:
    """Whoever reads `clean` stops looking, so a name that is taken spoils it, whoever has it."""
    case, going = plan.case, {step.resource.ref for step in plan.steps}
    left = {reference: one for reference, one in case.survey.resources.items() if reference not in going}
    holders = names_in(replace(case, survey=replace(case.survey, resources=left))).holders
    is_barred = names_barred(case) and not (going or case.record.request.dry_run)
    if holders and not plan.refusal:  # which says that the next run has them
        its_runs = of_the_leading_run(holders, case)
        first = its_runs[0]
        whose = f", which run {first.run} made," if first.run else ""
        lead = verdict.reason if first.run else "Nothing is left that we can prove to be this run's."
        reason = f"{lead} But the {first.resource}{whose} has a name that the next run asks for."
        if command := commands_to_delete([first.resource], case):
            once = f"{MAY_GO}, and {RUN_IS_OVER if first.run else IS_NOBODY_ELSES}"
            verdict = Verdict(verdict.outcome, reason, command, once)
        else:
            classes = sorted({one.resource.data_class for one in its_runs if one.resource.data_class})
            request, place = case.record.request, case.record.place
            command = next_command(
                "run", request, place, run=first.run, delete_data=classes, dns_zones=zones_for(case)
            )
            once = precondition_for(first.resource, case) or (RUN_IS_OVER if first.run else IS_THE_RUNS)
            verdict = Verdict(verdict.outcome, reason, command, once)
    if verdict.outcome is Outcome.CLEAN and (holders or is_barred):
        return replace(verdict, outcome=Outcome.UNBLOCKED, is_cleared=True)
    return verdict


def _on_the_run(plan: Plan, interruption: str) -> Verdict:
    case = plan.case
    if plan.refusal:
        if plan.refusal.successor and _all_ours_went(plan) and not unchecked_in(plan):
            return Verdict(Outcome.CLEAN, "Nothing of the run is left, and the next run has begun.")
        return Verdict(Outcome.REFUSED, plan.refusal.reason)
    if interruption:
        return Verdict(Outcome.BLOCKED, interruption, run_command(plan))
    if blocked := _blocked(plan):
        return blocked
    if refused := _met_another_run(plan):
        return refused
    deletes_cluster = any(step.resource.ref == case.cluster_ref for step in plan.steps)
    if _has_living_leftovers(plan) or (case.live and not deletes_cluster):
        reason = f"No failed node group is left, and the run of {case.name} is not known to be over."
        reason += plan.run.life_in_words
        # A run failed, and nothing says whether this cluster is its own: only a person can.
        unproved = any(t.run and t.power is Power.FINISH for t in case.record.triggers)
        way_on = (run_command(plan, with_run=False), RUN_IS_OVER) if unproved else ()
        return Verdict(Outcome.UNBLOCKED, reason, *way_on)
    if unchecked := unchecked_in(plan):
        types = ", ".join(sorted({split_ref(named)[0] for named in unchecked}))
        reason = f"The state lists what we neither delete nor read: {types}. Destroy again to clear that."
        return Verdict(Outcome.BLOCKED, reason)
    if abroad := _in_a_second_region(plan):
        return abroad
    if case.pinned or plan.steps or any(entry.proof for entry in case.record.entries.values()):
        return Verdict(Outcome.CLEAN, f"Nothing of the run of {case.name} is left{_exceptions_in(plan)}.")
    whose = " of this run" if plan.stays else ""
    reason = f"No cluster named {case.name}, and no leftover{whose}, in {case.record.place}."
    return Verdict(Outcome.NOT_FOUND, reason)


def blind_spots_of(plan: Plan) -> list[BlindSpot]:
    """Returns the failed reads that matter. While a run lives, only those that hold up an unblock do."""
    only_unblocking = plan.case.live and not plan.run.is_due
    # Another region matters only to what is not tied to the cluster.
    spots = [
        s
        for s in plan.case.survey.blind_spots
        if s.kind != OTHER_REGIONS or plan.standings.kept_by(region_unread)
    ]
    return [s for s in spots if not only_unblocking or {s.kind, *s.shields} & {CLUSTER, NODEGROUP}]


def unchecked_in(plan: Plan) -> tuple[Ref, ...]:
    """Returns what a Terraform state proves to be the run's, and we cannot read."""
    state = plan.case.record.request.state
    return state.unchecked if state and not plan.case.state.staleness else ()


def _exceptions_in(plan: Plan) -> str:
    resources = [plan.case.survey.resources[reference] for reference in plan.stays]
    exceptions = {
        "what accept lists": any(map(plan.case.config.accepts, resources)),
        "DNS records that we may not delete": any(resource.kind == DNS_RECORD for resource in resources),
        "perhaps what it used that has no mark": bool(dear_and_in_doubt(plan.case, plan.stays)),
        "what only the tag index lists": any(resource.only_indexed for resource in resources),
    }
    named = " and ".join(words for words, applies in exceptions.items() if applies)
    return f", except {named}" if named else ""


def _has_living_leftovers(plan: Plan) -> bool:
    findings = plan.standings.findings
    return any(r in findings and findings[r].standing is Standing.LIVE for r in plan.stays)


def _all_ours_went(plan: Plan) -> bool:
    record = plan.case.record
    ours = [entry for entry in record.entries.values() if entry.proof]
    complete = record.finishing and record.watch is not None and record.watch.stage == "verify"
    in_doubt = record.spoiled or plan.case.survey.blind_spots
    return complete and not in_doubt and all(entry.gone for entry in ours)


def _blocked(plan: Plan) -> Verdict | None:
    case = plan.case
    blocking = {reference: stay for reference, stay in plan.stays.items() if stay.blocks_clean}
    if spots := blind_spots_of(plan):
        others = len(spots) - 1
        more = f" {others} more read{'s' * (others > 1)} failed." if others else ""
        reason = f"Could not read {spots[0].kind}: {spots[0].error.rstrip('.')}.{more}"
        return Verdict(Outcome.BLOCKED, reason, run_command(plan), READ_WORKS)
    if not blocking:
        return _other_clusters_of_the_root(plan)
    if unmarked := [one for one in blocking if one in case.record.request.adoptable]:
        dearest = max((case.survey.resources[one] for one in unmarked), key=lambda one: one.hourly_cost)
        more = f" and {len(unmarked) - 1} more seem" if unmarked[1:] else " seems"
        command = adopt_command(case.name, case.record.place)
        return Verdict(Outcome.BLOCKED, f"The {dearest}{more} to be the run's, without the mark.", command)
    count = f"{len(blocking)} of the run's resources remain" + ("s" if len(blocking) == 1 else "")
    if not case.may_finish and plan.run.is_due:
        reason = f'The run is over and {count}, but mode is "unblock". Set mode = "finish" to clear them.'
        return Verdict(Outcome.BLOCKED, reason, run_command(plan))
    resource, stay = _root_cause(blocking, plan)
    reason = f"{count}. The {resource} stays: {stay.reason.rstrip('.')}."
    return Verdict(Outcome.BLOCKED, reason, *way_past(resource, blocking, plan))


def _in_a_second_region(plan: Plan) -> Verdict | None:
    case = plan.case
    ended = {case.run_of(case.pinned) if case.pinned else None, *(one.run for one in case.record.triggers)}
    for one in (one for one in case.survey.elsewhere if one.run and one.run in ended):
        there = replace(case.record.place, region=one.region)
        command = next_command(
            "run", case.record.request, there, run=one.run, delete_data=case.config.delete_data
        )
        reason = f"The run also made the {one.what} in {one.region}, and a teardown clears one region."
        return Verdict(Outcome.BLOCKED, reason, command)
    return None


def _other_clusters_of_the_root(plan: Plan) -> Verdict | None:
    """Each is over only on its own proof, and until then the run has not all gone."""
    others = made_by_the_same_run(plan.case)
    if not (others and plan.run.cluster_is_due):
        return None
    request = replace(plan.case.record.request, cluster=others[0].id)
    reason = f"The {others[0]} has the same mark and still stands. It goes only on a proof of its own."
    return Verdict(Outcome.BLOCKED, reason, next_command("run", request, plan.case.record.place), RUN_IS_OVER)


def _root_cause(blocking: dict[Ref, Stay], plan: Plan) -> tuple[Resource, Stay]:
    """Returns the one that stays for a reason of its own, and keeps the most others with it."""
    weight = dict.fromkeys(blocking, 0)
    for reference in blocking:
        seen = {reference}
        while (holder := blocking[reference].held_by) in blocking and holder not in seen:
            seen.add(holder)
            reference = holder
        weight[reference] += 1
    # What nobody can confirm comes last, as no command gets past it.
    resources = plan.case.survey.resources
    causes = sorted(filter(weight.__getitem__, weight))
    cause = max(causes, key=lambda one: (not resources[one].only_indexed, weight[one]))
    return resources[cause], blocking[cause]


def _met_another_run(plan: Plan) -> Verdict | None:
    case, overtaken = plan.case, plan.standings.facts.triggers.overtaken
    runs = [t.run or (case.pinned and case.run_of(case.pinned)) for t in overtaken]
    if runs and not plan.run.is_due:
        who = f"Run {runs[0]}" if runs[0] else f"The run of {case.name}"
        if life := plan.run.life_in_words:
            return Verdict(Outcome.REFUSED, f"{who} has been at work since the trigger.{life}")
        return Verdict(
            Outcome.REFUSED,
            f"{who} has started again or made new resources since the trigger: it runs again.",
        )
    if case.live and not plan.run.cluster_is_due:
        theirs = case.run_of(case.live)
        for trigger in case.record.triggers:
            if trigger.run and trigger.run != theirs and (theirs or trigger.by_a_person):
                whose = f"is run {theirs}'s" if theirs else "has no run tag"
                reason = f"The live cluster {case.name} {whose}. Only run {trigger.run}'s leftovers may go."
                return Verdict(Outcome.REFUSED, reason)
    return None
