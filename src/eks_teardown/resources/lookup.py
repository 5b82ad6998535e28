"""What a kind may ask while it reads. This knows no kind: `Reader` does, and gives the answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

from eks_teardown.aws.calls import Aws
from eks_teardown.aws.history import Question
from eks_teardown.config import Config
from eks_teardown.documents.record import Record, key_prefix
from eks_teardown.evidence import Event
from eks_teardown.model import CLUSTER, STACK, BlindSpot, Elsewhere, Ref, Resource, ids_among, ref
from eks_teardown.resources.answers import Answers
from eks_teardown.resources.recall import Recall
from eks_teardown.tags.marks import Marks, Tags, marks_for

T = TypeVar("T")


class Lookup(ABC):
    asks_every_region = False  # about each of its clusters, whatever the setting `regions` lists

    def __init__(self, aws: Aws, config: Config, record: Record, marks: Marks | None) -> None:
        self.aws = aws
        self.config = config
        self.record = record
        self.cluster = record.request.cluster
        self.unasked: list[str] = []
        self.elsewhere: list[Elsewhere] = []
        self.names_unread: list[str] = []
        self.for_cluster = False  # it serves a stage that comes before the sweep
        self._marks = marks
        self._recall = Recall(aws, record, (config.tags.mark, config.tags.run))
        self._answers = Answers()

    @abstractmethod
    def of(self, name: str) -> list[Resource]:
        """Returns what a kind found, as far as it got. Kinds must not ask for each other in a circle."""

    @abstractmethod
    def read(self, reference: Ref) -> Resource | None:
        """Reads one resource afresh. None means that it has gone."""

    @property
    @abstractmethod
    def blind_spots(self) -> list[BlindSpot]: ...

    @abstractmethod
    def hints(self, region: str | None = None) -> dict[str, Tags]:
        """Returns the ARNs that the tag index lists with the mark. It lags: ask the owning service."""

    @abstractmethod
    def held(self, service: str) -> dict[str, Tags]:
        """Returns what the tag index lists of a service with a hold, however that is spelled."""

    def once(self, question: str, ask: Callable[[], T]) -> T:
        """The first thread asks, and the others take its answer or its failure."""
        return self._answers.to(question, ask)

    def ours(self, kind: str) -> list[Resource]:
        """Returns what a kind found that may be the run's."""
        return [resource for resource in self.of(kind) if self.may_be_ours(resource)]

    def blind_spot_of(self, kind: str) -> BlindSpot | None:
        """Returns None if the kind's search worked, or has not been made yet."""
        return next((spot for spot in self.blind_spots if spot.kind == kind), None)

    def read_once(self, reference: Ref) -> Resource | None:
        return self.once(f"read {reference}", lambda: self.read(reference))

    @property
    def marks(self) -> Marks:
        """The cluster's tags say which mark its root uses. If the record has no cluster, this reads it."""
        if self._marks is None:
            cluster = self.record.cluster or next(iter(self.of(CLUSTER)), None)
            self._marks = marks_for(
                self.cluster, self.config, cluster.tags if cluster else {}, self.record.request.tags
            )
        return self._marks

    @property
    def own_cluster(self) -> Resource | None:
        """Returns the cluster as it is, or else as the record has it."""
        return next(iter(self.of(CLUSTER)), self.record.known_cluster)

    @property
    def now(self) -> datetime:
        return self.aws.clock.now()

    def recall(self, question: Question) -> list[Event]:
        """Returns history's successful calls, the newest first. If history fails, the report says so."""
        return self.once(f"recall {question}", lambda: self._recall.answer(question).events)

    @property
    def history_gap(self) -> str:
        """Returns why history could not answer all that this read has asked so far."""
        return self._recall.gap

    @property
    def history_has_failed(self) -> bool:
        return self._recall.has_failed

    def items(self, service: str, operation: str, key: str, **params: Any) -> list[Any]:
        """Returns a listing, which is fetched once however many kinds need it."""
        question = repr((service, operation, params))
        return self.once(question, lambda: self.aws.items(service, operation, key, **params))

    def remembered(self, kind: str) -> set[str]:
        """Returns the ids that the inventory, a state, the cluster itself or one of its stacks names."""
        # What we deleted and then saw absent needs no call of its own in every later read.
        entries = [entry for entry in self.record.entries.values() if entry.kind == kind]
        named = [e.ref for e in entries if e.spent or not (e.requested and e.gone)]
        named += (*self.record.request.managed, *self.record.request.adoptable)
        named += (part for stack in self.of(STACK) for part in stack.parts)
        if cluster := self.own_cluster:
            named += [*cluster.uses, *cluster.relies_on]
        return set(ids_among(kind, named))

    def in_state(self, kind: str) -> set[str]:
        """Returns the ids that a given state lists."""
        return set(ids_among(kind, self.record.request.managed))

    def options_in_state(self, reference: Ref) -> dict[str, str] | None:
        """None means that no given state lists the resource."""
        state = self.record.request.state
        return state.options.get(reference) if state else None

    def first_seen(self, reference: Ref, pin: str) -> datetime | None:
        entries = self.record.entries.items()
        return min(
            (e.first_seen for key, e in entries if key.startswith(key_prefix(reference, pin))), default=None
        )

    def created_as_noted(self, reference: Ref) -> datetime | None:
        """The inventory dates what cannot be read now, which would otherwise pass for a namesake."""
        seen = (entry for entry in self.record.entries.values() if entry.ref == reference and not entry.gone)
        return next((entry.created for entry in seen), None)

    def to_go(self, kind: str) -> set[str]:
        """Returns ids that the inventory has down for deletion, whether or not they have gone."""
        return {entry.id for entry in self.record.entries.values() if entry.kind == kind and entry.proof}

    def tags_on(self, reference: Ref, tags: Tags) -> Tags:
        """Returns the tags that AWS gave. `adopt` overrides this, to read what would follow from a mark."""
        return tags

    def is_declared(self, kind: str, identifier: str, tags: Tags) -> bool:
        reference = ref(kind, identifier)
        is_marked = self.marks.borne_by(self.tags_on(reference, tags))
        return bool(is_marked) or reference in self.record.request.managed

    def may_be_ours(self, resource: Resource) -> bool:
        """Says whether a further call about it is worth making. The policy alone decides whose it is."""
        return bool(resource.claim) or self.is_declared(resource.kind, resource.id, resource.tags)
