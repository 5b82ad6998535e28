"""Proof that a resource belongs to some run of this cluster. Use, a prefix and age prove nothing."""

from functools import lru_cache

from eks_teardown.model import CLUSTER, OTHER_CLUSTERS, Phase, Ref, Resource, ref
from eks_teardown.policy.case import Case
from eks_teardown.tags import claims


def proofs_in(case: Case) -> dict[Ref, str]:
    """Each resource that has a proof of its own, with that proof in words."""
    proofs = {resource.ref: _proof_of(resource, case) for resource in case.survey.resources.values()}
    return {reference: proof for reference, proof in proofs.items() if proof}


def _proof_of(resource: Resource, case: Case) -> str:
    if resource.neighbour_in:
        return ""
    if resource.phase is Phase.ATTACHED:
        return f"EKS lists it under {case.name}"
    if mark := case.marks.borne_by(resource.tags):
        return f"is tagged with the mark {mark}"
    if in_state(resource, case):
        return "a managed resource in the Terraform state"
    if resource.ref == case.cluster_ref:
        return "named by the operator"
    return resource.claim


def in_state(resource: Resource, case: Case) -> bool:
    return case.state.proves(resource)


def is_declared(resource: Resource, case: Case) -> bool:
    """Its owner said that it is disposable, which is more than a claim."""
    return bool(case.marks.borne_by(resource.tags)) or in_state(resource, case)


def conflict_on(resource: Resource, case: Case) -> str:
    """A tag that gives the resource to someone else, in words, or nothing."""
    if resource.is_of_cluster:
        return ""
    for key, value in resource.tags.items():
        if _names_another(key, value, resource, case):
            return f"its tags conflict: {key}={value} says that it is not this cluster's alone"
    return ""


def _names_another(key: str, value: str, resource: Resource, case: Case) -> bool:
    if key == case.config.tags.mark:
        return (key, value) not in case.marks.pairs
    if (key, value) == (claims.OWNED.pair(case.name)[0], "shared"):
        return not is_declared(resource, case)  # roots often tag their own subnets so
    other = _claimant(key, value)
    return other not in (None, case.name) and not _was_of_the_same_root(str(other), resource, case)


@lru_cache(maxsize=4096)
def _claimant(key: str, value: str) -> str | None:
    return next(filter(None, (claim.cluster_in(key, value) for claim in claims.ALL)), None)


def _was_of_the_same_root(other: str, resource: Resource, case: Case) -> bool:
    """A root's second cluster leaves its tags on marked resources in the VPC that both had."""
    vpc = case.survey.resources.get(resource.vpc)
    if not (
        vpc
        and case.pinned
        and vpc.ref == case.pinned.vpc
        and is_declared(vpc, case)
        and is_declared(resource, case)
    ):
        return False
    return case.survey.confirms_absent(ref(CLUSTER, other)) and not case.survey.is_blind_to(OTHER_CLUSTERS)
