"""What `plan` and `run` must know of an unmarked run, so that neither calls it clean."""

from dataclasses import dataclass, field

from eks_teardown.model import Ref
from eks_teardown.operations.adopt.search import Search
from eks_teardown.operations.listener import Listener
from eks_teardown.policy.adoption.lead import Fit
from eks_teardown.policy.adoption.unmarked import is_an_unmarked_run
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.next_command import adopt_command
from eks_teardown.reporting.text import counted
from eks_teardown.stages.context import Context


@dataclass(frozen=True)
class Unmarked:
    adoptable: dict[Ref, str] = field(default_factory=dict)
    warning: str = ""


def unmarked_beside(plan: Plan, context: Context, listener: Listener) -> Unmarked:
    case = plan.case
    if plan.refusal or not is_an_unmarked_run(case):
        return Unmarked()
    found = Search(context, case.name, listener=listener).findings()
    if found.cluster and case.marks.borne_by(found.cluster.tags):
        return Unmarked()  # history shows a marked run, which borrowed that VPC
    command = f"`{adopt_command(case.name, case.record.place)}`"
    lacking = (lead for lead in found.unmarked if not case.marks.borne_by(lead.resource.tags))
    adoptable = {lead.resource.ref: lead.reason for lead in lacking}
    if found.unread:
        return Unmarked(adoptable, f"More may be the run's, as we could not read {found.unread}")
    if unsure := [] if adoptable else found.of(Fit.UNSURE):
        count, first = counted(len(unsure), "unmarked resource"), unsure[0].resource
        return Unmarked({}, f"{count} may be the run's, such as the {first}. {command} says why.")
    return Unmarked(adoptable)
