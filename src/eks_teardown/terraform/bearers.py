"""What can bear the hold for a protected resource that takes no tags, such as an alias or a record."""

import json
from typing import Any

from eks_teardown.terraform.kubernetes_objects import KUBERNETES_TYPES
from eks_teardown.terraform.protection import block_of
from eks_teardown.terraform.resource_types import is_item
from eks_teardown.terraform.state_resource import StateResource


def blocks_in(state: bytes) -> dict[str, list[dict[str, Any]]]:
    """Return the instances of each resource block in a raw state, whatever its provider."""
    found: dict[str, list[dict[str, Any]]] = {}
    for one in json.loads(state).get("resources", []) if state.strip() else []:
        if one["mode"] == "managed" and one.get("instances"):
            address = ".".join(one[key] for key in ("module", "type", "name") if one.get(key))
            found.setdefault(block_of(address), []).extend(one["instances"])
    return found


def bearers_for(
    block: str, instances: list[dict[str, Any]], among: list[StateResource]
) -> list[StateResource]:
    """Return those of `among` that it is a part of, or else all that Terraform says it depends on."""
    others = [one for one in among if block_of(one.address) != block]
    if block.split(".")[-2].startswith(KUBERNETES_TYPES):
        return [one for one in others if one.type == "aws_eks_cluster"]
    values = {value for one in instances for value in (one.get("attributes") or {}).values() if _is_id(value)}
    named = [one for one in others if is_item(one.type) or one.type == "aws_eks_cluster"]
    depends_on = {address for one in instances for address in one.get("dependencies") or ()}
    wholes = [one for one in named if values & {one.get("id"), one.get("arn")}]
    return wholes or [one for one in named if block_of(one.address) in depends_on]


def _is_id(value: object) -> bool:
    return isinstance(value, str) and bool(value)
