"""A cluster can outlive a run: a later apply tags only some resources again, or a person extends it."""

from collections.abc import Collection

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.values.times import ROUNDING


def lives_with_cluster(case: Case, proved: Collection[Resource]) -> set[Ref]:
    """What must wait until the live cluster's own run is over, whatever its tags say. It lets nothing go."""
    cluster = case.live
    if cluster is None:
        return set()
    has_own_vpc = any(resource.ref == cluster.vpc and not resource.spared for resource in proved)

    def is_its_own(resource: Resource) -> bool:
        is_inside = bool(resource.vpc) and resource.vpc == cluster.vpc
        is_used = resource.ref in cluster.uses and not resource.reusable_id
        return (
            resource.is_of_cluster or is_used or (is_inside and (has_own_vpc or _made_by(cluster, resource)))
        )

    runs = {case.run_of(resource) for resource in proved if is_its_own(resource)} - {None}

    def is_of_its_runs(resource: Resource) -> bool:
        if run := case.run_of(resource):
            return run in runs
        return not case.run_of(cluster) and resource.vpc in ("", cluster.vpc)

    return {t.ref for t in proved if is_its_own(t) or is_of_its_runs(t) or _made_by(cluster, t)}


def _made_by(cluster: Resource, resource: Resource) -> bool:
    is_newer = resource.created and cluster.created and resource.created + ROUNDING >= cluster.created
    return bool(resource.claim and resource.controlled and is_newer) and resource.vpc in ("", cluster.vpc)
