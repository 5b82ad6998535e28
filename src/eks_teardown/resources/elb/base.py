"""What the two load balancing APIs share."""

from collections.abc import Iterable

from eks_teardown.aws.calls import in_batches, unless_gone
from eks_teardown.resources.kind import Grant, Item, Kind, tags_of
from eks_teardown.resources.lookup import Lookup
from eks_teardown.tags import claims
from eks_teardown.tags.marks import Tags

_TAGS_AT_ONCE = 20


class ElbKind(Kind):
    proof = "the mark, or a claim in the cluster's VPC"
    claims = (claims.LOAD_BALANCING, claims.COMPUTE, claims.OWNED, claims.LEGACY)


def grants_to(action: str, arn_type: str) -> tuple[Grant, ...]:
    return (Grant((f"elasticloadbalancing:{action}",), (f"elasticloadbalancing:{arn_type}/*",)),)


def with_tags(reader: Lookup, service: str, items: list[Item], id_key: str) -> Iterable[tuple[Item, Tags]]:
    """Yields each listed item that is still there, with its tags."""
    for batch in in_batches(items, _TAGS_AT_ONCE):
        tags = _tags_by_id(reader, service, [item[id_key] for item in batch])
        yield from ((item, tags[item[id_key]]) for item in batch if item[id_key] in tags)


def _tags_by_id(reader: Lookup, service: str, identifiers: list[str]) -> dict[str, Tags]:
    key = "LoadBalancerName" if service == "elb" else "ResourceArn"
    with unless_gone():
        reply = reader.aws.client(service).describe_tags(**{f"{key}s": identifiers})
        tags = {item[key]: tags_of(item.get("Tags")) for item in reply["TagDescriptions"]}
        return {identifier: tags.get(identifier, {}) for identifier in identifiers}
    # One that has gone since the listing, whoever's it was, fails the call for all.
    singles = (_tags_by_id(reader, service, [one]) for one in identifiers) if len(identifiers) > 1 else ()
    return {identifier: tags for single in singles for identifier, tags in single.items()}
