"""Proof that a thing belongs to some run of this cluster. Use, a prefix and age prove nothing."""

from eks_teardown.model import CLUSTER, Phase, Ref, Resource
from eks_teardown.policy.case import Case

_KUBERNETES = "kubernetes.io/cluster/"
_NAMING_TAGS = (
    "aws:eks:cluster-name",
    "eks:cluster-name",
    "eks:eks-cluster-name",
    "elbv2.k8s.aws/cluster",
    "cluster.k8s.amazonaws.com/name",
    "alpha.eksctl.io/cluster-name",
)


def proofs_in(case: Case) -> dict[Ref, str]:
    """Each thing that has a proof of its own, with that proof in words."""
    proofs = {thing.ref: _proof_of(thing, case) for thing in case.survey.resources.values()}
    return {reference: proof for reference, proof in proofs.items() if proof}


def _proof_of(thing: Resource, case: Case) -> str:
    if thing.kind == CLUSTER and thing.ref != case.cluster_ref:
        return ""
    if thing.phase is Phase.ATTACHED:
        return f"EKS lists it under {case.name}"
    if mark := case.marks.borne_by(thing.tags):
        return f"bears the mark {mark}"
    if in_state(thing, case):
        return "a managed resource in the Terraform state"
    if thing.kind == CLUSTER:
        return "named by the operator"
    return thing.claim


def in_state(thing: Resource, case: Case) -> bool:
    return case.state.proves(thing)


def is_declared(thing: Resource, case: Case) -> bool:
    """Its owner said that it is disposable, which is more than a claim."""
    return bool(case.marks.borne_by(thing.tags)) or in_state(thing, case)


def conflict_on(thing: Resource, case: Case) -> str:
    """A tag that gives the thing to someone else, in words, or nothing."""
    if thing.is_of_cluster:
        return ""
    for key, value in thing.tags.items():
        names_another = key in (case.config.tags.mark, *_NAMING_TAGS) and value != case.name
        if key == _KUBERNETES + case.name:
            # Roots often tag their own subnets `shared`, so that outweighs only a claim.
            names_another = value == "shared" and not is_declared(thing, case)
        elif key.startswith(_KUBERNETES):
            names_another = value == "owned"
        if names_another:
            return f"its tags conflict: {key}={value} says that it is not this cluster's alone"
    return ""
