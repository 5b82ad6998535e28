"""Reading a key's or a topic's policy, as far as that can be done with certainty."""

import json
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from typing import Any

from eks_teardown.resources.kind import Item


def grants(policy: str, names: Collection[str], action: str, met: Collection[str] = ()) -> bool | None:
    """Whether it lets in one who goes by any of `names`. None: that depends on a condition.

    `met` are the condition keys, in lower case, that are taken to hold.
    """
    about = [one for one in _listed(json.loads(policy)["Statement"]) if _is_about(one, names, action)]

    def is_sure(statement: Item) -> bool:
        return all(key.lower() in met for keys in statement.get("Condition", {}).values() for key in keys)

    allowing = [one for one in about if one["Effect"] == "Allow"]
    denying = [one for one in about if one["Effect"] == "Deny" and not _only_insists_on_tls(one)]
    if not allowing or any("Condition" not in one for one in denying):
        return False
    return True if any(map(is_sure, allowing)) and not denying else None


def _is_about(statement: Item, names: Collection[str], action: str) -> bool:
    def names_action(patterns: Any) -> bool:
        return any(fnmatchcase(action.lower(), pattern.lower()) for pattern in _listed(patterns))

    def names_caller(principal: Any) -> bool:
        groups: Iterable[Any] = principal.values() if isinstance(principal, dict) else [principal]
        return any(name == "*" or name in names for group in groups for name in _listed(group))

    return all(
        names_it(statement[key]) if key in statement else not names_it(statement.get(f"Not{key}", []))
        for key, names_it in (("Action", names_action), ("Principal", names_caller))
    )


def _only_insists_on_tls(statement: Item) -> bool:
    return statement.get("Condition") in [{"Bool": {"aws:SecureTransport": no}} for no in ("false", False)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
