"""A table of rules. A rule is a function: its name is the rule's, and its docstring is the manual's line."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Rule(Generic[P, T]):
    name: str
    says: str
    test: Callable[P, T | None]  # None if it has nothing to say


class Table(Generic[P, T]):
    def __init__(self, *tests: Callable[P, T | None]) -> None:
        self.rules = [Rule(test.__name__.replace("_", "-"), test.__doc__ or "", test) for test in tests]

    def first(self, *args: P.args, **kwargs: P.kwargs) -> T | None:
        """The order only chooses the words: any one rule that speaks is enough."""
        return next(filter(None, (rule.test(*args, **kwargs) for rule in self.rules)), None)

    def all(self, *args: P.args, **kwargs: P.kwargs) -> list[T]:
        return list(filter(None, (rule.test(*args, **kwargs) for rule in self.rules)))
