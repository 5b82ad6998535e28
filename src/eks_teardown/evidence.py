"""What AWS's own records say of who made and used a resource. A record that is missing means nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

HISTORY_LATENESS = timedelta(minutes=15)  # AWS says about five, and promises nothing
OUR_USER_AGENT = "eks-teardown"  # a word that we add to each call's
ONE_APPLY = timedelta(hours=1)
# Of the calls that make a store.
COPY_NO_TAGS = {"CreateBucket", "CreateQueue", "CreateRepository", "CreateSecret", "CreateTable"}
SIGN_IN_LASTS = timedelta(hours=1)
_SAME_MOMENT = timedelta(seconds=2)


@dataclass(frozen=True)
class Actor:
    """Who made a call."""

    arn: str = (
        ""  # of the role or user, or `account/ID` for another account. Empty if AWS itself made the call
    )
    session: str = ""
    service: str = ""  # that made the call, for itself or for that role or user
    issuer: str = ""  # of the web identity, as a pod or a CI job has one
    in_console: bool = False

    @property
    def name(self) -> str:
        return self.arn.rpartition("/")[2]

    @property
    def role(self) -> str:
        return self.name if ":role/" in self.arn else ""

    @property
    def is_aws(self) -> bool:
        return not (self.arn or self.issuer) or self.role.startswith("AWSServiceRoleFor")

    @property
    def is_person(self) -> bool:
        """A scanner or a CI job may have an IAM user too, so that alone does not show a person."""
        has_an_address = "@" in (self.session if self.role else self.name)
        is_signed_in = self.in_console or self.role.startswith("AWSReservedSSO_")
        return not self.is_aws and (is_signed_in or has_an_address or self.arn.endswith(":root"))

    def is_same_as(self, other: "Actor") -> bool:
        """People share a role, and each job has a session of its own."""
        return self.arn == other.arn and (self.session == other.session or not other.is_person)

    def __str__(self) -> str:
        if self.role:
            return f"the role {self.role}" + (f" (session {self.session})" if self.session else "")
        if self.arn.startswith("account/"):
            return f"the account {self.name}"
        if self.arn:
            return "the account's root user" if self.arn.endswith(":root") else f"the user {self.name}"
        return f"a web identity of {self.issuer}" if self.issuer else self.service or "AWS"


@dataclass(frozen=True)
class ClusterRecord:
    """A cluster, as the answer to its create or delete describes it."""

    created: datetime
    vpc: str = ""
    subnets: tuple[str, ...] = ()
    security_groups: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    issuer: str = ""


@dataclass(frozen=True)
class Event:
    """The little that we keep of one of CloudTrail's records, which can hold secrets."""

    time: datetime
    name: str
    service: str
    actor: Actor
    about: tuple[str, ...] = ()  # the names, ids and ARNs that the call mentions
    made: str = ""  # the id of what it created
    tags: Mapping[str, str] = field(default_factory=dict)  # that it gave. Only our own keep their values
    error: str = ""
    cluster: ClusterRecord | None = None
    had_failed: bool = False  # the node group that it was about had health issues
    key: str = ""  # a digest of the access key. Jobs that share a session's name each get their own
    wrote: tuple[str, ...] = ()  # the DNS records that it created or overwrote, each as a fingerprint
    is_ours: bool = False  # this product made the call, on whichever machine


@dataclass(frozen=True)
class KnownCluster:
    """A cluster that has had the name."""

    created: datetime
    uses: tuple[str, ...]  # as `model.ref` writes them
    vpc: str = ""
    issuer: str = ""
    run: str | None = None
    creator: Actor | None = None
    deleted: datetime | None = None  # when that was asked for
    is_marked: bool = False
    was_cleared: bool = False  # it was we who deleted it, so no destroy did


@dataclass(frozen=True)
class Use:
    """When a role, user or key was last used."""

    time: datetime
    calls: tuple[Event, ...] = ()  # the latest first, as far as history shows
    credential: str = ""  # that it was used with. Anyone may have a copy, so no use is known as the run's


def use_shown_by(last: datetime | None, calls: Iterable[Event]) -> Use | None:
    """`last` is the service's own date. Either it or history may be the one that lags."""
    latest_first = sorted(calls, key=lambda call: call.time, reverse=True)
    time = max(filter(None, (last, *(call.time for call in latest_first))), default=None)
    return Use(time, tuple(latest_first)) if time else None


@dataclass(frozen=True)
class Change:
    """Something that was done to a standing cluster, or to what is attached to it."""

    time: datetime
    call: str
    what: str
    under_way: bool = False
    is_undoing: bool = False  # as a destroy does on its way
    actor: Actor | None = None  # None if history does not say
    tags: Mapping[str, str] = field(default_factory=dict)  # that it wrote


@dataclass(frozen=True)
class SignIn:
    time: datetime
    actor: Actor


@dataclass(frozen=True)
class Activity:
    """What has gone on lately at the standing cluster."""

    changes: tuple[Change, ...] = ()
    sign_ins: tuple[SignIn, ...] = ()
    denied: tuple[str, ...] = ()  # reads that would fail again
    down: tuple[str, ...] = ()  # reads that may work later


@dataclass(frozen=True)
class Evidence:
    """Each mapping is by the resource's reference."""

    caller: Actor | None = None  # we ourselves
    clusters: tuple[KnownCluster, ...] = ()  # the newest first
    made: Mapping[str, Event] = field(default_factory=dict)  # the call that created it
    mentioned: Mapping[str, Event] = field(default_factory=dict)  # a call from before the cluster's run
    used: Mapping[str, Use] = field(default_factory=dict)
    use_unread: Mapping[str, str] = field(default_factory=dict)  # why its last use could not be read
    activity: Activity | None = None  # read only if the cluster would otherwise go with nobody asking
    unrecorded: tuple[str, ...] = ()  # undated, and history shows no recent call that created it
    deleted: tuple[str, ...] = ()  # nobody can confirm these, and history has their deletion
    outlived: tuple[str, ...] = ()  # the same, but it shows that no destroy removed them
    # Of the undated that we never delete: when history last shows one of that name being created, if it does.
    named_at: Mapping[str, datetime | None] = field(default_factory=dict)
    gap: str = ""  # why history could not answer all that it was asked
    is_unread: bool = False  # it was denied or down, or ran out of pages before it showed a cluster
    is_denied: bool = False  # so it will stay unread

    def creator_of(self, created: datetime | None) -> Actor | None:
        """Returns who made the cluster that was created at this time."""
        same = (one for one in self.clusters if created and abs(one.created - created) < _SAME_MOMENT)
        return next((one.creator for one in same if one.creator), None)


@dataclass(frozen=True)
class Session:
    """What was created with one access key, around the creation of a cluster."""

    actor: Actor
    key: str  # as an event has it
    made: Mapping[str, Event]  # by the resource's reference
    arns: Mapping[str, str]  # of those that are of a type which we never delete
    clusters: frozenset[str]  # the name of each that it created
    named: frozenset[str]  # what its writes were about, failed ones too
