"""A cluster can outlive a run: a later apply tags only some resources again, or a person extends it."""

from collections.abc import Collection

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.times import ROUNDING


def lives_with_cluster(case: Case, proved: Collection[Resource]) -> set[Ref]:
    """What must wait until the live cluster's own run is over, whatever its tags say. It lets nothing go."""
    cluster = case.live
    if cluster is None:
        return set()
    has_own_vpc = any(thing.ref == cluster.vpc and not thing.spared for thing in proved)

    def is_its_own(thing: Resource) -> bool:
        is_inside = bool(thing.vpc) and thing.vpc == cluster.vpc
        is_used = thing.ref in cluster.uses and not thing.reusable_id
        return thing.is_of_cluster or is_used or (is_inside and (has_own_vpc or _made_by(cluster, thing)))

    runs = {case.run_of(thing) for thing in proved if is_its_own(thing)} - {None}

    def is_of_its_runs(thing: Resource) -> bool:
        if run := case.run_of(thing):
            return run in runs
        return not case.run_of(cluster) and thing.vpc in ("", cluster.vpc)

    return {t.ref for t in proved if is_its_own(t) or is_of_its_runs(t) or _made_by(cluster, t)}


def _made_by(cluster: Resource, thing: Resource) -> bool:
    is_newer = thing.created and cluster.created and thing.created + ROUNDING >= cluster.created
    return bool(thing.claim and thing.controlled and is_newer) and thing.vpc in ("", cluster.vpc)
