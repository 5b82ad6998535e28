"""What ElastiCache's kinds share. Their calls differ only in their names."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar

from botocore import xform_name

from eks_teardown.aws.calls import unless_gone
from eks_teardown.model import DataClass, Deletion, Resource, ref, split_ref
from eks_teardown.resources import names
from eks_teardown.resources.grants import opted_in
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Item, Unique, addresses_in, aws_command, refs, stuck, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.states import Answer, WayOut
from eks_teardown.tags.marks import Tags

REPLICATION_GROUP = "elasticache:replicationgroup"
CACHE_CLUSTER = "elasticache:cluster"
SUBNET_GROUP = "elasticache:subnetgroup"
PARAMETER_GROUP = "elasticache:parametergroup"
OPTED_IN = opted_in(DataClass.CACHES)
TAG_READS = ("elasticache:ListTagsForResource", "tag:GetResources")
FINAL_SNAPSHOT = "final_snapshot_identifier"
_UNAVAILABLE = ("InvalidReplicationGroupState", "CacheClusterNotFound")  # how a read of tags is refused
_HIDDEN = "ElastiCache does not show its tags"
_SETTLES_IN = 30 * 60  # seconds


class ElastiCacheKind(Indexed):
    noun: ClassVar[str]  # as ElastiCache's calls have it
    id_field: ClassVar[str]
    more_to_show: ClassVar[Item] = {}

    unique = Unique.ID
    ignores_case = True

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        operation, named = xform_name(f"Describe{self.noun}s"), {self.id_field: identifier}
        items = reader.aws.items("elasticache", operation, f"{self.noun}s", **named, **self.more_to_show)
        if not items:
            return None
        name = items[0][self.id_field]
        remedy = aws_command(reader, *self._delete_words(name).split())
        return replace(self.describe(reader, name, items[0]), arn=self.arn_of(reader, name), remedy=remedy)

    def describe(self, reader: Lookup, name: str, item: Item) -> Resource:
        raise NotImplementedError

    def delete(self, reader: Lookup, resource: Resource) -> None:
        by_name: dict[str, Any] = {self.id_field: resource.id}
        reader.aws.call("elasticache", xform_name(f"Delete{self.noun}"), **by_name)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("elasticache", f"{self.name.partition(':')[2]}:{identifier}")

    def _delete_words(self, name: str) -> str:
        return f"elasticache delete-{xform_name(self.noun, '-')} --{xform_name(self.id_field, '-')} {name}"

    def tags(self, reader: Lookup, name: str) -> Tags:
        arn = self.arn_of(reader, name)
        return tags_of(reader.aws.items("elasticache", "list_tags_for_resource", "TagList", ResourceName=arn))


class Cache(ElastiCacheKind):
    proof = "the mark, and only with `caches`"
    group = names.NETWORK  # it stays whenever its network must
    data_class = DataClass.CACHES
    deletion = Deletion.SLOW
    beside_cluster = True
    # Its interfaces show what it needs of the network.
    may_use: ClassVar[tuple[str, ...]] = (names.KEY, SUBNET_GROUP, PARAMETER_GROUP)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        """ElastiCache names a cache's VPC only on its subnet group, which we would have to read."""
        for resource in super().find(reader):
            its_own = (
                one for one in reader.of(names.INTERFACE) if one.part_of in (resource.ref, *resource.parts)
            )
            yield replace(resource, vpc=next((interface.vpc for interface in its_own), ""))

    def cache(self, reader: Lookup, name: str, item: Item, **fields: Any) -> Resource:
        destinations = (
            one.get("DestinationDetails", {}) for one in item.get("LogDeliveryConfigurations", ())
        )
        logs = (one.get("CloudWatchLogsDetails", {}).get("LogGroup") for one in destinations)
        fields |= {"status": self.states.of(item), "tenant": True}
        fields["addresses"] = addresses_in(item, "Address")
        fields["uses"] = (*fields["uses"], *refs(names.LOG_GROUP, *logs))
        if (reader.options_in_state(ref(self.name, name)) or {}).get(FINAL_SNAPSHOT):
            fields["spared"] = "the state asks for a final snapshot, which we do not take of a cache"
        with unless_gone(_UNAVAILABLE):
            return self.resource(reader, name, self.tags(reader, name), **fields)
        return self._with_indexed_tags(reader, name, fields)

    def _with_indexed_tags(self, reader: Lookup, name: str, fields: dict[str, Any]) -> Resource:
        """A cache hides its tags unless it and its members are available. The index may be stale."""
        resource = self.resource(reader, name, reader.hints().get(self.arn_of(reader, name), {}), **fields)
        if resource.leaving:
            was_ours = not resource.tags and name in reader.to_go(self.name)
            return (
                replace(resource, claim="its deletion is under way", controlled=True)
                if was_ours
                else resource
            )
        if self.states.answer(resource.status) is Answer.LASTING:
            if _its_subnet_group_agrees(resource, reader):
                return resource
            once = "you have decided that it may go, though only the tag index says that it is the run's"
            return stuck(resource, WayOut(_HIDDEN, self._delete_words("{id}"), once), reader)
        return replace(resource, lingers=True, lingers_for=_SETTLES_IN, facts={"lingers_as": _HIDDEN})


def _its_subnet_group_agrees(cache: Resource, reader: Lookup) -> bool:
    """The index could have a namesake's tags, but the subnet group shows its own."""
    marks, groups = reader.marks, (one for one in cache.uses if split_ref(one)[0] == SUBNET_GROUP)
    return bool(marks.borne_by(cache.tags)) and any(
        marks.borne_by(group.tags) and marks.run_of(group.tags) == marks.run_of(cache.tags)
        for group in filter(None, map(reader.read_once, groups))
    )
