"""What was decided. The preview, the run and the report all come from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from eks_teardown.model import Phase, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.gate import Refusal
from eks_teardown.policy.in_use import Stay
from eks_teardown.policy.is_over import Coverage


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
