"""EKS creates its log group again after a good destroy. It has no mark and no run, and holds a name."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.expiry import expiry_counts

# A little less than the schedule waits, so that its first execution is in time.
QUIET = timedelta(minutes=25)


def ownerless_among(
    proved: Collection[Resource], unfinished: Iterable[Resource], case: Case
) -> frozenset[Ref]:
    """Returns what may go with no mark, and before `max_runtime`. `unfinished` is of living runs."""
    is_free = not case.live and expiry_counts(case) and case.survey.saw_whole_region
    is_an_unmarked_run = not (case.record.vouched or all(one.claimed_by_name or one.spent for one in proved))
    if not is_free or is_an_unmarked_run or any(map(_shows_a_run, unfinished)):
        return frozenset()
    dated = ((one.ref, one.created) for one in proved if one.as_aws_left_it and one.created)
    return frozenset(reference for reference, created in dated if case.now - created >= QUIET)


def quiet_at(case: Case) -> datetime | None:
    """Returns when such a log group will be old enough to go, if it is not yet."""
    resources = () if case.live else case.survey.resources.values()
    ends = (
        resource.created + QUIET for resource in resources if resource.as_aws_left_it and resource.created
    )
    return max((end for end in ends if end > case.now), default=None)


def is_being_built(unfinished: Iterable[Resource], case: Case) -> bool:
    """An apply makes its roles and keys before its cluster."""
    return any(one.created and case.now - one.created < QUIET for one in filter(_shows_a_run, unfinished))


def _shows_a_run(resource: Resource) -> bool:
    return not (resource.spent or resource.spared or resource.part_of)
