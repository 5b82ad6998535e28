"""Some creates take over what has the name, and leave its tags and age as they were."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from eks_teardown.model import Ref, Resource, Takeover
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.proof import conflict_on, is_declared
from eks_teardown.policy.finding import Standing
from eks_teardown.policy.is_over import Coverage
from eks_teardown.policy.rules.in_use import Stay


def taken_over(resource: Resource, case: Case, coverage: Coverage, selected: Collection[Ref]) -> Stay | None:
    """What can be taken over cannot collide with its taker, so it does not spoil the outcome."""
    if resource.takeover is Takeover.NONE or resource.in_stack:
        return None
    resources = case.survey.resources
    for fed in resource.feeds:
        if fed in resources and fed not in selected:
            reason = (
                f"it feeds the {resources[fed]}, which is not this run's, so another may have overwritten it"
            )
            return Stay(reason, blocks_clean=False, held_by=fed)
        if fed not in resources and not case.survey.confirms_absent(fed):
            return Stay(f"could not check whose the {fed} is that it feeds")
    for run, sign in _later_runs(case, coverage).items():
        if resource.takeover is Takeover.OVERWRITES or run == case.run_of(resource):
            reason = f"a later run may have taken it over: the {sign} is not known to be over"
            return Stay(reason, blocks_clean=False, held_by=sign.ref)
    return None


def made_again(resource: Resource, case: Case, coverage: Coverage) -> Stay | None:
    """With no time or id to identify it by, it may have gone and been made again between two of our reads."""
    entry, vpc = case.entry_of(resource), coverage.findings.get(resource.vpc)
    if not (resource.reusable_id and entry) or resource.pin or (vpc and vpc.standing is Standing.OVER):
        return None
    sign = _later_runs(case, coverage).get(case.run_of(resource))
    if sign and (seen := case.entry_of(sign)) and seen.look > entry.look:
        return Stay(
            f"nothing dates it, and the run that made the {sign} may have made it again", held_by=sign.ref
        )
    return None


def _later_runs(case: Case, coverage: Coverage) -> dict[str | None, Resource]:
    """Each run that is not over, with one of its resources, unless it made them all before ours began."""
    runs: dict[str | None, list[Resource]] = defaultdict(list)
    ours: list[datetime | None] = [entry.created for entry in case.record.entries.values() if entry.proof]
    for reference, finding in coverage.findings.items():
        resource = case.survey.resources[reference]
        if finding.standing is Standing.OVER:
            ours.append(None if resource.spent else resource.created)
        elif _shows_a_run(resource, case, coverage):
            runs[case.run_of(resource)].append(resource)
    began = min(filter(None, ours), default=None)

    def is_later(resources: list[Resource]) -> bool:
        newest = max(filter(None, (resource.created for resource in resources)), default=None)
        return any(resource.is_of_cluster for resource in resources) or not (
            newest and began and newest < began
        )

    return {run: resources[0] for run, resources in runs.items() if is_later(resources)}


def _shows_a_run(resource: Resource, case: Case, coverage: Coverage) -> bool:
    if resource.ref == case.cluster_ref:
        return True
    is_a_strangers = conflict_on(resource, case) or coverage.shared_mark.doubt_about(resource)
    return is_declared(resource, case) and not (resource.controlled or resource.spent or is_a_strangers)
