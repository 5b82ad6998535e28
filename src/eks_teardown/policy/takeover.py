"""Some creates take over what has the name, and leave its tags and age as they were."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from eks_teardown.model import Ref, Resource, Takeover
from eks_teardown.policy.case import Case
from eks_teardown.policy.finding import Standing
from eks_teardown.policy.in_use import Stay
from eks_teardown.policy.is_over import Coverage
from eks_teardown.policy.ownership import conflict_on, is_declared


def taken_over(thing: Resource, case: Case, coverage: Coverage, selected: Collection[Ref]) -> Stay | None:
    """What can be taken over cannot collide with its taker, so it does not spoil the outcome."""
    if thing.takeover is Takeover.NONE or thing.in_stack:
        return None
    things = case.survey.resources
    for fed in thing.feeds:
        if fed in things and fed not in selected:
            reason = (
                f"it feeds the {things[fed]}, which is not this run's, so another may have overwritten it"
            )
            return Stay(reason, spoils=False, held_by=fed)
        if fed not in things and not case.survey.confirms_absent(fed):
            return Stay(f"could not check whose the {fed} is that it feeds")
    for run, sign in _later_runs(case, coverage).items():
        if thing.takeover is Takeover.OVERWRITES or run == case.run_of(thing):
            reason = f"a later run may have taken it over: the {sign} is not known to be over"
            return Stay(reason, spoils=False, held_by=sign.ref)
    return None


def made_again(thing: Resource, case: Case, coverage: Coverage) -> Stay | None:
    """With no time or id to identify it by, it may have gone and been made again between two of our reads."""
    entry, vpc = case.entry_of(thing), coverage.findings.get(thing.vpc)
    if not (thing.reusable_id and entry) or thing.pin or (vpc and vpc.standing is Standing.OVER):
        return None
    sign = _later_runs(case, coverage).get(case.run_of(thing))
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
        thing = case.survey.resources[reference]
        if finding.standing is Standing.OVER:
            ours.append(None if thing.spent else thing.created)
        elif _shows_a_run(thing, case, coverage):
            runs[case.run_of(thing)].append(thing)
    began = min(filter(None, ours), default=None)

    def is_later(things: list[Resource]) -> bool:
        newest = max(filter(None, (thing.created for thing in things)), default=None)
        return any(thing.is_of_cluster for thing in things) or not (newest and began and newest < began)

    return {run: things[0] for run, things in runs.items() if is_later(things)}


def _shows_a_run(thing: Resource, case: Case, coverage: Coverage) -> bool:
    if thing.ref == case.cluster_ref:
        return True
    is_a_strangers = conflict_on(thing, case) or coverage.shared_mark.doubt_about(thing)
    return is_declared(thing, case) and not (thing.controlled or thing.spent or is_a_strangers)
