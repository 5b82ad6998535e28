"""What will delete a run now that it has the mark, and when."""

from collections.abc import Iterator

from eks_teardown.deployment import MODE_OUTPUT
from eks_teardown.errors import BadInput
from eks_teardown.model import Power
from eks_teardown.operations.deployed_stack import find_deployment
from eks_teardown.stages.context import Context
from eks_teardown.values.times import format_duration


def outlook_for(context: Context, name: str) -> list[str]:
    limit = format_duration(context.config.max_runtime_of(name))
    return [
        "`run` deletes it as soon as you say yes.",
        f"`check --clear` and `reap` delete it without asking, once it has been quiet for {limit} or its "
        "delete was refused, which may be so already.",
        *_of_the_stack(context, name),
    ]


def _of_the_stack(context: Context, name: str) -> Iterator[str]:
    config = context.config
    try:
        stack = find_deployment(context.aws)
    except BadInput as error:
        yield f"A deployed stack may delete it too. We could not look for one: {error}"
        return
    mode = stack.outputs.get(MODE_OUTPUT) if stack else None
    if stack is None:
        yield "No stack is deployed in this region."
    elif config.clusters and not config.in_scope(name):
        yield "The deployed stack leaves it, as `clusters` does not list its name."
    elif mode in (Power.OBSERVE, Power.UNBLOCK):
        does = "only reports it" if mode == Power.OBSERVE else "deletes only its failed node groups"
        yield f"The deployed stack {does}, as its mode is {mode}."
    elif config.clusters:
        search, grace = format_duration(config.schedule), format_duration(config.grace)
        yield f"So does the deployed stack, which looks every {search} and gives a notice {grace} ahead."
    else:
        yield "So does the deployed stack, if its `clusters` lists the name."
