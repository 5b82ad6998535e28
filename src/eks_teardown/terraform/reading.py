"""From the bytes of a raw state or of `show -json` to its managed AWS resources.

No message here quotes the file: whatever is wrong with it, it may hold secrets.
"""

import gc
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from eks_teardown.config import TagKeys
from eks_teardown.errors import BadInput
from eks_teardown.terraform.state_resource import StateResource, identifiers_in

MAX_BYTES = 200_000_000
MAX_MODULE_DEPTH = 100
_TYPE = re.compile(r"aws_[a-z0-9_]{1,100}")
_PULL = "Give the output of `terraform state pull`."
_PLAN = f"it is a plan, not a state. {_PULL}"
_TOO_DEEP = "it is nested more deeply than any real state"

_Found = tuple[str, str, dict[str, Any], bool]  # type, address, attributes, and whether those are flat


def read_state(body: bytes, keys: TagKeys) -> list[StateResource]:
    """Every instance counts, tainted and deposed ones too. Data sources and outputs never do."""
    gc.disable()  # JSON has no cycles, and looking for them would take as long as all the rest
    try:
        return _read(body, keys)
    finally:
        gc.enable()


def _read(body: bytes, keys: TagKeys) -> list[StateResource]:
    data = _parsed(body)
    if not isinstance(data, dict):
        raise _bad(f"it is JSON, but not a state. {_PULL}")
    return [
        StateResource(kind, address, identifiers_in(kind, attributes, keys, flat))
        for kind, address, attributes, flat in _instances_of(data)
    ]


def as_state(instances: Iterable[StateResource]) -> bytes:
    """A state that reads as these again."""
    resources = [
        {"mode": "managed", "type": one.type, "name": "noted", "instances": [{"attributes_flat": one.values}]}
        for one in instances
    ]
    return json.dumps({"version": 4, "resources": resources}, indent=1).encode()


def _bad(cause: str) -> BadInput:
    return BadInput(f"state: {cause}")


def _parsed(body: bytes) -> Any:
    if len(body) > MAX_BYTES:
        raise _bad(f"it is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
    if body.startswith(b"PK\x03\x04"):
        raise _bad(f"it is a zip archive, such as a saved plan, and not a state. {_PULL}")
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        raise _bad(_why_not_json(error)) from None
    except UnicodeDecodeError:
        raise _bad(f"it is not UTF-8 or UTF-16 text, or is cut short. {_PULL}") from None
    except RecursionError:
        raise _bad(f"{_TOO_DEEP}.") from None
    except ValueError:
        raise _bad("it holds a number too long to read.") from None


def _why_not_json(error: json.JSONDecodeError) -> str:
    start, where = error.doc[:4000].lstrip(), f"line {error.lineno}, column {error.colno}"
    if not start:
        return f"it is empty, so the command that wrote it may have failed. {_PULL}"
    if not start.startswith("{"):
        if "No outputs found" in start:
            return f'it is Terraform\'s "No outputs found" warning, not a state. {_PULL}'
        return f"it starts with text, such as a banner or an error message, and not with JSON. {_PULL}"
    if error.msg == "Extra data":
        return f"more follows the end of its JSON, at {where}. {_PULL}"
    if error.msg.startswith("Unterminated") or error.doc.find("}", error.pos) < 0:
        return f"it is truncated: its JSON breaks off at {where}."
    return f"it is not valid JSON, at {where}."


def _instances_of(data: dict[str, Any]) -> Iterator[_Found]:
    if "encrypted_data" in data:
        raise _bad("it is encrypted. Give the output of `tofu state pull`, which decrypts it.")
    if "planned_values" in data or "resource_changes" in data:
        raise _bad(_PLAN)
    if "format_version" in data:
        return _shown(data)
    version = data.get("version")
    if "backend" in data and not data.get("resources"):
        raise _bad(f"it is the backend's settings, from the .terraform folder, and not a state. {_PULL}")
    if type(version) is int and version in range(1, 100) and version != 4:
        advice = "Terraform 0.12 or later rewrites it." if version < 4 else "Upgrade eks-teardown."
        raise _bad(f"its format is version {version}, and only version 4 can be read. {advice}")
    if version != 4 or not isinstance(data.get("resources"), list):
        raise _bad(f"it is JSON, but not a state: that has a version and a list of resources. {_PULL}")
    return _raw(data)


def _raw(data: dict[str, Any]) -> Iterator[_Found]:
    for resource in filter(_is_managed, _objects(data, "resources")):
        address = ".".join(str(resource[key]) for key in ("module", "type", "name") if resource.get(key))
        for instance in _objects(resource, "instances"):
            key = instance.get("index_key")
            index = f"[{json.dumps(key)}]" if isinstance(key, int | str) else ""
            flat = instance.get("attributes") is None
            attributes = _object(instance, "attributes_flat" if flat else "attributes")
            yield resource["type"], address + index, attributes, flat


def _shown(data: dict[str, Any]) -> Iterator[_Found]:
    if not str(data["format_version"]).startswith(("0.", "1.")):
        raise _bad(f"it is a newer form of `show -json` than this release reads. {_PULL}")
    if "values" not in data and data.keys() - {"format_version", "terraform_version", "checks"}:
        raise _bad(f"it is Terraform's JSON, but not that of a state. {_PULL}")
    modules = [_object(_object(data, "values"), "root_module")]
    for _ in range(MAX_MODULE_DEPTH + 1):
        for module in modules:
            for one in filter(_is_managed, _objects(module, "resources")):
                yield one["type"], str(one.get("address", "")), _object(one, "values"), False
        modules = [child for module in modules for child in _objects(module, "child_modules")]
    if modules:
        raise _bad(f"{_TOO_DEEP}: the limit is {MAX_MODULE_DEPTH} modules.")


def _is_managed(resource: dict[str, Any]) -> bool:
    """Other providers' ids are left out altogether: that of a `random_string` is the string."""
    kind = resource.get("type")
    if not isinstance(kind, str) or resource.get("mode") not in ("managed", "data", "ephemeral"):
        raise _bad("it is damaged: a resource has no type, or no known mode.")
    return resource["mode"] == "managed" and bool(_TYPE.fullmatch(kind))


def _object(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = parent.get(key) or {}
    if not isinstance(value, dict):
        raise _bad(f'it is damaged: "{key}" is not an object.')
    return value


def _objects(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = parent.get(key) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise _bad(f'it is damaged: "{key}" is not a list of objects.')
    return items
