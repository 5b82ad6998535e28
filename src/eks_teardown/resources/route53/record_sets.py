"""A zone's record sets, as Route 53 lists and deletes them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from eks_teardown.model import Ref, ref
from eks_teardown.resources.kind import Item, aws_command
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import DNS_RECORD
from eks_teardown.values.dns import plain_name, plain_value, record_id

BUILT_IN = ("NS", "SOA")  # every zone has these, at its own name
# The same action creates records.
ONLY_DELETES = {"ForAllValues:StringEquals": {"route53:ChangeResourceRecordSetsActions": ["DELETE"]}}


@dataclass(frozen=True)
class RecordSet:
    zone: str
    name: str
    type: str
    set_identifier: str
    item: Item = field(compare=False)

    @property
    def id(self) -> str:
        return record_id(self.zone, self.name, self.type, self.set_identifier)

    @property
    def ref(self) -> Ref:
        return ref(DNS_RECORD, self.id)

    @cached_property
    def values(self) -> list[str]:
        alias = self.item.get("AliasTarget")
        given = (
            [alias["DNSName"]] if alias else [one["Value"] for one in self.item.get("ResourceRecords", ())]
        )
        return [plain_value(value) for value in given]

    @property
    def addresses(self) -> list[str]:
        """Returns where it sends a client, as `Resource.addresses` has them. A text sends it nowhere."""
        if self.type == "NS":
            return name_servers(self.name, self.values)
        return self.values if self.type in ("A", "AAAA", "CNAME") else []

    @property
    def is_to_an_ip(self) -> bool:
        return self.type == "A" and "AliasTarget" not in self.item


def key_in_zone(name: str, record_type: str, set_identifier: str) -> str:
    return f"{plain_name(name)} {record_type} {set_identifier}".rstrip()


def name_servers(domain: str, servers: Iterable[str]) -> list[str]:
    """Zones of different domains can share their servers, so each comes with the domain."""
    return [f"{plain_name(domain)} at {plain_value(server)}" for server in servers]


def sets_in(reader: Lookup, zone: str) -> list[RecordSet]:
    items = reader.items("route53", "list_resource_record_sets", "ResourceRecordSets", HostedZoneId=zone)
    return [_record_set(zone, item) for item in items]


def sets_named(reader: Lookup, zone: str, name: str) -> list[RecordSet]:
    """A listing can start at a name, so this is one call however big the zone is."""
    found: list[RecordSet] = []
    start = {"StartRecordName": name.replace("*", "\\052")}
    while True:
        page = reader.aws.call("route53", "list_resource_record_sets", HostedZoneId=zone, **start)
        listed = (_record_set(zone, item) for item in page["ResourceRecordSets"])
        found += (one for one in listed if one.name == name)
        if not page.get("IsTruncated") or plain_name(page["NextRecordName"]) != name:
            return found
        start = {key.replace("Next", "Start"): page[key] for key in page if key.startswith("NextRecord")}


def delete_sets(reader: Lookup, zone: str, items: Iterable[Item]) -> None:
    reader.aws.call("route53", "change_resource_record_sets", HostedZoneId=zone, ChangeBatch=_deleting(items))


def command_to_delete(reader: Lookup, zone: str, records: Iterable[RecordSet]) -> str:
    """It deletes nothing if one of them has changed since."""
    batch = json.dumps(_deleting(one.item for one in records), separators=(",", ":"))
    return aws_command(
        reader, "route53", "change-resource-record-sets", "--hosted-zone-id", zone, "--change-batch", batch
    )


def command_to_list(reader: Lookup, zone: str) -> str:
    return aws_command(reader, "route53", "list-resource-record-sets", "--hosted-zone-id", zone)


def _deleting(items: Iterable[Item]) -> Item:
    """Route 53 refuses the whole batch unless each set is still exactly as it is given."""
    return {"Changes": [{"Action": "DELETE", "ResourceRecordSet": item} for item in items]}


def _record_set(zone: str, item: Item) -> RecordSet:
    return RecordSet(zone, plain_name(item["Name"]), item["Type"], item.get("SetIdentifier", ""), item)
