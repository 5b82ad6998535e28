"""Asking a row's service. Each row stands in as a kind wherever Terraform's types are looked up."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any, ClassVar, Literal

import jmespath
from botocore import xform_name

from eks_teardown.aws.calls import AWS_ERRORS, unless_gone
from eks_teardown.aws.replies import IncompleteReplyError
from eks_teardown.config import Config
from eks_teardown.model import NEVER_DELETED, Resource, Takeover
from eks_teardown.resources.delete_commands import command
from eks_teardown.resources.ec2.base import has_tags
from eks_teardown.resources.iam.base import every
from eks_teardown.resources.kind import Item, Kind, Scope, TerraformType, Unique
from eks_teardown.resources.lookup import Lookup
from eks_teardown.resources.names import KEY, key_refs
from eks_teardown.resources.prospect import Prospect
from eks_teardown.resources.undeleted.rows import UNREAD, Address, Row, operation_of, parameters_of, rows
from eks_teardown.tags.marks import Tags

_GONE = ("deleted", "inactive")
_PAGE_TOKENS = ("NextMarker", "NextToken")  # of the listings that boto3 has no paginator for
_TAKE_NO_REGION = ("iam", "route53", "cloudfront")


class RowKind(Kind):
    row: ClassVar[Row]

    def foresee(self, its_type: str, planned: Item, config: Config) -> Prospect:
        return Prospect(is_never_deleted=True)

    def id_in(self, arn: str) -> str | None:
        return (self.row.address_in(arn) or {}).get("id")

    def holders_of(self, reader: Lookup, name: str, within: str) -> Iterable[Resource]:
        row, address = self.row, {"id": name, "name": name, "within": within or "default"}
        for item in self.items(reader, address):
            its = _at(row.name or row.id, item) if row.id else name
            if (its.lower() if row.ignores_case else its) == name:
                held = self._own_address(item) or address | {"id": its}
                yield self.describe(reader, held, self._indexed_tags(reader, held["id"]), item)

    def item_at(self, reader: Lookup, address: Address) -> Any:
        """None means that its service does not have it."""
        wanted, path = (address["id"], address["arn"]), self.row.id
        return next(
            (one for one in self.items(reader, address) if not path or _at(path, one) in wanted), None
        )

    def items(self, reader: Lookup, address: Address) -> list[Any]:
        row = self.row
        with unless_gone(row.missing):
            return [one for one in self._read(reader, address) if _at(row.status, one).lower() not in _GONE]
        return []

    def describe(self, reader: Lookup, address: Address, tags: Tags, item: Any) -> Resource:
        """An empty `item` gives what is known without its service."""
        row, fields = self.row, item if isinstance(item, dict) else {}
        status, name = _at(row.status, item), _at(row.name, item) or address.get("name", "")
        times = (value for key, value in fields.items() if "creat" in key.lower())
        return Resource(
            kind=row.kind,
            id=address["id"],
            label=row.label,
            arn=address.get("arn", ""),
            tags=tags,
            created=next((one for one in times if isinstance(one, datetime)), None),
            status=status,
            leaving=status.lower().startswith(("deleting", "deletion_in")),
            is_global=row.is_global,
            relies_on=key_refs(None if row.key == UNREAD else _at(row.key, item)),
            may_need=(KEY,) if row.key == UNREAD or (row.key and not item) else (),
            facts={"after_kinds": row.after},
            holds_name=row.holds_name,
            unique_name=name,
            reusable_id=self.takeover is not Takeover.NONE or self.unique is Unique.ID,
            spared=NEVER_DELETED + ", and it may hold data" * row.holds_data,
            delete_command=self._command(reader, {**fields, **({"name": name} if name else {}), **address}),
        )

    def _read(self, reader: Lookup, address: Address) -> list[Any]:
        row = self.row
        if row.service == "ec2":
            return [{}] * has_tags(reader, address["id"])
        if row.service == "iam":
            return every(reader, "Group")  # the roles' listing has them
        params = parameters_of(row.read, address)
        return reader.once(f"{row.kind} {params}", lambda: list(self._asked(reader, params)))

    def _asked(self, reader: Lookup, params: dict[str, Any]) -> Iterator[Any]:
        row, method = self.row, xform_name(operation_of(self.row.read))
        region = self._region(reader, params.get("Scope"))
        if row.id and reader.aws.client(row.api, region).can_paginate(method):
            yield from reader.aws.items(row.api, method, row.item, region=region, **params)
            return
        token: dict[str, str] = {}
        while True:
            reply = reader.aws.call(row.api, method, region=region, **params, **token)
            found = jmespath.search(row.item, reply)
            if found is None and not row.id:  # only a listing may be left out for being empty
                raise IncompleteReplyError(
                    f"the reply to {row.api} {operation_of(row.read)} lacks {row.item}"
                )
            yield from found if isinstance(found, list) else filter(None, [found])
            last, token = token, {name: reply[name] for name in _PAGE_TOKENS if reply.get(name)}
            if not (row.id and token) or token == last:
                return

    def _region(self, reader: Lookup, scope: str | None) -> str:
        place = reader.aws.place
        is_global = self.row.is_global or scope == "CLOUDFRONT"
        return place.home_region if is_global else place.region

    def _own_address(self, item: Any) -> Address | None:
        texts = (one for one in (item.values() if isinstance(item, dict) else ()) if isinstance(one, str))
        return next(filter(None, map(self.row.address_in, texts)), None)

    def _indexed_tags(self, reader: Lookup, identifier: str) -> Tags:
        """They only tell whose run has the name, so the name is taken even if they cannot be read."""
        with suppress(*AWS_ERRORS):
            hints = reader.hints(self._region(reader, None)) if self.row.takes_tags else {}
            return next((tags for arn, tags in hints.items() if self.id_in(arn) == identifier), {})
        return {}

    def _command(self, reader: Lookup, values: dict[str, Any]) -> str:
        """It is empty if it would take something that we could not read."""
        row = self.row
        region = None if row.service in _TAKE_NO_REGION else self._region(reader, values.get("within"))
        with suppress(KeyError):
            calls = filter(None, (row.first, row.delete))
            return " && ".join(
                command(row.api, operation_of(call), region, **parameters_of(call, values)) for call in calls
            )
        return ""


@cache
def row_kinds() -> dict[str, RowKind]:
    return {name: type(row.label, (RowKind,), _declarations(row))() for name, row in rows().items()}


def _declarations(row: Row) -> dict[str, Any]:
    # No type makes the scope new: ECS takes over a cluster that exists, with its services.
    scope = Scope(row.within, "") if row.within else None
    named_by: Literal["arn", "id"] = "arn" if row.takes_tags else "id"
    types = (one.partition(".") for one in row.terraform)
    is_its_id = row.holds_name and not (row.name or row.unique_elsewhere)
    return {
        "row": row,
        "name": row.kind,
        "label": row.label,
        "is_global": row.is_global,
        "ignores_case": row.ignores_case,
        "unique": Unique.ID if is_its_id else Unique.NAME if row.holds_name else Unique.NOTHING,
        "takeover": Takeover.OVERWRITES if row.overwrites else Takeover.NONE,
        "terraform": tuple(
            TerraformType(t, named_by, plan_name=name, plan_scope=scope) for t, _, name in types
        ),
    }


def _at(path: str, item: Any) -> str:
    found = jmespath.search(path, item) if path else None
    return found if isinstance(found, str) else ""
