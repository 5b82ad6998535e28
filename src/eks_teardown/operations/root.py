"""The one way to clear the several clusters of one root."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from eks_teardown.documents.report import Report
from eks_teardown.model import Outcome
from eks_teardown.operations.runner import Runner
from eks_teardown.policy.plan import Plan
from eks_teardown.reporting.merged import merged
from eks_teardown.values.names import ClusterName


@dataclass(frozen=True)
class Member:
    """One cluster of the root. Each function is asked just before a turn, and passes it with None."""

    named: ClusterName
    runner: Runner
    plan: Callable[[list[ClusterName]], Plan | None]  # is given the root's clusters that have gone
    plan_again: Callable[[Plan], Plan | None] = lambda _first: None  # is given the plan of its first turn


@dataclass
class Cleared:
    turns: dict[ClusterName, list[Report]] = field(default_factory=dict)  # of each member that had one
    was_interrupted: bool = False  # then no later turn began

    @property
    def endings(self) -> list[Report]:
        return [reports[-1] for reports in self.turns.values()]

    @property
    def report(self) -> Report:
        return merged(self.endings, [report for reports in self.turns.values() for report in reports[:-1]])


def clear_root(members: Sequence[Member], side_by_side: bool = False) -> Cleared:
    """What the clusters share goes with the last. Then the others try again for what a later one was using.

    With `side_by_side`, all but the last go at once. They must then have the same runner.
    """
    groups = [members[:-1], members[-1:]] if side_by_side else [[member] for member in members]
    cleared = Cleared()
    try:
        _take_all(groups, cleared)
    except KeyboardInterrupt:  # in a read between two turns
        if not cleared.turns:
            raise
        cleared.was_interrupted = True
    return cleared


def _take_all(groups: Sequence[Sequence[Member]], cleared: Cleared) -> None:
    gone: list[ClusterName] = []
    taken: list[list[tuple[Member, Plan]]] = []
    for group in groups:
        turns = [(member, plan) for member in group if (plan := member.plan(list(gone)))]
        _take(turns, cleared)
        if cleared.was_interrupted:
            return
        gone += [member.named for member, plan in turns if _has_gone(member, plan)]
        taken += [turns] if turns else []
    for turns in taken[:-1]:
        blocked = (
            (member, plan)
            for member, plan in turns
            if member.named in gone and cleared.turns[member.named][-1].outcome is Outcome.BLOCKED
        )
        _take([(member, again) for member, plan in blocked if (again := member.plan_again(plan))], cleared)
        if cleared.was_interrupted:
            return


def _take(turns: Sequence[tuple[Member, Plan]], cleared: Cleared) -> None:
    if not turns:
        return
    runner = turns[0][0].runner
    for (member, _), report in zip(turns, runner.carry_out([plan for _, plan in turns]), strict=True):
        cleared.turns.setdefault(member.named, []).append(report)
    cleared.was_interrupted = runner.was_interrupted


def _has_gone(member: Member, plan: Plan) -> bool:
    """If the next run has taken the name, its cluster may use what is shared."""
    record = member.runner.saved(plan)
    is_absent = record.cluster_gone or plan.case.survey.confirms_absent(plan.case.cluster_ref)
    return bool(is_absent) and not (plan.refusal or record.succeeded)
