"""What was decided. The preview, the run and the report all come from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from eks_teardown.model import Phase, Ref
from eks_teardown.policy.case import Case
from eks_teardown.policy.order import Step
from eks_teardown.policy.rules.gate import Refusal
from eks_teardown.policy.rules.in_use import Stay
from eks_teardown.policy.run_standing import RunStanding
from eks_teardown.policy.standings import Standings


@dataclass(frozen=True)
class Plan:
    case: Case
    proofs: Mapping[Ref, str]
    standings: Standings  # for the policy alone. A command asks `run`
    run: RunStanding
    refusal: Refusal | None = None
    steps: list[Step] = field(default_factory=list)  # in the order of deletion
    stays: Mapping[Ref, Stay] = field(default_factory=dict)

    def steps_in(self, *phases: Phase) -> list[Step]:
        return [step for step in self.steps if step.resource.phase in phases and not step.automatic]
