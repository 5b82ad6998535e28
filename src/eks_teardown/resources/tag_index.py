"""The tagging API's index of a region. It lags both ways, so what it lists is put to the owning service."""

from typing import Any

from eks_teardown.aws.calls import Aws, in_batches
from eks_teardown.resources.kind import aws_command, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.tags.marks import Tags

_VALUES_IN_A_FILTER = 20


def tagged(
    aws: Aws, key: str | None, *values: str, region: str | None = None, service: str | None = None
) -> dict[str, Tags]:
    """Returns the tags of each resource that has `key` with one of `values`. Omit either to match any."""
    if len(values) > _VALUES_IN_A_FILTER:
        batches = in_batches(values, _VALUES_IN_A_FILTER)
        found = (tagged(aws, key, *some, region=region, service=service) for some in batches)
        return {arn: tags for one in found for arn, tags in one.items()}
    narrowed: dict[str, Any] = {"ResourceTypeFilters": [service]} if service else {}
    if key is not None:
        narrowed["TagFilters"] = [{"Key": key, "Values": list(values)} if values else {"Key": key}]
    items = aws.items(
        "resourcegroupstaggingapi",
        "get_resources",
        "ResourceTagMappingList",
        region=region,
        ResourcesPerPage=100,
        **narrowed,
    )
    return {item["ResourceARN"]: tags_of(item.get("Tags")) for item in items}


def command_to_show_tags(reader: Lookup, arn: str) -> str:
    return aws_command(reader, "resourcegroupstaggingapi", "get-resources", "--resource-arn-list", arn)
