"""Log groups. Logs has no bulk read of tags, so we read only the groups that something points to."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from eks_teardown.aws.calls import unless_gone
from eks_teardown.config import Config
from eks_teardown.model import STACK, DataClass, Resource, ids_among, split_ref
from eks_teardown.resources.eks.cluster import log_groups_of
from eks_teardown.resources.kind import Fence, Grant, Item, Kind, TerraformType, Unique, aws_command
from eks_teardown.resources.logs.contents import READ_STREAMS, READ_SUBSCRIPTIONS, created_at
from eks_teardown.resources.logs.roots_names import follows_our_delete
from eks_teardown.resources.logs.unmarked import Unmarked
from eks_teardown.resources.logs.writers import (
    Writer,
    cluster_as_writer,
    hinted,
    once_marked,
    writers_by_prefix,
)
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import FLOW_LOG, KEY, LOG_GROUP, key_refs
from eks_teardown.resources.prospect import Prospect

_DELETE = Grant(("logs:DeleteLogGroup",), ("logs:log-group:*",), when=lambda config: not config.keep_logs)
_BY_NAME = (
    "logs:log-group:/aws/eks/{cluster}/cluster",
    "logs:log-group:/aws/eks/{cluster}/cluster:*",
    "logs:log-group:/aws/containerinsights/{cluster}/*",
)


class LogGroup(Kind):
    name = LOG_GROUP
    label = "log group"
    proof = (
        "the mark; or the name that EKS, Container Insights or a going database or function logs to, "
        "[and mostly only with `logs`](#log-groups)"
    )
    unique = Unique.ID
    not_found = ("ResourceNotFoundException",)
    terraform = (
        TerraformType("aws_cloudwatch_log_group", plan_name="name", protection="deletion_protection_enabled"),
    )
    cloudformation = ("AWS::Logs::LogGroup",)
    created_by = ("CreateLogGroup",)
    may_use = (KEY,)
    reads = ("logs:DescribeLogGroups", "logs:ListTagsForResource", "tag:GetResources")
    # An ARN for each name in scope would not fit IAM's size limits. Neither read shows an event.
    opt_in_reads = (Grant((READ_STREAMS, READ_SUBSCRIPTIONS), ("logs:log-group:/aws/*",), Fence.NAME),)
    # EKS re-creates the cluster's group with no tags.
    grants = (_DELETE, replace(_DELETE, resources=_BY_NAME, fence=Fence.NAME))

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        return Prospect(
            obstacle="keep_logs is set. Unset it, or move the group to a root that stands" * config.keep_logs
        )

    def find(self, reader: Lookup) -> Iterable[Resource]:
        writers = writers_by_prefix(reader)
        for item in self._pointed_to(reader, writers):
            name = item["logGroupName"]
            with unless_gone():
                yield self._judge(
                    reader, item, writers.get(name) or writers.get(name.rpartition("/")[0] + "/")
                )

    def _pointed_to(self, reader: Lookup, writers: Mapping[str, Writer]) -> Iterable[Item]:
        control_plane, *insights = by_name = log_groups_of(reader.cluster)
        yield from _named(reader, [control_plane])
        folder = _under(reader, insights[0].rpartition("/")[0] + "/")
        yield from (item for item in folder if item["logGroupName"] in insights)
        seen = set(by_name)
        for prefix in sorted(prefix for prefix, one in writers.items() if one.may_be_ours or not one.exists):
            for item in _under(reader, prefix) if prefix.endswith("/") else _named(reader, [prefix]):
                seen.add(item["logGroupName"])
                yield item
        of_flow_logs = (used for log in reader.ours(FLOW_LOG) for used in log.uses)
        known = reader.remembered(LOG_GROUP) | reader.to_go(LOG_GROUP)  # a writer may create one again
        known.update(ids_among(LOG_GROUP, of_flow_logs))
        yield from _named(reader, known - seen)
        yield from _named(reader, hinted(reader) - known - seen)

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        return next((self._judge(reader, item) for item in _named(reader, [identifier])), None)

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        return [self._describe(reader, item) for item in _named(reader, [name])]

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("logs", "delete_log_group", logGroupName=resource.id)

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        name, arn = item["logGroupName"], item["arn"].removesuffix(":*")
        tags = reader.aws.call("logs", "list_tags_for_resource", resourceArn=arn).get("tags", {})
        return self.resource(
            reader,
            name,
            tags,
            arn=arn,
            created=created_at(item),
            relies_on=key_refs(item.get("kmsKeyId")),
            protected="deletion protection" if item.get("deletionProtectionEnabled") else "",
            spared="keep_logs is set" if reader.config.keep_logs else "",
            spared_by_choice=reader.config.keep_logs,
            named_after_cluster=name == log_groups_of(reader.cluster)[0],
            remedy=aws_command(reader, "logs", "describe-log-groups", "--log-group-name-prefix", name),
            delete_command=aws_command(reader, "logs", "delete-log-group", "--log-group-name", name),
        )

    def _judge(self, reader: Lookup, item: Item, writer: Writer | None = None) -> Resource:
        group = self._describe(reader, item)
        if writer and writer.exists:
            group = replace(group, used_by=(writer.ref,))
        if _has_an_owner(reader, group):
            return group
        if group.id in log_groups_of(reader.cluster):
            group = Unmarked(reader, group, item, cluster_as_writer(reader)).judged()
            holds_a_name = group.claim and (group.named_after_cluster or group.came_back)
            is_wanted = group.spared_by_choice or reader.marks.holds_in(group.tags)
            return replace(group, as_aws_left_it=bool(holds_a_name and not is_wanted))
        if writer is None:
            return _if_it_came_back(reader, group)
        was_marked = not writer.exists and group.id in once_marked(reader)
        if reader.blind_spot_of(split_ref(writer.ref)[0]) or not (writer.may_be_ours or was_marked):
            return group
        unmarked = Unmarked(reader, group, item, writer, was_marked)
        if not writer.is_a_function:
            return unmarked.judged()
        if reader.config.deletes(DataClass.LOGS):
            return unmarked.as_left_behind(unmarked.judged())
        ours = _if_it_came_back(reader, group)  # without `logs`, we have no right to any other
        return ours if reader.may_be_ours(ours) else unmarked.as_left_behind(unmarked.only_named())


def _has_an_owner(reader: Lookup, group: Resource) -> bool:
    """A mark, even another cluster's, says whose it is. So does the run's stack."""
    if reader.config.tags.mark in group.tags or reader.marks.borne_by(group.tags):
        return True
    stacks = reader.ours(STACK) if group.part_of else ()
    return any(stack.ref == group.part_of for stack in stacks)


def _if_it_came_back(reader: Lookup, group: Resource) -> Resource:
    """The root would have tagged it, as it did the one that we deleted a moment before."""
    if group.tags != reader.marks.holds_in(group.tags) or not follows_our_delete(reader, group):
        return group
    claim = "it came back, with no tags, just after we deleted it"
    return replace(group, claim=claim, claimed_by_name=True, controlled=True, came_back=True)


def _named(reader: Lookup, names: Iterable[str]) -> Iterable[Item]:
    for name in sorted(names):
        # Groups are listed in order of name, so an exact match leads the first page.
        reply = reader.aws.call("logs", "describe_log_groups", logGroupNamePrefix=name)
        items = reply["logGroups"]
        if reply.get("nextToken") and not any(item["logGroupName"] == name for item in items):
            items = _under(reader, name)
        yield from (item for item in items if item["logGroupName"] == name)


def _under(reader: Lookup, prefix: str) -> list[Item]:
    return reader.aws.items("logs", "describe_log_groups", "logGroups", logGroupNamePrefix=prefix)
