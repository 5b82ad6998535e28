"""What a Terraform state proves to be the run's, and we cannot look for. No report with any is clean."""

from eks_teardown.model import Outcome, split_ref
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict import Verdict
from eks_teardown.report import Action, Row
from eks_teardown.reporting.text import counted


def unchecked_rows(plan: Plan) -> list[Row]:
    state = plan.case.record.request.state
    listed = map(split_ref, state.unchecked if state and not plan.case.state.staleness else ())
    reason = "the state lists it, but we neither delete it nor look for it"
    return [
        Row(kind=kind, id=identifier, action=Action.UNKNOWN, reason=reason, blocks_clean=True)
        for kind, identifier in listed
    ]


def unless_unchecked(verdict: Verdict, plan: Plan) -> Verdict:
    rows = unchecked_rows(plan)
    if not rows or verdict.outcome not in (Outcome.CLEAN, Outcome.NOT_FOUND):
        return verdict
    types = ", ".join(sorted({row.kind for row in rows}))
    return Verdict(
        Outcome.BLOCKED,
        f"The state lists {counted(len(rows), 'resource')} that we neither delete nor look for: {types}. "
        "Nothing else of the run is left. Destroy again to clear the rest.",
    )
