"""What has the mark only because AWS copied it, as RDS does to a restored database."""

from eks_teardown.evidence import COPY_NO_TAGS
from eks_teardown.model import ROLE, Ref, Resource, ref
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.clusters import is_the_pipeline
from eks_teardown.policy.finding import Finding, Standing
from eks_teardown.values.times import format_time


def copies_in(case: Case) -> dict[Ref, Finding]:
    findings = {one.ref: as_a_copy(one, case) for one in case.survey.resources.values()}
    return {reference: finding for reference, finding in findings.items() if finding}


def as_a_copy(resource: Resource, case: Case) -> Finding | None:
    call = case.survey.evidence.made.get(resource.ref) if resource.data_class else None
    if call is None or call.name in COPY_NO_TAGS or case.state.proves(resource):
        return None
    if any(key in call.tags for key, _ in case.marks.pairs):
        return None
    role = case.survey.resources.get(ref(ROLE, call.actor.role))
    is_a_pod = role and not role.has_unseen_users and case.marks.borne_by(role.tags)
    if is_a_pod or call.actor.is_aws or is_the_pipeline(call.actor, case):
        return None
    made = f"{call.actor} made it at {format_time(call.time)} ({call.name})"
    return Finding(Standing.OTHERS, f"{made}, and AWS copied the run's tags to it")
