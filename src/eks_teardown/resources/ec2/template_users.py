"""Which launch templates name a resource. EC2 deletes it regardless, and their next launch fails."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import Ref, Resource, User, ref, split_ref
from eks_teardown.resources import names
from eks_teardown.resources.kind import Item, name_in, refs, reverse
from eks_teardown.resources.lookup import Lookup


@reverse("ec2:DescribeLaunchTemplateVersions")
def naming_templates(reader: Lookup, resource: Resource) -> Iterable[User]:
    named = reader.once("what templates name", lambda: _templates_by_what_they_name(reader))
    spellings = (resource.ref, *refs(resource.kind, resource.unique_id))
    return (User(one, "names it", is_loose=True) for each in spellings for one in named.get(each, ()))


def groups_named_by(reader: Lookup, template: str) -> tuple[Ref, ...]:
    """Returns the security groups of its latest and default versions."""
    versions = []
    with unless_gone():
        versions = _versions(reader, LaunchTemplateId=template, Versions=["$Latest", "$Default"])
    named = {one for version in versions for one in _named_in(version["LaunchTemplateData"])}
    return tuple(sorted(one for one in named if split_ref(one)[0] == names.SECURITY_GROUP))


def _templates_by_what_they_name(reader: Lookup) -> dict[Ref, list[Ref]]:
    named = defaultdict(list)
    for version in _versions_in_use(reader):
        for reference in _named_in(version["LaunchTemplateData"]):
            named[reference].append(ref(names.LAUNCH_TEMPLATE, version["LaunchTemplateId"]))
    return named


def _versions_in_use(reader: Lookup) -> Iterator[Item]:
    """Yields each template's latest and default, those that scaling groups pin, and all of a held one."""
    seen = _versions(reader, Versions=["$Latest", "$Default"])
    yield from seen
    pinned = {group.facts["template"] for group in reader.of(names.SCALING_GROUP)}
    for template, number in sorted(pinned - {(v["LaunchTemplateId"], str(v["VersionNumber"])) for v in seen}):
        if template and number.isdigit():
            with unless_gone():
                yield from _versions(reader, LaunchTemplateId=template, Versions=[number])
    for held in (one for one in reader.of(names.LAUNCH_TEMPLATE) if reader.marks.holds_in(one.tags)):
        with unless_gone():
            yield from _versions(reader, LaunchTemplateId=held.id)


def _versions(reader: Lookup, **which: Any) -> list[Item]:
    return reader.aws.items("ec2", "describe_launch_template_versions", "LaunchTemplateVersions", **which)


def _named_in(data: Item) -> Iterator[Ref]:
    cards, profile = data.get("NetworkInterfaces", ()), data.get("IamInstanceProfile", {})
    placement = data.get("Placement", {})
    of_cards = (group for card in cards for group in card.get("Groups", ()))
    yield from refs(names.SECURITY_GROUP, *data.get("SecurityGroupIds", ()), *of_cards)
    yield from refs(names.SUBNET, *(card.get("SubnetId") for card in cards))
    yield from refs(names.INSTANCE_PROFILE, profile.get("Name") or name_in(profile.get("Arn")))
    yield from refs(names.KEY_PAIR, data.get("KeyName"))
    yield from refs(names.PLACEMENT_GROUP, placement.get("GroupName"), placement.get("GroupId"))
    for disk in (mapping.get("Ebs", {}) for mapping in data.get("BlockDeviceMappings", ())):
        yield from (*names.key_refs(disk.get("KmsKeyId")), *refs(names.SNAPSHOT, disk.get("SnapshotId")))
