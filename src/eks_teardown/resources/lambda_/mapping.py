"""Event source mappings. One outlives both its ends, and AWS refuses a second one between the same two."""

from collections.abc import Iterable
from dataclasses import replace

from eks_teardown.aws.calls import unless_denied, unless_gone
from eks_teardown.model import Resource, User, ref, split_ref
from eks_teardown.resources.grants import on_any
from eks_teardown.resources.indexed import Indexed
from eks_teardown.resources.kind import Item, Scope, TerraformType, Unique, aws_command, reverse
from eks_teardown.resources.lambda_.listing import gone_functions
from eks_teardown.resources.links import is_the_runs_link
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import FUNCTION, MAPPING, QUEUE
from eks_teardown.resources.registry import refs_here
from eks_teardown.resources.states import States

_LIST = "lambda:ListEventSourceMappings"
_SOURCES = ("aws_sqs_queue", "aws_kinesis_stream", "aws_dynamodb_table", "aws_msk_cluster", "aws_mq_broker")
_IN_A_PLAN = TerraformType(
    "aws_lambda_event_source_mapping",
    plan_name="function_name",
    plan_scope=Scope("event_source_arn", ""),
    plan_ends=(("aws_lambda_function",), _SOURCES),
)


class Mapping(Indexed):
    name = MAPPING
    label = "event source mapping"
    proof = (
        "its function is going, or was the run's and has gone; or the mark, if its function is not the run's"
    )
    terraform = (_IN_A_PLAN,)
    cloudformation = ("AWS::Lambda::EventSourceMapping",)
    goes_with = "aws_lambda_function"
    created_by = ("CreateEventSourceMapping20150331",)
    unique = Unique.NAME
    beside_cluster = True  # as its function is
    is_harmless_unread = True
    not_found = ("ResourceNotFoundException",)
    may_use = (FUNCTION,)
    states = States(
        "lambda:EventSourceMappingConfiguration.State",
        delete=("Enabled", "Disabled"),
        wait=("Creating", "Enabling", "Disabling", "Updating"),
        leaving=("Deleting",),
    )
    reads = (_LIST, "lambda:GetEventSourceMapping", "lambda:ListTags", "tag:GetResources")
    # Older providers cannot tag one, and IAM does not show its function's tags.
    grants = (on_any(("lambda:DeleteEventSourceMapping",), ("lambda:event-source-mapping:*",)),)

    def find(self, reader: Lookup) -> Iterable[Resource]:
        items = _near_our_own(reader)
        for item in items:
            with unless_gone():
                yield from filter(None, [_if_left_behind(reader, self._describe(reader, item))])
        yield from self.find_but(reader, {item["UUID"] for item in items})

    def read(self, reader: Lookup, identifier: str) -> Resource:
        return self._describe(reader, reader.aws.call("lambda", "get_event_source_mapping", UUID=identifier))

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        """Either end may be given by its name alone."""
        function = name.rpartition(":function:")[2]
        for item in _every_mapping(reader):
            source = item.get("EventSourceArn", "")
            is_its_function = function in (_function_of(item), item["FunctionArn"].partition(":function:")[2])
            if is_its_function and source and within in (source, _name_in(source)):
                yield self._describe(reader, item)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        reader.aws.call("lambda", "delete_event_source_mapping", UUID=resource.id)

    def arn_of(self, reader: Lookup, identifier: str) -> str:
        return reader.aws.place.arn("lambda", f"event-source-mapping:{identifier}")

    def _describe(self, reader: Lookup, item: Item) -> Resource:
        identifier, arn = item["UUID"], self.arn_of(reader, item["UUID"])
        function, source = refs_here(reader, item["FunctionArn"]), item.get("EventSourceArn", "")
        return self.resource(
            reader,
            identifier,
            reader.aws.call("lambda", "list_tags", Resource=arn).get("Tags", {}),
            arn=arn,
            unique_id=identifier,
            unique_name=f"{_name_in(source)} to {_function_of(item)}",
            note=f"of the function {item['FunctionArn'].partition(':function:')[2]}",
            status=self.states.of(item),
            uses=(*function, *refs_here(reader, source)),
            follows=function,
            facts={"source": source},
            remedy=aws_command(reader, "lambda", "get-event-source-mapping", "--uuid", identifier),
            delete_command=aws_command(reader, "lambda", "delete-event-source-mapping", "--uuid", identifier),
        )


@reverse(_LIST)
def readers(reader: Lookup, queue: Resource) -> Iterable[User]:
    """A mapping that may be the run's stands in for its function, as it can go without that."""
    ours = {mapping.id: mapping.ref for mapping in reader.of(MAPPING)}
    for item in _every_mapping(reader):
        if item.get("EventSourceArn") == queue.arn:
            yield User(ours.get(item["UUID"]) or item["FunctionArn"], "reads it")


@reverse(_LIST)
def sources(reader: Lookup, function: Resource) -> Iterable[User]:
    """If someone else made the mapping, they rely on the function to read their source."""
    surveyed = {mapping.id: mapping for mapping in reader.of(MAPPING)}
    for item in _every_mapping(reader):
        mapping, source = surveyed.get(item["UUID"]), item.get("EventSourceArn")
        if not source or _function_of(item) != function.id:
            continue
        if not (mapping and (_has_the_runs_source(reader, mapping) or is_the_runs_link(reader, mapping))):
            yield User(source, "feeds it", is_loose=True)


def _near_our_own(reader: Lookup) -> list[Item]:
    """Returns the mappings of the run's functions, there or not, and from its queues to any that has gone."""
    functions = gone_functions(reader) | {one.id for one in reader.ours(FUNCTION)}
    queues = {one.arn for one in reader.ours(QUEUE) if not one.facts.get("is_fleeting")}
    items = []
    with unless_denied():  # the questions are then denied too, which keeps the function and the queue
        items = _every_mapping(reader) if functions or queues else []
    return [
        item
        for item in items
        if _function_of(item) in functions
        or (item.get("EventSourceArn") in queues and _has_gone(reader, ref(FUNCTION, _function_of(item))))
    ]


def _if_left_behind(reader: Lookup, mapping: Resource) -> Resource | None:
    """With no function to follow and no mark, its source or its maker must show that it is the run's."""
    if reader.may_be_ours(mapping) or not any(_has_gone(reader, one) for one in mapping.follows):
        return mapping
    function = split_ref(mapping.follows[0])[1]
    was_ours = function in gone_functions(reader)
    left = replace(mapping, left_by=f"function {function}", controlled=True)
    if (was_ours and _has_the_runs_source(reader, mapping)) or is_the_runs_link(reader, mapping):
        claim = f"left behind by the run's function {function}"
        return replace(left, claim=claim, claimed_by_name=True, came_back=True)
    return replace(left, spared="nothing shows who made it", spared_by_choice=True) if was_ours else None


def _has_the_runs_source(reader: Lookup, mapping: Resource) -> bool:
    for source in refs_here(reader, mapping.facts.get("source", "")):
        kind, identifier = split_ref(source)
        there = next((one for one in reader.of(kind) if one.id == identifier), None)
        return reader.may_be_ours(there) if there else _has_gone(reader, source)
    return False


def _has_gone(reader: Lookup, reference: str) -> bool:
    """What we may not read is there, for all we know."""
    with unless_denied():
        return reader.read_once(reference) is None
    return False


def _every_mapping(reader: Lookup) -> list[Item]:
    """A listing by function would omit those of its aliases."""
    return reader.items("lambda", "list_event_source_mappings", "EventSourceMappings")


def _function_of(item: Item) -> str:
    return str(item["FunctionArn"]).partition(":function:")[2].partition(":")[0]


def _name_in(source: str) -> str:
    return source.rpartition(":")[2].rpartition("/")[2]
