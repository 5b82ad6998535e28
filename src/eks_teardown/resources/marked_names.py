"""Which cluster names bear the mark here. These are hints: only a full look proves what is left."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from eks_teardown.aws import AWS_ERRORS, Aws, explain, is_gone, unless_closed
from eks_teardown.marks import Tags
from eks_teardown.model import BlindSpot
from eks_teardown.names import CLUSTER_NAME
from eks_teardown.resources.iam.base import HOME_REGIONS, details_of
from eks_teardown.resources.kind import tags_of
from eks_teardown.resources.kms.key import PENDING
from eks_teardown.resources.tag_index import tagged

READS = (
    "tag:GetResources",
    "iam:GetAccountAuthorizationDetails",
    "kms:DescribeKey",
    "ec2:DescribeNatGateways",
)
_Found = Iterator[tuple[str, Tags]]


@dataclass(frozen=True)
class MarkedNames:
    things: dict[str, dict[str, Tags]]  # for each cluster name, each marked ARN with its tags
    blind_spots: tuple[BlindSpot, ...]


def marked_names(
    aws: Aws, mark: str, wanted: Callable[[str], bool] = lambda _name: True, *, with_iam: bool = True
) -> MarkedNames:
    """`mark` is the tag's key. IAM is global, so of several regions only one need search it."""
    searches = {"the tag index": _regional(aws, mark)}
    if with_iam:
        searches |= {"iam:role": _roles(aws), "IAM's tag index": _of_iam(aws, mark)}
    things: dict[str, dict[str, Tags]] = defaultdict(dict)
    blind_spots = []
    for kind, search in searches.items():
        try:
            for arn, tags in search:
                name = tags.get(mark, "")
                counts = CLUSTER_NAME.fullmatch(name) and wanted(name) and (with_iam or not is_global(arn))
                if counts and not _is_spent(aws, arn):
                    things[name][arn] = tags
        except AWS_ERRORS as error:
            blind_spots.append(BlindSpot(kind, explain(error)))
    return MarkedNames(dict(sorted(things.items())), tuple(blind_spots))


def is_global(arn: str) -> bool:
    return arn.split(":")[2] == "iam"


def _regional(aws: Aws, mark: str, region: str | None = None) -> _Found:
    yield from tagged(aws, mark, region=region).items()


def _of_iam(aws: Aws, mark: str) -> _Found:
    home = HOME_REGIONS.get(aws.place.partition, aws.place.region)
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
