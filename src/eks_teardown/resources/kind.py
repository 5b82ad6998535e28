"""What every kind of resource declares about itself. Every table of kinds is derived from this.

In a reply, write item["Field"] for what AWS always sends, and item.get("Field") only where its absence has a
meaning. A missing field is then a failed read. A copy such as {**item} loses that check.
"""

import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from enum import Enum, StrEnum, auto
from functools import lru_cache
from typing import Any, ClassVar, Literal

from eks_teardown.config import Config
from eks_teardown.evidence import Use
from eks_teardown.model import STACK, DataClass, Deletion, Phase, Ref, Resource, Takeover, User, ref
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.states import Answer, States, WayOut
from eks_teardown.tags.claims import ClaimTag
from eks_teardown.tags.marks import Tags

Item = Mapping[str, Any]  # one resource, as AWS describes it

_ARN = re.compile(r"arn:[^:]*:(?P<service>[^:]*):[^:]*:[^:]*:(?:(?P<type>[^:/]*)[:/])?(?P<id>.*)")


class Fence(StrEnum):
    """A fence is the way in which IAM can limit a write to what is in scope."""

    TAG = "tag"  # by the mark, or one of the kind's claims
    NAME = "name"  # by the cluster's name in the ARN, or a zone's id
    STACK = "stack"  # to calls that CloudFormation makes for us, while deleting a stack that is in scope
    BUCKET = "bucket"  # by `bucket_names` and the account, as IAM does not read a bucket's tags
    CODE = "code"  # it cannot: the resource may have neither


@dataclass(frozen=True)
class Grant:
    actions: tuple[str, ...]
    resources: tuple[str, ...]  # as "ec2:vpc/*"; "{cluster}" stands for each pattern in scope
    fence: Fence = Fence.TAG
    tags: Tags = field(default_factory=dict)  # it must have these too; a value may be "*" or "{cluster}"
    when: Callable[[Config], bool] = lambda _config: True
    narrowed: tuple["Grant", ...] = ()  # what `strict_fence` leaves of one that reaches beyond the scope
    condition: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # for one that no tag fences


@dataclass(frozen=True)
class Reverse:
    """A reverse question tells who uses a resource. It is asked only about what would otherwise go."""

    grant: Grant
    ask: Callable[[Lookup, Resource], Iterable[User]]  # an ARN may stand in for a user's reference


def reverse(
    *actions: str, on: str = "*", when: Callable[[Config], bool] = lambda _config: True
) -> Callable[[Callable[[Lookup, Resource], Iterable[User]]], Reverse]:
    """Like other reads, no tag limits the right: what has just gone would then answer "denied"."""
    return lambda ask: Reverse(Grant(actions, (on,), Fence.CODE, when=when), ask)


class Unique(Enum):
    """A resource may hold something that no other can while it exists."""

    NOTHING = auto()
    ID = auto()  # its id is its name
    NAME = auto()  # a name beside an id that is never given out again
    NAME_IN_VPC = auto()
    RANGE_IN_VPC = auto()
    LINK_OF_VPC = auto()  # to one other end. Only what the tag index lists is worth a call


@dataclass(frozen=True)
class Scope:
    """A name is unique in its scope. An attribute gives the scope, and a Terraform type makes a new one."""

    attribute: str
    type: str
    is_in_the_name: bool = False  # so a name may leave it out, or be empty


IN_VPC = Scope("vpc_id", "aws_vpc")
IN_CLUSTER = Scope("cluster_name", "aws_eks_cluster")


@dataclass(frozen=True)
class TerraformType:
    """This says which attributes of one of Terraform's types are safe and worth keeping."""

    name: str
    named_by: Literal["id", "arn"] | None = "id"  # None: it tells of the kind, but names none by itself
    unique_id: str = ""  # the attribute that tells apart two that had the same name
    attributes: tuple[str, ...] = ()  # paths, in which `*` stands for each item of a list
    options: tuple[str, ...] = ()  # attributes that say how far Terraform's own destroy would go
    dns: tuple[str, ...] = ()  # paths of its addresses or, for a record, its values
    is_part: bool = False  # of something else, so that a state which cannot name it leaves nothing unchecked
    protection: str = ""  # the attribute that turns on AWS's deletion protection
    plan_name: str = ""  # the attribute that a create can collide on. `holders_of` looks it up
    plan_scope: Scope | None = None  # with no `plan_name`: it can collide there in a way that we do not read
    plan_name_from: str = ""  # a type whose creation gives it a name that was never used
    # Of a link: the types that give its name and its scope, where only the apply will tell their ARNs.
    plan_ends: tuple[tuple[str, ...], ...] = ()
    plan_overwrites: str = ""  # the attribute that lets a create replace what has the name
    plan_settings: tuple[str, ...] = ()  # what must equal the holder's "settings" fact, for an adoption


class Kind:
    name: ClassVar[str]  # "service:type", as its ARN has them
    label: ClassVar[str]
    proof: ClassVar[str] = "the mark"  # for the table in the docs
    group: ClassVar[str] = ""  # another name by which `may_use` can take it in
    is_global: ClassVar[bool] = False
    in_tag_index: ClassVar[bool] = True
    # An older role may not read one, which must fail no good night.
    is_harmless_unread: ClassVar[bool] = False
    prices: ClassVar[Mapping[str, float]] = {}  # US dollars an hour, by what is billed

    # How others name it.
    arn_type: ClassVar[str | None] = None  # "service:type", if that is not its name. The type may be empty
    terraform: ClassVar[tuple[TerraformType, ...]] = ()
    cloudformation: ClassVar[tuple[str, ...]] = ()
    claims: ClassVar[tuple[ClaimTag, ...]] = ()
    created_by: ClassVar[tuple[str, ...]] = ()  # as history names the calls
    interface_description: ClassVar[str] = ""  # a pattern for its network interfaces; a group is its id

    # What it holds.
    unique: ClassVar[Unique] = Unique.NOTHING
    ignores_case: ClassVar[bool] = False  # in its name
    takeover: ClassVar[Takeover] = Takeover.NONE
    free_after: ClassVar[timedelta | None] = timedelta()  # once it has gone. None: AWS does not say
    data_class: ClassVar[DataClass | None] = None
    log_prefix: ClassVar[str] = ""  # of the log groups that AWS creates for it; "{id}" stands for its id

    # How it goes.
    phases: ClassVar[tuple[Phase, ...]] = (Phase.LEFTOVER,)  # the first is the usual one
    deletion: ClassVar[Deletion] = Deletion.INSTANT
    beside_cluster: ClassVar[bool] = False
    goes_with: ClassVar[str] = ""  # a Terraform type that takes it along, whatever its own tags
    batch_size: ClassVar[int] = 1  # if more, it has `read_batch` and `delete_batch`
    states: ClassVar[States] = States()  # `resource` takes one as `status`
    busy: ClassVar[tuple[str, ...]] = ()  # error codes that may clear by waiting, beside the usual ones
    patience: ClassVar[timedelta] = timedelta(minutes=5)  # for something that has gone to let go of it
    not_found: ClassVar[tuple[str, ...]] = ()  # the error codes that mean gone, as `is_gone` takes them
    may_use: ClassVar[tuple[str, ...]] = ()  # kinds or groups that must stay while this one cannot be seen
    # Kinds that AWS may remove it with, held or not. They stay while a hold could be hidden.
    taken_by: ClassVar[tuple[str, ...]] = ()

    questions: ClassVar[tuple[Reverse, ...]] = ()  # each brings its own rights

    # What that takes of IAM.
    reads: ClassVar[tuple[str, ...]] = ()
    opt_in_reads: ClassVar[tuple[Grant, ...]] = ()
    grants: ClassVar[tuple[Grant, ...]] = ()
    stack_actions: ClassVar[tuple[str, ...]] = ()  # for a stack with no service role to delete one

    @property
    def read_grants(self) -> tuple[Grant, ...]:
        """Returns the reads that a role has only on some resources, or only with an opt-in."""
        return (*self.opt_in_reads, *(question.grant for question in self.questions))

    def find(self, reader: Lookup) -> Iterable[Resource]:
        """Finds all that may be the run's, and all that may be using those. Raises if it cannot see."""
        raise NotImplementedError

    def read(self, reader: Lookup, identifier: str) -> Resource | None:
        """Reads one afresh, before a write or during a wait. AWS's not-found error is as good as None."""
        raise NotImplementedError

    def last_use(self, reader: Lookup, resource: Resource) -> Use | None:
        """Returns None if it was never used, or AWS does not record that."""
        return None

    def shields(self, reader: Lookup) -> tuple[str, ...]:
        """Returns the kinds or groups that must stay, once `find` has failed."""
        return self.may_use

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        """Finds what has a name that a plan asks for. With `ignores_case`, `name` is in lower case."""
        return filter(None, [self.read(reader, name)])

    def in_the_way(
        self, reader: Lookup, name: str, within: str, settings: Mapping[str, str]
    ) -> Iterable[Resource]:
        """Does what `holders_of` does, for a kind where `plan_settings` decide what collides."""
        return self.holders_of(reader, name, within)

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        """Says what would become of one that has the mark. `planned` has the attributes that a plan knows."""
        return Prospect(data_class=self.data_class, goes_with=self.goes_with)

    def delete(self, reader: Lookup, resource: Resource) -> None:
        """Ask AWS to delete it, and nothing else that has a life of its own. Never waits."""
        raise NotImplementedError

    def read_batch(self, reader: Lookup, identifiers: Collection[str]) -> Iterable[Resource]:
        """Reads several afresh, as `read` does. It leaves out those that have gone."""
        raise NotImplementedError

    def delete_batch(self, reader: Lookup, resources: Collection[Resource]) -> Collection[Resource]:
        """Returns those whose deletion AWS has accepted."""
        raise NotImplementedError

    def empty_some(self, reader: Lookup, resource: Resource) -> bool:
        """Delete a few seconds' worth of its contents. Returns whether any are left."""
        raise NotImplementedError

    def id_in(self, arn: str) -> str | None:
        """Returns the id that an ARN gives, or None if it is another kind's."""
        arn_type, identifier = split_arn(arn)
        return identifier if arn_type == (self.arn_type or self.name) else None

    def id_in_stack(self, physical_id: str, cluster: str) -> str:
        return physical_id

    def named_in_state(self, its_type: TerraformType, get: Callable[[str], str]) -> tuple[str, str]:
        """Returns its id and unique id in a state. Either may be empty. `get` reads an attribute."""
        identifier = self.id_in(get("arn")) if its_type.named_by == "arn" else get("id")
        return identifier or "", get(its_type.unique_id).rpartition("/")[2]  # a key may be given by its ARN

    def content_in_state(self, get: Callable[[str], str]) -> tuple[Ref, str]:
        """Returns what it is inside, and its name there. If the state has both, that speaks for it."""
        return "", ""

    def resource(self, reader: Lookup, identifier: str, tags: Tags, **fields: Any) -> Resource:
        """Build a resource of this kind, with what its tags and its status say."""
        tags = reader.tags_on(ref(self.name, identifier), tags)
        defaults: dict[str, Any] = {
            "phase": self.phases[0],
            "label": self.label,
            "is_global": self.is_global,
            "deletion": self.deletion,
            "holds_name": self.unique in (Unique.ID, Unique.NAME),
            "holds_name_in_vpc": self.unique is Unique.NAME_IN_VPC,
            "holds_range": self.unique in (Unique.RANGE_IN_VPC, Unique.LINK_OF_VPC),
            "reusable_id": self.unique is Unique.ID or self.takeover is not Takeover.NONE,
            "takeover": self.takeover,
            "free_after": None if self.free_after is None else self.free_after.total_seconds(),
            "data_class": self.data_class,
            "beside_cluster": self.beside_cluster,
        }
        if claims := [claim for claim in self.claims if claim.is_on(tags, reader.cluster)]:
            defaults["claim"] = claims[0].in_words(reader.cluster)
            defaults["controlled"] = any(claim.shows_a_controller(tags) for claim in claims)
        if stack := tags.get("aws:cloudformation:stack-name"):
            defaults["part_of"] = ref(STACK, stack)
        given = {name: value for name, value in fields.items() if value}
        answer = self.states.answer(given.get("status"))
        defaults |= {"leaving": answer is Answer.LEAVING, "spent": answer is Answer.SPENT}
        resource = Resource(kind=self.name, id=identifier, tags=tags, **(defaults | given))
        way_out = self.states.stuck.get(resource.status)
        return stuck(resource, way_out, reader) if way_out else resource


def stuck(resource: Resource, way_out: WayOut, reader: Lookup) -> Resource:
    """AWS would refuse its delete. Another reason to keep it comes first, as the way out may be a delete."""
    if resource.spared:
        return resource
    command = aws_command(reader, *(word.replace("{id}", resource.id) for word in way_out.command.split()))
    why = f"it is {resource.status}, and {way_out.why}"
    return replace(resource, spared=why, way_out=command, way_out_once=way_out.once)


@lru_cache(maxsize=4096)  # every kind is asked about every ARN
def split_arn(arn: str) -> tuple[str, str]:
    """Returns its "service:type", and the rest. Both are empty if it is no ARN."""
    parts = _ARN.fullmatch(arn)
    return (f"{parts['service']}:{parts['type'] or ''}", parts["id"]) if parts else ("", "")


def tags_of(pairs: Iterable[Item] | None) -> dict[str, str]:
    return {pair["Key"]: pair.get("Value", "") for pair in pairs or ()}


def addresses_in(item: Item, *keys: str) -> tuple[str, ...]:
    """Returns the texts under any of these keys, however deep."""
    found, values = list[str](), [item]
    for value in values:  # which grows
        for key, inner in value.items():
            each = inner if isinstance(inner, list) else [inner]
            found += (one for one in each if isinstance(one, str) and key in keys)
            values += (one for one in each if isinstance(one, dict))
    return tuple(found)


def refs(kind: str, *identifiers: str | None) -> tuple[Ref, ...]:
    return tuple(ref(kind, identifier) for identifier in identifiers if identifier)


def ref_if(kind: str, identifier: str | None) -> Ref:
    return ref(kind, identifier) if identifier else ""


def name_in(arn: str | None) -> str | None:
    return arn.rpartition("/")[2] if arn else None


def aws_command(reader: Lookup, *words: str) -> str:
    return shlex.join(["aws", *words, "--region", reader.aws.place.region])
