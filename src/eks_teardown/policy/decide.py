"""The one decision. Each step names the rule of docs/safety.md that it upholds."""

from collections.abc import Mapping
from dataclasses import replace

from eks_teardown.documents.record import Record
from eks_teardown.model import Ref
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.proof import proofs_in
from eks_teardown.policy.history import copy_of, note_plan, note_survey
from eks_teardown.policy.is_over import Coverage
from eks_teardown.policy.order import steps_for
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.rules.gate import refusal_in, why_nothing_may_go
from eks_teardown.policy.rules.keeps import keep_what_must_stay
from eks_teardown.policy.select import Selected
from eks_teardown.policy.verdict.explain import all_kept, stays_to_report


def decide(seen: Case) -> tuple[Plan, Record]:
    """The plan for a fresh survey, and the record that follows from it. `seen` is left as it was."""
    case = replace(seen, record=copy_of(seen.record))
    proofs = proofs_in(case)  # rule 2: every deletion cites its proof
    note_survey(case, proofs)  # rule 4: never a later cluster of the same name
    plan = plan_for(case, proofs)
    note_plan(plan)  # rule 7: the inventory holds all that is to go
    return plan, case.record


def plan_for(case: Case, proofs: Mapping[Ref, str]) -> Plan:
    coverage = Coverage(case, proofs)  # rules 5 and 6: whose run is it, and is that run over?
    needs_mark = not coverage.ownerless
    found_anything = needs_mark and any(not case.survey.resources[reference].spent for reference in proofs)
    refusal = refusal_in(case, found_anything, coverage.ends_beside_a_hold)  # rules 1, 8 and 11
    if why := why_nothing_may_go(case, refusal, needs_mark):
        return Plan(case, proofs, coverage, refusal, stays=all_kept(case, proofs, why))
    selected = Selected(case, proofs, coverage)  # the two powers
    in_use = keep_what_must_stay(case, proofs, coverage, selected)  # rules 3, 8, 9 and 10
    steps = steps_for(case, coverage, in_use.going, selected.reasons)
    return Plan(case, proofs, coverage, None, steps, stays_to_report(case, coverage, selected, in_use))
