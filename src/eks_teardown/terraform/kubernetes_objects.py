"""What a state lists inside a cluster. Once that has gone, no provider can read or destroy them."""

import json

KUBERNETES_TYPES = ("kubernetes_", "kubectl_", "helm_")


def kubernetes_objects_in(state: bytes) -> list[str]:
    """Their addresses, in a raw state. None of their attributes is read."""
    resources = json.loads(state).get("resources", []) if state.strip() else []
    return [
        ".".join(one[key] for key in ("module", "type", "name") if one.get(key))
        for one in resources
        if one["mode"] == "managed" and one["type"].startswith(KUBERNETES_TYPES) and one.get("instances")
    ]
