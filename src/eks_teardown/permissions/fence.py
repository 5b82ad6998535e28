"""The second fence: rights to delete, limited to the scope as far as IAM can tell what is in it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from eks_teardown.config import Config
from eks_teardown.permissions.documents import Condition, Statement, statement
from eks_teardown.resources.kind import Fence, Grant, Kind
from eks_teardown.resources.registry import kinds
from eks_teardown.values.dns import parse_zones
from eks_teardown.values.names import Place

_CLUSTER, _BUCKET, _ZONE = "{cluster}", "{bucket}", "{zone}"
_VIA_CLOUDFORMATION = {"ForAnyValue:StringEquals": {"aws:CalledVia": ["cloudformation.amazonaws.com"]}}
# Date conditions take no variables, so IAM cannot compare a tag with the time. Denying these too
# would make a timed hold last for ever: they are left to the code. ISO 8601, then Unix seconds.
TIMED_HOLDS = ("20??-??-??*", "20??????T*", "17????????", "18????????", "19????????")


@dataclass(frozen=True)
class Right:
    kind: Kind
    grant: Grant


def rights_of(deleted: Iterable[Kind], config: Config) -> list[Right]:
    return [Right(kind, grant) for kind in deleted for grant in kind.grants if _applies(grant, config)]


def _applies(grant: Grant, config: Config) -> bool:
    return grant.when(config) and (grant.fence is not Fence.BUCKET or bool(config.bucket_names))


def _within_scope(rights: list[Right]) -> list[Right]:
    return [
        Right(right.kind, grant)
        for right in rights
        for grant in (right.grant.narrowed if _exceeds_scope(right.grant) else [right.grant])
    ]


def _exceeds_scope(grant: Grant) -> bool:
    names_the_cluster = _CLUSTER in grant.tags.values() or all(_CLUSTER in form for form in grant.resources)
    return grant.fence in (Fence.CODE, Fence.STACK) and not names_the_cluster


def fenced(rights: list[Right], config: Config, place: Place) -> list[Statement]:
    if not rights:
        return []
    allowed = _within_scope(rights) if config.strict_fence else rights  # the denials stay whole
    return [*_allows(allowed, config, place), _deny_held(rights, config), *_deny_foreign(rights, config)]


def enforces_hold(value: str) -> bool:
    """Says whether IAM denies a delete when the hold's exact key has this value."""
    return not any(fnmatchcase(value, pattern) for pattern in TIMED_HOLDS)


def opt_in_reads(config: Config, place: Place) -> list[Statement]:
    rights = [
        Right(kind, grant)
        for kind in kinds().values()
        for grant in kind.read_grants
        if _applies(grant, config)
    ]
    return list(_allows(rights, config, place))


def _allows(rights: list[Right], config: Config, place: Place) -> Iterator[Statement]:
    # Grants under one condition share a statement, as each copy of the scope counts towards IAM's limits.
    shared: dict[tuple[str, str], Statement] = {}
    for right in rights:
        grant = right.grant
        for forms, condition in _ways_in(right, config, place):
            arns = [arn for form in forms for arn in _arns(form, config, place)]
            # With no condition, one grant's action must not reach another's resources.
            key = (json.dumps(condition), "" if condition else " ".join(forms))
            known = shared.get(key, {"Action": (), "Resource": ()})
            actions, resources = (*known["Action"], *grant.actions), (*known["Resource"], *arns)
            shared[key] = statement("Allow", actions, resources, condition)
    yield from shared.values()


def _arns(form: str, config: Config, place: Place) -> list[str]:
    if form == "*":
        return [form]
    service, _, resource = form.partition(":")
    if _BUCKET in resource:
        return [place.arn(service, resource.format(bucket=one)) for one in config.bucket_names]
    if _ZONE in resource:
        return [
            place.arn(service, resource.format(zone=one))
            for one in parse_zones(config.dns_zones, "dns_zones")
        ]
    patterns = config.clusters if _CLUSTER in resource else ("",)
    return [place.arn(service, resource.format(cluster=one, region=place.region)) for one in patterns]


def _ways_in(right: Right, config: Config, place: Place) -> Iterator[tuple[Iterable[str], Condition]]:
    """Yields each condition under which the grant applies, with the resources. Any one is enough."""
    grant, scope = right.grant, list(config.clusters)
    also = {_tag(key): scope if value == _CLUSTER else [value] for key, value in grant.tags.items()}
    if grant.fence is Fence.STACK:
        yield grant.resources, _VIA_CLOUDFORMATION
        return
    if grant.fence is Fence.BUCKET:
        yield grant.resources, {"StringEquals": {"s3:ResourceAccount": [place.account]}}
        return
    if grant.fence is not Fence.TAG:
        yield grant.resources, {**grant.condition, **({"StringLike": also} if also else {})}
        return
    # Tags take many statements, so these are kept short: each action already implies its type.
    brief = [_brief(form, place) for form in grant.resources]
    yield brief, {"StringLike": {_tag(config.tags.mark): scope, **also}}
    for claim in right.kind.claims:
        if _CLUSTER in claim.key:
            for key, value in map(claim.pair, exact_names(config)):
                yield brief, {"StringLike": {_tag(key): [value], **also}}
        else:
            yield brief, {"StringLike": {_tag(claim.key): scope, **also}}


def _brief(form: str, place: Place) -> str:
    """A snapshot's ARN has no account, so its service's wildcard would miss it."""
    service, _, resource = form.partition(":")
    is_covered = place.arn(service, resource).startswith(place.arn(service, ""))
    return f"{service}:*" if is_covered and _CLUSTER not in form else form


def exact_names(config: Config) -> list[str]:
    named = (*config.clusters, *(name for pipeline in config.pipelines for name in pipeline.clusters))
    return sorted({name for name in named if "*" not in name})


def _deny_held(rights: list[Right], config: Config) -> Statement:
    return _deny_unless(rights, config.tags.hold, TIMED_HOLDS)


def _deny_foreign(rights: list[Right], config: Config) -> Iterator[Statement]:
    """Whatever else allows it, leave alone what a tag gives to a cluster that is out of scope."""
    # What EKS lists under a cluster is that cluster's, whatever its tags say.
    if by_tag := [right for right in rights if not right.grant.actions[0].startswith("eks:")]:
        yield _deny_unless(by_tag, config.tags.mark, config.clusters)
    if loose := [right for right in rights if right.grant.fence is Fence.CODE]:
        for key in _claims_on_loose_kinds(config):
            yield _deny_unless(loose, key, config.clusters)


def _claims_on_loose_kinds(config: Config) -> list[str]:
    """Every kind counts, not just this role's: revoking a rule is judged by its group's tags."""
    loose = (
        kind
        for kind in kinds().values()
        for grant in kind.grants
        if grant.when(config) and grant.fence is Fence.CODE and _CLUSTER not in grant.tags.values()
    )
    return sorted({claim.key for kind in loose for claim in kind.claims if claim.value == _CLUSTER})


def _deny_unless(rights: list[Right], key: str, values: Iterable[str]) -> Statement:
    """Deny if the tag is there with any other value."""
    # A stack's members take reads too, and we must still be able to read a hold.
    actions = (action for right in rights for action in right.grant.actions if not is_read(action))
    condition: Condition = {"Null": {_tag(key): "false"}, "StringNotLike": {_tag(key): list(values)}}
    return statement("Deny", actions, ["*"], condition)


def is_read(action: str) -> bool:
    return action.partition(":")[2].startswith(("Describe", "Filter", "Get", "GET", "List", "Lookup"))


def _tag(key: str) -> str:
    return f"aws:ResourceTag/{key}"
