"""The tagging API's index of a region. It lags both ways, so what it lists is put to the owning service."""

from eks_teardown.aws import Aws
from eks_teardown.marks import Tags
from eks_teardown.resources.kind import tags_of


def tagged(aws: Aws, key: str, region: str | None = None) -> dict[str, Tags]:
    """Each ARN that bears this key, with its tags."""
    items = aws.items(
        "resourcegroupstaggingapi",
        "get_resources",
        "ResourceTagMappingList",
        region=region,
        TagFilters=[{"Key": key}],
        ResourcesPerPage=100,
    )
    return {item["ResourceARN"]: tags_of(item.get("Tags")) for item in items}
