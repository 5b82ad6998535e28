"""What to do about a resource in each state that AWS can give it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any


class Answer(StrEnum):
    DELETE = "delete"
    WAIT = "wait"  # it ends by itself, so a refused delete is tried again for an hour
    LASTING = "lasting"  # it does not end by itself, so the delete is tried, and a refusal is soon named
    STUCK = "stuck"  # AWS is known to refuse: it is named at once, with the way out
    LEAVING = "leaving"  # its deletion is under way
    SPENT = "spent"  # it is as gone as it can be made
    GONE = "gone"  # AWS only goes on listing it


@dataclass(frozen=True)
class WayOut:
    why: str  # follows "it is STATE, and"
    command: str  # the AWS CLI's words. "{id}" stands for the resource's id
    once: str = ""  # what a person must decide first


@dataclass(frozen=True)
class States:
    """A state that is in no list is `LASTING`: the resource is there, and AWS says whether it may go."""

    source: str = ""  # "service:Shape.Field", as botocore's model has them. The field may be a path
    delete: tuple[str, ...] = ()
    wait: tuple[str, ...] = ()
    lasting: tuple[str, ...] = ()
    stuck: Mapping[str, WayOut] = field(default_factory=dict)
    leaving: tuple[str, ...] = ()
    spent: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()

    @cached_property
    def answers(self) -> dict[str, Answer]:
        """The keys are in lower case, as EC2's replies do not always have the case of its model."""
        return {state.lower(): answer for answer in Answer for state in getattr(self, answer)}

    def answer(self, state: str | None) -> Answer:
        return self.answers.get(state.lower(), Answer.LASTING) if state else Answer.DELETE

    def of(self, item: Mapping[str, Any]) -> str:
        """Returns the state in AWS's description of a resource, or nothing for a kind that has none."""
        value: Any = item
        for step in self.source.split(".")[1:]:
            value = value[step]
        return str(value) if self.source else ""

    def standing(self, items: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
        return (item for item in items if self.answer(self.of(item)) is not Answer.GONE)
