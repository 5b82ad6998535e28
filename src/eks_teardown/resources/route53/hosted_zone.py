"""Hosted zones. A private one goes with its records, once its VPCs have gone. A public one never does."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from eks_teardown.model import DataClass, Resource, ref
from eks_teardown.resources.delete_commands import command
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import (
    Fence,
    Grant,
    Item,
    TerraformType,
    Unique,
    aws_command,
    opted_in,
    refs,
    tags_of,
)
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import HOSTED_ZONE, VPC
from eks_teardown.resources.unsupported import global_hints
from eks_teardown.tags.marks import Tags

_OPTED_IN = opted_in(DataClass.ZONES)
_ZONES = ("route53:hostedzone/*",)
_EACH = "hosted zone"
_BUILT_IN = ("NS", "SOA")  # at the zone's own name
_MOST_VALUES, _MOST_CHARACTERS = 1000, 32000  # in one batch of changes


class HostedZone(Indexed):
    name = HOSTED_ZONE
    label = "hosted zone"
    proof = "the mark, and only with `zones`, if it is private and all its VPCs are the run's"
    prices = {_EACH: 0.000685}
    terraform = (
        TerraformType("aws_route53_zone", options=("force_destroy",)),
        TerraformType("aws_route53_record", None, attributes=("zone_id", "fqdn", "type", "set_identifier")),
    )
    cloudformation = ("AWS::Route53::HostedZone",)
    unique = Unique.NAME_IN_VPC
    data_class = DataClass.ZONES
    busy = ("HostedZoneNotEmpty", "PriorRequestNotComplete")
    not_found = ("NoSuchHostedZone",)
    reads = ("route53:GetHostedZone", "route53:ListTagsForResource", "tag:GetResources")
    # IAM reads neither a zone's tags nor whether it is private, so `strict_fence` leaves no write.
    opt_in_reads = (Grant(("route53:ListResourceRecordSets",), _ZONES, Fence.CODE, when=_OPTED_IN),)
    grants = (
        Grant(
            ("route53:DeleteHostedZone", "route53:ChangeResourceRecordSets"),
            _ZONES,
            Fence.CODE,
            when=_OPTED_IN,
            # The same action creates records.
            condition={"ForAllValues:StringEquals": {"route53:ChangeResourceRecordSetsActions": ["DELETE"]}},
        ),
    )

    def hints(self, reader: Lookup) -> dict[str, Tags]:
        return global_hints(reader, needed=_OPTED_IN(reader.config))

    def find(self, reader: Lookup) -> Iterable[Resource]:
        """Its name is taken only in the VPCs that still stand."""
        for resource in super().find(reader):
            standing = [vpc.ref for vpc in reader.of(VPC) if vpc.ref in resource.used_by]
            yield replace(resource, vpc=next(iter(standing), ""), holds_name_in_vpc=bool(standing))

    def read(self, reader: Lookup, identifier: str) -> Resource:
        reply = reader.aws.call("route53", "get_hosted_zone", Id=identifier)
        named = {"ResourceType": "hostedzone", "ResourceId": identifier}
        tags = reader.aws.call("route53", "list_tags_for_resource", **named)["ResourceTagSet"].get("Tags")
        zone, vpcs = reply["HostedZone"], reply.get("VPCs", ())
        records = max(zone.get("ResourceRecordSetCount", 0) - len(_BUILT_IN), 0)
        resource = self.resource(
            reader,
            identifier,
            tags_of(tags),
            arn=self.arn_of(reader, identifier),
            note=zone["Name"],
            is_global=all(vpc.get("VPCRegion") != reader.aws.place.region for vpc in vpcs),
            unique_name=zone["Name"],
            used_by=refs(VPC, *(vpc["VPCId"] for vpc in vpcs)),
            size=f"{records:,} record{'s' * (records != 1)}",
            has_contents=records > 0,
            hourly_cost=self.prices[_EACH],
            spared=_why_never(zone) or _why_not_the_runs(reader, vpcs),
            delete_command="" if _is_private(zone) else command("route53", "DeleteHostedZone", Id=identifier),
            remedy=aws_command(
                reader, "route53", "list-resource-record-sets", "--hosted-zone-id", identifier
            ),
        )
        if resource.spared or not _OPTED_IN(reader.config):
            return resource
        return replace(resource, spared=_why_destroy_would_fail(reader, resource))

    def empty_some(self, reader: Lookup, resource: Resource) -> bool:
        """It starts at the top of the listing, so nothing need be remembered between batches."""
        page = reader.aws.call("route53", "list_resource_record_sets", HostedZoneId=resource.id)
        records = _deletable(resource, page["ResourceRecordSets"])
        if changes := [{"Action": "DELETE", "ResourceRecordSet": one} for one in _one_batch(records)]:
            batch = {"Changes": changes}
            reader.aws.call(
                "route53", "change_resource_record_sets", HostedZoneId=resource.id, ChangeBatch=batch
            )
        return page["IsTruncated"] or len(changes) < len(records)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("route53", "delete_hosted_zone", Id=resource.id)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("route53", f"hostedzone/{identifier}")

    def content_in_state(self, get: Callable[[str], str]) -> tuple[str, str]:
        return get("zone_id"), _record_key(get("fqdn"), get("type"), get("set_identifier"))


def _is_private(zone: Item) -> bool:
    return bool(zone.get("Config", {}).get("PrivateZone"))


def _why_never(zone: Item) -> str:
    if not _is_private(zone):
        return "it is public, and a delegation left in its parent would let a stranger take the domain"
    service = zone.get("LinkedService")
    return f"it is managed by {service.get('ServicePrincipal', 'another service')}" if service else ""


def _why_not_the_runs(reader: Lookup, vpcs: Iterable[Item]) -> str:
    """A VPC that we see keeps the zone by using it. One that we do not see may be another account's."""
    seen = {vpc.id for vpc in reader.of(VPC)} | reader.to_go(VPC)
    for vpc in vpcs:
        is_known = vpc["VPCId"] in seen or ref(VPC, vpc["VPCId"]) in reader.record.request.managed
        if not is_known or vpc.get("VPCRegion") != reader.aws.place.region:
            return (
                f"it is associated with {vpc['VPCId']} in {vpc.get('VPCRegion')}, which may not be the run's"
            )
    return ""


def _why_destroy_would_fail(reader: Lookup, zone: Resource) -> str:
    """Without force_destroy, Terraform deletes only the records that it manages."""
    state = reader.record.request.state
    if not state or zone.ref not in state.options or state.options[zone.ref]["force_destroy"] == "true":
        return ""
    listed = reader.aws.items(
        "route53", "list_resource_record_sets", "ResourceRecordSets", HostedZoneId=zone.id
    )
    keys = {_record_key(r["Name"], r["Type"], r.get("SetIdentifier", "")) for r in _deletable(zone, listed)}
    others = sorted(keys.difference(state.contents.get(zone.ref, ())))
    return f"the state neither lists its record {others[0]} nor says force_destroy" if others else ""


def _record_key(name: str, record_type: str, set_identifier: str) -> str:
    name = name.lower().removesuffix(".").replace("\\052", "*")
    return f"{name} {record_type} {set_identifier}".rstrip()


def _deletable(zone: Resource, records: Iterable[Item]) -> list[Item]:
    return [one for one in records if not (one["Name"] == zone.name and one["Type"] in _BUILT_IN)]


def _one_batch(records: list[Item]) -> list[Item]:
    values: list[str] = []
    for count, record in enumerate(records):
        values += (one["Value"] for one in record.get("ResourceRecords", ()))
        if count and (len(values) > _MOST_VALUES or sum(map(len, values)) > _MOST_CHARACTERS):
            return records[:count]
    return records
