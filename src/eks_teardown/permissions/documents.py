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


def statement(
    effect: str, actions: Iterable[str], resources: Iterable[str], condition: Condition | None = None
) -> Statement:
    body: Statement = {"Effect": effect, "Action": sorted(set(actions)), "Resource": sorted(set(resources))}
    return body | {"Condition": dict(condition)} if condition else body


def document(statements: Iterable[Statement]) -> Document:
    return {"Version": "2012-10-17", "Statement": list(statements)}


def size_of(policy: Document) -> int:
    """IAM does not count white space."""
    return len(json.dumps(policy, separators=(",", ":")))


def managed_policies(statements: Iterable[Statement]) -> list[Document]:
    """As few documents as hold these statements, for one role."""
    packs: list[list[Statement]] = []
    for one in sorted(_in_pieces(statements), key=size_of, reverse=True):
        pack = next((pack for pack in packs if fits_one_policy(_joined(pack, one))), None)
        if pack is None:
            packs.append(pack := [])
        pack[:] = _joined(pack, one)
    if len(packs) > MANAGED_POLICIES_PER_ROLE or not all(map(fits_one_policy, packs)):
        raise BadInput(
            "clusters: the names are too many or too long for the policies that IAM allows one role. "
            'Cover several with one pattern, as in "aws-test-*".'
        )
    return [document(pack) for pack in packs]


def fits_one_policy(statements: list[Statement]) -> bool:
    return size_of(document(statements)) <= MANAGED_POLICY_SIZE


def _in_pieces(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Small pieces fill the gaps that large statements leave. A condition is too long to repeat."""
    for one in statements:
        yield from [one] if "Condition" in one else (one | {"Resource": [arn]} for arn in one["Resource"])


def _joined(pack: list[Statement], piece: Statement) -> list[Statement]:
    """Pieces that meet in one document are one statement again."""
    for index, one in enumerate(pack):
        if one | {"Resource": piece["Resource"]} == piece:
            whole = one | {"Resource": sorted({*one["Resource"], *piece["Resource"]})}
            return [*pack[:index], whole, *pack[index + 1 :]]
    return [*pack, piece]
