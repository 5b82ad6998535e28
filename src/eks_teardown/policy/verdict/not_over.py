"""The words for a resource of which no ending speaks. Whatever they are, it stays."""

from collections.abc import Mapping

from eks_teardown.documents.request import Source
from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.gather import Facts
from eks_teardown.policy.facts.life import lived_after
from eks_teardown.policy.facts.proof import is_own_vpc
from eks_teardown.policy.facts.ties import of_another_run
from eks_teardown.policy.facts.triggers import Age, age_of, covers
from eks_teardown.policy.finding import Finding, Standing


def why_not_over(resource: Resource, facts: Facts, declared: Mapping[Ref, Finding]) -> Finding:
    case, run, ready = facts.case, facts.case.run_of(resource), facts.triggers.ready
    if resource.vpc in facts.claims.living_vpcs:
        return declared[resource.vpc]
    if not run and any(covers(trigger, resource, case) for trigger in ready):
        late = Finding(Standing.UNSURE, "a run began just after the request, and it may be that run's")
        return case.not_the_runs.get(resource.ref, late)
    if all(age_of(resource, trigger, case) is Age.NEWER for trigger in case.record.triggers):
        return Finding(Standing.OTHERS, "it appeared after the trigger, so it is the next run's")
    ended = {trigger.run for trigger in ready if trigger.run}
    if case.pinned and facts.triggers.ending_cluster and (pinned_run := case.run_of(case.pinned)):
        ended.add(pinned_run)
    if run and (of_another_run(resource, case) or (ended and run not in ended)):
        return Finding(Standing.OTHERS, f"it is run {run}'s, which is not known to be over")
    if run and ready and all(lived_after(trigger, run, case) for trigger in ready):
        return Finding(Standing.LIVE, "its run has shown life since the request")
    if not ready or facts.triggers.waiting or (case.live and not facts.triggers.ending_cluster):
        return Finding(Standing.LIVE, "its run is not known to be over")
    if case.marks.expiries_in(resource.tags) and all(trigger.source is Source.EXPIRY for trigger in ready):
        return Finding(Standing.LIVE, "its own expiry has not passed, or cannot be read")
    if _is_a_second_copy(resource, case):
        return Finding(Standing.OTHERS, "nothing ties it to this cluster, so it is another run's")
    return Finding(Standing.UNSURE, "nothing shows whether it is this run's or another's")


def _is_a_second_copy(resource: Resource, case: Case) -> bool:
    """The next run builds a VPC and a key of its own before it collides on a name."""
    if case.pinned is None or case.run_of(resource) or resource.kind in case.record.blind:
        return False
    if resource.holds_name or resource.reusable_id:
        return False
    vpc = case.pinned.vpc
    if resource.vpc and vpc in case.survey.resources and not is_own_vpc(vpc, case):
        return False  # a root that borrows its network builds no copy of it
    return resource.vpc != vpc or not resource.vpc
