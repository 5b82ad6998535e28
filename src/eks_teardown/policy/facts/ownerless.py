"""EKS creates its log group again after a good destroy. It has no tags and no run, and holds a name."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.expiry import expiry_counts
from eks_teardown.policy.facts.proof import is_declared
from eks_teardown.policy.finding import Finding, Standing

# A little less than the schedule waits, so that its first execution is in time.
QUIET = timedelta(minutes=25)


def ownerless_among(proved: Collection[Resource], findings: Mapping[Ref, Finding], case: Case) -> set[Ref]:
    """What may go with no mark, and before `max_runtime`. `findings` has those of the declared resources."""
    if case.live or not (expiry_counts(case) and case.survey.saw_whole_region):
        return set()
    if _unfinished(proved, findings, case):
        return set()
    has_opted_in = case.record.vouched
    if not has_opted_in and not all(resource.claimed_by_name or resource.spent for resource in proved):
        return set()  # an unmarked run is still there
    return {t.ref for t in proved if t.as_aws_left_it and t.created and case.now - t.created >= QUIET}


def quiet_at(case: Case) -> datetime | None:
    """When such a log group will be old enough to go, if it is not yet."""
    resources = () if case.live else case.survey.resources.values()
    ends = (
        resource.created + QUIET for resource in resources if resource.as_aws_left_it and resource.created
    )
    return max((end for end in ends if end > case.now), default=None)


def is_being_built(proved: Collection[Resource], findings: Mapping[Ref, Finding], case: Case) -> bool:
    """An apply makes its roles and keys before its cluster."""
    return any(t.created and case.now - t.created < QUIET for t in _unfinished(proved, findings, case))


def _unfinished(proved: Collection[Resource], findings: Mapping[Ref, Finding], case: Case) -> list[Resource]:
    declared = (t for t in proved if is_declared(t, case) and not (t.spent or t.spared or t.part_of))
    return [resource for resource in declared if findings[resource.ref].standing is not Standing.OVER]
