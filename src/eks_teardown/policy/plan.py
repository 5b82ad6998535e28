"""What was decided. The preview, the run and the report all come from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from eks_teardown.documents.request import Trigger
from eks_teardown.model import Phase, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.expiry import expiry_of
from eks_teardown.policy.is_over import Coverage
from eks_teardown.policy.rules.gate import Refusal
from eks_teardown.policy.rules.in_use import Stay


@dataclass(frozen=True)
class Step:
    resource: Resource
    proof: str
    after: frozenset[Ref]
    automatic: bool  # AWS removes it with its whole: there is no call to make


@dataclass(frozen=True)
class RunStanding:
    """The one answer to "is this run over?". Nothing outside the policy works that out again."""

    is_over: bool  # a standing cluster's own run or, with none, some run of its name. Grace may still last
    why: str  # it is over, in words
    is_due: bool  # what some run of this name left may go now
    cluster_is_due: bool  # so may the cluster's own run
    ready_at: datetime | None  # when more will be due, once grace or a notice has passed
    unannounced: tuple[Trigger, ...]  # these end the cluster's run, and no notice has said so yet
    sibling_clusters: tuple[str, ...]  # the living clusters that its root also makes


@dataclass(frozen=True)
class Plan:
    case: Case
    proofs: Mapping[Ref, str]
    coverage: Coverage
    refusal: Refusal | None = None
    steps: list[Step] = field(default_factory=list)  # in the order of deletion
    stays: Mapping[Ref, Stay] = field(default_factory=dict)

    @property
    def run(self) -> RunStanding:
        case, coverage = self.case, self.coverage
        left = [t for t in case.survey.resources.values() if t.ref in self.proofs and not t.spent]
        is_over = not self.refusal and bool(coverage.triggers.of_cluster if case.live else coverage.in_force)
        whys = (expiry_of(one, case) for one in (*filter(None, [case.live]), *left))
        return RunStanding(
            is_over,
            next(filter(None, whys), "") if is_over else "",
            coverage.in_force,
            coverage.cluster_over,
            coverage.grace_ends,
            tuple(coverage.triggers.unannounced),
            tuple(one.id for one in coverage.shared_mark.clusters if case.config.in_scope(one.id)),
        )

    def steps_in(self, *phases: Phase) -> list[Step]:
        return [step for step in self.steps if step.resource.phase in phases and not step.automatic]
