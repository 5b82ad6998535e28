"""What the next apply would collide with. `check`, the report, `scan` and the schedule all ask `names_in`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from eks_teardown.documents.record import Entry
from eks_teardown.model import CLUSTER, OTHER_REGIONS, BlindSpot, Ref, Resource
from eks_teardown.policy.case import Case
from eks_teardown.policy.names.judge import Collision, Judge


@dataclass(frozen=True)
class Holder:
    resource: Resource
    why: str  # its name is one of the run's or, if it does not collide, why not
    run: str | None


@dataclass(frozen=True)
class Names:
    case: Case
    holders: list[Holder]  # the next apply collides with these
    doubtful: list[Holder] = field(default_factory=list)  # it may, and we cannot tell
    harmless: list[Holder] = field(default_factory=list)  # the run's, under a name that will not be asked for
    gaps: list[str] = field(default_factory=list)  # sentences on names that we do not know of

    @property
    def blind_spots(self) -> list[BlindSpot]:
        """Other regions only ever excuse a holder, so a failed read there hides no collision."""
        return [spot for spot in self.case.survey.blind_spots if spot.kind != OTHER_REGIONS]

    @property
    def are_free(self) -> bool:
        """Nothing is known to collide, and every read worked. A doubt is only a warning."""
        return not (self.holders or self.blind_spots or names_barred(self.case))

    @property
    def next_run_can_start(self) -> bool | None:
        if self.holders or names_barred(self.case):
            return False
        return None if self.blind_spots or self.doubtful or self.gaps else True

    @property
    def of_the_leading_run(self) -> list[Resource]:
        return [holder.resource for holder in of_the_leading_run(self.holders, self.case)]

    @property
    def may_be_a_twins(self) -> list[Holder]:
        """IAM is global, so a namesake in another region has roles with this same mark."""
        managed = self.case.record.request.managed
        resources = [] if self.case.live else self.holders
        return [h for h in resources if h.resource.is_global and h.resource.ref not in managed]


def names_in(case: Case) -> Names:
    judge = Judge(case)
    found: dict[Collision, list[Holder]] = {answer: [] for answer in Collision}
    for resource in case.survey.resources.values():
        if judged := judge.of(resource):
            found[judged[0]].append(Holder(resource, judged[1], judge.run_of(resource)))
    return Names(
        case,
        found[Collision.CERTAIN],
        found[Collision.POSSIBLE],
        found[Collision.IMPOSSIBLE],
        list(judge.gaps()),
    )


def names_after(whole: Case, part: Case) -> Names:
    """Judge a cheap read by what a whole one has shown to be no run's, and by history."""
    survey = replace(part.survey, evidence=whole.survey.evidence)
    return names_in(replace(part, survey=survey, not_the_runs=whole.not_the_runs))


def of_the_leading_run(holders: list[Holder], case: Case) -> list[Holder]:
    """Pick the holder that a report speaks of, and after it the others of its run."""
    ranked = sorted(
        holders, key=lambda h: (h.resource.ref != case.cluster_ref, h.resource.kind != CLUSTER, not h.run)
    )
    return [holder for holder in ranked if holder.run == ranked[0].run]


def names_barred(case: Case) -> dict[Ref, datetime]:
    return bars_on(case.record.entries.values(), case.now)


def bars_on(entries: Iterable[Entry], now: datetime) -> dict[Ref, datetime]:
    """Find what has gone, but whose name AWS does not take again yet, and until when."""
    ends = {
        e.ref: (e.went_at_once or e.gone) + timedelta(seconds=e.free_after)
        for e in entries
        if e.gone and e.free_after
    }
    return {reference: end for reference, end in ends.items() if end > now}


def collides(resource: Resource, case: Case) -> bool:
    judged = Judge(case).of(resource)
    return judged is not None and judged[0] is Collision.CERTAIN
