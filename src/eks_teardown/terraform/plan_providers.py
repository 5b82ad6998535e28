"""The region and account to which each of a plan's providers points."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from eks_teardown.terraform.document import Document
from eks_teardown.values.names import ACCOUNT, REGION

_ROOTS_DEFAULT = "aws"
_SIGNS_IN_BY_ITSELF = {"assume_role", "assume_role_with_web_identity", "profile", "access_key"}
# Data sources that say where their provider points, unless they are given a region to look at.
_TELLS = {
    "aws_region": ("region", "id", REGION),
    "aws_availability_zones": ("region", "id", REGION),
    "aws_caller_identity": ("account", "account_id", ACCOUNT),
}


@dataclass(frozen=True)
class Provider:
    """Empty means that of the command. None means that it may be another, and the plan does not show it."""

    region: str | None = ""
    account: str | None = ""
    is_default: bool = False  # the root's own, where whoever runs the command is likely to point it too
    late_tags: str = ""  # its key, if it has `default_tags` that only the apply may tell


@dataclass(frozen=True)
class Read:
    """This is a data source, as the plan read it."""

    type: str
    provider_key: str
    arguments: Collection[str]
    values: Mapping[str, Any]


class Providers:
    def __init__(self, document: Document, plan: dict[str, Any], busy_modules: Collection[str]) -> None:
        """`busy_modules` are the addresses of those that have resources of AWS's."""
        self._document, self._busy = document, busy_modules
        self._variables = document.object(plan, "variables")
        entries = document.members(document.object(plan, "configuration"), "provider_config")
        self._entries = {key: one for key, one in entries.items() if _is_aws(one)}
        self._configured = sorted(filter(self._is_configured, {_ROOTS_DEFAULT, *self._entries}))
        self._told: dict[tuple[str, str], set[str]] = {}

    def learn_from(self, reads: Iterable[Read]) -> None:
        for read in (one for one in reads if one.type in _TELLS):
            what, attribute, form = _TELLS[read.type]
            value = str(read.values.get(attribute))
            if form.fullmatch(value) and not {"name", "region", "endpoint"}.intersection(read.arguments):
                self._told.setdefault((self._source_of(read.provider_key), what), set()).add(value)

    def of(self, key: str) -> Provider:
        key = self._source_of(key)
        provider = self._as_configured(key) if self._is_configured(key) else self._inherited(key)
        if "each." in str(self._entries.get(key, {}).get("expressions")):
            return provider  # OpenTofu's `for_each` makes several providers under one key
        told = {what: self._told.get((key, what), set()) for what in ("region", "account")}
        return replace(
            provider,
            region=_only(told["region"]) or provider.region,
            account=_only(told["account"]) or provider.account,
        )

    def _is_configured(self, key: str) -> bool:
        return ":" not in key or bool(self._entries.get(key, {}).get("expressions"))

    def _source_of(self, key: str) -> str:
        """Terraform loses the trail at a module that never mentions AWS.

        Such a module was passed nothing. So if the root called it, it has the root's default provider.
        """
        module, _, name = key.rpartition(":")
        parent = module.rpartition(".module.")[0]
        is_in_a_wrapper = parent and ".module." not in parent and parent not in self._busy
        has_own = f"{parent}:{name}" in self._entries
        is_lost = is_in_a_wrapper and not has_own and name == _ROOTS_DEFAULT and not self._is_configured(key)
        return _ROOTS_DEFAULT if is_lost else key

    def _inherited(self, key: str) -> Provider:
        """A plan does not show what a module was passed, so it may have any provider from above it."""
        module = key.rpartition(":")[0]
        homes = {other: other.rpartition(":")[0] for other in self._configured}
        above = [other for other, home in homes.items() if not home or module.startswith(f"{home}.")]
        sources = list(map(self.of, above))
        region, account = _only({one.region for one in sources}), _only({one.account for one in sources})
        late_tags = " ".join(filter(None, (one.late_tags for one in sources)))
        return Provider(region, account, is_default=above == [_ROOTS_DEFAULT], late_tags=late_tags)

    def _as_configured(self, key: str) -> Provider:
        entry, document = self._entries.get(key, {}), self._document
        given, in_root = document.object(entry, "expressions"), ":" not in key
        region = str(self._value(given.get("region"), in_root))
        roles = document.objects(given, "assume_role") or document.objects(
            given, "assume_role_with_web_identity"
        )
        role = str(self._value(roles[-1].get("role_arn"), in_root)) if roles else ""
        tags = [document.object(one, "tags") for one in document.objects(given, "default_tags")]
        account = "".join(role.split(":")[4:5])
        return Provider(
            region if REGION.fullmatch(region) else None if "region" in given else "",
            account if ACCOUNT.fullmatch(account) else None if given.keys() & _SIGNS_IN_BY_ITSELF else "",
            is_default=in_root and not entry.get("alias"),
            late_tags=key if any("constant_value" not in one for one in tags) else "",
        )

    def _value(self, expression: Any, in_root: bool) -> Any:
        """A plan shows constants and the root's variables, but no locals."""
        match expression:
            case {"constant_value": value}:
                return value
            case {"references": [str(reference)]} if in_root and reference.startswith("var."):
                variable = self._variables.get(reference.removeprefix("var."))
                return variable.get("value") if isinstance(variable, dict) else None
        return None


def _is_aws(entry: dict[str, Any]) -> bool:
    return entry.get("name") == "aws" or str(entry.get("full_name")).endswith("/aws")


def _only(values: Collection[str | None]) -> str | None:
    return next(iter(values)) if len(values) == 1 else None
