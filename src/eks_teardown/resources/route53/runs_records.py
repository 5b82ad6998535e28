"""Which of a zone's records are the run's, or may be. One has no tags, so what it points at must tell."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain

from eks_teardown.model import Resource, split_ref
from eks_teardown.resources import names
from eks_teardown.resources.acm import validation
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.route53 import external_dns
from eks_teardown.resources.route53.record_sets import RecordSet, command_to_delete, sets_in
from eks_teardown.resources.route53.sparing import unless_anothers
from eks_teardown.resources.route53.targets import Targets
from eks_teardown.resources.route53.writers import Writer, writer_of
from eks_teardown.values.dns import mentions

_NO_PROOF = "nothing proves that it is the run's"
_MAY_STAND = (
    "it may have been made once for every run: the address repeats, and no state, owner record or history "
    "shows that this run wrote it"
)
_MOST_BY_HAND = 50  # in one command, which with their owner records must fit one batch


@dataclass(frozen=True)
class RunsRecords:
    reader: Lookup
    targets: Targets
    describe: Callable[[RecordSet], Resource]

    def in_zone(self, zone: str) -> list[Resource]:
        reader, targets = self.reader, self.targets
        records, cluster = sets_in(reader, zone), reader.cluster
        apex = {(one.name, "NS") for one in records if one.type == "SOA"}
        pointing = (one for one in records if any(targets.of(one)) and (one.name, one.type) not in apex)
        found = {one: self.by_its_targets(one) for one in pointing}
        unknown = (one for one in records if not (one in found or one.ref in reader.record.request.managed))
        dangling = set(filter(targets.dangles, unknown))
        owners = external_dns.owner_records(records, {*found, *dangling}, cluster)
        for one in found.keys() - set(chain(*owners.values())):
            if targets.may_repeat(one) and all(targets.of(one)):  # else it stays, or a state lists it
                found[one] = _unless_standing(reader, one, found[one])
        for one in dangling:
            its_owners = [external_dns.owner_in(text) or "" for text, its in owners.items() if one in its]
            if why := _why_suspected(reader, one, its_owners):
                why += ", and it leads to nothing that we see"
                found[one] = replace(self.describe(one), suspected=why, spared=_NO_PROOF, facts={})
        suspects = (one for one in records if one in found and found[one].suspected)
        dead = [one for one in suspects if _is_dead(one, targets)][:_MOST_BY_HAND]
        for text, its in (owners | _outlasting(reader, records)).items():
            if all(one in found for one in its):
                found |= {one: replace(found[one], controlled=True) for one in its}
                found[text] = self._of_an_owner(text, its)
                dead += [text] * all(one in dead for one in its)
        command = command_to_delete(reader, zone, dead)
        return [
            replace(found[one], delete_command=command * (one in dead)) for one in records if one in found
        ]

    def by_its_targets(self, record: RecordSet) -> Resource:
        reader, targets = self.reader, self.targets
        each = targets.of(record)
        points_at = tuple(dict.fromkeys(one for its in each for one in its))
        kind, identifier = split_ref(points_at[0])
        resource = replace(
            self.describe(record),
            points_at=points_at,
            follows=tuple(one for one in points_at if one in targets.seen),
            follows_all=True,
            suspected=f"it points at the run's {kinds()[kind].label} {identifier}",
        )
        if not (all(each) or record.ref in reader.record.request.managed):
            why = "it also points at what is not the run's, so take only the run's values out of it"
            return replace(resource, spared=why, spared_by_choice=True, facts={})
        return unless_anothers(reader, record, resource)

    def _of_an_owner(self, text: RecordSet, its: list[RecordSet]) -> Resource:
        leaders = tuple(one.ref for one in its)
        return replace(
            self.describe(text),
            follows=leaders,
            follows_all=True,
            after=leaders,  # so that it stays with one that is repointed at the last moment
            controlled=True,
            holds_name=False,
            note="external-dns's owner record",
        )


def _unless_standing(reader: Lookup, record: RecordSet, resource: Resource) -> Resource:
    """Its target proves nothing. Where a state speaks for the root and nobody wrote it, it is no doubt."""
    request = reader.record.request
    if record.ref in request.managed or (writer := writer_of(reader, record)) is Writer.THE_JOB:
        return resource
    is_in_doubt = writer is not Writer.NOBODY or reader.history_gap or not request.managed
    suspected = resource.suspected if is_in_doubt else ""
    return replace(resource, spared=_MAY_STAND, spared_by_choice=True, suspected=suspected, facts={})


def _why_suspected(reader: Lookup, dangling: RecordSet, owners: list[str]) -> str:
    """Nearly every zone has an IP address that is not ours, so history is not asked about those."""
    if any(mentions(name, reader.cluster) for name in (dangling.name, *owners)):
        return "it or its external-dns is named after the cluster"
    is_its_creators = not dangling.is_to_an_ip and writer_of(reader, dangling) >= Writer.THE_SAME_KEY
    return "whoever created the cluster wrote it" if is_its_creators else ""


def _outlasting(reader: Lookup, records: list[RecordSet]) -> dict[RecordSet, list[RecordSet]]:
    """An owner record goes after its records, so by then only the inventory tells whose it was."""
    entries = (one for one in reader.record.entries.values() if one.kind == names.DNS_RECORD and not one.gone)
    leaders = {entry.ref: entry.leaders for entry in entries if entry.proof}
    return {
        text: [
            one for one in records if one.ref in leaders[text.ref] or external_dns.is_plainly_for(text, one)
        ]
        for text in records
        if text.ref in leaders and external_dns.owner_in(text) is not None
    }


def _is_dead(record: RecordSet, targets: Targets) -> bool:
    """All that it pointed at has gone. Another certificate may still need a validation record."""
    each = targets.of(record)
    has_gone = all(its and targets.seen.keys().isdisjoint(its) for its in each) or targets.dangles(record)
    return has_gone and not validation.domain_validated_by(record.name, record.type)
