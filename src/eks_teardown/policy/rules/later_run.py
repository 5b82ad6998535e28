"""Reasons to stay where a later run may have made it its own, and left its tags and age as they were."""

from datetime import timedelta

from eks_teardown.model import Resource, Takeover
from eks_teardown.policy.rules.in_use import Stay
from eks_teardown.policy.select import Selection

_STACK_LAG = timedelta(minutes=1)  # a member that is being created is dated from just before it exists


def feeds_anothers(resource: Resource, selection: Selection) -> Stay | None:
    """A later apply can overwrite it, and it now sends to something that is not the run's."""
    survey = selection.case.survey
    for fed in resource.feeds if _can_be_taken_over(resource) else ():
        if fed in survey.resources and fed not in selection.reasons:
            why = "which is not this run's, so another may have overwritten it"
            return Stay(f"it feeds the {survey.resources[fed]}, {why}", blocks_clean=False, held_by=fed)
        if fed not in survey.resources and not survey.confirms_absent(fed):
            return Stay(f"could not check whose the {fed} is that it feeds")
    return None


def taken_over(resource: Resource, selection: Selection) -> Stay | None:
    """A later apply can adopt or overwrite it, and a later run is not known to be over."""
    for run, sign in selection.standings.later_runs.items() if _can_be_taken_over(resource) else ():
        if resource.takeover is Takeover.OVERWRITES or run == selection.case.run_of(resource):
            # It cannot collide with its taker, so the outcome can still be clean.
            reason = f"a later run may have taken it over: the {sign} is not known to be over"
            return Stay(reason, blocks_clean=False, held_by=sign.ref)
    return None


def made_again(resource: Resource, selection: Selection) -> Stay | None:
    """It has a name but no creation time, and a later run with the same tags has appeared."""
    case, standings = selection.case, selection.standings
    entry = case.entry_of(resource)
    if (
        not (resource.reusable_id and entry)
        or resource.pin
        or resource.vpc in standings.facts.claims.ended_vpcs
    ):
        return None
    sign = standings.later_runs.get(case.run_of(resource))
    if sign and (seen := case.entry_of(sign)) and seen.look > entry.look:
        reason = f"it has no creation time, so the later run that created the {sign} may have re-created it"
        return Stay(reason, held_by=sign.ref)
    return None


def would_take_a_namesake(stack: Resource, selection: Selection) -> Stay | None:
    """It is a CloudFormation stack, and something else may now have the name of one of its members."""
    survey, findings = selection.case.survey, selection.standings.findings
    for part in stack.parts if stack.is_stack and not stack.leaving else ():
        member = survey.resources.get(part)
        if member is None and not survey.confirms_absent(part):
            return Stay(f"could not check whose its member {part} is now")
        if member is None or not (member.holds_name or member.is_of_cluster):
            continue
        finding, taken = findings.get(part), f"it would take the {member} with it, by name"
        if finding and not finding.is_over:
            return Stay(f"{taken}: {finding.reason}")
        if not finding and member.created and member.created > stack.last_touched(part) + _STACK_LAG:
            return Stay(f"{taken}: it is newer than the stack's own")
    return None


def _can_be_taken_over(resource: Resource) -> bool:
    return resource.takeover is not Takeover.NONE and not resource.in_stack
