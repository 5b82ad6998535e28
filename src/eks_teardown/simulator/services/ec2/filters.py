"""EC2's Filters parameter. A filter's name is nearly always the path to a field of the reply."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from ...cloud import Json

OTHER_PATHS = {
    "group-id": ("groups.group-id",),
    "group-name": ("groups.group-name",),
    "instance.group-id": ("security-groups.group-id",),
    "instance-state-name": ("state.name",),
    "default": ("is-default",),
    "status": ("state",),
    "cidr": ("cidr-block",),
    "vpc-endpoint-state": ("state",),
    "service-type": ("service-type.service-type",),
    "status-code": ("status.code",),
    "ip-permission.group-id": ("ip-permissions.user-id-group-pairs.group-id",),
    "egress.ip-permission.group-id": ("ip-permissions-egress.user-id-group-pairs.group-id",),
    "block-device-mapping.snapshot-id": ("block-device-mappings.ebs.snapshot-id",),
    "tag-key": ("tags.key", "tag-set.key"),
    "tag-value": ("tags.value", "tag-set.value"),
}


def matching(rows: Iterable[Json], params: Json) -> list[Json]:
    filters = params.get("Filters") or params.get("Filter") or []
    return [row for row in rows if all(_passes(row, f["Name"], f.get("Values", [])) for f in filters)]


def _passes(row: Json, name: str, patterns: list[str]) -> bool:
    if name.startswith("tag:"):
        values = [
            tag["Value"] for tag in row.get("Tags") or row.get("TagSet") or [] if tag["Key"] == name[4:]
        ]
    else:
        paths = (name, *OTHER_PATHS.get(name, ()))
        values = [value for path in paths for value in _follow(row, path.replace("-", "").split("."))]
    # Only * and ? are wildcards.
    return any(fnmatchcase(value, pattern.replace("[", "[[]")) for value in values for pattern in patterns)


def _follow(node: Any, path: list[str]) -> list[str]:
    if isinstance(node, list):
        return [value for item in node for value in _follow(item, path)]
    if not path:
        return [str(node).lower() if isinstance(node, bool) else str(node)]
    if not isinstance(node, dict):
        return []
    spellings = (path[0], f"{path[0]}s", f"{path[0][:-1]}ies", f"{path[0]}set")
    return _follow([child for key, child in node.items() if key.lower() in spellings], path[1:])
