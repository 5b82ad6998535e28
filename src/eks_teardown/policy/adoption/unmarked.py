"""When a teardown or a check has met an unmarked run, and should lead to `adopt`."""

from eks_teardown.model import Power
from eks_teardown.policy.adoption.tracing import vpcs_tagged_for
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.life import is_healthy


def is_an_unmarked_run(case: Case) -> bool:
    """A state or a run's id says better whose things are. Once the cluster has gone, a VPC may show it."""
    request, mark = case.record.request, case.config.tags.mark
    if request.state or request.trigger.run or request.trigger.power is not Power.FINISH:
        return False
    if cluster := case.live or case.pinned:
        those = [cluster]
    else:
        those = [case.survey.resources[vpc] for vpc in vpcs_tagged_for(case)]
    return any(mark not in one.tags and not case.marks.borne_by(one.tags) for one in those)


def may_be_adopted_now(case: Case) -> bool:
    """`adopt` would refuse a healthy cluster whose run may still be at work."""
    born = case.live and case.live.created
    return not (born and is_healthy(case) and case.now - born < case.max_runtime)
