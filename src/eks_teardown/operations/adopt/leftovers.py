"""What `plan` and `run` must know of an unmarked run, so that neither calls it clean."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from eks_teardown.model import Ref, Resource
from eks_teardown.operations.adopt.search import Search
from eks_teardown.operations.listener import Listener
from eks_teardown.policy.adoption.lead import Fit
from eks_teardown.policy.adoption.unmarked import (
    is_an_unmarked_run,
    leaves_its_run_unmarked,
    unsure_beside_an_adoption,
)
from eks_teardown.policy.case import Case
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.next_command import adopt_command
from eks_teardown.reporting.text import counted
from eks_teardown.resources.names import LOG_GROUP
from eks_teardown.stages.context import Context


@dataclass(frozen=True)
class Unmarked:
    adoptable: dict[Ref, str] = field(default_factory=dict)
    warning: str = ""


def unmarked_beside(plan: Plan, context: Context, listener: Listener) -> Unmarked:
    case = plan.case
    if plan.refusal:
        return Unmarked()
    if not is_an_unmarked_run(case):
        return _may_be_its_own(unsure_beside_an_adoption(plan), case)
    found = Search(context, case.name, listener=listener).findings()
    if not case.live and found.cluster and not leaves_its_run_unmarked(found.cluster, found.case):
        return Unmarked()  # history shows a marked run, which borrowed that VPC
    lacking = [lead for lead in found.unmarked if not case.marks.borne_by(lead.resource.tags)]
    doubtful = found.of(Fit.UNSURE)
    if not (case.live or case.pinned) and all(lead.resource.kind == LOG_GROUP for lead in lacking):
        lacking, doubtful = [], [*doubtful, *lacking]  # a good destroy may leave these on purpose
    adoptable = {lead.resource.ref: lead.reason for lead in lacking}
    if found.unread:
        return Unmarked(adoptable, f"More may be the run's, as we could not read {found.unread}")
    return Unmarked(adoptable) if adoptable else _may_be_its_own([lead.resource for lead in doubtful], case)


def _may_be_its_own(unsure: Sequence[Resource], case: Case) -> Unmarked:
    if not unsure:
        return Unmarked()
    count, command = counted(len(unsure), "unmarked resource"), adopt_command(case.name, case.record.place)
    return Unmarked({}, f"{count} may be the run's, such as the {unsure[0]}. `{command}` says why.")
