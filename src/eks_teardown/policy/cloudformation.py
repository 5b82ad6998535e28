"""A stack deletes its members itself, and knows some of them only by name."""

from datetime import timedelta

from eks_teardown.model import Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.finding import Standing
from eks_teardown.policy.is_over import Coverage
from eks_teardown.policy.rules.in_use import Stay

_STACK_LAG = timedelta(minutes=1)  # a member that is being created is dated from just before it exists


def namesake_in(stack: Resource, case: Case, coverage: Coverage) -> Stay | None:
    """A stack knows some members only by name. If one was deleted outside it, another may have that name."""
    if stack.leaving or not stack.is_stack:
        return None
    for part in stack.parts:
        member = case.survey.resources.get(part)
        if member is None and not case.survey.confirms_absent(part):
            return Stay(f"could not check whose its member {part} is now")
        if member is None or not (member.holds_name or member.is_of_cluster):
            continue
        finding, taken = coverage.findings.get(member.ref), f"it would take the {member} with it, by name"
        if finding and finding.standing is not Standing.OVER:
            return Stay(f"{taken}: {finding.reason}")
        if (
            not finding
            and member.created
            and member.created > stack.facts["touched"][member.ref] + _STACK_LAG
        ):
            return Stay(f"{taken}: it is newer than the stack's own")
    return None


def goes_before_its_stack(resource: Resource, cluster: Resource) -> bool:
    """A stack cannot be deleted round what controllers put in it, so that goes while the cluster stands."""
    return cluster.in_stack and (
        resource.controlled or resource.is_stack or bool(resource.follows and resource.vpc)
    )
