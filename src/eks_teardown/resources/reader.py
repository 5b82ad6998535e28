"""One read of AWS. Kinds share its listings, and each failure becomes a blind spot."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from eks_teardown.aws.calls import AWS_ERRORS, Aws, explain, is_passing, unless_gone
from eks_teardown.config import Config
from eks_teardown.documents.record import Record
from eks_teardown.model import CLUSTER, BlindSpot, Ref, Resource, Survey, split_ref
from eks_teardown.resources.inquiry import evidence_on
from eks_teardown.resources.kind import Kind
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kinds, kinds_in
from eks_teardown.resources.tag_index import tagged
from eks_teardown.tags.marks import Marks, Tags


class Reader(Lookup):
    def __init__(self, aws: Aws, config: Config, record: Record, marks: Marks | None = None) -> None:
        super().__init__(aws, config, record, marks)
        self._found: dict[str, list[Resource]] = {}
        self._blind_spots: list[BlindSpot] = []

    def afresh(self) -> "Reader":
        """Returns one that has read nothing yet."""
        return Reader(self.aws, self.config, self.record, self.marks)

    def survey(self, only: Iterable[str] | None = None) -> Survey:
        """`only` limits it to those kinds and what they need. The rest are unseen until a later survey."""
        self.read_kinds(kinds() if only is None else only)
        read = [name for name in (CLUSTER, *kinds()) if name in self._found]
        unread = [BlindSpot(name, "it has not been read") for name in kinds() if name not in read]
        resources = {resource.ref: resource for name in read for resource in self.of(name)}
        for parent in list(resources.values()):
            for part in parent.parts:
                if part in resources:
                    resources[part] = replace(resources[part], part_of=parent.ref)
            for part in parent.facts.get("scaffolding", ()):  # its stack speaks for it, unless it has a hold
                if part in resources and not self.marks.holds_in(resources[part].tags):
                    del resources[part]
        survey = Survey(resources, (*self.blind_spots, *unread), tuple(sorted(self.unasked)))
        for resource in list(resources.values()):
            # A VPC's default group, ACL and table cannot outlive it, though a listing can.
            if resource.part_of and resource.part_of == resource.vpc and survey.confirms_absent(resource.vpc):
                del resources[resource.ref]
        survey = replace(survey, names_unread=tuple(self.names_unread), elsewhere=tuple(self.elsewhere))
        if unread:
            return survey
        evidence = evidence_on(self, resources.values())
        standing = {
            reference: one for reference, one in resources.items() if reference not in evidence.deleted
        }
        return replace(survey, resources=standing, evidence=evidence)

    def knowing(self, survey: Survey) -> "Reader":
        """Answer for every kind from that survey, with no call."""
        for name in kinds():
            self.once(f"kind {name}", partial(list, (r for r in survey.resources.values() if r.kind == name)))
        return self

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
        return self.once(f"kind {name}", lambda: self._find(kinds()[name]))

    def _find(self, kind: Kind) -> list[Resource]:
        found = []
        try:
            for resource in kind.find(self):
                found.append(resource)
        except AWS_ERRORS as error:
            takers = kind.taken_by if self._may_hide_a_hold(kind, error) else ()
            shields = kinds_in(*kind.shields(self), *takers)
            self._blind_spots.append(BlindSpot(kind.name, explain(error), shields))
        self._found[kind.name] = found
        return found

    def _may_hide_a_hold(self, kind: Kind, error: Exception) -> bool:
        """Where a listing is denied, the tag index can still show that none of the kind has a hold."""
        if not kind.taken_by or is_passing(error) or not kind.in_tag_index:
            return True
        try:
            return any(kind.id_in(arn) for arn in self.held(kind.name.partition(":")[0]))
        except AWS_ERRORS:
            return True

    def held(self, service: str) -> dict[str, Tags]:
        listed = self.once(f"tagged in {service}", lambda: tagged(self.aws, None, service=service))
        return {arn: tags for arn, tags in listed.items() if self.marks.holds_in(tags)}

    @property
    def found(self) -> list[Resource]:
        """These are the resources of the kinds that have been read so far."""
        return [
            resource for name in sorted(self._found, key=_cluster_first) for resource in self._found[name]
        ]

    @property
    def blind_spots(self) -> list[BlindSpot]:
        return sorted(self._blind_spots, key=lambda spot: _cluster_first(spot.kind))

    @property
    def every_kind(self) -> list[Kind]:
        return list(kinds().values())

    def hints(self, region: str | None = None) -> dict[str, Tags]:
        where = region or self.aws.place.region
        return self.once(f"hints in {where}", lambda: self._hints_in(where))

    def _hints_in(self, region: str) -> dict[str, Tags]:
        found = (tagged(self.aws, key, value, region=region) for key, value in self.marks.pairs)
        return {arn: tags for one in found for arn, tags in one.items()}


def _cluster_first(kind: str) -> tuple[bool, str]:
    """This order does not depend on which thread finished first."""
    return kind != CLUSTER, kind


def reader_in(region: str, reader: Lookup) -> Reader:
    """Returns one that looks for the same marks in another region, where our cluster is not."""
    record = replace(reader.record, cluster=None)
    return Reader(reader.aws.in_region(region), reader.config, record, reader.marks)
