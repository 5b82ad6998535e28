"""Event source mappings. One outlives its function, and the next run's would collide with it."""

from collections.abc import Iterable
from dataclasses import replace

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import is_denied, unless_gone
from eks_teardown.model import Resource, User, ref
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Item, aws_command, on_any, reverse
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import FUNCTION, MAPPING
from eks_teardown.resources.registry import kind_of

_LIST = "lambda:ListEventSourceMappings"


class Mapping(Indexed):
    name = MAPPING
    label = "event source mapping"
    proof = "its function is going; or the mark, if its function is not the run's"
    beside_cluster = True  # as its function is
    not_found = ("ResourceNotFoundException",)
    may_use = (FUNCTION,)
    reads = (_LIST, "lambda:GetEventSourceMapping", "lambda:ListTags", "tag:GetResources")
    # Older providers cannot tag one, and IAM does not show its function's tags.
    grants = (on_any(("lambda:DeleteEventSourceMapping",), ("lambda:event-source-mapping:*",)),)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        items = _of_our_functions(reader)
        for item in items:
            with unless_gone():
                yield self._describe(reader, item)
        # The tag index is slow to forget one, and an older role may not ask. That must fail no night.
        for resource in self.find_but(reader, {item["UUID"] for item in items}):
            yield replace(resource, only_indexed=bool(resource.unreadable))

    def read(self, reader: Lookup, identifier: str) -> Resource:
        return self._describe(reader, reader.aws.call("lambda", "get_event_source_mapping", UUID=identifier))

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("lambda", "delete_event_source_mapping", UUID=resource.id)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("lambda", f"event-source-mapping:{identifier}")

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        identifier, arn = item["UUID"], self.arn_of(reader, item["UUID"])
        here = (
            end
            for end in (item["FunctionArn"], item.get("EventSourceArn", ""))
            if f":{reader.aws.place.account}:" in end
        )
        ends = tuple(ref(kind.name, its_id) for kind, its_id in filter(None, map(kind_of, here)))
        return self.resource(
            reader,
            identifier,
            reader.aws.call("lambda", "list_tags", Resource=arn).get("Tags", {}),
            arn=arn,
            unique_id=identifier,
            note=f"of the function {item['FunctionArn'].partition(':function:')[2]}",
            leaving=item.get("State") == "Deleting",
            uses=ends,
            follows=ends[:1],
            remedy=aws_command(reader, "lambda", "get-event-source-mapping", "--uuid", identifier),
        )


@reverse(_LIST)
def readers(reader: Lookup, queue: Resource) -> Iterable[User]:
    """A mapping that may be the run's stands in for its function, as it can go without that."""
    surveyed = {mapping.id: mapping.ref for mapping in reader.of(MAPPING)}
    for item in _listed(reader, EventSourceArn=queue.arn):
        yield User(surveyed.get(item["UUID"]) or item["FunctionArn"], "reads it")


@reverse(_LIST)
def sources(reader: Lookup, function: Resource) -> Iterable[User]:
    """With no mark on the mapping, only its source tells whose it is."""
    marked = {mapping.id for mapping in reader.of(MAPPING) if reader.may_be_ours(mapping)}
    for item in _listed(reader, FunctionName=function.id):
        if item["UUID"] not in marked and item.get("EventSourceArn"):
            yield User(item["EventSourceArn"], "feeds it", is_loose=True)


def _of_our_functions(reader: Lookup) -> list[Item]:
    functions = (one for one in reader.of(FUNCTION) if reader.may_be_ours(one))
    try:
        return [item for function in functions for item in _listed(reader, FunctionName=function.id)]
    except ClientError as error:
        if not is_denied(error):
            raise
        return []  # `sources` is denied too, which keeps the function


def _listed(reader: Lookup, **end: str) -> list[Item]:
    return reader.items("lambda", "list_event_source_mappings", "EventSourceMappings", **end)
