"""The one table of types that we do not delete. A kind with a file of its own comes before a row."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

UNREAD = "?"  # in place of a key's path: it may have one, and its read does not show that
_SPELLED = {"regional": "REGIONAL", "global": "CLOUDFRONT"}  # WAF's scopes, as its ARNs and its API have them

Address = dict[str, str]  # what a call's template can take: "id", "arn", "name" and "within"


@dataclass(frozen=True, kw_only=True)
class Row:
    """A call is written `Operation Parameter={id} List=[{name}]`. Paths are JMESPath."""

    kind: str  # "service:type", as its ARN has them
    label: str
    arn: str = ""  # a pattern for what follows the account, if that is not `type/{id}` or `type:{id}`
    takes_tags: bool = True
    is_global: bool = False

    # How to read one.
    client: str = ""  # boto3's name for the service, if that is not the ARN's
    read: str
    right: str = ""  # the action and any resource, if IAM does not name it after the call
    item: str = "@"  # the path of it, or of a list of them, in the reply
    id: str = ""  # where the read lists all of the type: the path of an item's id or ARN
    missing: Sequence[str] = ()  # the error codes that mean gone
    status: str = ""

    # What it holds.
    key: str = ""  # the path of the key that it is encrypted with
    holds_data: bool = False
    name: str = ""  # the path of its name, if that is not its id
    terraform: Sequence[str]  # each type and, after a dot, the attribute that a create collides on
    within: str = ""  # the attribute that gives what the name is unique in
    ignores_case: bool = False
    overwrites: bool = False  # a second create of the name succeeds
    unique_elsewhere: bool = False  # it holds a name that we do not read, as a distribution does its aliases

    # How it comes and goes. History has these calls under the same names.
    create: str = ""  # if that is not the delete's, with "Create"
    after: Sequence[str] = ()  # every kind that may have to go before it, at any remove
    first: str = ""  # what must be done before the delete
    delete: str

    @property
    def service(self) -> str:
        return self.kind.partition(":")[0]

    @property
    def api(self) -> str:
        return self.client or self.service

    @property
    def action(self) -> tuple[str, str]:
        """Returns the right that its read takes, and the resource that this can be limited to, if any."""
        action, _, resource = (self.right or f"{self.service}:{operation_of(self.read)}").partition(" ")
        return action, resource

    @property
    def holds_name(self) -> bool:
        return self.unique_elsewhere or (not self.overwrites and any("." in one for one in self.terraform))

    @property
    def events(self) -> tuple[str, str]:
        """Returns history's names for its creation and its deletion."""
        deletion = operation_of(self.delete)
        return self.create or deletion.replace("Delete", "Create", 1), deletion

    def address_in(self, arn: str) -> Address | None:
        parts = arn.split(":", 5)
        if len(parts) < 6 or (parts[0], parts[2]) != ("arn", self.service):
            return None
        found = re.fullmatch(self.arn or rf"{self.kind.partition(':')[2]}[:/](?P<id>.+)", parts[5])
        if not found:
            return None
        address = {"arn": arn, **found.groupdict()}
        if self.service == "wafv2":
            address["within"] = _SPELLED[address["within"]]
        return address


@cache
def rows() -> dict[str, Row]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return {kind: Row(kind=kind, **fields) for kind, fields in table.items()}


def row_of(arn: str) -> tuple[Row, Address] | None:
    return next(((row, found) for row in rows().values() if (found := row.address_in(arn))), None)


def operation_of(call: str) -> str:
    return call.partition(" ")[0]


def parameters_of(call: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Raises KeyError if the call takes what `values` lacks."""
    pairs = (word.split("=") for word in call.split()[1:])
    return {
        name: [form[1:-1].format_map(values)] if form.startswith("[") else form.format_map(values)
        for name, form in pairs
    }
