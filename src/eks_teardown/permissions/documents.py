"""Statements, and packing them into documents that IAM will take."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from eks_teardown.errors import BadInput

Statement = dict[str, Any]
Document = dict[str, Any]
Condition = Mapping[str, Mapping[str, Any]]

MANAGED_POLICY_SIZE = 6144
MANAGED_POLICIES_PER_ROLE = 10
INLINE_POLICIES_SIZE = 10240  # for all of a role's together

_LONGEST = {
    "${AWS::Partition}": "aws-us-gov",
    "${AWS::Region}": "us-isof-south-1",
    "${AWS::AccountId}": "123456789012",
}


def statement(
    effect: str, actions: Iterable[str], resources: Iterable[str], condition: Condition | None = None
) -> Statement:
    body: Statement = {"Effect": effect, "Action": sorted(set(actions)), "Resource": sorted(set(resources))}
    return body | {"Condition": dict(condition)} if condition else body


def document(statements: Iterable[Statement]) -> Document:
    return {"Version": "2012-10-17", "Statement": list(statements)}


def by_condition(statements: Iterable[Statement]) -> list[Statement]:
    """Allows under one condition share a statement. Each action applies only to its own types of resource."""
    shared: dict[str, Statement] = {}
    for one in statements:
        may_share = one["Effect"] == "Allow" and "Condition" in one
        key = json.dumps(one["Condition"] if may_share else one)
        known = shared.get(key, one)
        shared[key] = one | {part: sorted({*known[part], *one[part]}) for part in ("Action", "Resource")}
    return list(shared.values())


def size_of(policy: Document) -> int:
    """Returns the size that it has once deployed. IAM does not count white space."""
    text = json.dumps(policy, separators=(",", ":"))
    return len(text) + sum(text.count(name) * (len(value) - len(name)) for name, value in _LONGEST.items())


def managed_policies(statements: Iterable[Statement]) -> list[Document]:
    """Returns as few documents as hold these statements, for one role."""
    return role_policies(statements, inline_room=0)[0]


def role_policies(
    statements: Iterable[Statement], inline_room: int
) -> tuple[list[Document], list[Statement]]:
    """Returns the managed policies, and what overflows them into the inline one."""
    sizes = [*[MANAGED_POLICY_SIZE] * MANAGED_POLICIES_PER_ROLE, inline_room]
    packs: list[list[Statement]] = [[] for _ in sizes]
    for one in sorted(_in_pieces(statements), key=size_of, reverse=True):
        for pack, size in zip(packs, sizes, strict=True):
            if size_of(document(joined := _joined(pack, one))) <= size:
                pack[:] = joined
                break
        else:
            raise BadInput(
                "clusters: the names are too many or too long for the policies that IAM allows one role. "
                'Cover several with one pattern, as in "aws-test-*".'
            )
    return [document(pack) for pack in packs[:-1] if pack], packs[-1]


def fits_one_policy(statements: list[Statement]) -> bool:
    return size_of(document(statements)) <= MANAGED_POLICY_SIZE


def _in_pieces(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Small pieces fill the gaps that large statements leave. A condition is repeated only if it must be."""
    for one in statements:
        if "Condition" not in one:
            yield from (one | {"Resource": [arn]} for arn in one["Resource"])
        elif fits_one_policy([one]):
            yield one
        else:
            yield from _halves(one)


def _halves(one: Statement) -> Iterator[Statement]:
    part = max(("Action", "Resource"), key=lambda part: len(str(one[part][1:])))
    if middle := len(one[part]) // 2:
        yield from _in_pieces([one | {part: one[part][:middle]}, one | {part: one[part][middle:]}])
    else:
        yield one


def _joined(pack: list[Statement], piece: Statement) -> list[Statement]:
    """Pieces that meet in one document are one statement again."""
    for index, one in enumerate(pack):
        if one | {"Resource": piece["Resource"]} == piece:
            whole = one | {"Resource": sorted({*one["Resource"], *piece["Resource"]})}
            return [*pack[:index], whole, *pack[index + 1 :]]
    return [*pack, piece]
