"""DNS records in a zone that is not the run's. `runs_records.py` says which of them are the run's."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import AWS_ERRORS, code_of, explain, is_denied, is_gone
from eks_teardown.config import Config
from eks_teardown.documents.serial import short_digest
from eks_teardown.model import Ref, Resource, Takeover, ref
from eks_teardown.resources import names
from eks_teardown.resources.acm import validation
from eks_teardown.resources.kind import Fence, Grant, Item, Kind, Scope, TerraformType, Unique
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.route53 import conflicts
from eks_teardown.resources.route53.listed_zones import NO_SUCH_ZONE, zone_with_id
from eks_teardown.resources.route53.record_sets import (
    ONLY_DELETES,
    RecordSet,
    command_to_list,
    delete_sets,
    key_in_zone,
    sets_named,
)
from eks_teardown.resources.route53.runs_records import RunsRecords
from eks_teardown.resources.route53.search import in_other_zones
from eks_teardown.resources.route53.sparing import unless_anothers, unless_shared
from eks_teardown.resources.route53.targets import Targets
from eks_teardown.values.dns import plain_name, record_id
from eks_teardown.values.names import CLUSTER_NAME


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

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        zone = str(planned.get("zone_id") or "").rpartition("/")[2]  # empty if the apply creates it
        is_closed = zone and zone not in config.dns_zones
        return Prospect(
            obstacle="its zone is not listed. Add that to dns_zones, or give --dns-zone" if is_closed else ""
        )

    def find(self, reader: Lookup) -> Iterable[Resource]:
        if not CLUSTER_NAME.fullmatch(reader.cluster):
            return  # one read for many names has no run to point at
        targets = Targets(reader)
        records = RunsRecords(reader, targets, partial(self._describe, reader))
        found = in_other_zones(reader, targets, records.in_zone)
        for zone in reader.config.dns_zones:
            try:
                found += records.in_zone(zone)
            except AWS_ERRORS as error:
                if targets.of_the_run or reader.remembered(self.name):
                    raise
                reader.names_unread.append(
                    f"Did not look for dangling DNS records in {zone}: {explain(error)}"
                )
        yield from found
        for identifier in sorted(reader.in_state(self.name) - {one.id for one in found}):
            yield from self._of_the_state(reader, records, identifier)

    def shields(self, reader: Lookup) -> tuple[str, ...]:
        return self.may_use if reader.config.dns_zones else ()

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        record = _with_id(reader, identifier)
        return unless_shared(reader, record, self._describe(reader, record)) if record else None

    def delete(self, reader: Lookup, resource: Resource) -> None:
        delete_sets(reader, resource.facts["zone"], [resource.facts["set"]])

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

    def _of_the_state(self, reader: Lookup, records: RunsRecords, identifier: str) -> Iterator[Resource]:
        try:
            record = _with_id(reader, identifier)
        except ClientError as error:
            yield self._unreadable(reader, identifier, error)
            return
        if record is None:
            return
        if any(records.targets.of(record)):
            yield records.by_its_targets(record)
        else:  # a later apply may have written the same value again
            yield unless_anothers(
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
            remedy=command_to_list(reader, record.zone),
        )
        is_overwritten = bool(options and options["allow_overwrite"] == "true")
        return replace(resource, is_global=False, holds_name=not is_overwritten)

    def _unreadable(self, reader: Lookup, identifier: str, error: ClientError) -> Resource:
        """The root may reach a zone of another account, through a role that we do not have."""
        if not (is_denied(error) or is_gone(error, self.not_found)):
            raise error
        remedy = command_to_list(reader, identifier.partition("/")[0])
        resource = self.resource(reader, identifier, {}, unreadable=explain(error), remedy=remedy)
        return replace(resource, is_global=False, holds_name=False)


def _with_id(reader: Lookup, identifier: str) -> RecordSet | None:
    zone, name, _ = identifier.split("/", 2)
    return next((one for one in sets_named(reader, zone, name) if one.id == identifier), None)
