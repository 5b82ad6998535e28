"""Which cluster names have resources here. These are hints: only a full read proves what is left."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from eks_teardown.aws.calls import AWS_ERRORS, Aws, explain, is_gone, unless_closed
from eks_teardown.config import Config
from eks_teardown.model import ROLE, BlindSpot, DataClass
from eks_teardown.resources.eks.cluster import log_groups_of
from eks_teardown.resources.iam.base import details_of
from eks_teardown.resources.kind import tags_of
from eks_teardown.resources.kms.key import PENDING, conventional_alias
from eks_teardown.resources.logs.contents import has_stood_with_logs
from eks_teardown.resources.tag_index import tagged
from eks_teardown.tags import claims
from eks_teardown.tags.marks import Tags
from eks_teardown.values.names import CLUSTER_NAME

READS = (
    "tag:GetResources",
    "iam:GetAccountAuthorizationDetails",
    "kms:DescribeKey",
    "ec2:DescribeNatGateways",
    "autoscaling:DescribeAutoScalingGroups",
    "kms:ListAliases",
    "logs:DescribeLogGroups",
)
# What can hold a name on a claim alone, as the tag index calls it. The index omits scaling groups.
_CLAIMED_TYPES = ["cloudformation:stack", "ec2:launch-template", "elasticloadbalancing"]
_Named = Iterator[tuple[str, str, Tags]]  # a cluster's name, an ARN and the tags that we know of
_Found = Iterator[tuple[str, Tags]]


@dataclass(frozen=True)
class MarkedNames:
    resources: dict[str, dict[str, Tags]]  # for each cluster name, each marked ARN with its tags
    blind_spots: tuple[BlindSpot, ...]
    spent: dict[str, str] = field(default_factory=dict)  # the cluster's name, by the resource's id


def marked_names(
    aws: Aws, mark: str, wanted: Callable[[str], bool] = lambda _name: True, *, with_iam: bool = True
) -> MarkedNames:
    """`mark` is the tag's key. IAM is global, so of several regions only one need search it."""
    searches = {"the tag index": _regional(aws, mark)}
    if with_iam:
        searches |= {ROLE: _roles(aws), "IAM's tag index": _of_iam(aws, mark)}
    resources: dict[str, dict[str, Tags]] = defaultdict(dict)
    blind_spots, spent = [], {}
    for kind, search in searches.items():
        try:
            for arn, tags in search:
                name = tags.get(mark, "")
                counts = CLUSTER_NAME.fullmatch(name) and wanted(name) and (with_iam or not is_global(arn))
                if counts and _is_spent(aws, arn):
                    spent[arn.rpartition("/")[2]] = name
                elif counts:
                    resources[name][arn] = tags
        except AWS_ERRORS as error:
            blind_spots.append(BlindSpot(kind, explain(error)))
    return MarkedNames(dict(sorted(resources.items())), tuple(blind_spots), spent)


def leftover_names(aws: Aws, config: Config) -> MarkedNames:
    """Returns what has the mark, and what can hold one of a cluster's names without it."""
    marked = marked_names(aws, config.tags.mark, config.in_scope)
    searches = {
        "logs:log-group": cluster_log_groups(aws, config),
        "kms:alias": _aliases(aws, marked.spent),
        "the tag index": _claimed_in_index(aws),
        "autoscaling:group": _scaling_groups(aws, config),
    }
    resources, blind_spots = defaultdict(dict, marked.resources), list(marked.blind_spots)
    for kind, search in searches.items():
        try:
            for name, arn, tags in search:
                if CLUSTER_NAME.fullmatch(name) and config.in_scope(name):
                    resources[name].setdefault(arn, tags)
        except AWS_ERRORS as error:
            blind_spots.append(BlindSpot(kind, explain(error)))
    return MarkedNames(dict(resources), tuple(dict.fromkeys(blind_spots)))


def cluster_log_groups(aws: Aws, config: Config) -> _Named:
    """Yields those that EKS may have brought back. One that has long stood with logs holds no root's name."""
    if config.keep_logs:
        return
    before, _, after = log_groups_of("*")[0].partition("*")
    for item in aws.items("logs", "describe_log_groups", "logGroups", logGroupNamePrefix=before):
        is_data = has_stood_with_logs(item, aws.clock.now()) and not config.deletes(DataClass.LOGS)
        if item["logGroupName"].endswith(after) and not is_data:
            name = item["logGroupName"].removeprefix(before).removesuffix(after)
            yield name, item["arn"].removesuffix(":*"), {}


def _aliases(aws: Aws, spent: dict[str, str]) -> _Named:
    """An alias has no tags, and outlives the scheduling of its key."""
    prefix = conventional_alias("")
    for item in aws.items("kms", "list_aliases", "Aliases", PaginationConfig={"PageSize": 100}):
        if item["AliasName"].startswith(prefix):
            yield item["AliasName"].removeprefix(prefix), item["AliasArn"], {}
        if name := spent.get(item.get("TargetKeyId")):
            yield name, item["AliasArn"], {}


def _claimed_in_index(aws: Aws) -> _Named:
    call: dict[str, Any] = {"ResourceTypeFilters": _CLAIMED_TYPES, "ResourcesPerPage": 100}
    for item in aws.items("resourcegroupstaggingapi", "get_resources", "ResourceTagMappingList", **call):
        tags = tags_of(item.get("Tags"))
        yield from ((name, item["ResourceARN"], tags) for name in _claimants(tags))


def _scaling_groups(aws: Aws, config: Config) -> _Named:
    for item in aws.items("autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups", MaxRecords=100):
        tags = tags_of(item.get("Tags"))
        names = {tags.get(config.tags.mark, ""), *_claimants(tags)}
        yield from ((name, item["AutoScalingGroupARN"], tags) for name in names)


def _claimants(tags: Tags) -> set[str]:
    """A controller adopts or renames what it finds, so its own resources collide with nothing."""
    typed = (claim for claim in claims.ALL if not claim.shows_a_controller(tags))
    return {name for claim in typed for pair in tags.items() if (name := claim.cluster_in(*pair))}


def is_global(arn: str) -> bool:
    return arn.split(":")[2] == "iam"


def _regional(aws: Aws, mark: str, region: str | None = None) -> _Found:
    yield from tagged(aws, mark, region=region).items()


def _of_iam(aws: Aws, mark: str) -> _Found:
    home = aws.place.home_region
    if home != aws.place.region:
        with unless_closed():
            yield from ((arn, tags) for arn, tags in _regional(aws, mark, home) if is_global(arn))


def _roles(aws: Aws) -> _Found:
    """The tag index does not list roles."""
    for item in details_of(aws, "Role"):
        yield item["Arn"], tags_of(item.get("Tags"))


def _is_spent(aws: Aws, arn: str) -> bool:
    """The index goes on listing what every destroy leaves: a pending key, and a deleted NAT gateway."""
    identifier = arn.rpartition("/")[2]
    try:
        if arn.split(":")[2] == "kms":
            state = aws.call("kms", "describe_key", KeyId=identifier)["KeyMetadata"]["KeyState"]
            return state in PENDING
        if ":natgateway/" in arn:
            found = aws.items("ec2", "describe_nat_gateways", "NatGateways", NatGatewayIds=[identifier])
            return all(gateway["State"] == "deleted" for gateway in found)
    except AWS_ERRORS as error:
        return is_gone(error)
    return False
