"""Everything that one decision rests on."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from eks_teardown.config import Config
from eks_teardown.marks import Marks
from eks_teardown.model import CLUSTER, Power, Ref, Resource, Survey, ref
from eks_teardown.policy.terraform_state import StateProof
from eks_teardown.record import Entry, Record


@dataclass(frozen=True)
class Case:
    survey: Survey
    record: Record
    config: Config
    now: datetime
    deployed: bool  # on the command line, the operator stands in for the scope, the mode and the mark

    @cached_property
    def marks(self) -> Marks:
        return self.record.request.marks(self.config.tags)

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
        """The cluster that bears the name now."""
        return self.survey.resources.get(self.cluster_ref)

    @cached_property
    def other_clusters(self) -> list[Resource]:
        return [t for t in self.survey.resources.values() if t.kind == CLUSTER and t.ref != self.cluster_ref]

    @cached_property
    def twin(self) -> Resource | None:
        """A cluster of the same name in another region."""
        return next((thing for thing in self.survey.resources.values() if thing.facts.get("twin")), None)

    @property
    def pinned(self) -> Resource | None:
        return self.record.cluster

    @property
    def dry(self) -> bool:
        return self.record.request.dry_run or (self.deployed and self.config.mode is Power.OBSERVE)

    @property
    def may_finish(self) -> bool:
        """`observe` shows what `finish` would do."""
        return not self.deployed or self.config.mode is not Power.UNBLOCK

    def run_of(self, thing: Resource) -> str | None:
        return self.marks.run_of(thing.tags)

    def hold_on(self, thing: Resource) -> str:
        return self.marks.hold_on(thing.tags, self.now)

    def entry_of(self, thing: Resource) -> Entry | None:
        return self.record.entries.get(entry_key(thing, self.marks))

    def is_pinned(self, cluster: Resource) -> bool:
        """The same incarnation, in the same run, with the same expiry."""
        pinned, keys = self.pinned, self.config.tags
        return (
            pinned is not None
            and pinned.pin == cluster.pin
            and all(pinned.tags.get(key) == cluster.tags.get(key) for key in (keys.run, keys.expires))
        )


def entry_key(thing: Resource, marks: Marks) -> str:
    """A thing that another run has re-created or re-tagged is another thing."""
    return f"{thing.ref}#{thing.pin}#{marks.run_of(thing.tags) or ''}"
