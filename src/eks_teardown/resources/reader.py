"""One read of AWS. Kinds share its listings, and each failure becomes a blind spot."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar, cast

from eks_teardown.aws.calls import AWS_ERRORS, Aws, explain, is_passing, unless_gone
from eks_teardown.config import Config
from eks_teardown.documents.record import Record
from eks_teardown.model import CLUSTER, STACK, BlindSpot, DataClass, Ref, Resource, Survey, ref, split_ref
from eks_teardown.resources.kind import Kind
from eks_teardown.resources.registry import kinds, kinds_in
from eks_teardown.resources.tag_index import tagged
from eks_teardown.resources.turns import Turns
from eks_teardown.tags.marks import Marks, Tags, marks_for

T = TypeVar("T")


class Reader:
    def __init__(self, aws: Aws, config: Config, record: Record, marks: Marks | None = None) -> None:
        self.aws = aws
        self.config = config
        self.record = record
        self.cluster = record.request.cluster
        self._marks = marks
        self._found: dict[str, list[Resource]] = {}
        self._finished: set[str] = set()
        self._blind_spots: list[BlindSpot] = []
        self._answers: dict[str, Any] = {}
        self._turns = Turns()
        self.unasked: list[str] = []
        self.for_cluster = False  # it serves a stage that comes before the sweep

    @property
    def marks(self) -> Marks:
        """The cluster's tags say which mark its root uses. If the record has no cluster, this reads it."""
        if self._marks is None:
            cluster = self.record.cluster or next(iter(self.of(CLUSTER)), None)
            self._marks = marks_for(
                self.cluster, self.config, cluster.tags if cluster else {}, self.record.request.tags
            )
        return self._marks

    def survey(self, only: Iterable[str] | None = None) -> Survey:
        """With `only`, just those kinds and what they need. The rest are unseen until a later survey."""
        self.read_kinds(kinds() if only is None else only)
        read = [name for name in (CLUSTER, *kinds()) if name in self._found]
        unread = [BlindSpot(name, "it has not been read") for name in kinds() if name not in read]
        resources = {resource.ref: resource for name in read for resource in self.of(name)}
        for parent in list(resources.values()):
            for part in parent.parts:
                if part in resources:
                    resources[part] = replace(resources[part], part_of=parent.ref)
        survey = Survey(resources, (*self.blind_spots, *unread), tuple(sorted(self.unasked)))
        for resource in list(resources.values()):
            # A VPC's default group, ACL and table cannot outlive it, though a listing can.
            if resource.part_of and resource.part_of == resource.vpc and survey.confirms_absent(resource.vpc):
                del resources[resource.ref]
        return survey

    def read_kinds(self, names: Iterable[str]) -> None:
        """The cluster goes first, so that nothing read before its going is judged after it."""
        self.of(CLUSTER)
        self.aws.side_by_side(self.of, names)

    def read(self, reference: Ref) -> Resource | None:
        kind, identifier = split_ref(reference)
        with unless_gone(kinds()[kind].not_found):
            return kinds()[kind].read(self, identifier)
        return None

    def of(self, name: str) -> list[Resource]:
        """What a kind found, as far as it got."""
        if name not in self._finished:
            with self._turns.at(("kind", name)):
                if name not in self._found:
                    self._find(kinds()[name], self._found.setdefault(name, []))
                    self._finished.add(name)
        return self._found[name]

    def _find(self, kind: Kind, found: list[Resource]) -> None:
        try:
            for resource in kind.find(self):
                found.append(resource)
        except AWS_ERRORS as error:
            takers = kind.taken_by if self._may_hide_a_hold(kind, error) else ()
            shields = kinds_in(*kind.shields(self), *takers)
            self._blind_spots.append(BlindSpot(kind.name, explain(error), shields))

    def _may_hide_a_hold(self, kind: Kind, error: Exception) -> bool:
        """Where a listing is denied, the tag index can still show that none of the kind has a hold."""
        if not kind.taken_by or is_passing(error) or not kind.in_tag_index:
            return True
        try:
            return any(kind.id_in(arn) for arn in self.held(kind.name.partition(":")[0]))
        except AWS_ERRORS:
            return True

    def held(self, service: str) -> dict[str, Tags]:
        """What the tag index lists of a service with a hold, however that is spelled."""
        listed = self.once(f"tagged in {service}", lambda: tagged(self.aws, None, service=service))
        return {arn: tags for arn, tags in listed.items() if self.marks.holds_in(tags)}

    @property
    def found(self) -> list[Resource]:
        """Of the kinds that have been read so far."""
        return [
            resource for name in sorted(self._found, key=_cluster_first) for resource in self._found[name]
        ]

    @property
    def blind_spots(self) -> list[BlindSpot]:
        return sorted(self._blind_spots, key=lambda spot: _cluster_first(spot.kind))

    @property
    def every_kind(self) -> list[Kind]:
        return list(kinds().values())

    @property
    def own_cluster(self) -> Resource | None:
        """The cluster as it is, or else as the record has it."""
        return next(iter(self.of(CLUSTER)), self.record.known_cluster)

    def items(self, service: str, operation: str, key: str, **params: Any) -> list[Any]:
        """A listing, fetched once however many kinds need it."""
        question = repr((service, operation, params))
        return self.once(question, lambda: self.aws.items(service, operation, key, **params))

    def once(self, question: str, ask: Callable[[], T]) -> T:
        with self._turns.at(question):
            if question not in self._answers:
                try:
                    self._answers[question] = ask()
                except AWS_ERRORS as error:
                    self._answers[question] = error
        if isinstance(answer := self._answers[question], Exception):
            raise answer
        return cast(T, answer)

    def hints(self, region: str | None = None) -> dict[str, Tags]:
        """ARNs that the tag index lists with the mark. It lags both ways: ask the owning service."""
        where = region or self.aws.place.region
        return self.once(f"hints in {where}", lambda: self._hints_in(where))

    def _hints_in(self, region: str) -> dict[str, Tags]:
        found = (tagged(self.aws, key, value, region=region) for key, value in self.marks.pairs)
        return {arn: tags for one in found for arn, tags in one.items()}

    def remembered(self, kind: str) -> set[str]:
        """Ids that the inventory, the Terraform state, the cluster itself or one of its stacks names."""
        # What we deleted and then saw absent needs no call of its own in every later read.
        entries = [entry for entry in self.record.entries.values() if entry.kind == kind]
        named = [e.ref for e in entries if e.spent or not (e.requested and e.gone)]
        named += self.record.request.managed
        named += (part for stack in self.of(STACK) for part in stack.parts)
        if cluster := self.own_cluster:
            named += [*cluster.uses, *cluster.relies_on]
        return {identifier for its_kind, identifier in map(split_ref, named) if its_kind == kind}

    def options_in_state(self, reference: Ref) -> dict[str, str] | None:
        """None if no given state lists the resource."""
        state = self.record.request.state
        return state.options.get(reference) if state else None

    def first_seen(self, reference: Ref, pin: str) -> datetime | None:
        entries = self.record.entries.items()
        return min(
            (e.first_seen for key, e in entries if key.startswith(f"{reference}#{pin}#")), default=None
        )

    def to_go(self, kind: str) -> set[str]:
        """Ids that the inventory has down for deletion, whether or not they have gone."""
        return {entry.id for entry in self.record.entries.values() if entry.kind == kind and entry.proof}

    def expects(self, kind: str, identifier: str, data_class: DataClass) -> bool:
        """Whether we were asked to delete it, so that a role which may not read it is at fault."""
        is_listed = ref(kind, identifier) in self.record.request.managed or identifier in self.to_go(kind)
        return is_listed or self.config.deletes(data_class)

    def is_declared(self, kind: str, identifier: str, tags: Tags) -> bool:
        return bool(self.marks.borne_by(tags)) or ref(kind, identifier) in self.record.request.managed

    def may_be_ours(self, resource: Resource) -> bool:
        """Whether a further call about it is worth making. The policy alone decides whose it is."""
        return bool(resource.claim) or self.is_declared(resource.kind, resource.id, resource.tags)


def _cluster_first(kind: str) -> tuple[bool, str]:
    """An order that does not depend on which thread finished first."""
    return kind != CLUSTER, kind
