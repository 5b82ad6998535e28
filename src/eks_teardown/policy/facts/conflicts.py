"""Tags that give a resource to another cluster, whatever its proof."""

from functools import lru_cache

from eks_teardown.model import Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.proof import is_declared
from eks_teardown.policy.facts.same_root import was_tagged_by_a_sibling
from eks_teardown.tags import claims


def conflict_on(resource: Resource, case: Case) -> str:
    """Returns such a tag in words, or nothing."""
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
    return other is not None and other != case.name and not was_tagged_by_a_sibling(resource, other, case)


@lru_cache(maxsize=4096)
def _claimant(key: str, value: str) -> str | None:
    return next(filter(None, (claim.cluster_in(key, value) for claim in claims.ALL)), None)
