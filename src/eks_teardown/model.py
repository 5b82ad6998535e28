"""What one read of AWS saw: resources, how they stand on each other, and what could not be seen."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from eks_teardown.evidence import Evidence

# A resource's kind and id, as `ref` joins them.
Ref = str

CLUSTER = "eks:cluster"
OTHER_CLUSTERS = "eks:other-clusters"
OTHER_REGIONS = "eks:clusters-in-other-regions"
NODEGROUP = "eks:nodegroup"
NEVER_DELETED = "we do not delete this kind"  # how `spared` then begins
DNS_RECORD = "route53:record"
LOG_GROUP = "logs:log-group"
ROLE = "iam:role"
SECRET = "secretsmanager:secret"
STACK = "cloudformation:stack"


def ref(kind: str, identifier: str) -> Ref:
    return f"{kind} {identifier}"


def split_ref(reference: Ref) -> tuple[str, str]:
    kind, _, identifier = reference.partition(" ")
    return kind, identifier


def ids_among(kind: str, references: Iterable[Ref]) -> list[str]:
    """Returns the ids of those that are of this kind."""
    return [identifier for its_kind, identifier in map(split_ref, references) if its_kind == kind]


def shown_id(kind: str, identifier: str) -> str:
    """A secret's id ends in six characters that AWS adds, and by which nobody knows it."""
    return re.sub(r"-[A-Za-z0-9]{6}$", "", identifier) if kind == SECRET else identifier


def called(kind: str, identifier: str, label: str = "") -> str:
    """Say what a message calls a resource."""
    return f"{label or kind} {shown_id(kind, identifier)}"


def is_stack(reference: Ref) -> bool:
    return split_ref(reference)[0] == STACK


class Power(StrEnum):
    OBSERVE = "observe"
    UNBLOCK = "unblock"
    FINISH = "finish"


class Outcome(StrEnum):
    CLEAN = "clean"
    UNBLOCKED = "unblocked"
    PLANNED = "planned"
    NOT_FOUND = "not_found"
    BLOCKED = "blocked"
    BAD_INPUT = "bad_input"
    REFUSED = "refused"

    @property
    def exit_code(self) -> int:
        return {Outcome.BLOCKED: 1, Outcome.BAD_INPUT: 2, Outcome.REFUSED: 3}.get(self, 0)


class DataClass(StrEnum):
    """What a user may opt in to deleting."""

    DATABASES = "databases"
    BUCKETS = "buckets"
    FILE_SYSTEMS = "file-systems"
    CACHES = "caches"
    SEARCH = "search"
    REPOSITORIES = "repositories"
    SECRETS = "secrets"
    QUEUES = "queues"
    ZONES = "zones"
    SNAPSHOTS = "snapshots"
    VOLUMES = "volumes"
    LOGS = "logs"
    TABLES = "tables"


class Phase(StrEnum):
    """Which stage deletes a resource."""

    ATTACHED = "attached"  # what EKS wants gone before it deletes the cluster
    EARLY = "early"  # what holds up one of those, or the cluster's own security group
    CLUSTER = "cluster"
    LEFTOVER = "leftover"


class Deletion(StrEnum):
    """What follows a delete that AWS accepts."""

    INSTANT = "instant"  # it may be gone at the next read
    SLOW = "slow"  # it takes minutes
    SCHEDULED = "scheduled"  # it waits for days, and can be called back


class Takeover(StrEnum):
    """What a later run's create does to a resource that has the name. Its tags and age do not change."""

    NONE = "none"
    ADOPTS = "adopts"  # if the tags match
    OVERWRITES = "overwrites"


@dataclass(frozen=True)
class Issue:
    """One of a node group's health issues, in EKS's words."""

    nodegroup: str
    status: str
    code: str
    message: str
    resource_ids: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Resource:
    kind: str
    id: str
    label: str = ""
    arn: str = ""
    tags: Mapping[str, str] = field(default_factory=dict)
    created: datetime | None = None
    redated_by: str = ""  # what may have moved `created` since then, in words
    there_by: datetime | None = None  # where AWS gives only the time of its last change
    unique_id: str = ""  # tells apart two that had the same name, where AWS gives one
    status: str = ""
    note: str = ""  # for a reader: its size, or whose it is
    hourly_cost: float = 0.0
    phase: Phase = Phase.LEFTOVER
    facts: Mapping[str, Any] = field(default_factory=dict)  # what its own kind needs to know again
    issues: tuple[Issue, ...] = ()
    failed: bool = False  # EKS says that it is broken

    # Its dependencies. What is kept keeps others by the first three. All but `relies_on` order the deletes.
    uses: tuple[Ref, ...] = ()
    used_by: tuple[Ref, ...] = ()
    relies_on: tuple[Ref, ...] = ()
    after: tuple[Ref, ...] = ()
    joins: tuple[Ref, ...] = ()  # VPCs: it stays while one of them does, and goes before them
    vpc: Ref = ""
    tenant: bool = False  # a workload, which needs its VPC's network whole
    fixture: bool = False  # a piece of that network
    serves: tuple[Ref, ...] = ()  # its targets. If one is someone else's, so may it be
    serves_unread: str = ""  # why those could not be read
    addresses: tuple[str, ...] = ()  # by which a DNS record can point at it
    points_at: tuple[Ref, ...] = ()  # there or gone. It goes before them, and keeps none
    feeds: tuple[Ref, ...] = ()  # where it sends what it gets
    may_need: tuple[str, ...] = ()  # kinds that it may stand on, where that could not be read
    owner_may_need: tuple[str, ...] = ()  # the same for the workload behind it, whose service we do not read
    leaves_needing: tuple[Ref, ...] = ()  # what its final snapshot will stand on

    # What can go although what it belongs to stays.
    only_a_name: bool = False  # another name for its leader, which works without it
    only_a_link: bool = False  # it joins two resources, and is no use once either has gone
    only_a_route: bool = False  # a way out of the VPC, which a store at rest does not need

    # What it holds.
    data_class: DataClass | None = None
    size: str = ""  # of that data, in words
    has_contents: bool = False  # which must be deleted first, a batch at a time

    # Whose it is, beside the mark.
    claim: str = ""  # EKS's or a controller's exact claim on this cluster, in words
    suspected: str = ""  # why it may be the run's, if it can have no tags
    claimed_by_name: bool = False  # AWS itself names it after the cluster, so age does not matter
    as_aws_left_it: bool = False  # AWS made it under a name of the cluster's, and it needs no mark to go
    neighbour_in: str = ""  # the region of another cluster, or of a sign that one is being built
    controlled: bool = False  # made by the cluster itself, so it can appear at any time
    part_of: Ref = ""  # AWS removes it together with that
    parts: tuple[Ref, ...] = ()  # the same, as its parent lists them
    follows: tuple[Ref, ...] = ()  # a known dependent: we delete it when one of these goes
    follows_all: bool = False  # only when all of them go, as nothing else says whose it is

    # What the next run will ask for again.
    holds_name: bool = False  # while it exists, another of its name cannot be created
    holds_name_in_vpc: bool = False  # the same, but only within its VPC
    holds_range: bool = False  # of addresses, or a link's other end, which no other in its VPC can have
    unique_name: str = ""  # that name, if it is not the id
    adopted: bool = False  # a root takes it over as it is, and no destroy removes it
    left_by: str = ""  # what of the run's leaves it behind, under a name that the root may create
    came_back: bool = False  # AWS made it again, with no mark, under a name that the root creates
    named_after_cluster: bool = False  # the usual roots derive this very name from the cluster's
    reusable_id: bool = False  # its id is a name, which a later resource can have
    takeover: Takeover = Takeover.NONE
    free_after: float | None = 0  # seconds after it has gone until its name is free. None: AWS does not say
    writes_logs: bool = False  # to log groups that it creates again if they are missing

    # What limits a delete.
    deletion: Deletion = Deletion.INSTANT
    beside_cluster: bool = False  # a leftover that waits only for the nodes, as it is slow to go
    is_global: bool = False
    leaving: bool = False  # its deletion is under way
    spent: bool = False  # as gone as it can be made: a key pending deletion
    lingers: bool = False  # only AWS may remove it: wait
    lingers_for: float = 0  # seconds for which AWS may keep it after its unseen owner has gone
    protected: str = ""  # AWS's own deletion protection, in words
    spared: str = ""  # why we do not delete it, whatever the proof
    spared_by_choice: bool = False  # the user or a good destroy meant that, so it is no leftover
    in_recovery: bool = False  # it is deleted, but keeps its name while it can be restored
    only_indexed: bool = False  # the tag index or a state lists it, and nobody can confirm that it is there
    unreadable: str = ""
    remedy: str = ""  # the command for a person, should it stay
    way_out: str = ""  # the command that gets it out of the state for which it is spared
    way_out_once: str = ""  # what a person must decide first
    delete_command: str = ""  # takes its place if the run is over, and only its kind keeps it

    @cached_property  # asked for a hundred times in each decision
    def ref(self) -> Ref:
        return ref(self.kind, self.id)

    @property
    def name(self) -> str:
        return self.unique_name or self.id

    @property
    def link_of(self) -> Ref:
        """What a link is listed under, as a rule is under its group."""
        return self.follows[0] if self.only_a_link and self.follows else ""

    @property
    def is_of_cluster(self) -> bool:
        """The cluster itself, or what EKS lists under it."""
        return self.phase in (Phase.CLUSTER, Phase.ATTACHED)

    @property
    def is_stack(self) -> bool:
        return self.kind == STACK

    @property
    def in_stack(self) -> bool:
        return is_stack(self.part_of)

    @property
    def is_twin(self) -> bool:
        """True of a cluster in another region that has our cluster's name."""
        return bool(self.facts.get("twin"))

    @property
    def has_unseen_users(self) -> bool:
        """True of a key, and of a role that trusts more than we can list."""
        return bool(self.facts.get("unseen_users"))

    @property
    def is_for_a_cluster(self) -> bool:
        """True of a role that EKS's control plane can assume."""
        return bool(self.facts.get("for_clusters"))

    @property
    def issuer(self) -> str:
        """A cluster's OIDC issuer, which no later cluster has."""
        return str(self.facts.get("issuer") or "")

    @property
    def security_group(self) -> str:
        """The id of the group that EKS made for a cluster."""
        return str(self.facts.get("security_group") or "")

    def last_touched(self, member: Ref) -> datetime:
        """Returns when a stack last created or changed this member."""
        touched: datetime = self.facts["touched"][member]
        return touched

    @property
    def data(self) -> str:
        return ", ".join(filter(None, (self.data_class, self.size))) if self.data_class else ""

    @cached_property
    def pin(self) -> str:
        """What tells it from an earlier or later resource with the same id. Empty if AWS gives nothing."""
        return self.unique_id or (f"{self.created.timestamp():.3f}" if self.created else "")

    def __str__(self) -> str:
        return called(self.kind, self.id, self.label)


@dataclass(frozen=True)
class BlindSpot:
    """A read that failed. It is never taken for "nothing there"."""

    kind: str
    error: str
    shields: tuple[str, ...] = ()  # kinds that an unseen one could be using


@dataclass(frozen=True)
class User:
    """What uses a resource in a way that would not make AWS refuse its deletion."""

    ref: Ref
    how: str  # follows "which"
    is_loose: bool = False  # it only sends to the resource or names it, so the run's own keeps nothing


@dataclass(frozen=True)
class Elsewhere:
    """What has the mark in another region, where the root has no cluster or network."""

    region: str
    what: str
    run: str | None = None  # only if its service confirms it


@dataclass(frozen=True)
class Survey:
    resources: Mapping[Ref, Resource]
    blind_spots: tuple[BlindSpot, ...] = ()
    unasked: tuple[str, ...] = ()  # extra checks that failed, as in a region that is closed to us
    elsewhere: tuple[Elsewhere, ...] = ()
    names_unread: tuple[str, ...] = ()  # failed looks for what has no tags: they leave the answer open
    evidence: Evidence = field(default_factory=Evidence)
    users: Mapping[Ref, tuple[User, ...]] = field(default_factory=dict)  # of what would otherwise go
    users_unknown: Mapping[Ref, str] = field(default_factory=dict)  # why its service did not say

    @property
    def saw_whole_region(self) -> bool:
        return all(spot.kind == OTHER_REGIONS for spot in self.blind_spots)

    def is_blind_to(self, kind: str) -> bool:
        return any(spot.kind == kind for spot in self.blind_spots)

    def confirms_absent(self, reference: Ref) -> bool:
        return reference not in self.resources and not self.is_blind_to(split_ref(reference)[0])
