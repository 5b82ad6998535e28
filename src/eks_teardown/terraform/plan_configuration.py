"""What a plan's `configuration` says of each resource: what it sets, and where its provider points."""

import re
from dataclasses import dataclass
from typing import Any

from eks_teardown.terraform.document import MAX_MODULE_DEPTH, Document
from eks_teardown.values.names import ACCOUNT, REGION

PLAN = Document(
    "plan", "Run `terraform plan -out=tfplan`, and give the output of `terraform show -json tfplan`."
)
_INDEX = re.compile(r'\[(?:"(?:[^"\\]|\\.)*+"|[0-9]+)\]')
_SIGNS_IN_BY_ITSELF = {"assume_role", "assume_role_with_web_identity", "profile", "access_key"}


@dataclass(frozen=True)
class Provider:
    """Empty means that of the command. None means that it may be another, and the plan does not show it."""

    region: str | None = ""
    account: str | None = ""


@dataclass(frozen=True)
class Block:
    provider: Provider = Provider()
    arguments: frozenset[str] | None = None  # None: the plan does not show them

    def may_set(self, attribute: str) -> bool:
        return self.arguments is None or attribute in self.arguments


class Configuration:
    def __init__(self, plan: dict[str, Any]) -> None:
        configuration = PLAN.object(plan, "configuration")
        self._variables = PLAN.object(plan, "variables")
        self._providers = {
            key: self._provider(one) for key, one in _members(configuration, "provider_config").items()
        }
        self._blocks: dict[str, Block] = {}
        modules = [("", PLAN.object(configuration, "root_module"))]
        for _ in range(MAX_MODULE_DEPTH + 1):
            for path, module in modules:
                for one in PLAN.objects(module, "resources"):
                    self._blocks[f"{path}{one.get('address')}"] = self._block(one)
            modules = [
                (f"{path}module.{name}.", PLAN.object(call, "module"))
                for path, module in modules
                for name, call in _members(module, "module_calls").items()
            ]
        if modules:
            raise PLAN.too_deep()

    def block_of(self, address: str) -> Block:
        return self._blocks.get(_INDEX.sub("", address), Block())

    def _block(self, resource: dict[str, Any]) -> Block:
        provider = self._providers.get(str(resource.get("provider_config_key")), Provider())
        return Block(provider, frozenset(PLAN.object(resource, "expressions")))

    def _provider(self, provider: dict[str, Any]) -> Provider:
        if provider.get("name") != "aws" and not str(provider.get("full_name")).endswith("/aws"):
            return Provider()
        given, in_root = PLAN.object(provider, "expressions"), not provider.get("module_address")
        # Whoever runs the command points it where the root's default provider points.
        unshown = "" if in_root and not provider.get("alias") else None
        region = str(self._value(given.get("region"), in_root))
        roles = PLAN.objects(given, "assume_role") or PLAN.objects(given, "assume_role_with_web_identity")
        role = str(self._value(roles[-1].get("role_arn"), in_root)) if roles else ""
        account = "".join(role.split(":")[4:5])
        return Provider(
            region if REGION.fullmatch(region) else unshown if "region" in given else "",
            account if ACCOUNT.fullmatch(account) else unshown if given.keys() & _SIGNS_IN_BY_ITSELF else "",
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


def _members(parent: dict[str, Any], key: str) -> dict[str, dict[str, Any]]:
    members = PLAN.object(parent, key)
    if not all(isinstance(member, dict) for member in members.values()):
        raise PLAN.bad(f'it is damaged: "{key}" holds something that is not an object.')
    return members
