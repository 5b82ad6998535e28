"""What Terraform's own refresh shows of holds."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from eks_teardown.config import TagKeys
from eks_teardown.terraform.plan_configuration import PLAN
from eks_teardown.terraform.printed_json import value_in
from eks_teardown.terraform.reading import read_state
from eks_teardown.terraform.state_resource import StateResource

_IGNORED_KEYS, _IGNORED_PREFIXES = "TF_AWS_IGNORE_TAGS_KEYS", "TF_AWS_IGNORE_TAGS_KEY_PREFIXES"


@dataclass(frozen=True)
class Refresh:
    holds: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)  # by each resource's identity
    is_complete: bool = False
    ignores_holds: bool = False  # a provider leaves the tags that it ignores out of its refresh too

    def holds_on(self, one: StateResource) -> Mapping[str, str]:
        """Where the refresh did not get so far, the state's last tags stand in."""
        return self.holds.get(one.identity, {} if self.is_complete else one.holds or {})

    @property
    def why_it_may_miss_one(self) -> str:
        if not self.is_complete:
            return "Terraform's refresh failed too"
        return "the provider's ignore_tags hides a hold from Terraform's refresh" * self.ignores_holds


def refresh_in(shown: bytes, is_complete: bool, keys: TagKeys, environment: Mapping[str, str]) -> Refresh:
    """Read the output of `show -json` for a plan."""
    if not (state := value_in(shown, "prior_state")):
        return Refresh()
    holds: dict[tuple[str, str], dict[str, str]] = {}
    for one in read_state(json.dumps(state).encode(), keys):
        holds.setdefault(one.identity, {}).update(one.holds or {})
    by_variables = {
        name: {"constant_value": list(filter(None, environment.get(variable, "").split(",")))}
        for name, variable in (("keys", _IGNORED_KEYS), ("key_prefixes", _IGNORED_PREFIXES))
    }
    blocks = [by_variables, *_ignore_tags_in(value_in(shown, "configuration") or {})]
    return Refresh(holds, is_complete, any(_may_ignore(block, keys.hold) for block in blocks))


def _ignore_tags_in(configuration: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for provider in PLAN.object(configuration, "provider_config").values():
        yield from PLAN.objects(PLAN.object(provider, "expressions"), "ignore_tags")


def _may_ignore(block: dict[str, Any], key: str) -> bool:
    if any("constant_value" not in expression for expression in block.values()):
        return True
    keys, prefixes = (block.get(name, {}).get("constant_value") or () for name in ("keys", "key_prefixes"))
    return key in keys or key.startswith(tuple(prefixes))
