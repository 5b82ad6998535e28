"""DNS records in a zone that is not the run's. One has no tags, so what it points at must tell."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import AWS_ERRORS, code_of, explain, is_denied, is_gone
from eks_teardown.documents.serial import short_digest
from eks_teardown.model import Ref, Resource, Takeover, ref, split_ref
from eks_teardown.resources import names
from eks_teardown.resources.acm import validation
from eks_teardown.resources.kind import Fence, Grant, Kind, Scope, TerraformType, Unique, aws_command
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.registry import kinds
from eks_teardown.resources.route53 import conflicts, external_dns
from eks_teardown.resources.route53.listed_zones import NO_SUCH_ZONE, zone_with_id
from eks_teardown.resources.route53.record_sets import (
    ONLY_DELETES,
    RecordSet,
    deleting,
    key_in_zone,
    sets_in,
    sets_named,
)
from eks_teardown.resources.route53.search import in_other_zones
from eks_teardown.resources.route53.targets import Targets
from eks_teardown.resources.route53.writers import Writer, writer_of
from eks_teardown.values.dns import fingerprint, mentions, plain_name, record_id
from eks_teardown.values.names import CLUSTER_NAME

_NO_PROOF = "nothing proves that it is the run's"
_MAY_STAND = (
    "it may have been made once for every run: the address repeats, and no state, owner record or history "
    "shows that this run wrote it"
)
_MOST_BY_HAND = 50  # in one command, which with their owner records must fit one batch


class DnsRecord(Kind):
    name = names.DNS_RECORD
    label = "DNS record"
    proof = "[all that it points at goes, or a state has its value](#dns), and only in `dns_zones`"
    is_global = True
    in_tag_index = False
    terraform = (
        TerraformType(
            "aws_route53_record",
            attributes=("zone_id", "fqdn", "type", "set_identifier"),
            options=("allow_overwrite",),
            dns=("records.*", "alias.*.name"),
            plan_name="name",
            plan_scope=Scope("zone_id", "aws_route53_zone", is_in_the_name=True),
            plan_overwrites="allow_overwrite",
            plan_settings=conflicts.SETTINGS,
        ),
    )
    unique = Unique.ID
    beside_cluster = True  # it goes before what it points at, which may be the cluster or a database
    busy = ("PriorRequestNotComplete",)
    not_found = (NO_SUCH_ZONE,)
    # Once these have gone, another machine could not tell that a record was the run's.
    may_use = (
        names.LOAD_BALANCER,
        names.CLASSIC_LOAD_BALANCER,
        names.ADDRESS,
        names.CERTIFICATE,
        names.HOSTED_ZONE,
    )
    reads = ("route53:GetHostedZone", "route53:ListHostedZones", "route53:ListResourceRecordSets")
    opt_in_reads = (
        Grant((validation.LIST,), ("*",), Fence.CODE, when=lambda config: bool(config.dns_zones)),
    )
    grants = (
        Grant(
            ("route53:ChangeResourceRecordSets",),
            ("route53:hostedzone/{zone}",),
            Fence.NAME,
            when=lambda config: bool(config.dns_zones),
            condition=ONLY_DELETES,
        ),
    )

    def find(self, reader: Lookup) -> Iterable[Resource]:
        if not CLUSTER_NAME.fullmatch(reader.cluster):
            return  # one read for many names has no run to point at
        targets = Targets(reader)
        look_in = partial(self._in_zone, reader, targets)
        found = in_other_zones(reader, targets, look_in)
        for zone in reader.config.dns_zones:
            try:
                found += look_in(zone)
            except AWS_ERRORS as error:
                if targets.of_the_run or reader.remembered(self.name):
                    raise
                reader.names_unread.append(
                    f"Did not look for dangling DNS records in {zone}: {explain(error)}"
                )
        yield from found
        for reference in sorted(reader.record.request.managed.keys() - {one.ref for one in found}):
            if split_ref(reference)[0] == self.name:
                yield from self._of_the_state(reader, targets, split_ref(reference)[1])

    def shields(self, reader: Lookup) -> tuple[str, ...]:
        return self.may_use if reader.config.dns_zones else ()

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        record = _with_id(reader, identifier)
        return _unless_shared(reader, record, self._describe(reader, record)) if record else None

    def delete(self, reader: Lookup, resource: Resource) -> None:
        zone, batch = resource.facts["zone"], deleting([resource.facts["set"]])
        reader.aws.call("route53", "change_resource_record_sets", HostedZoneId=zone, ChangeBatch=batch)

    def in_the_way(
        self, reader: Lookup, name: str, within: str, settings: Mapping[str, str]
    ) -> Iterator[Resource]:
        zone, name = within.rpartition("/")[2], plain_name(name)
        try:
            domain = plain_name(zone_with_id(reader, zone)["Name"])
            whole = name if f".{name}".endswith(f".{domain}") else f"{name}.{domain}".lstrip(".")
            records = sets_named(reader, zone, whole)
        except ClientError as error:
            unread = self._unreadable(reader, record_id(zone, name, settings.get("type", ""), ""), error)
            yield replace(unread, facts={"out_of_reach": f"we cannot read its zone: {code_of(error)}"})
            return
        for record in records:
            if conflicts.is_the_same_set(settings, record):
                yield self._describe(reader, record)
            elif conflicts.conflicts(settings, record):
                yield replace(self._describe(reader, record), facts={"zone": zone, "only_conflicts": True})

    def named_in_state(self, its_type: TerraformType, get: Callable[[str], str]) -> tuple[str, str]:
        parts = get("zone_id"), get("fqdn"), get("type")
        return record_id(*parts, get("set_identifier")) if all(parts) else "", ""

    def content_in_state(self, get: Callable[[str], str]) -> tuple[Ref, str]:
        key = key_in_zone(get("fqdn"), get("type"), get("set_identifier"))
        return ref(names.HOSTED_ZONE, get("zone_id")), key

    def _in_zone(self, reader: Lookup, targets: Targets, zone: str) -> list[Resource]:
        records, cluster = sets_in(reader, zone), reader.cluster
        apex = {(one.name, "NS") for one in records if one.type == "SOA"}
        pointing = (one for one in records if any(targets.of(one)) and (one.name, one.type) not in apex)
        found = {one: self._by_its_targets(reader, targets, one) for one in pointing}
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
                found[one] = replace(self._describe(reader, one), suspected=why, spared=_NO_PROOF, facts={})
        suspects = (one for one in records if one in found and found[one].suspected)
        dead = [one for one in suspects if _is_dead(one, targets)][:_MOST_BY_HAND]
        for text, its in (owners | _outlasting(reader, records)).items():
            if all(one in found for one in its):
                found |= {one: replace(found[one], controlled=True) for one in its}
                found[text] = self._of_an_owner(reader, text, its)
                dead += [text] * all(one in dead for one in its)
        command = _command(reader, zone, dead)
        return [
            replace(found[one], delete_command=command * (one in dead)) for one in records if one in found
        ]

    def _by_its_targets(self, reader: Lookup, targets: Targets, record: RecordSet) -> Resource:
        each = targets.of(record)
        points_at = tuple(dict.fromkeys(one for its in each for one in its))
        kind, identifier = split_ref(points_at[0])
        resource = replace(
            self._describe(reader, record),
            points_at=points_at,
            follows=tuple(one for one in points_at if one in targets.seen),
            follows_all=True,
            suspected=f"it points at the run's {kinds()[kind].label} {identifier}",
        )
        if not (all(each) or record.ref in reader.record.request.managed):
            why = "it also points at what is not the run's, so take only the run's values out of it"
            return replace(resource, spared=why, spared_by_choice=True, facts={})
        return _checked(reader, record, resource)

    def _of_an_owner(self, reader: Lookup, text: RecordSet, its: list[RecordSet]) -> Resource:
        leaders = tuple(one.ref for one in its)
        return replace(
            self._describe(reader, text),
            follows=leaders,
            follows_all=True,
            after=leaders,  # so that it stays with one that is repointed at the last moment
            controlled=True,
            holds_name=False,
            note="external-dns's owner record",
        )

    def _of_the_state(self, reader: Lookup, targets: Targets, identifier: str) -> Iterator[Resource]:
        try:
            record = _with_id(reader, identifier)
        except ClientError as error:
            yield self._unreadable(reader, identifier, error)
            return
        if record is None:
            return
        if any(targets.of(record)):
            yield self._by_its_targets(reader, targets, record)
        else:  # a later apply may have written the same value again
            yield _checked(
                reader, record, replace(self._describe(reader, record), takeover=Takeover.OVERWRITES)
            )

    def _describe(self, reader: Lookup, record: RecordSet) -> Resource:
        options, is_listed = reader.options_in_state(record.ref), record.zone in reader.config.dns_zones
        resource = self.resource(
            reader,
            record.id,
            {},
            unique_id=short_digest(json.dumps(record.item, sort_keys=True)),
            facts={"zone": record.zone, "set": record.item},
            spared="" if is_listed else f"its zone is not listed: add {record.zone} to dns_zones",
            spared_by_choice=not is_listed and options is None,
            remedy=_listing_command(reader, record.id),
        )
        is_overwritten = bool(options and options["allow_overwrite"] == "true")
        return replace(resource, is_global=False, holds_name=not is_overwritten)

    def _unreadable(self, reader: Lookup, identifier: str, error: ClientError) -> Resource:
        """The root may reach a zone of another account, through a role that we do not have."""
        if not (is_denied(error) or is_gone(error, self.not_found)):
            raise error
        remedy = _listing_command(reader, identifier)
        resource = self.resource(reader, identifier, {}, unreadable=explain(error), remedy=remedy)
        return replace(resource, is_global=False, holds_name=False)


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


def _with_id(reader: Lookup, identifier: str) -> RecordSet | None:
    zone, name, _ = identifier.split("/", 2)
    return next((one for one in sets_named(reader, zone, name) if one.id == identifier), None)


def _has_the_states_value(reader: Lookup, record: RecordSet) -> bool:
    state = reader.record.request.state
    recorded = set(state.dns.get(record.ref, ())) if state else set()
    return bool(recorded) and recorded == set(map(fingerprint, record.values))


def _checked(reader: Lookup, record: RecordSet, resource: Resource) -> Resource:
    if record.ref in reader.record.request.managed and not _has_the_states_value(reader, record):
        why = "its value is not the one in the state, so it may be someone else's"
        return replace(resource, spared=why, spared_by_choice=not resource.holds_name, facts={})
    try:
        return _unless_shared(reader, record, resource)
    except AWS_ERRORS as error:
        return replace(resource, spared=f"could not ask which certificates need it: {explain(error)}")


def _unless_shared(reader: Lookup, record: RecordSet, resource: Resource) -> Resource:
    domain = validation.domain_validated_by(record.name, record.type)
    if resource.spared or not domain:
        return resource
    known = (*resource.points_at, *reader.record.request.managed)
    ours = reader.to_go(names.CERTIFICATE) | {split_ref(one)[1] for one in known}
    other = validation.another_certificate_for(reader, domain, ours)
    return (
        replace(resource, spared=f"renewing {other} needs it too", spared_by_choice=True)
        if other
        else resource
    )


def _is_dead(record: RecordSet, targets: Targets) -> bool:
    """All that it pointed at has gone. Another certificate may still need a validation record."""
    each = targets.of(record)
    has_gone = all(its and targets.seen.keys().isdisjoint(its) for its in each) or targets.dangles(record)
    return has_gone and not validation.domain_validated_by(record.name, record.type)


def _command(reader: Lookup, zone: str, records: list[RecordSet]) -> str:
    """It deletes nothing if one of them has changed since."""
    batch = json.dumps(deleting(one.item for one in records), separators=(",", ":"))
    return aws_command(
        reader, "route53", "change-resource-record-sets", "--hosted-zone-id", zone, "--change-batch", batch
    )


def _listing_command(reader: Lookup, identifier: str) -> str:
    zone = identifier.partition("/")[0]
    return aws_command(reader, "route53", "list-resource-record-sets", "--hosted-zone-id", zone)
