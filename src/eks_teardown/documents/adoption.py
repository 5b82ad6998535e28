"""What `adopt` reports, as data. Its JSON form is part of the public contract."""

from dataclasses import dataclass, field
from enum import StrEnum

from eks_teardown.documents.report import Subject
from eks_teardown.model import Ref, ref


class Marking(StrEnum):
    WOULD_MARK = "would_mark"
    MARKED = "marked"
    ALREADY_MARKED = "already_marked"
    WOULD_UNMARK = "would_unmark"
    UNMARKED = "unmarked"
    GONE = "already_gone"
    FAILED = "failed"
    UNSURE = "unsure"
    LEFT_OUT = "left_out"


@dataclass(frozen=True, kw_only=True)
class Line:
    kind: str
    id: str
    action: Marking
    reason: str  # the evidence, or what speaks against it
    label: str = ""
    arn: str = ""
    name_tag: str = ""
    data: str = ""
    hourly_cost: float = 0.0

    @property
    def ref(self) -> Ref:
        return ref(self.kind, self.id)


@dataclass(frozen=True, kw_only=True)
class Adoption:
    schema: int = 1
    outcome: str  # "adopted", "undone", or one of a teardown's
    reason: str
    cluster: Subject
    resources: list[Line] = field(default_factory=list)
    hourly_cost: float = 0.0  # of the run, with what its cluster made
    warnings: list[str] = field(default_factory=list)
    outlook: list[str] = field(default_factory=list)  # what will now delete the run, and when
    next_command: str = ""
    next_once: str = ""  # what a person must decide first
    undo_command: str = ""
