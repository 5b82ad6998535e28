"""The one decision. docs/reference.md lists the rules that each step asks."""

from collections.abc import Mapping
from dataclasses import replace

from eks_teardown.documents.record import Record
from eks_teardown.model import CLUSTER, Ref, Survey
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.copies import copies_in
from eks_teardown.policy.facts.graph import Graph, graph_of
from eks_teardown.policy.facts.proof import proofs_in
from eks_teardown.policy.facts.standing.roots import StandingRoots
from eks_teardown.policy.noting.plan import note_plan
from eks_teardown.policy.noting.record import copy_of
from eks_teardown.policy.noting.survey import note_standing, note_survey
from eks_teardown.policy.order import steps_for
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.rules.gate import refusal_in
from eks_teardown.policy.rules.needs import keep_what_must_stay
from eks_teardown.policy.run_standing import run_standing_of, with_each_resource
from eks_teardown.policy.select import Selection
from eks_teardown.policy.standings import standings_in
from eks_teardown.policy.verdict.explain import all_kept, stays_to_report


def decide(seen: Case) -> tuple[Plan, Record]:
    """Returns the plan for a fresh survey, and the record that follows from it. `seen` is left as it was."""
    case = replace(seen, survey=in_one_order(seen.survey), record=copy_of(seen.record))
    graph = graph_of(case.survey.resources)
    roots = StandingRoots(case, graph)  # a mark can be on what no run made
    case = replace(case, not_the_runs=roots.findings() | copies_in(case))
    proofs = proofs_in(case)  # every deletion cites its proof
    note_survey(case, proofs)  # never a later cluster of the same name
    note_standing(case, roots.signs)
    plan = _plan_for(case, proofs, graph)
    note_plan(plan)  # the inventory holds all that is to go
    return plan, case.record


def in_one_order(survey: Survey) -> Survey:
    """No rule depends on the order. But a reason names one cause of several, and should name the same one."""
    spots = sorted(survey.blind_spots, key=lambda spot: (spot.kind != CLUSTER, spot.kind, spot.error))
    return replace(survey, resources=dict(sorted(survey.resources.items())), blind_spots=tuple(spots))


def _plan_for(case: Case, proofs: Mapping[Ref, str], graph: Graph) -> Plan:
    standings = standings_in(case, proofs, graph)  # the endings and the vetoes
    run, needs_mark = run_standing_of(standings), not standings.facts.claims.ownerless
    found = needs_mark and any(not case.survey.resources[reference].spent for reference in proofs)
    if refusal := refusal_in(case, found, another_run_ends=bool(standings.ended or run.ready_at)):
        stays = all_kept(case, proofs, "the request was refused")
        return Plan(case, proofs, standings, replace(run, why=""), refusal, stays=stays)
    lacks_mark = case.unattended and needs_mark and not case.record.vouched
    if not case.live and (lacks_mark or case.survey.is_blind_to(CLUSTER)):
        stays = all_kept(case, proofs, "the cluster or its mark could not be read")
        return Plan(case, proofs, standings, replace(run, why=""), stays=stays)
    selection = Selection(standings)  # the two powers
    in_use = keep_what_must_stay(selection)  # the reasons to stay
    steps = steps_for(standings.facts, in_use.going, selection.reasons)
    stays = stays_to_report(selection, in_use)
    return Plan(case, proofs, standings, with_each_resource(run, selection, stays), None, steps, stays)
