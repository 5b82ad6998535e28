"""Hosted zones. A private one goes once its VPCs have gone, and a public one once its delegation has."""

from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.aws.history import Question
from eks_teardown.config import Config
from eks_teardown.model import DataClass, Resource, ref
from eks_teardown.resources.delete_commands import command
from eks_teardown.resources.grants import opted_in
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Fence, Grant, Item, Scope, TerraformType, Unique, refs, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import HOSTED_ZONE, VPC
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.route53.delegation import with_its_delegation
from eks_teardown.resources.route53.listed_zones import NO_SUCH_ZONE
from eks_teardown.resources.route53.record_sets import (
    BUILT_IN,
    ONLY_DELETES,
    command_to_list,
    delete_sets,
    key_in_zone,
    name_servers,
    sets_in,
)
from eks_teardown.resources.stores import as_empty
from eks_teardown.resources.unsupported import global_hints
from eks_teardown.tags.marks import Tags

_OPTED_IN = opted_in(DataClass.ZONES)
_ZONES = ("route53:hostedzone/*",)
_EACH = "hosted zone"
_REUSED = "its name servers are a reusable set, so its delegation may be there for every run"
_MOST_VALUES, _MOST_CHARACTERS = 1000, 32000  # in one batch of changes


class HostedZone(Indexed):
    name = HOSTED_ZONE
    label = "hosted zone"
    proof = "the mark. If it has records or is public, only with `zones`, and [on conditions](#dns)"
    prices = {_EACH: 0.000685}
    terraform = (
        TerraformType(
            "aws_route53_zone", options=("force_destroy",), plan_scope=Scope("vpc.*.vpc_id", "aws_vpc")
        ),
    )
    cloudformation = ("AWS::Route53::HostedZone",)
    unique = Unique.NAME_IN_VPC
    data_class = DataClass.ZONES
    busy = ("HostedZoneNotEmpty", "PriorRequestNotComplete")
    not_found = (NO_SUCH_ZONE,)
    reads = (
        "route53:GetHostedZone",
        "route53:ListTagsForResource",
        "route53:ListResourceRecordSets",
        "tag:GetResources",
    )
    # IAM reads neither a zone's tags nor whether it is private, so `strict_fence` leaves no write.
    grants = (
        Grant(("route53:DeleteHostedZone",), _ZONES, Fence.CODE),
        Grant(
            ("route53:ChangeResourceRecordSets",), _ZONES, Fence.CODE, when=_OPTED_IN, condition=ONLY_DELETES
        ),
    )

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        is_private = bool(planned.get("vpc", True))  # the plan leaves out what it does not know
        obstacle = "" if is_private or config.dns_zones else "it is public. List its parent zone in dns_zones"
        return Prospect(data_class=self.data_class, goes_if_empty=is_private, obstacle=obstacle)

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
        servers = reply.get("DelegationSet", {})
        is_reused = "Id" in servers  # each night's zone has them, so one delegation may serve them all
        records = max(zone.get("ResourceRecordSetCount", 0) - len(BUILT_IN), 0)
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
            addresses=() if is_reused else tuple(name_servers(zone["Name"], servers.get("NameServers", ()))),
            spared=_why_never(reader, zone) or _REUSED * is_reused or _why_not_the_runs(reader, vpcs),
            delete_command="" if _is_private(zone) else command("route53", "DeleteHostedZone", Id=identifier),
            remedy=command_to_list(reader, identifier),
        )
        if not (resource.spared or _is_private(zone)):
            resource = with_its_delegation(reader, resource)
        elif _is_private(zone) and not records:
            return as_empty(resource)
        if resource.spared or not _OPTED_IN(reader.config):
            return resource
        return replace(resource, spared=_why_destroy_would_fail(reader, resource))

    def empty_some(self, reader: Lookup, resource: Resource) -> bool:
        """It starts at the top of the listing, so nothing need be remembered between batches."""
        page = reader.aws.call("route53", "list_resource_record_sets", HostedZoneId=resource.id)
        records = _deletable(resource, page["ResourceRecordSets"])
        if batch := _one_batch(records):
            delete_sets(reader, resource.id, batch)
        return page["IsTruncated"] or len(batch) < len(records)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("route53", "delete_hosted_zone", Id=resource.id)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("route53", f"hostedzone/{identifier}")


def _is_private(zone: Item) -> bool:
    return bool(zone.get("Config", {}).get("PrivateZone"))


def _why_never(reader: Lookup, zone: Item) -> str:
    if zone["Id"].rpartition("/")[2] in reader.config.dns_zones:
        return "dns_zones lists it, so it is shared"
    service = zone.get("LinkedService")
    return f"it is managed by {service.get('ServicePrincipal', 'another service')}" if service else ""


def _why_not_the_runs(reader: Lookup, vpcs: Iterable[Item]) -> str:
    """A VPC that we see keeps the zone by using it. One that we do not see may be another account's."""
    seen = {vpc.id for vpc in reader.of(VPC)} | reader.to_go(VPC)
    for vpc in vpcs:
        is_known = vpc["VPCId"] in seen or ref(VPC, vpc["VPCId"]) in reader.record.request.managed
        if vpc.get("VPCRegion") != reader.aws.place.region or not (
            is_known or _was_deleted(reader, vpc["VPCId"])
        ):
            return (
                f"it is associated with {vpc['VPCId']} in {vpc.get('VPCRegion')}, which may not be the run's"
            )
    return ""


def _was_deleted(reader: Lookup, vpc: str) -> bool:
    """An association outlasts its VPC, which an earlier job may have cleared on another machine."""
    return any(event.name == "DeleteVpc" for event in reader.recall(Question("ResourceName", vpc)))


def _why_destroy_would_fail(reader: Lookup, zone: Resource) -> str:
    """Without force_destroy, Terraform deletes only the records that it manages."""
    state = reader.record.request.state
    if not state or zone.ref not in state.options or state.options[zone.ref]["force_destroy"] == "true":
        return ""
    listed = _deletable(zone, (one.item for one in sets_in(reader, zone.id)))
    keys = {key_in_zone(one["Name"], one["Type"], one.get("SetIdentifier", "")) for one in listed}
    others = sorted(keys.difference(state.contents.get(zone.ref, ())))
    return f"the state neither lists its record {others[0]} nor says force_destroy" if others else ""


def _deletable(zone: Resource, records: Iterable[Item]) -> list[Item]:
    return [one for one in records if not (one["Name"] == zone.name and one["Type"] in BUILT_IN)]


def _one_batch(records: list[Item]) -> list[Item]:
    values: list[str] = []
    for count, record in enumerate(records):
        values += (one["Value"] for one in record.get("ResourceRecords", ()))
        if count and (len(values) > _MOST_VALUES or sum(map(len, values)) > _MOST_CHARACTERS):
            return records[:count]
    return records
