"""From the bytes of a raw state or of `show -json` to its managed AWS resources.

No message here quotes the file: whatever is wrong with it, it may hold secrets.
"""

import gc
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from eks_teardown.config import TagKeys
from eks_teardown.tags.marks import Marks
from eks_teardown.terraform.document import MAX_MODULE_DEPTH, Document
from eks_teardown.terraform.state_resource import StateResource, holds_in, identifiers_in

_TYPE = re.compile(r"aws_[a-z0-9_]{1,100}")
STATE = Document("state", "Give the output of `terraform state pull`.")

_Found = tuple[str, str, dict[str, Any], bool]  # type, address, attributes, and whether those are flat


def read_state(body: bytes, keys: TagKeys) -> list[StateResource]:
    """Every instance counts, tainted and deposed ones too. Data sources and outputs never do."""
    gc.disable()  # JSON has no cycles, and looking for them would take as long as all the rest
    try:
        return _read(body, keys)
    finally:
        gc.enable()


def _read(body: bytes, keys: TagKeys) -> list[StateResource]:
    data, marks = STATE.parse(body), Marks("", keys)
    return [
        StateResource(
            kind, address, identifiers_in(kind, attributes, keys, flat), holds_in(attributes, marks)
        )
        for kind, address, attributes, flat in _instances_of(data)
    ]


def as_state(instances: Iterable[StateResource]) -> bytes:
    """A state that reads as these again."""
    resources = []
    for one in instances:
        module, _, name = f".{one.address}".partition(f".{one.type}.")
        where = {"module": module[1:], "type": one.type, "name": name}
        resources.append({"mode": "managed", **where, "instances": [{"attributes_flat": one.values}]})
    return json.dumps({"version": 4, "resources": resources}, indent=1).encode()


def _instances_of(data: dict[str, Any]) -> Iterator[_Found]:
    if "encrypted_data" in data:
        raise STATE.bad("it is encrypted. Give the output of `tofu state pull`, which decrypts it.")
    if "planned_values" in data or "resource_changes" in data:
        raise STATE.mistaken("it is a plan, not a state")
    if "format_version" in data:
        return _shown(data)
    version = data.get("version")
    if "backend" in data and not data.get("resources"):
        raise STATE.mistaken("it is the backend's settings, from the .terraform folder, and not a state")
    if type(version) is int and version in range(1, 100) and version != 4:
        advice = "Terraform 0.12 or later rewrites it." if version < 4 else "Upgrade eks-teardown."
        raise STATE.bad(f"its format is version {version}, and only version 4 can be read. {advice}")
    if version != 4 or not isinstance(data.get("resources"), list):
        raise STATE.mistaken("it is JSON, but not a state: that has a version and a list of resources")
    return _raw(data)


def _raw(data: dict[str, Any]) -> Iterator[_Found]:
    for resource in filter(is_managed, STATE.objects(data, "resources")):
        address = ".".join(str(resource[key]) for key in ("module", "type", "name") if resource.get(key))
        for instance in STATE.objects(resource, "instances"):
            key = instance.get("index_key")
            index = f"[{json.dumps(key)}]" if isinstance(key, int | str) else ""
            flat = instance.get("attributes") is None
            attributes = STATE.object(instance, "attributes_flat" if flat else "attributes")
            yield resource["type"], address + index, attributes, flat


def _shown(data: dict[str, Any]) -> Iterator[_Found]:
    if not str(data["format_version"]).startswith(("0.", "1.")):
        raise STATE.mistaken("it is a newer form of `show -json` than this release reads")
    if "values" not in data and data.keys() - {"format_version", "terraform_version", "checks"}:
        raise STATE.mistaken("it is Terraform's JSON, but not that of a state")
    modules = [STATE.object(STATE.object(data, "values"), "root_module")]
    for _ in range(MAX_MODULE_DEPTH + 1):
        for module in modules:
            for one in filter(is_managed, STATE.objects(module, "resources")):
                yield one["type"], str(one.get("address", "")), STATE.object(one, "values"), False
        modules = [child for module in modules for child in STATE.objects(module, "child_modules")]
    if modules:
        raise STATE.too_deep()


def is_managed(resource: dict[str, Any], document: Document = STATE) -> bool:
    """Other providers' ids are left out altogether: that of a `random_string` is the string."""
    kind = resource.get("type")
    if not isinstance(kind, str) or resource.get("mode") not in ("managed", "data", "ephemeral"):
        raise document.bad("it is damaged: a resource has no type, or no known mode.")
    return resource["mode"] == "managed" and bool(_TYPE.fullmatch(kind))
