"""Reasons to stay for a user that AWS would not protect by refusing the delete."""

from eks_teardown.model import Ref, Resource, User
from eks_teardown.policy.facts.proof import is_own_vpc
from eks_teardown.policy.finding import Standing
from eks_teardown.policy.rules.in_use import InUse, Stay
from eks_teardown.policy.select import Selection


def anothers_user(in_use: InUse, selection: Selection) -> None:
    """Its service names a user that is not going, such as a queue's reader, or will not say."""
    survey, before = selection.case.survey, -1
    while before != len(in_use.going):  # what is kept may itself be a user
        before = len(in_use.going)
        for reference, users in sorted(survey.users.items()):
            if user := next((one for one in users if _counts(one, in_use, selection)), None):
                reason = f"still in use by the {_in_words(user.ref, selection)}, which {user.how}"
                in_use.keep_for(user.ref, [reference], reason)
        for reference, failure in sorted(survey.users_unknown.items()):
            stay = Stay(f"could not ask who uses it: {failure}", unanswered=True)
            in_use.keep_with_its_needs([reference], stay)


def unknown_workload(in_use: InUse, selection: Selection) -> None:
    """It is a key, and a service that we do not read has something in the run's own VPC."""
    case, resources = selection.case, selection.case.survey.resources
    for sign in (one for one in resources.values() if one.owner_may_need and one.ref not in in_use.going):
        if is_own_vpc(sign.vpc, case):
            run = case.run_of(resources[sign.vpc])
            needed = (one for one in resources.values() if one.kind in sign.owner_may_need and not one.spent)
            of_the_run = [one.ref for one in needed if run is None or case.run_of(one) in (None, run)]
            reason = f"whatever has the {_in_words(sign.ref, selection)} may be encrypted with it"
            in_use.keep_for(sign.ref, of_the_run, reason)


def _counts(user: User, in_use: InUse, selection: Selection) -> bool:
    resource = selection.case.survey.resources.get(user.ref)
    if resource is None:
        return True
    if user.ref in in_use.going or resource.spent or resource.in_recovery:
        return False
    return not (user.is_loose and _may_be_the_runs(resource, in_use, selection))


def _may_be_the_runs(resource: Resource, in_use: InUse, selection: Selection) -> bool:
    """A claim that is too weak to delete an idle template by is enough to disregard it."""
    finding, others = selection.standings.findings.get(resource.ref), selection.case.survey.resources.values()
    if selection.case.hold_on(resource):
        return False
    if resource.ref in selection.reasons or (finding and finding.standing is Standing.UNSURE):
        return True
    is_at_work = any(resource.ref in other.uses and other.ref not in in_use.going for other in others)
    return bool(resource.claim) and not is_at_work


def _in_words(reference: Ref, selection: Selection) -> str:
    resource = selection.case.survey.resources.get(reference)
    return f"{resource} ({resource.note})" if resource and resource.note else str(resource or reference)
