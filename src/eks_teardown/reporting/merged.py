"""One report for several clusters: those of one root, or of one round."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from eks_teardown.documents.report import Action, Report, Row
from eks_teardown.model import Outcome, Ref
from eks_teardown.reporting.cost import joint_cost

_OUR_WORK = (Action.WOULD_DELETE, Action.DELETED, Action.SCHEDULED)
_BEST_FIRST = (
    *(Outcome.CLEAN, Outcome.NOT_FOUND, Outcome.UNBLOCKED, Outcome.PLANNED),
    *(Outcome.BLOCKED, Outcome.BAD_INPUT, Outcome.REFUSED),
)


def severity(outcome: Outcome) -> int:
    """Rank an ending, for every command that must say which of several was the worst."""
    return _BEST_FIRST.index(outcome)


def worst_first(reports: Iterable[Report]) -> list[Report]:
    return sorted(reports, key=lambda report: -severity(report.outcome))


def merged(endings: Sequence[Report], earlier: Sequence[Report] = ()) -> Report:
    """`endings` has each cluster's last report. The one that fared worst leads."""
    if len(endings) == 1 and not earlier:
        return endings[0]
    ordered = worst_first(endings)
    answers = {one.next_run_can_start for one in endings}
    rows: dict[tuple[Ref, str], Row] = {}
    done = [row for one in earlier for row in one.resources if row.action in _OUR_WORK]
    for row in (*done, *(row for one in endings for row in one.resources)):
        known = rows.get((row.ref, row.arn))
        if known is None or _weight(row) > _weight(known):
            rows[row.ref, row.arn] = row
    return replace(
        ordered[0],
        reason=_reasons(ordered),
        started=min((one.started for one in (*earlier, *endings) if one.started), default=None),
        is_cleared=ordered[0].is_cleared and all(one.leaves_nothing for one in endings),
        next_run_can_start=False if False in answers else None if None in answers else True,
        resources=list(rows.values()),
        nodegroup_issues=[issue for one in ordered for issue in one.nodegroup_issues],
        warnings=list(dict.fromkeys(warning for one in ordered for warning in one.warnings)),
        cost=joint_cost([*earlier, *endings], rows.values()),
        names=list(dict.fromkeys(name for one in ordered for name in one.names)),
    )


def with_lists_of(summary: Report, parts: Sequence[Report]) -> Report:
    """A round's own report only says how each cluster ended."""
    if not parts:
        return summary
    lists = merged(parts)
    return replace(
        summary,
        resources=lists.resources,
        nodegroup_issues=lists.nodegroup_issues,
        reminders=[reminder for part in parts for reminder in part.reminders],
        warnings=list(dict.fromkeys((*summary.warnings, *lists.warnings))),
        cost=lists.cost,
    )


def _reasons(reports: Sequence[Report]) -> str:
    """Where they differ, a blocked one says whose it is, as it counts only that cluster's resources."""
    by_reason = {one.reason: one for one in reports if one.reason}
    return " ".join(
        f"For {one.cluster.name}: {reason}"
        if len(by_reason) > 1 and one.outcome is Outcome.BLOCKED
        else reason
        for reason, one in by_reason.items()
    )


def _weight(row: Row) -> tuple[bool, bool]:
    """What one cluster's teardown keeps, another's may delete."""
    return row.action in _OUR_WORK, row.blocks_clean
