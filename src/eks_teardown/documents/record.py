"""The inventory: all that one execution remembers between stages, and hands on to the next."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from eks_teardown.documents.report import Moment, Report
from eks_teardown.documents.request import Request, Trigger
from eks_teardown.evidence import Event
from eks_teardown.model import LOG_GROUP, Issue, Outcome, Ref, Resource, ref
from eks_teardown.values.names import Place

FORMAT = 1


@dataclass(kw_only=True)
class Entry:
    """One resource. A later one with the same id has an entry of its own."""

    kind: str
    id: str
    label: str = ""
    arn: str = ""
    created: datetime | None = None
    hourly_cost: float = 0.0
    data: str = ""  # as it was before we touched it
    free_after: float | None = 0
    writes_logs: bool = False
    name_tag: str = ""
    link_of: Ref = ""
    addresses: tuple[str, ...] = ()
    first_seen: datetime
    last_seen: datetime | None = None  # of a cluster, with this run tag
    look: int  # the number of the read that first saw it
    reborn: bool = False  # another had its name before

    # What the cluster's going would make us forget.
    tied: bool = False  # to the record's cluster
    referred: bool = False  # by the cluster itself, or through what it refers to
    anchored: bool = False  # surely ours, though a living neighbour shares the mark
    leaders: tuple[Ref, ...] = ()
    under_our_own: bool = False  # something in the run's own VPC stood on it
    stack: Ref = ""  # that it is a member of
    standing: str = ""  # what showed that no run made it
    outside: bool = False  # it names the cluster from another VPC

    # Its deletion.
    proof: str = ""  # set once it is to go
    automatic: bool = False  # AWS removes it with something else
    after: tuple[Ref, ...] = ()
    in_the_way: bool = False  # the next run needs its name, so it gets no recovery window
    requested: datetime | None = None  # our first call that may have taken effect
    turn: int = 0  # its place among our deletes
    accepted: int = 0  # deletes that AWS took, in this execution
    changed: bool = False  # the read before its delete was not as the plan had it
    refusals: int = 0
    error: str = ""  # AWS's last refusal
    failure: str = ""  # why this execution gave up on it
    doubts: int = 0  # reads that may still show it as it was before our delete
    lingering_since: datetime | None = None
    spent: bool = False
    remedy: str = ""
    gone: datetime | None = None
    went_at_once: datetime | None = None  # the read right after our last delete did not find it
    in_checked_state: bool = False  # a state listed it while the live cluster matched that state
    tagged: bool = False  # by the root itself
    name: str = ""  # if it holds one
    placed: bool = False  # only claimed, and seen in the VPC where the cluster ran

    @property
    def ref(self) -> Ref:
        return ref(self.kind, self.id)


@dataclass(kw_only=True)
class Watch:
    """What a wait is for, so that a cheap read can tell when it is over."""

    stage: str  # goes on when something changes
    then: str = ""  # goes on instead once all of `things` are gone; empty: any one going is a change
    about: str
    since: datetime
    until: datetime
    gap: float | None = None  # None: as suits deletions
    things: list[Resource] = field(default_factory=list)
    absent: list[Ref] = field(default_factory=list)  # what may come back
    braked: bool = False
    polls: int = 0
    at_end: str = ""  # the stage that will have work once `until` has passed
    on_change: str = ""  # the same, for when something changes before that


@dataclass
class Life:
    """Signs that a run is still at work. The key is its run tag, or "" for a cluster that has none."""

    active: dict[str, datetime] = field(default_factory=dict)  # when it last started, or made something
    # When its tag was first seen in place of another's. That may be long after the change.
    retagged: dict[str, datetime] = field(default_factory=dict)

    def merged(self, other: "Life") -> "Life":
        return Life(_latest(self.active, other.active), _latest(self.retagged, other.retagged))

    def since(self, moment: datetime) -> "Life":
        return Life(
            *({run: at for run, at in one.items() if at > moment} for one in (self.active, self.retagged))
        )

    def last_sign_of(self, run: str | None) -> datetime | None:
        return max(filter(None, (self.active.get(run or ""), self.retagged.get(run or ""))), default=None)


def _latest(first: dict[str, datetime], second: dict[str, datetime]) -> dict[str, datetime]:
    return {run: max(at, first.get(run, at)) for run, at in (first | second).items()}


@dataclass(frozen=True)
class Answer:
    """What history said to one question."""

    at: datetime
    events: list[Event]
    gap: str = ""  # why there may be more
    try_again: bool = False  # at the next read


@dataclass(frozen=True)
class ZoneSearch:
    """The search for DNS records in the zones that `dns_zones` does not list."""

    pages: dict[str, int]  # of each zone that has records
    made_for: str = ""  # a digest of the run's addresses
    found_in: tuple[str, ...] = ()
    gap: str = ""  # why there may be more


@dataclass(kw_only=True)
class Record:
    format: int = FORMAT
    execution: str
    request: Request
    place: Place
    started: datetime
    deadline: datetime
    triggers: list[Trigger]
    owed: list[Trigger] = field(default_factory=list)  # of earlier executions that did not finish

    cluster: Resource | None = None  # the one that this record is about, as first identified
    earlier_marks: dict[str, str] = field(default_factory=dict)  # the --tag of earlier tries at it
    cluster_look: int = 0  # the last read that saw it
    cluster_seen: datetime | None = None
    cluster_gone: datetime | None = None
    vouched: bool = False  # the mark was read live, in this execution or an earlier one
    finishing: bool = False  # the cluster's finish has begun
    spoiled: bool = False  # at the last decision, something of the run's had to stay or was unseen

    life: Life = field(default_factory=Life)
    alive_until: datetime | None = None  # at the last decision, a sign at the cluster kept its run until then
    notice: Report | None = None  # that is still to be sent
    notice_error: str = ""  # why the last one was not delivered
    notice_due: datetime | None = None  # the time that a delivered notice gave

    looks: int = 0  # full reads so far
    first_look: int = 1  # of this execution
    part_read: datetime | None = None  # when a read began that has covered only some kinds so far
    blind: dict[str, int] = field(default_factory=dict)  # for each kind, the last read that failed
    tied_unseen: set[Ref] = field(default_factory=set)  # what a tied resource named while such a read failed
    unasked: tuple[str, ...] = ()  # extra checks that were denied, in any read
    recalled: dict[str, Answer] = field(default_factory=dict)  # by question
    history_gap: str = ""  # why history first failed to answer in full
    history_denied: str = ""
    regions: tuple[str, ...] = ()  # those that are enabled, which one execution asks once
    marked_regions: set[str] = field(default_factory=set)  # others, in which the tag index lists the mark
    no_untaggable_in: str | None = None  # the execution that looked for what has no tags, and found none
    zone_search: ZoneSearch | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    issues: list[Issue] = field(default_factory=list)

    succeeded: datetime | None = None  # when the name became the next run's
    counted: bool = False  # towards the cap
    ousted: str = ""  # why this execution may write no more

    desk_digest: str = ""  # of the triggers and signs of life that were last taken in
    watch: Watch | None = None
    writes: int = 0
    rounds: int = 0  # times that verify sent it back
    blind_tries: int = 0
    timeline: list[Moment] = field(default_factory=list)
    report: Report | None = None

    @property
    def outcome(self) -> Outcome | None:
        return self.report.outcome if self.report else None

    @property
    def leaves_nothing(self) -> bool:
        return bool(self.report and self.report.leaves_nothing)

    @property
    def has_begun_to_finish(self) -> bool:
        """A finish that was only due, as during a pause, has not."""
        return self.finishing and any(entry.tied and entry.requested for entry in self.entries.values())

    @property
    def sweeps_strays(self) -> bool:
        """True if all that is to go is log groups that no root has marked."""
        going = [entry for entry in self.entries.values() if entry.proof and not entry.gone]
        return bool(going) and all(entry.kind == LOG_GROUP and not entry.tagged for entry in going)

    @property
    def known_cluster(self) -> Resource | None:
        """`cluster` or, before that is identified, the cluster of the operator's state."""
        return self.cluster or (self.request.state.cluster if self.request.state else None)

    def add_trigger(self, trigger: Trigger) -> bool:
        """Keep the latest trigger of each sort. Returns whether this one was news."""
        for known in list(filter(trigger.is_like, self.triggers)):
            if not trigger.is_after(known):
                return False
            self.triggers.remove(known)
        self.triggers.append(replace(trigger, look=trigger.look or self.looks + 1))
        return True


def blank_record(request: Request, place: Place, now: datetime) -> Record:
    """Return the record for a read that belongs to no execution."""
    return Record(execution="", request=request, place=place, started=now, deadline=now, triggers=[])


def key_prefix(reference: Ref, pin: str) -> str:
    """The keys of this very resource's entries begin so, and end in a run tag."""
    return f"{reference}#{pin}#"
