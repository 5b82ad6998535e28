"""The one answer to "is this run over?". Nothing outside the policy works that out again."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from eks_teardown.documents.request import Source, Trigger
from eks_teardown.model import Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.facts.life import signs_of
from eks_teardown.policy.facts.same_root import siblings_in
from eks_teardown.policy.facts.ties import of_another_run
from eks_teardown.policy.facts.triggers import covers, ready_at, trigger_in_words
from eks_teardown.policy.finding import Standing
from eks_teardown.policy.rules.in_use import Stay
from eks_teardown.policy.rules.signs import Sign
from eks_teardown.policy.rules.vetoes import not_in_the_way
from eks_teardown.policy.select import Selection
from eks_teardown.policy.standings import Standings


@dataclass(frozen=True)
class RunStanding:
    # Why a standing cluster's own run is over or, with none, some run of its name. Grace may still last.
    why: str
    is_due: bool  # what some run of this name left may go now
    cluster_is_due: bool  # so may the cluster's own run
    ready_at: datetime | None  # when more will be due, once grace or a notice has passed
    ending_cluster: tuple[Trigger, ...]  # these end the cluster's run, now or once their wait is over
    unannounced: tuple[Trigger, ...]  # these end the cluster's run, and no notice has said so yet
    sibling_clusters: tuple[str, ...]  # the living clusters that its root also makes
    cluster: Ref  # the one that stands, if any
    may_be_ours: frozenset[Ref]  # what has a proof, and is not known to be another's
    life: Sign | None  # but for which the cluster's run would be over
    ended: frozenset[Ref] = frozenset()  # what goes, or is reported as left behind, as its run is over
    pending: frozenset[Ref] = frozenset()  # what has the mark and no hold, and has not ended
    # What a person's word would also take, though its run may be at work. Each has its run tag.
    of_open_runs: Mapping[Ref, str | None] = field(default_factory=dict)
    unsure_without_history: frozenset[Ref] = frozenset()  # what `check --clear` only names

    @property
    def is_over(self) -> bool:
        return bool(self.why)

    @property
    def life_in_words(self) -> str:
        """Returns the sentence that follows one which says that the run is not over."""
        return f" It shows life: {self.life.words}." if self.life else ""

    def is_over_for(self, resources: Collection[Resource]) -> bool:
        """Judges the run that made these. A standing cluster speaks for it. Given none, any run counts."""
        references = {resource.ref for resource in resources}
        if self.cluster in references:
            return self.is_over
        return not references & self.pending and bool(references & self.ended if references else self.ended)


def run_standing_of(standings: Standings) -> RunStanding:
    case, triggers = standings.facts.case, standings.facts.triggers
    return RunStanding(
        why=_why_over(standings),
        is_due=standings.some_run_is_over,
        cluster_is_due=bool(triggers.ending_cluster),
        ready_at=_next_due(standings),
        ending_cluster=tuple(triggers.of_cluster),
        unannounced=tuple(triggers.unannounced),
        sibling_clusters=tuple(other.id for other in siblings_in(case)),
        cluster=case.live.ref if case.live else "",
        may_be_ours=frozenset(
            r for r, one in standings.findings.items() if one.standing is not Standing.OTHERS
        ),
        unsure_without_history=frozenset(standings.kept_by(not_in_the_way)),
        life=None
        if triggers.of_cluster
        else _longest_sign(case, any(t.source is Source.LOCK for t in triggers.deferred)),
    )


def with_each_resource(run: RunStanding, selection: Selection, stays: Mapping[Ref, Stay]) -> RunStanding:
    """Adds which resources have ended. What stays harmlessly, as the default VPC does, speaks for no run."""
    case, facts = selection.case, selection.standings.facts
    harmless = {reference for reference, stay in stays.items() if not stay.blocks_clean}
    over = {r for r, finding in selection.standings.findings.items() if finding.is_over} - harmless
    ended = (over | selection.reasons.keys()) - harmless if run.is_due else set()
    ended_runs = {case.run_of(one) for one in facts.graph.seen(over) if not one.spent}
    of_runs = (one for one in case.survey.resources.values() if one.ref not in case.not_the_runs)
    rest = [one for one in of_runs if not (one.ref in ended or case.hold_on(one))]
    at_work = (one for one in rest if one.ref in facts.proofs and _may_be_at_work(one, ended_runs, case))
    return replace(
        run,
        ended=frozenset(ended),
        pending=frozenset(one.ref for one in rest if case.marks.borne_by(one.tags)),
        of_open_runs={one.ref: case.run_of(one) for one in at_work},
    )


def _may_be_at_work(resource: Resource, ended_runs: Collection[str | None], case: Case) -> bool:
    if resource.spent or resource.spared or case.config.accepts(resource):
        return False
    if case.marks.expiries_in(resource.tags):
        return True
    run = case.run_of(resource)  # with none, only its own date tells it from the ended run's
    return run not in ended_runs if run else bool(resource.created and case.marks.borne_by(resource.tags))


def _why_over(standings: Standings) -> str:
    triggers = standings.facts.triggers
    if standings.facts.case.live:
        return next(map(trigger_in_words, triggers.of_cluster), "")
    ended = (f"{standings.findings[one.ref].reason}, going by the {one}" for one in standings.ended)
    return next(map(trigger_in_words, triggers.ready), "") or next(ended, "")


def _longest_sign(case: Case, is_locked: bool) -> Sign | None:
    signs = signs_of(case.run_of(case.live), case) if case.live else []
    only_put_off = is_locked or bool(case.live and case.marks.expiries_in(case.live.tags))
    lasting = (sign for sign in signs if case.now < sign.until)
    return max(lasting, key=lambda sign: (only_put_off and sign.only_defers, sign.until), default=None)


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
