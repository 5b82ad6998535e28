"""The one answer to "is this run over?". Nothing outside the policy works that out again."""

from dataclasses import dataclass
from datetime import datetime

from eks_teardown.documents.request import Trigger
from eks_teardown.policy.facts.same_root import siblings_in
from eks_teardown.policy.facts.ties import of_another_run
from eks_teardown.policy.facts.triggers import covers, ready_at, trigger_in_words
from eks_teardown.policy.standings import Standings


@dataclass(frozen=True)
class RunStanding:
    # Why a standing cluster's own run is over or, with none, some run of its name. Grace may still last.
    why: str
    is_due: bool  # what some run of this name left may go now
    cluster_is_due: bool  # so may the cluster's own run
    ready_at: datetime | None  # when more will be due, once grace or a notice has passed
    unannounced: tuple[Trigger, ...]  # these end the cluster's run, and no notice has said so yet
    sibling_clusters: tuple[str, ...]  # the living clusters that its root also makes

    @property
    def is_over(self) -> bool:
        return bool(self.why)


def run_standing_of(standings: Standings) -> RunStanding:
    case, triggers = standings.facts.case, standings.facts.triggers
    return RunStanding(
        why=_why_over(standings),
        is_due=standings.some_run_is_over,
        cluster_is_due=bool(triggers.ending_cluster),
        ready_at=_next_due(standings),
        unannounced=tuple(triggers.unannounced),
        sibling_clusters=tuple(other.id for other in siblings_in(case)),
    )


def _why_over(standings: Standings) -> str:
    triggers = standings.facts.triggers
    if standings.facts.case.live:
        return next(map(trigger_in_words, triggers.of_cluster), "")
    ended = (f"{standings.findings[one.ref].reason}, going by the {one}" for one in standings.ended)
    return next(map(trigger_in_words, triggers.ready), "") or next(ended, "")


def _next_due(standings: Standings) -> datetime | None:
    """Returns when the next trigger that has something to finish may do so."""
    facts, case = standings.facts, standings.facts.case
    not_over = facts.graph.seen(r for r, finding in standings.findings.items() if not finding.is_over)
    left = [resource for resource in not_over if not resource.spent]
    if case.cluster_hold:
        left = [resource for resource in left if of_another_run(resource, case)]
    elif case.pinned and not facts.triggers.ending_cluster:
        left.append(case.pinned)
    useful = (t for t in facts.triggers.waiting if any(covers(t, resource, case) for resource in left))
    return min((ready_at(trigger, case) for trigger in useful), default=None)
