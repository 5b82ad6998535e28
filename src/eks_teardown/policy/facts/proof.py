"""Proof that a resource belongs to some run of this cluster. Use, a prefix and age prove nothing."""

from eks_teardown.model import Phase, Ref, Resource
from eks_teardown.policy.case import Case


def proofs_in(case: Case) -> dict[Ref, str]:
    """Returns each resource that has a proof of its own, with that proof in words."""
    proofs = {resource.ref: _proof_of(resource, case) for resource in case.survey.resources.values()}
    return {reference: proof for reference, proof in proofs.items() if proof}


def _proof_of(resource: Resource, case: Case) -> str:
    if resource.neighbour_in:
        return ""
    if resource.phase is Phase.ATTACHED:
        return f"EKS lists it under {case.name}"
    if mark := case.marks.borne_by(resource.tags):
        return f"is tagged with the mark {mark}"
    if case.state.proves(resource):
        return "a managed resource in the Terraform state"
    if resource.ref == case.cluster_ref:
        return "named by the operator"
    return resource.claim


def is_declared(resource: Resource, case: Case) -> bool:
    """Returns True if its owner said that it is disposable, which is more than a claim."""
    is_marked = case.marks.borne_by(resource.tags) and resource.ref not in case.not_the_runs
    return bool(is_marked) or case.state.proves(resource)


def is_own_vpc(reference: Ref, case: Case) -> bool:
    """Returns True if a run of ours made this VPC. A root can tag the default VPC, but that is everyone's."""
    vpc = case.survey.resources.get(reference)
    return vpc is not None and not vpc.spared and is_declared(vpc, case)
