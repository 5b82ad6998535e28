"""What a plan's `configuration` says of each resource: what it sets, and which provider it has."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from eks_teardown.terraform.document import MAX_MODULE_DEPTH, Document
from eks_teardown.terraform.plan_providers import Provider, Providers, Read

PLAN = Document(
    "plan", "Run `terraform plan -out=tfplan`, and give the output of `terraform show -json tfplan`."
)
_INDEX = re.compile(r'\[(?:"(?:[^"\\]|\\.)*+"|[0-9]+)\]')


@dataclass(frozen=True)
class Block:
    provider: Provider
    arguments: frozenset[str] | None = None  # None: the plan does not show them

    def may_set(self, attribute: str) -> bool:
        return self.arguments is None or attribute in self.arguments


class Configuration:
    def __init__(self, plan: dict[str, Any]) -> None:
        declared = list(_declared_in(plan))
        self._blocks = {f"{path}{one.get('address')}": one for path, one in declared}
        busy = {path.removesuffix(".") for path, one in declared if str(one.get("type")).startswith("aws_")}
        providers = Providers(PLAN, plan, busy)
        providers.learn_from(
            Read(str(one.get("type")), _key_of(block), _arguments_of(block), PLAN.object(one, "values"))
            for one in data_sources_in(plan)
            if (block := self._declared_at(str(one.get("address"))))
        )
        self._provider_of = cache(providers.of)

    def block_of(self, address: str) -> Block:
        block = self._declared_at(address)
        if block is None:
            return Block(self._provider_of("unknown:aws"))
        return Block(self._provider_of(_key_of(block)), _arguments_of(block))

    def _declared_at(self, address: str) -> dict[str, Any] | None:
        return self._blocks.get(without_indexes(address))


def without_indexes(address: str) -> str:
    return _INDEX.sub("", address)


def data_sources_in(plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields those that Terraform read while it planned."""
    modules = [PLAN.object(PLAN.object(PLAN.object(plan, "prior_state"), "values"), "root_module")]
    for module in modules:  # which grows
        modules += PLAN.objects(module, "child_modules")
        yield from (one for one in PLAN.objects(module, "resources") if one.get("mode") == "data")


def _declared_in(plan: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    modules = [("", PLAN.object(PLAN.object(plan, "configuration"), "root_module"))]
    for _ in range(MAX_MODULE_DEPTH + 1):
        yield from ((path, one) for path, module in modules for one in PLAN.objects(module, "resources"))
        modules = [
            (f"{path}module.{name}.", PLAN.object(call, "module"))
            for path, module in modules
            for name, call in PLAN.members(module, "module_calls").items()
        ]
    if modules:
        raise PLAN.too_deep()


def _key_of(block: dict[str, Any]) -> str:
    return str(block.get("provider_config_key"))


def _arguments_of(block: dict[str, Any]) -> frozenset[str]:
    return frozenset(PLAN.object(block, "expressions"))
