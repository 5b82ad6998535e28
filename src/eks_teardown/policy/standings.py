"""For each resource with a proof: its run is over if an ending speaks and no veto does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.gather import Facts, gather
from eks_teardown.policy.facts.graph import Graph
from eks_teardown.policy.finding import Finding, Standing
from eks_teardown.policy.later_runs import later_runs_in
from eks_teardown.policy.rules.endings import ENDINGS
from eks_teardown.policy.rules.vetoes import VETOES
from eks_teardown.policy.verdict.not_over import why_not_over


@dataclass(frozen=True)
class Standings:
    facts: Facts
    findings: Mapping[Ref, Finding]
    ended: tuple[Resource, ...]  # what is still there of runs that are over
    later_runs: Mapping[str | None, Resource]

    @property
    def some_run_is_over(self) -> bool:
        return bool(self.ended or self.facts.triggers.ready)

    def kept_by(self, veto: Callable[[Resource, Facts], Finding | None]) -> set[Ref]:
        """Returns the resources whose finding is this veto's."""
        resources = self.facts.graph.resources
        kept = ((r, finding) for r, finding in self.findings.items() if not finding.is_over)
        return {r for r, finding in kept if finding == veto(resources[r], self.facts)}


def standings_in(case: Case, proofs: Mapping[Ref, str], graph: Graph) -> Standings:
    """What has only a claim is judged by its surroundings, so the declared resources come first."""
    facts = gather(case, proofs, graph)
    declared = {r: _judge(r, facts, {}) for r in proofs if r in facts.declared}
    facts = facts.with_claims({reference for reference, finding in declared.items() if finding.is_over})
    findings = declared | {r: _judge(r, facts, declared) for r in proofs if r not in declared}
    over = facts.graph.seen(reference for reference, finding in findings.items() if finding.is_over)
    ended = tuple(resource for resource in over if not resource.spent)
    return Standings(facts, findings, ended, later_runs_in(facts, findings))


def _judge(reference: Ref, facts: Facts, declared: Mapping[Ref, Finding]) -> Finding:
    resource = facts.graph.resources[reference]
    ending, vetoes = ENDINGS.first(resource, facts), VETOES.all(resource, facts)
    if ending and not vetoes:
        return Finding(Standing.OVER, ending)
    # It stays. The rest only chooses the words: a doubt matters only if it alone keeps the resource.
    if vetoes and not vetoes[0].is_a_doubt:
        return vetoes[0]
    living = next((veto for veto in vetoes if veto.standing is Standing.LIVE), None)
    return living or (vetoes[0] if ending else why_not_over(resource, facts, declared))
