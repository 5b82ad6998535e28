"""Whose a resource is, as far as we can tell."""

from dataclasses import dataclass
from enum import Enum, auto


class Standing(Enum):
    OVER = auto()
    LIVE = auto()  # its run is not known to be over
    OTHERS = auto()  # another run's, or someone else's
    UNSURE = auto()  # it may be the run's, so it stays and nothing is called clean


@dataclass(frozen=True)
class Finding:
    standing: Standing
    reason: str
    is_a_doubt: bool = False  # it is worth telling only where an ending speaks

    @property
    def is_over(self) -> bool:
        return self.standing is Standing.OVER
