"""What every kind of resource provides."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar

from eks_teardown.claims import ClaimTag
from eks_teardown.config import Config
from eks_teardown.marks import Tags
from eks_teardown.model import STACK, Phase, Ref, Resource, ref

if TYPE_CHECKING:
    from eks_teardown.resources.reader import Reader

Item = Mapping[str, Any]  # one thing, as AWS describes it


class Fence(StrEnum):
    """How IAM can limit a write to what is in scope."""

    TAG = "tag"  # by the mark, or one of the kind's claims
    NAME = "name"  # by the cluster's name in the ARN
    STACK = "stack"  # to calls that CloudFormation makes for us, while deleting a stack that is in scope
    CODE = "code"  # it cannot: the thing may bear neither


@dataclass(frozen=True)
class Grant:
    actions: tuple[str, ...]
    resources: tuple[str, ...]  # as "ec2:vpc/*"; "{cluster}" stands for each pattern in scope
    fence: Fence = Fence.TAG
    tags: Tags = field(default_factory=dict)  # it must bear these too; a value may be "*" or "{cluster}"
    when: Callable[[Config], bool] = lambda _config: True


def scope_has_wildcard(config: Config) -> bool:
    """Then IAM cannot read `kubernetes.io/cluster/NAME`: a condition's key takes no wildcard."""
    return any("*" in pattern for pattern in config.clusters)


def in_place_of_owned(grant: Grant, tags: Tags) -> Grant:
    """The same rights, by another tag or a name that says the cluster in a way that IAM can read."""
    return Grant(
        grant.actions, grant.resources, Fence.CODE, tags, lambda c: grant.when(c) and scope_has_wildcard(c)
    )


class Kind:
    name: ClassVar[str]  # "service:type", as its ARN has them
    label: ClassVar[str]
    proof: ClassVar[str] = "the mark"  # for the table in the docs
    claims: ClassVar[tuple[ClaimTag, ...]] = ()
    phases: ClassVar[tuple[Phase, ...]] = (Phase.LEFTOVER,)  # the first is the usual one
    may_use: ClassVar[tuple[str, ...]] = ()  # kinds that must stay while this one cannot be seen
    # Kinds that AWS may remove it with, held or not. They wait out a failed look, but not a missing right.
    taken_by: ClassVar[tuple[str, ...]] = ()
    reads: ClassVar[tuple[str, ...]] = ()  # IAM actions
    grants: ClassVar[tuple[Grant, ...]] = ()

    def find(self, reader: "Reader") -> Iterable[Resource]:
        """All that may be the run's, and all that may be using those. Raises if it cannot see."""
        raise NotImplementedError

    def read(self, reader: "Reader", identifier: str) -> Resource | None:
        """One thing afresh, before a write or during a wait. AWS's not-found error is as good as None."""
        raise NotImplementedError

    def delete(self, reader: "Reader", thing: Resource) -> None:
        """Ask AWS to delete it, and nothing else that has a life of its own. Never waits."""
        raise NotImplementedError

    def resource(self, reader: "Reader", identifier: str, tags: Tags, **fields: Any) -> Resource:
        """Build a resource of this kind, with what its tags say."""
        defaults: dict[str, Any] = {"phase": self.phases[0], "label": self.label}
        if claims := [claim for claim in self.claims if claim.is_on(tags, reader.cluster)]:
            defaults["claim"] = claims[0].in_words(reader.cluster)
            defaults["controlled"] = any(claim.shows_a_controller(tags) for claim in claims)
        if stack := tags.get("aws:cloudformation:stack-name"):
            defaults["part_of"] = ref(STACK, stack)
        given = {name: value for name, value in fields.items() if value}
        return Resource(kind=self.name, id=identifier, tags=tags, **(defaults | given))


def tags_of(pairs: Iterable[Item] | None) -> dict[str, str]:
    return {pair["Key"]: pair.get("Value", "") for pair in pairs or ()}


def only_hold(reader: "Reader", tags: Tags) -> dict[str, str]:
    """The hold tag among these, in whatever case. Lapsed or not: the policy alone knows the time."""
    return {key: value for key, value in tags.items() if key.lower() == reader.config.tags.hold.lower()}


def refs(kind: str, *identifiers: str | None) -> tuple[Ref, ...]:
    return tuple(ref(kind, identifier) for identifier in identifiers if identifier)


def ref_if(kind: str, identifier: str | None) -> Ref:
    return ref(kind, identifier) if identifier else ""


def name_in(arn: str | None) -> str | None:
    return arn.rpartition("/")[2] if arn else None


def aws_command(reader: "Reader", *words: str) -> str:
    return shlex.join(["aws", *words, "--region", reader.aws.place.region])
