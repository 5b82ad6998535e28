"""The region's functions. Lambda has no other way to tell which of them stand on a resource."""

from collections.abc import Iterable
from contextlib import suppress

from eks_teardown.aws.calls import AWS_ERRORS
from eks_teardown.model import Resource, User
from eks_teardown.resources.kind import Item, reverse, split_arn
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import FUNCTION

LIST_FUNCTIONS = "lambda:ListFunctions"
_KEPT = ("FunctionArn", "Role", "PackageType", "DeadLetterConfig")  # the rest has its environment


def every_function(reader: Lookup) -> list[Item]:
    """Published versions are listed too, as an alias may still run one on an earlier role or image."""

    def ask() -> list[Item]:
        listed = reader.aws.items("lambda", "list_functions", "Functions", FunctionVersion="ALL")
        for item in listed:
            for key in item.keys() - _KEPT:
                del item[key]  # in place, as a copy would not be checked for missing fields
        return listed

    return reader.once("functions", ask)


def gone_functions(reader: Lookup) -> set[str]:
    """Returns those that have gone, and that the inventory, a state or the tag index knows as the run's."""
    known = reader.to_go(FUNCTION) | reader.in_state(FUNCTION)
    with suppress(*AWS_ERRORS):  # the search for functions reports that
        known |= {name for kind, name in map(split_arn, reader.hints()) if kind == FUNCTION}
    there = {one.id for one in reader.of(FUNCTION)}
    return set() if reader.blind_spot_of(FUNCTION) else known - there


@reverse(LIST_FUNCTIONS)
def failing_functions(reader: Lookup, target: Resource) -> Iterable[User]:
    for item in every_function(reader):
        if item.get("DeadLetterConfig", {}).get("TargetArn") == target.arn:
            yield User(item["FunctionArn"], "sends its dead letters there")
