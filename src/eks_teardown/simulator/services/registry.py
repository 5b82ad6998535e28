"""How a function becomes the answer to an API call."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ..api_models import method_name
from ..cloud import Json, Region

Handler = Callable[[Region, Json], Json | None]
H = TypeVar("H", bound=Handler)

# Services that are modelled whole: a call with no function here fails.
HANDLERS: dict[str, dict[str, Handler]] = {}
# Services that moto holds: a call with no function here goes to moto.
AMENDMENTS: dict[str, dict[str, Handler]] = {}
GUARDS: dict[str, Handler] = {}


def _into(table: dict[str, dict[str, Handler]], service: str, methods: tuple[str, ...]) -> Callable[[H], H]:
    def register(handler: H) -> H:
        for method in methods or (handler.__name__,):
            table.setdefault(service, {})[method] = handler
        return handler

    return register


def answers(service: str, *methods: str) -> Callable[[H], H]:
    """Register a function for the boto3 methods named, or else for the one that has its own name."""
    return _into(HANDLERS, service, methods)


def amends(service: str, *methods: str) -> Callable[[H], H]:
    """The same for a service whose other calls are left to moto."""
    return _into(AMENDMENTS, service, methods)


def guards(service: str) -> Callable[[Handler], Handler]:
    """Register a function that may refuse any call to the service, whoever answers it."""
    return lambda guard: GUARDS.setdefault(service, guard)


def is_left_to_moto(service: str, operation: str) -> bool:
    return service not in HANDLERS and method_name(operation) not in AMENDMENTS.get(service, {})


def tag_dict(tags: Iterable[Json] | None) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in tags or ()}


def tag_list(tags: dict[str, str]) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def drop_tags(tags: dict[str, str], keys: Iterable[str]) -> None:
    for key in keys:
        tags.pop(key, None)


def pick(params: Json, *names: str) -> Json:
    return {name: params[name] for name in names if name in params}
