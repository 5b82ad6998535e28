"""The small payload that passes from stage to stage. All else is in the record."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from eks_teardown.documents.record import Watch
from eks_teardown.model import Ref


class Stage(StrEnum):
    ADMIT = "admit"
    NODEGROUPS = "nodegroups"
    CLUSTER = "cluster"
    SWEEP = "sweep"
    VERIFY = "verify"
    NOTICE = "notice"
    WAIT = "wait"  # wait, then read again
    REPORT = "report"


# Where each stage may lead. The state machine has exactly these edges.
ROUTES = {
    Stage.ADMIT: (Stage.WAIT, Stage.NODEGROUPS, Stage.SWEEP, Stage.VERIFY, Stage.REPORT),
    Stage.NODEGROUPS: (Stage.WAIT, Stage.CLUSTER, Stage.SWEEP, Stage.VERIFY),
    Stage.CLUSTER: (Stage.WAIT, Stage.NODEGROUPS, Stage.SWEEP, Stage.VERIFY),
    Stage.SWEEP: (Stage.WAIT, Stage.VERIFY),
    Stage.VERIFY: (Stage.WAIT, Stage.NODEGROUPS, Stage.SWEEP, Stage.NOTICE, Stage.REPORT),
    Stage.NOTICE: (Stage.VERIFY,),
}


@dataclass(frozen=True)
class Awaited:
    ref: Ref
    digest: str  # of how it reads while nothing has changed
    seen: bool = False  # a poll has read it so


@dataclass(frozen=True, kw_only=True)
class Poll:
    """Enough of a wait to go on with it, without loading the record."""

    watch: Watch  # without its resources
    awaited: tuple[Awaited, ...]
    deadline: datetime
    desk_digest: str
    desk_read: datetime
    due: datetime | None = None


@dataclass(frozen=True)
class Cursor:
    cluster: str
    execution: str
    next: Stage
    wait: float = 0  # seconds
    waiting_for: str = ""
    steps: int = 0
    poll: Poll | None = None
    bound_for: Stage | None = None  # `next` has nothing to do, but the only edge leads through it
