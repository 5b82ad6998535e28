"""What `adopt` goes by, and what it makes of each resource."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from eks_teardown.evidence import Event, Session
from eks_teardown.model import Ref, Resource


@dataclass(frozen=True)
class Anchor:
    """One run of the name: a cluster or, where none is known, a VPC that the user has named."""

    resource: Resource  # there or gone
    born: datetime | None
    session: Session | None = None
    remembered: Mapping[Ref, str] = field(default_factory=dict)  # evidence that went with the cluster
    ended: datetime | None = None  # when the delete of a cluster that has gone was asked for


@dataclass(frozen=True)
class Births:
    """What history says of when resources came to be."""

    made: Mapping[Ref, tuple[Event, ...]] = field(default_factory=dict)  # its name's creates, newest first
    mentioned: Mapping[Ref, Event] = field(default_factory=dict)  # a call from before every anchor's run
    unanswered: Collection[Ref] = ()  # history was cut short before it showed their creates


class Fit(Enum):
    """The best comes first."""

    PROPOSED = auto()
    UNSURE = auto()  # marked only if the user names it
    LEFT_OUT = auto()  # never marked


@dataclass(frozen=True)
class Lead:
    resource: Resource
    fit: Fit
    reason: str  # the evidence, or what speaks against it
    is_a_guess: bool = False  # only its name led to it, so it is not worth a line if it is another's
