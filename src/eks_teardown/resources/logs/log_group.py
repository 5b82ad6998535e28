from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from eks_teardown.aws.calls import AWS_ERRORS, unless_gone
from eks_teardown.model import Ref, Resource, ref, split_ref
from eks_teardown.resources.eks.cluster import log_groups_of
from eks_teardown.resources.kind import (
    Fence,
    Grant,
    Item,
    Kind,
    TerraformType,
    Unique,
    aws_command,
    only_hold,
    split_arn,
)
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import FLOW_LOG, KEY, LOG_GROUP, key_refs
from eks_teardown.resources.registry import kinds

_DELETE = Grant(("logs:DeleteLogGroup",), ("logs:log-group:*",), when=lambda config: not config.keep_logs)
_WRITERS_LAST_WORD = timedelta(hours=1)  # after our delete. A later one is someone else's doing
_MOST_BYTES_OF_LAST_LINES = 50_000_000
_BY_NAME = (
    "logs:log-group:/aws/eks/{cluster}/cluster",
    "logs:log-group:/aws/eks/{cluster}/cluster:*",
    "logs:log-group:/aws/containerinsights/{cluster}/*",
)


@dataclass(frozen=True)
class _Writer:
    """A resource for which AWS creates log groups under a prefix, until it is gone and once more after."""

    ref: Ref
    exists: bool
    may_be_ours: bool


class LogGroup(Kind):
    name = LOG_GROUP
    label = "log group"
    proof = "the mark; or no tags, and the name that EKS, Container Insights or a going database logs to"
    unique = Unique.ID
    not_found = ("ResourceNotFoundException",)
    terraform = (TerraformType("aws_cloudwatch_log_group", plan_name="name"),)
    cloudformation = ("AWS::Logs::LogGroup",)
    may_use = (KEY,)
    reads = ("logs:DescribeLogGroups", "logs:ListTagsForResource", "tag:GetResources")
    # EKS re-creates the cluster's group with no tags.
    grants = (_DELETE, replace(_DELETE, resources=_BY_NAME, fence=Fence.NAME))

    def find(self, reader: Lookup) -> Iterable[Resource]:
        writers = _writers_by_prefix(reader)
        for resource in self._pointed_to(reader, writers):
            writer = writers.get(resource.id.rpartition("/")[0] + "/")
            yield _with_writer(resource, writer, reader) if writer else _if_it_came_back(resource, reader)

    def _pointed_to(self, reader: Lookup, writers: Mapping[str, "_Writer"]) -> Iterable[Resource]:
        # Logs has no bulk read of tags, so we read only the groups that something points to.
        control_plane, *insights = by_name = log_groups_of(reader.cluster)
        yield from self._among(reader, control_plane, [control_plane])
        yield from self._among(reader, insights[0].rpartition("/")[0] + "/", insights)
        seen = set(by_name)
        for prefix in sorted(prefix for prefix, writer in writers.items() if writer.may_be_ours):
            for resource in self._among(reader, prefix):
                seen.add(resource.id)
                yield resource
        of_flow_logs = (used for log in reader.of(FLOW_LOG) if reader.may_be_ours(log) for used in log.uses)
        known = reader.remembered(LOG_GROUP) | reader.to_go(LOG_GROUP)  # a writer may create one again
        known |= {name for kind, name in map(split_ref, of_flow_logs) if kind == LOG_GROUP}
        yield from self._each(reader, known - seen)
        yield from self._each(reader, _hinted(reader) - known - seen)

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        # Groups are listed in order of name, so an exact match leads the first page.
        reply = reader.aws.call("logs", "describe_log_groups", logGroupNamePrefix=identifier)
        items = [item for item in reply.get("logGroups", ()) if item["logGroupName"] == identifier]
        if not items and reply.get("nextToken"):
            return next(iter(self._among(reader, identifier, [identifier])), None)
        return self._describe(reader, items[0]) if items else None

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("logs", "delete_log_group", logGroupName=resource.id)

    def _each(self, reader: Lookup, names: Iterable[str]) -> Iterable[Resource]:
        return filter(None, (reader.read(ref(LOG_GROUP, name)) for name in sorted(names)))

    def _among(self, reader: Lookup, prefix: str, names: list[str] | None = None) -> Iterable[Resource]:
        for item in reader.aws.items("logs", "describe_log_groups", "logGroups", logGroupNamePrefix=prefix):
            if names is None or item["logGroupName"] in names:
                with unless_gone():
                    yield self._describe(reader, item)

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        name, arn = item["logGroupName"], item["arn"].removesuffix(":*")
        tags = reader.aws.call("logs", "list_tags_for_resource", resourceArn=arn).get("tags", {})
        resource = self.resource(
            reader,
            name,
            tags,
            arn=arn,
            created=datetime.fromtimestamp(item["creationTime"] / 1000, UTC),
            relies_on=key_refs(item.get("kmsKeyId")),
            protected="deletion protection" if item.get("deletionProtectionEnabled") else "",
            spared="keep_logs is set" if reader.config.keep_logs else "",
            spared_by_choice=reader.config.keep_logs,
            named_after_cluster=name == log_groups_of(reader.cluster)[0],
            remedy=aws_command(reader, "logs", "describe-log-groups", "--log-group-name-prefix", name),
        )
        # One with tags is someone's choice. One without is AWS's own doing, also when a person adds a hold.
        if name not in log_groups_of(reader.cluster) or tags != only_hold(reader, tags):
            return resource
        claim = f"AWS writes the logs of {reader.cluster} to this exact name"
        is_bare = resource.named_after_cluster and not (tags or resource.spared) and _is_as_eks_left_it(item)
        return replace(resource, claim=claim, claimed_by_name=True, controlled=True, as_aws_left_it=is_bare)


def _is_as_eks_left_it(item: Item) -> bool:
    """Nobody has changed a setting, and it holds a cluster's last lines rather than its history."""
    settings = ("retentionInDays", "kmsKeyId", "metricFilterCount", "deletionProtectionEnabled")
    return not any(map(item.get, settings)) and item.get("storedBytes", 0) <= _MOST_BYTES_OF_LAST_LINES


def _if_it_came_back(resource: Resource, reader: Lookup) -> Resource:
    """The root would have tagged it, as it did the one that we deleted a moment before."""
    if resource.tags != only_hold(reader, resource.tags) or resource.created is None:
        return resource
    ours = (e for e in reader.record.entries.values() if e.ref == resource.ref and e.tagged)
    deleted = (e.requested for e in ours if e.requested and e.created != resource.created)
    if not any(abs(resource.created - moment) < _WRITERS_LAST_WORD for moment in deleted):
        return resource
    claim = resource.claim or "it came back, with no tags, just after we deleted it"
    return replace(resource, claim=claim, claimed_by_name=True, controlled=True, came_back=True)


def _writers_by_prefix(reader: Lookup) -> dict[str, _Writer]:
    writers = {}
    for kind in (kind for kind in kinds().values() if kind.log_prefix):
        before, _, after = kind.log_prefix.partition("{id}")
        marked = (name for name in _once_marked(reader) if name.startswith(before))
        went = {name.removeprefix(before).partition(after)[0] for name in marked} | _went(kind, reader)
        for name in went:
            writers[kind.log_prefix.format(id=name)] = _Writer(ref(kind.name, name), False, True)
        for one in reader.of(kind.name):
            writers[kind.log_prefix.format(id=one.id)] = _Writer(one.ref, True, reader.may_be_ours(one))
    return writers


def _went(kind: Kind, reader: Lookup) -> set[str]:
    """A store's logs are ours to delete only if the store was."""
    return reader.to_go(kind.name) if kind.data_class and reader.config.deletes(kind.data_class) else set()


def _once_marked(reader: Lookup) -> set[str]:
    """Names that the root made itself, and will ask for again."""
    with suppress(*AWS_ERRORS):  # this kind's own search of the index reports that
        return reader.to_go(LOG_GROUP) | _hinted(reader)
    return reader.to_go(LOG_GROUP)


def _hinted(reader: Lookup) -> set[str]:
    return {name.removesuffix(":*") for kind, name in map(split_arn, reader.hints()) if kind == LOG_GROUP}


def _with_writer(resource: Resource, writer: _Writer, reader: Lookup) -> Resource:
    is_bare = resource.tags == only_hold(reader, resource.tags)
    if writer.exists:
        follows = (writer.ref,) if is_bare else ()
        return replace(resource, used_by=(writer.ref,), follows=follows, controlled=is_bare)
    kind, name = split_ref(writer.ref)
    came_back = name in _went(kinds()[kind], reader) or resource.id in _once_marked(reader)
    if not (is_bare and came_back) or any(spot.kind == kind for spot in reader.blind_spots):
        return resource
    claim = f"AWS wrote the logs of the run's {name} to this name"
    is_the_roots = resource.id in _once_marked(reader)
    return replace(resource, claim=claim, claimed_by_name=True, controlled=True, came_back=is_the_roots)
