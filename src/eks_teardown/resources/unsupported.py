"""Marked resources of every kind that has no file of its own. They stay."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import AWS_ERRORS, explain, is_denied, is_gone
from eks_teardown.model import Resource
from eks_teardown.resources.delete_commands import delete_command
from eks_teardown.resources.ec2.base import has_tags
from eks_teardown.resources.iam.base import HOME_REGIONS
from eks_teardown.resources.kind import Kind, Unique, aws_command, split_arn
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY, key_refs
from eks_teardown.resources.registry import kind_of
from eks_teardown.tags.marks import Tags

# These go with a cluster, a load balancer or an instance, and the tag index is slow to forget them.
_GO_WITH_OTHERS = ("eks:", "elasticloadbalancing:listener", "ec2:fleet", "ec2:spot-instances-request")
_KEY_UNREAD = ("ec2:image",)  # we ask only whether it is still there
_NAMED_IN_EC2 = ("ec2:image",)  # the rest have only an id
_GLOBAL = ("route53", "cloudfront", "ecr-public")
_UNTYPED = {"sns:": "sns:topic", "codecommit:": "codecommit:repository"}
# These hold data or a name, so nothing is clean until they are known to be gone.
TERRAFORM_TYPES = {
    "aws_backup_vault",
    "aws_dynamodb_table",
    "aws_elasticache_serverless_cache",
    "aws_fsx_lustre_file_system",
    "aws_fsx_ontap_file_system",
    "aws_fsx_openzfs_file_system",
    "aws_fsx_windows_file_system",
    "aws_kinesis_stream",
    "aws_memorydb_cluster",
    "aws_mq_broker",
    "aws_msk_cluster",
    "aws_redshift_cluster",
    "aws_sns_topic",
}


@dataclass(frozen=True)
class _Found:
    key: str | None = None  # that it is encrypted with


@dataclass(frozen=True)
class _Check:
    """Asks the owning service. None means that it is gone."""

    action: str
    ask: Callable[[Lookup, str, str], _Found | None]


def _topic(reader: Lookup, _name: str, arn: str) -> _Found:
    attributes = reader.aws.call("sns", "get_topic_attributes", TopicArn=arn)["Attributes"]
    return _Found(attributes.get("KmsMasterKeyId"))


def _table(reader: Lookup, name: str, _arn: str) -> _Found:
    table = reader.aws.call("dynamodb", "describe_table", TableName=name)["Table"]
    return _Found(table.get("SSEDescription", {}).get("KMSMasterKeyArn"))


def _in_ec2(reader: Lookup, identifier: str, _arn: str) -> _Found | None:
    return _Found() if has_tags(reader, identifier) else None


_CHECKS = {
    "sns:topic": _Check("sns:GetTopicAttributes", _topic),
    "dynamodb:table": _Check("dynamodb:DescribeTable", _table),
    "ec2": _Check("ec2:DescribeTags", _in_ec2),
}


class OtherMarked(Kind):
    name = "tag:other-marked"
    label = "anything else with the mark"
    proof = "never deleted"
    unique = Unique.ID
    may_use = (KEY,)
    reads = ("tag:GetResources", *(check.action for check in _CHECKS.values()))

    def find(self, reader: Lookup) -> Iterable[Resource]:
        state = reader.record.request.state
        in_state: dict[str, Tags] = {arn: {} for arn in state.stores} if state else {}
        for arn, tags in (in_state | reader.hints() | global_hints(reader)).items():
            named = None if kind_of(arn) else kind_and_id(arn)
            if named and not named[0].startswith(_GO_WITH_OTHERS):
                yield from _confirmed(reader, *named, arn, tags, in_state=arn in in_state)


def global_hints(reader: Lookup, *, needed: bool = False) -> dict[str, Tags]:
    """What has no region, such as a hosted zone, is listed in one region only. That may be closed to us."""
    home, regions = HOME_REGIONS.get(reader.aws.place.partition), reader.config.regions
    if not home:
        return {}
    try:
        return {arn: tags for arn, tags in reader.hints(home).items() if arn.split(":")[2] in _GLOBAL}
    except AWS_ERRORS as error:
        if needed and not is_denied(error):
            raise
        note = f"Did not check {home} for hosted zones and distributions: {explain(error)}"
        is_known_to_be_closed = regions and home not in regions and is_denied(error)
        if not (is_known_to_be_closed or note in reader.unasked):
            reader.unasked.append(note)
        return {}


def kind_and_id(arn: str) -> tuple[str, str] | None:
    arn_type, identifier = split_arn(arn)
    if not arn_type:
        return None
    if known := kind_of(arn):
        return known[0].name, known[1]
    return _UNTYPED.get(arn_type, f"{arn_type}resource") if arn_type.endswith(":") else arn_type, identifier


def is_still_there(reader: Lookup, kind: str, identifier: str, arn: str) -> bool:
    """False only if its service says that it has gone. EC2 tells that only of what had tags."""
    return kind.startswith("ec2:") or any(_confirmed(reader, kind, identifier, arn, {}, in_state=False))


def _confirmed(
    reader: Lookup, kind: str, identifier: str, arn: str, tags: Tags, *, in_state: bool
) -> Iterable[Resource]:
    check = _CHECKS.get(kind) or _CHECKS.get(kind.partition(":")[0])
    lister = "the state" if in_state else "the tag index"
    unreadable = "" if check else f"{lister} lists it, and we cannot ask its service if it is still there"
    found: _Found | None = _Found()
    try:
        found = check.ask(reader, identifier, arn) if check else found
    except ClientError as error:
        if is_gone(error):
            return
        if not is_denied(error):
            raise
        unreadable = explain(error)
    if found is None:
        return
    is_ec2s = kind.startswith("ec2:")
    yield Resource(
        kind=kind,
        id=identifier,
        arn=arn,
        tags=tags,
        relies_on=key_refs(found.key),
        may_need=(KEY,) if unreadable or kind in _KEY_UNREAD else (),
        holds_name=not is_ec2s or kind in _NAMED_IN_EC2,
        reusable_id=not is_ec2s,
        spared="we do not delete this kind",
        only_indexed=not (check or in_state),
        unreadable=unreadable,
        delete_command=delete_command(arn),
        remedy=aws_command(reader, "resourcegroupstaggingapi", "get-resources", "--resource-arn-list", arn),
    )
