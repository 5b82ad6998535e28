"""When a teardown or a check has met an unmarked run, and should lead to `adopt`."""

from eks_teardown.model import ROLE, Power, Resource, split_ref
from eks_teardown.policy.adoption.tracing import vpcs_tagged_for
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.life import is_healthy
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.explain import dear_and_in_doubt


def is_an_unmarked_run(case: Case) -> bool:
    """A state or a run's id says better whose things are. Once the cluster has gone, a VPC may show it."""
    request = case.record.request
    if request.state or request.trigger.run or request.trigger.power is not Power.FINISH:
        return False
    if cluster := case.live or case.pinned:
        return leaves_its_run_unmarked(cluster, case)
    return any(_has_no_mark(case.survey.resources[vpc], case) for vpc in vpcs_tagged_for(case))


def leaves_its_run_unmarked(cluster: Resource, case: Case) -> bool:
    """It has no mark, or someone has marked it alone. A root, like `adopt`, marks more than that."""
    marks, resources = case.marks, case.survey.resources
    if not marks.borne_by(cluster.tags) or marks.extra or case.run_of(cluster):
        return _has_no_mark(cluster, case)
    rest = (one for one in resources.values() if not (one.is_of_cluster or one.claim))
    footing = (cluster.vpc, *(one for one in cluster.uses if split_ref(one)[0] == ROLE))
    return all(one in resources for one in footing) and not any(marks.borne_by(one.tags) for one in rest)


def unsure_beside_an_adoption(plan: Plan) -> list[Resource]:
    """Returns the VPCs that later applies may have made before they died, and what else may go on billing."""
    case = plan.case
    cluster = case.live or case.pinned
    if not cluster or case.run_of(cluster):
        return []
    in_use = {cluster.vpc, *(other.vpc for other in case.neighbours_here)}
    vpcs = (case.survey.resources[vpc] for vpc in sorted(vpcs_tagged_for(case).keys() - in_use))
    return [one for one in (*vpcs, *dear_and_in_doubt(case, plan.stays)) if _has_no_mark(one, case)]


def _has_no_mark(resource: Resource, case: Case) -> bool:
    return case.config.tags.mark not in resource.tags and not case.marks.borne_by(resource.tags)


def may_be_adopted_now(case: Case) -> bool:
    """`adopt` would refuse a healthy cluster whose run may still be at work."""
    born = case.live and case.live.created
    return not (born and is_healthy(case) and case.now - born < case.max_runtime)
