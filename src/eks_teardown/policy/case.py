"""Everything that one decision rests on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from eks_teardown.config import Config
from eks_teardown.documents.record import Entry, Record, key_prefix
from eks_teardown.model import CLUSTER, Phase, Power, Ref, Resource, Survey, ref
from eks_teardown.policy.facts.state import StateProof
from eks_teardown.policy.finding import Finding
from eks_teardown.tags.marks import Marks, marks_for


@dataclass(frozen=True)
class Case:
    survey: Survey
    record: Record
    config: Config
    now: datetime
    unattended: bool  # otherwise an operator stands in for the scope, the mode and the mark
    # What has the mark although no run made it, once `decide` has worked that out.
    not_the_runs: Mapping[Ref, Finding] = field(default_factory=dict)

    @cached_property
    def marks(self) -> Marks:
        cluster = self.pinned or self.live
        return marks_for(self.name, self.config, cluster.tags if cluster else {}, self.record.request.tags)

    @cached_property
    def state(self) -> StateProof:
        return StateProof(self.record.request, self.survey, self.marks)

    @property
    def name(self) -> str:
        return self.record.request.cluster

    @property
    def cluster_ref(self) -> Ref:
        return ref(CLUSTER, self.name)

    @property
    def live(self) -> Resource | None:
        """Returns the cluster that has the name now."""
        return self.survey.resources.get(self.cluster_ref)

    @cached_property
    def neighbours(self) -> list[Resource]:
        """Returns other clusters, here and in other regions, and signs that one is being built there."""
        return [resource for resource in self.survey.resources.values() if resource.neighbour_in]

    @cached_property
    def neighbours_here(self) -> list[Resource]:
        return [other for other in self.neighbours if other.neighbour_in == self.record.place.region]

    @cached_property
    def twin(self) -> Resource | None:
        """Returns a cluster of the same name in another region."""
        return next((resource for resource in self.neighbours if resource.is_twin), None)

    @property
    def pinned(self) -> Resource | None:
        return self.record.cluster

    @property
    def attached(self) -> list[Resource]:
        """Returns what EKS lists under the cluster, such as its node groups."""
        return [one for one in self.survey.resources.values() if one.phase is Phase.ATTACHED]

    @property
    def max_runtime(self) -> timedelta:
        return self.config.max_runtime_of(self.name)

    @property
    def dry(self) -> bool:
        return self.record.request.dry_run or (self.unattended and self.config.mode is Power.OBSERVE)

    @property
    def may_finish(self) -> bool:
        """`observe` shows what `finish` would do."""
        return not self.unattended or self.config.mode is not Power.UNBLOCK

    @property
    def history_may_recover(self) -> bool:
        """It could not be read, and not for lack of the right."""
        return self.survey.evidence.is_unread and not self.survey.evidence.is_denied

    def run_of(self, resource: Resource) -> str | None:
        return self.marks.run_of(resource.tags)

    def hold_on(self, resource: Resource) -> str:
        return (
            self.marks.hold_on(resource.tags, self.now, self.born(resource))
            if self.marks.holds_in(resource.tags)
            else ""
        )

    @cached_property
    def cluster_hold(self) -> str:
        return self.hold_on(self.live) if self.live else ""

    def born(self, resource: Resource) -> datetime | None:
        """No time in its tags can be meant to be before this. A controller copies its run's tags for ever."""
        is_its_own_age = resource.created and not (resource.controlled or resource.part_of)
        return (
            resource.created
            if is_its_own_age
            else self._beginnings.get(self.run_of(resource), resource.created)
        )

    @cached_property
    def _beginnings(self) -> dict[str | None, datetime]:
        """Each run began with the first of its resources that AWS dates."""
        resources = (*self.survey.resources.values(), *filter(None, [self.pinned]))
        ours = (
            one
            for one in resources
            if not one.neighbour_in and (one.is_of_cluster or self.marks.borne_by(one.tags))
        )
        dated = sorted(((one.created, self.run_of(one) or "") for one in ours if one.created), reverse=True)
        return {run or None: created for created, run in dated}

    @cached_property
    def last_made(self) -> dict[str | None, datetime]:
        """Returns when each run last made a marked resource that is left, as AWS or history dates it."""
        made, last = self.survey.evidence.made, dict[str | None, datetime]()
        for one in self.survey.resources.values():
            born = one.created or (made[one.ref].time if one.ref in made else None)
            is_no_sign = one.controlled or one.spent or one.redated_by or one.neighbour_in
            if born and self.marks.borne_by(one.tags) and not (is_no_sign or one.ref in self.not_the_runs):
                last[self.run_of(one)] = max(born, last.get(self.run_of(one), born))
        return last

    @cached_property
    def networks(self) -> dict[Ref, list[Ref]]:
        """Returns each VPC's fixtures, with the VPC itself."""
        fixtures: dict[Ref, list[Ref]] = {}
        for one in self.survey.resources.values():
            fixtures.setdefault(one.vpc, []).extend([one.ref] * (one.fixture or one.ref == one.vpc))
        return fixtures

    def entry_of(self, resource: Resource) -> Entry | None:
        return self.record.entries.get(entry_key(resource, self.marks))

    def is_pinned(self, cluster: Resource) -> bool:
        """Returns True if it is the very same cluster, in the same run, with the same expiry."""
        pinned, marks = self.pinned, self.marks
        return (
            pinned is not None
            and pinned.pin == cluster.pin
            and self.run_of(pinned) == self.run_of(cluster)
            and marks.expiries_in(pinned.tags) == marks.expiries_in(cluster.tags)
        )


def entry_key(resource: Resource, marks: Marks) -> str:
    """A resource that another run has re-created or re-tagged counts as a new one."""
    return key_prefix(resource.ref, resource.pin) + (marks.run_of(resource.tags) or "")
