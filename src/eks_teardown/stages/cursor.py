"""The small payload that passes from stage to stage. All else is in the record."""

from dataclasses import dataclass
from enum import StrEnum


class Stage(StrEnum):
    ADMIT = "admit"
    NODEGROUPS = "nodegroups"
    CLUSTER = "cluster"
    SWEEP = "sweep"
    VERIFY = "verify"
    NOTICE = "notice"
    WAIT = "wait"  # wait, then look again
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
# Where the look that follows each stage's wait may lead.
ROUTES_AFTER_WAIT = {
    Stage.NODEGROUPS: (Stage.WAIT, Stage.NODEGROUPS, Stage.CLUSTER, Stage.VERIFY),
    Stage.CLUSTER: (Stage.WAIT, Stage.CLUSTER, Stage.SWEEP, Stage.VERIFY),
    Stage.SWEEP: (Stage.WAIT, Stage.SWEEP),
    Stage.VERIFY: (Stage.WAIT, Stage.VERIFY),
}


@dataclass(frozen=True)
class Cursor:
    cluster: str
    execution: str
    next: Stage
    wait: float = 0  # seconds
    waiting_for: str = ""
    steps: int = 0
