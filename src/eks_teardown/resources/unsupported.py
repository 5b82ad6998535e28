"""Marked resources of every kind that has no file of its own. They stay."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase

from eks_teardown.aws.calls import AWS_ERRORS, explain, is_denied, is_passing
from eks_teardown.model import CLUSTER, NEVER_DELETED, Ref, Resource, ref
from eks_teardown.resources.ec2.base import has_tags
from eks_teardown.resources.kind import Kind, Unique, split_arn
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY, LOAD_BALANCER
from eks_teardown.resources.registry import kind_of, refs_here
from eks_teardown.resources.tag_index import command_to_show_tags
from eks_teardown.resources.undeleted.row_kind import row_kinds
from eks_teardown.resources.undeleted.rows import row_of
from eks_teardown.tags.marks import Tags

# These go with something else, and the tag index is slow to forget them.
_GO_WITH_OTHERS = (
    "eks:*",
    "elasticloadbalancing:listener*",
    "ec2:fleet",
    "ec2:spot-instances-request",
    "ecs:task",
    "rds:*auto-backup",
    "rds:cluster-endpoint",
)
# But they outlast the run if that is someone else's. The kind of each one's whole, and where its id has that.
_INSIDE = {
    "elasticloadbalancing:listener*": (LOAD_BALANCER, slice(3)),
    **{
        f"eks:{part}": (CLUSTER, slice(1))
        for part in ("access-entry", "addon", "identityproviderconfig", "podidentityassociation")
    },
}
_GLOBAL = (":route53:", ":cloudfront:", ":ecr-public:", ":global/")  # the last is WAF's, for CloudFront


class OtherMarked(Kind):
    name = "tag:other-marked"
    label = "anything else with the mark"
    proof = "never deleted"
    unique = Unique.ID
    may_use = (KEY,)
    reads = ("tag:GetResources", "ec2:DescribeTags")  # `permissions` says who may ask the rows' services

    def find(self, reader: Lookup) -> Iterable[Resource]:
        """A failure that may pass is a blind spot, but it hides none of the others."""
        state, failures = reader.record.request.state, list[Exception]()
        in_state: dict[str, Tags] = {arn: {} for arn in state.stores} if state else {}
        listed = in_state | reader.hints() | global_hints(reader)
        for arn, tags in listed.items():
            if kind_of(arn):
                continue
            try:
                is_told = _stands_alone(arn, listed) or _is_inside_anothers(reader, arn, listed)
                resource = _asked_after(reader, arn, tags) if is_told else None
            except AWS_ERRORS as error:
                failures += [error] * is_passing(error)
                resource = _unconfirmed(reader, arn, tags, explain(error))
            if resource:
                yield resource
        if failures:
            raise failures[0]


def global_hints(reader: Lookup, *, needed: bool = False) -> dict[str, Tags]:
    """What has no region, such as a hosted zone, is listed in one region only. That may be closed to us."""
    home, regions = reader.aws.place.home_region, reader.config.regions
    try:
        return {arn: tags for arn, tags in reader.hints(home).items() if any(one in arn for one in _GLOBAL)}
    except AWS_ERRORS as error:
        if needed and not is_denied(error):
            raise
        note = f"Did not check {home} for hosted zones and distributions: {explain(error)}"
        is_known_to_be_closed = regions and home not in regions and is_denied(error)
        if not (is_known_to_be_closed or note in reader.unasked):
            reader.unasked.append(note)
        return {}


def kind_and_id(arn: str) -> tuple[str, str] | None:
    arn_type, identifier = split_arn(arn)
    if not arn_type:
        return None
    if known := kind_of(arn):
        return known[0].name, known[1]
    if listed := row_of(arn):
        return listed[0].kind, listed[1]["id"]
    return f"{arn_type}resource" if arn_type.endswith(":") else arn_type, identifier


def is_still_there(reader: Lookup, kind: str, arn: str) -> bool:
    """Only its service can say that it has gone. `kind` is no row's if it is in another place."""
    if kind not in row_kinds() or kind == "apigateway:api":  # a permission does not tell HTTP from REST
        return True
    try:
        return _asked_after(reader, arn, {}) is not None
    except AWS_ERRORS as error:
        if is_passing(error):
            raise
        return True


def _stands_alone(arn: str, listed: Collection[str]) -> bool:
    """What is inside something else, as an API's stage is, is told through that."""
    arn_type, _ = split_arn(arn)
    wholes = (arn[:end] for end, letter in enumerate(arn) if letter == "/")
    is_a_part = not row_of(arn) and any(whole in listed for whole in wholes)
    return bool(arn_type) and not (is_a_part or any(fnmatchcase(arn_type, one) for one in _GO_WITH_OTHERS))


def _whole_of(arn: str) -> Ref:
    arn_type, identifier = split_arn(arn)
    found = (whole for pattern, whole in _INSIDE.items() if fnmatchcase(arn_type, pattern))
    return next((ref(kind, "/".join(identifier.split("/")[span])) for kind, span in found), "")


def _is_inside_anothers(reader: Lookup, arn: str, listed: Collection[str]) -> bool:
    """The run's rule on a shared balancer is inside another's, as is its entry in a standing cluster."""
    whole = _whole_of(arn)
    if whole in ("", ref(CLUSTER, reader.cluster)) or whole in refs_here(reader, *listed):
        return False
    found = reader.read_once(whole)
    return bool(found and not (found.leaving or reader.may_be_ours(found)))


def _asked_after(reader: Lookup, arn: str, tags: Tags) -> Resource | None:
    """None means that it has gone. EC2 tells that only of what had tags."""
    is_ec2s, listed = split_arn(arn)[0].startswith("ec2:"), row_of(arn)
    if listed:
        kind = row_kinds()[listed[0].kind]
        item = kind.item_at(reader, listed[1])
        if item is not None:
            return replace(
                kind.describe(reader, listed[1], tags, item), remedy=command_to_show_tags(reader, arn)
            )
        if tags or not is_ec2s:
            return None
    elif is_ec2s:
        return _of_no_row(reader, arn, tags) if has_tags(reader, split_arn(arn)[1]) else None
    lister = "the tag index" if tags else "the state"
    return _unconfirmed(
        reader, arn, tags, f"{lister} lists it, and we cannot ask its service if it is still there"
    )


def _unconfirmed(reader: Lookup, arn: str, tags: Tags, why: str) -> Resource:
    listed = row_of(arn)
    known = row_kinds()[listed[0].kind].describe(reader, listed[1], tags, {}) if listed else None
    resource = known or _of_no_row(reader, arn, tags)
    created = reader.created_as_noted(resource.ref)
    return replace(
        resource, created=created, only_indexed=True, unreadable=why, remedy=command_to_show_tags(reader, arn)
    )


def _of_no_row(reader: Lookup, arn: str, tags: Tags) -> Resource:
    """EC2's have only an id. Any other may hold a name, and need a key."""
    kind, identifier = kind_and_id(arn) or ("", "")
    is_unknown = not kind.startswith("ec2:")
    return Resource(
        kind=kind,
        id=identifier,
        arn=arn,
        tags=tags,
        may_need=(KEY,) * (is_unknown and not _whole_of(arn)),
        holds_name=is_unknown,
        reusable_id=is_unknown,
        spared=NEVER_DELETED,
        remedy=command_to_show_tags(reader, arn),
    )
