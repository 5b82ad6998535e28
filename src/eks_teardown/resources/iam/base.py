"""What IAM's kinds share. Only roles and users are listed with tags, so for the others we narrow first."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from eks_teardown.aws.calls import AWS_ERRORS, Aws
from eks_teardown.documents.record import Record
from eks_teardown.model import Ref
from eks_teardown.resources.kind import Item, Kind, Unique, split_arn
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import IAM

_LIKELIEST = 15
_LAG = timedelta(minutes=5)  # of IAM's listings


@dataclass(frozen=True)
class Candidate:
    id: str
    arn: str
    name: str
    created: datetime | None = None
    linked: bool = False  # to a role that may be ours


class IamKind(Kind):
    group = IAM
    is_global = True
    unique = Unique.ID
    ignores_case = True
    not_found = ("NoSuchEntity",)

    def worth_reading(self, reader: Lookup, candidates: Iterable[Candidate]) -> set[str]:
        """The tag index lags, so we read those that anything points to, and the likeliest of the rest."""
        candidates = list(candidates)
        if len(candidates) <= _LIKELIEST:
            return {candidate.id for candidate in candidates}
        try:
            hinted = set(reader.hints(reader.aws.place.home_region))
        except AWS_ERRORS:  # as where an SCP denies that region
            hinted = {c.arn for c in candidates if not self._was_read(reader.record, c)}
        known = reader.remembered(self.name)
        chosen = {c.id for c in candidates if c.linked or c.id in known or c.arn in hinted}
        rest = sorted(
            (c for c in candidates if c.id not in chosen), key=lambda c: _likelihood(c, reader.cluster)
        )
        return chosen | {candidate.id for candidate in rest[-_LIKELIEST:]}

    def _was_read(self, record: Record, candidate: Candidate) -> bool:
        """An earlier pass of this execution has read it, so the inventory has it if it is the run's."""
        has_passed = record.looks >= record.first_look and record.blind.get(self.name) != record.looks
        return has_passed and candidate.created is not None and candidate.created < record.started - _LAG


def attached_by_root(reader: Lookup, policy: Ref) -> tuple[Ref, ...]:
    """Returns the roles to which a given state says that the root attached its own policy."""
    state = reader.record.request.state
    return state.attachments.get(policy, ()) if state else ()


def details_of(aws: Aws, *entities: str) -> list[Item]:
    """Returns every "Role" or "User". No other listing has their tags."""
    paginator = aws.client("iam").get_paginator("get_account_authorization_details")
    pages = paginator.paginate(Filter=list(entities), PaginationConfig={"PageSize": 1000})
    return [item for page in pages for entity in entities for item in page[f"{entity}DetailList"]]


def every(reader: Lookup, entity: str) -> list[Item]:
    """Roles, users and groups share one listing, as it is the slowest that we make."""
    listed = reader.once("roles and users", lambda: details_of(reader.aws, "Role", "User", "Group"))
    return [item for item in listed if split_arn(item["Arn"])[0] == f"iam:{entity.lower()}"]


def _likelihood(candidate: Candidate, cluster: str) -> tuple[bool, bool, float]:
    alike = candidate.name.startswith(cluster[: len(cluster) // 2])
    return cluster in candidate.name, alike, candidate.created.timestamp() if candidate.created else 0
