"""The one report of `check --clear`: the check's answer, with what went before it."""

from collections.abc import Sequence
from dataclasses import replace

from eks_teardown.documents.report import Report
from eks_teardown.model import Outcome
from eks_teardown.policy.plan import Plan
from eks_teardown.policy.verdict.outcome import Verdict, verdict_of
from eks_teardown.reporting.build import BARRED
from eks_teardown.reporting.merged import merged
from eks_teardown.reporting.sections import section_key, went_before
from eks_teardown.reporting.standing import remains
from eks_teardown.reporting.text import counted

_MOST_TO_NAME = 5


def teardown_in(turns: Sequence[Report]) -> Report:
    """The last turn speaks for the root, unless another cluster's own last one was cut short."""
    endings = {one.cluster.name: one for one in turns}
    *others, last = endings.values()
    is_whole = last.outcome is Outcome.CLEAN or last.is_cleared
    leading = [last] if is_whole else [*others, last]
    return merged(leading, [one for one in turns if not any(one is lead for lead in leading)])


def after_clearing(checked: Report, turns: Sequence[Report], warnings: Sequence[str]) -> Report:
    if not turns:
        return replace(checked, warnings=[*checked.warnings, *warnings])
    teardown = teardown_in(turns)
    deleted = (row for row in teardown.resources if section_key(row) == "deleted")
    went = sum(not went_before(row, turns[0].started) for row in deleted)
    reason = f"{checked.reason} First we cleared {counted(went, 'resource')}." if went else checked.reason
    is_plain = not teardown.outcome.exit_code or (checked.outcome.exit_code and _is_in_its_list(teardown))
    told = [] if is_plain else [f"Clearing ended {teardown.outcome}: {teardown.reason}"]
    checked = with_way_past(checked, teardown)
    still_true = (one for one in teardown.warnings if not one.startswith(BARRED))  # we have outwaited that
    # The teardown knows better why something stays. The check knows whether it is still there.
    holding = {row.ref for row in checked.resources if row.blocks_clean}
    rows = [
        replace(row, blocks_clean=True) if row.ref in holding and not row.gone else row
        for row in teardown.resources
    ]
    explained = {row.ref for row in rows if not row.gone}
    return replace(
        checked,
        cluster=checked.cluster
        if checked.cluster.created
        else replace(teardown.cluster, name=checked.cluster.name),
        reason=reason,
        resources=[*rows, *(row for row in checked.resources if row.ref not in explained)],
        warnings=list(dict.fromkeys((*checked.warnings, *still_true, *told, *warnings))),
        nodegroup_issues=teardown.nodegroup_issues,
        reminders=teardown.reminders,
        cost=teardown.cost,
        triggers=teardown.triggers,
        execution=teardown.execution,
        started=turns[0].started,
        timeline=[moment for one in turns for moment in one.timeline],
    )


def _is_in_its_list(teardown: Report) -> bool:
    """Tells whether the cause is one that "Remains" gives. A timeout is not."""
    causes = (row.reason.rstrip(".") for row in teardown.resources if remains(row))
    return any(teardown.reason.endswith(f" stays: {cause}.") for cause in causes)


def with_way_past(checked: Report, ending: Report | Verdict) -> Report:
    """A clearing knows what is in the way, and the check only that a name is taken."""
    if not (checked.outcome.exit_code and ending.outcome is Outcome.BLOCKED and ending.next_command):
        return checked
    return replace(checked, next_command=ending.next_command, next_once=ending.next_once)


def why_left(plan: Plan) -> list[str]:
    """For a plan that has nothing to do, and so gets no report of its own."""
    resources = [plan.case.survey.resources[one] for one in sorted(plan.run.unsure_without_history)]
    if not resources:
        verdict = verdict_of(plan)
        return [f"Not all could be cleared. {verdict.reason}"] * (verdict.outcome is Outcome.BLOCKED)
    first = sorted(resources, key=lambda one: (-one.hourly_cost, one.ref != one.vpc))[:_MOST_TO_NAME]
    more = f" and {len(resources) - len(first)} more" * (len(resources) > len(first))
    named = f"{', '.join(f'the {one}' for one in first)}{more}"
    why = f"history could not be read ({plan.case.survey.evidence.gap})"
    return [f"A run seems to have left {named}. It stays, as the next apply may build on it and {why}."]
