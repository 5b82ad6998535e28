"""What the table holds: the pause, the cap, the stray log groups, and an item for each cluster name."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from eks_teardown.documents.record import Life, Record
from eks_teardown.documents.request import Trigger
from eks_teardown.model import Outcome

PAUSE, CAP, CLUSTER_PREFIX = "pause", "cap", "cluster#"  # keys; the last is followed by the name
STRAYS = "strays"
CLUSTER_ITEM_KEPT = timedelta(days=30)  # after its last change
CAP_WINDOW = timedelta(hours=1)
STRAYS_AN_HOUR = 100
REMINDER_GAP = timedelta(days=1)
_RUNS_KEPT = 200  # an item's size is limited


@dataclass
class Pause:
    since: datetime | None = None  # None: not paused
    reason: str = ""
    by: str = ""


@dataclass
class Cap:
    begun: dict[str, datetime] = field(default_factory=dict)  # the first write for each cluster
    swept: dict[str, datetime] = field(default_factory=dict)  # the same, for names with only stray log groups

    def within_hour(self, now: datetime) -> dict[str, datetime]:
        return _within_hour(self.begun, now)

    def count(self, record: Record, now: datetime, most: int) -> bool:
        """Says whether there was room. Stray log groups have their own, and take none from a cluster."""
        key = f"{record.request.cluster}#{record.cluster.pin if record.cluster else ''}"
        is_stray = record.sweeps_strays
        recent = _within_hour(self.swept if is_stray else self.begun, now)
        if key not in recent and len(recent) >= (STRAYS_AN_HOUR if is_stray else most):
            return False
        recent = {key: now} | recent
        self.begun, self.swept = (self.begun, recent) if is_stray else (recent, self.swept)
        return True


def limit_in_words(record: Record, most: int) -> str:
    return (
        f"{STRAYS_AN_HOUR} stray log groups an hour"
        if record.sweeps_strays
        else f"max_clusters_per_hour = {most}"
    )


def _within_hour(writes: dict[str, datetime], now: datetime) -> dict[str, datetime]:
    return {key: at for key, at in writes.items() if now - at < CAP_WINDOW}


@dataclass
class Strays:
    """It keeps the names that have only a log group, until one message has told of them all."""

    awaited: list[str] = field(default_factory=list)  # their executions are running, or still to start
    untold: dict[str, str] = field(default_factory=dict)  # for each name, the execution that has its report
    since: datetime | None = None  # the first of those ended
    teller: str = ""  # the execution that is sending the message


@dataclass(frozen=True)
class Asked:
    """No execution has yet seen this trigger to its end."""

    trigger: Trigger
    waiter: str = ""  # the execution that waits for the answer; an event has none


@dataclass(frozen=True)
class Announced:
    outcome: Outcome
    digest: str
    at: datetime


@dataclass(frozen=True)
class Sighting:
    """The schedule last saw the cluster so."""

    created: datetime
    run: str
    day: str  # so that the item changes daily, and does not expire while its cluster stands


@dataclass
class ClusterItem:
    """Each cluster name has one item, with its lease, its pending triggers and the schedule's notes."""

    holder: str = ""  # the ARN of the execution that has the lease
    held_since: datetime | None = None
    last_admitted: str = ""
    asked: list[Asked] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)  # for a waiter, the holder that did its work
    announced: Announced | None = None
    life: Life = field(default_factory=Life)

    # For the schedule.
    seen: Sighting | None = None
    unfinished: bool = False
    would_delete: bool = False  # in `observe`
    nothing_left: bool = False  # by the last verdict
    leak_since: datetime | None = None
    sign: str = ""  # a digest of what it last found
    tries: int = 0  # executions that it has started for that
    not_before: datetime | None = None
    refused: datetime | None = None  # the last refused DeleteCluster that an execution has weighed

    # For what a hold or an unreadable expiry keeps past max_runtime.
    kept: str = ""  # a digest of it, as the schedule last found it
    kept_sighted: bool = False  # by an execution, from which its age counts
    remind_at: datetime | None = None
    reminded: datetime | None = None  # when the topic last took a reminder

    # So that only news starts an execution, sends a message or raises an alarm.
    only_kept: bool = False  # the last verdict left nothing but what policy keeps
    rests_until: datetime | None = None  # trying sooner changes nothing, unless the schedule finds a change
    told_kept: str = ""  # a digest of what policy keeps, as the topic last took it
    setbacks: int = 0  # executions in a row that left work undone

    @property
    def is_owed(self) -> bool:
        """Says whether work is left. Ask only while the lease is free: a holder is then one that crashed."""
        return bool(self.unfinished or self.holder or self.asked)

    @property
    def is_behind(self) -> bool:
        """It differs from `is_owed` in that what policy keeps does not count as work."""
        return bool((self.unfinished and not self.only_kept) or self.holder or self.asked)

    def ask(self, asked: Asked) -> None:
        """Keep the latest of each sort, so that 120 refusals take the room of one."""
        for known in [one for one in self.asked if one.waiter == asked.waiter]:
            if stands_for(known.trigger, asked.trigger):
                return
            if stands_for(asked.trigger, known.trigger):
                self.asked.remove(known)
        self.asked.append(asked)

    def may_remind(self, now: datetime) -> bool:
        return self.reminded is None or now - self.reminded >= REMINDER_GAP

    def note_life(self, signs: Life) -> None:
        """Only the latest of each run counts, so the order of arrival does not."""
        life = self.life.merged(signs)
        self.life = Life(_newest(life.active), _newest(life.retagged))

    def note_cluster(self, created: datetime, run: str, now: datetime) -> Life:
        """Returns the signs of life as they then stand."""
        if self.seen and self.seen.created != created:
            self.life = Life(active=self.life.active)
        elif self.seen and self.seen.run != run:
            self.note_life(Life(retagged={run: now}))
        self.seen = Sighting(created, run, now.date().isoformat())
        return self.life

    def note_refusal(self, at: datetime | None) -> None:
        self.refused = max(filter(None, (self.refused, at)), default=None)

    def leave_unfinished(self, only_kept: bool = False) -> None:
        if not self.unfinished or (self.only_kept and not only_kept):
            self.unfinished, self.tries = True, 0
        self.only_kept = only_kept

    def lease_to(self, execution: str, now: datetime) -> None:
        if self.holder and self.holder != execution:
            self.leave_unfinished()  # its holder ended without releasing it
            self.rests_until = None
        self.holder, self.held_since = execution, now
        # A person's request must not outlive its execution. Those that still wait will ask again.
        self.asked = [one for one in self.asked if not one.waiter]


def _newest(signs: dict[str, datetime]) -> dict[str, datetime]:
    return dict(sorted(signs.items(), key=lambda sign: sign[1])[-_RUNS_KEPT:])


def stands_for(known: Trigger, other: Trigger) -> bool:
    """Says whether `other` adds nothing to `known`."""
    return other.is_like(known) and not other.is_after(known)
