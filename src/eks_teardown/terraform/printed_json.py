"""The JSON that a command was asked for, among a warning's or a hook's lines, which may be JSON too."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from eks_teardown.errors import BadInput

_START = re.compile(r"^\{", re.MULTILINE)
_START_OF_STATE = re.compile(r'^\{\s*"version":\s*\d+,', re.MULTILINE)


def state_in(output: bytes) -> bytes:
    """Find the state in the output of `state pull`. With none, what is left is for its reader to reject."""
    text = output.decode(errors="surrogateescape")
    spans = [(start, end, _is_state(found)) for start, end, found in _objects_in(text, _only_keys)]
    states = [text[start:end] for start, end, is_state in spans if is_state]
    if len(states) > 1:
        raise BadInput("state: `state pull` printed several states.")
    if not states:
        for start, end, _ in reversed(spans):
            text = text[:start] + text[end:]
        states = [text[damaged.start() :] if (damaged := _START_OF_STATE.search(text)) else text]
    return states[0].encode(errors="surrogateescape")


def value_in(output: bytes, key: str) -> Any:
    """Return the value of `key` in the first object that has it, or None."""
    objects = _objects_in(output.decode(errors="replace"), dict)
    return next((found[key] for _, _, found in objects if key in found), None)


def _objects_in(text: str, build: Callable[[Any], Any]) -> Iterator[tuple[int, int, Any]]:
    decoder, at = json.JSONDecoder(object_pairs_hook=build), 0
    while text.startswith("{", at) or (at := _next_start(text, at)) >= 0:
        try:
            found, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            at = text.find("\n", at) + 1 or len(text)
        else:
            yield at, end, found
            at = end


def _next_start(text: str, at: int) -> int:
    return found.start() if (found := _START.search(text, at)) else -1


def _only_keys(pairs: list[tuple[str, Any]]) -> set[str]:
    """A state can be 200 MB, and is parsed in earnest later."""
    return {key for key, _ in pairs}


def _is_state(keys: set[str]) -> bool:
    return "encrypted_data" in keys or ("version" in keys and bool(keys & {"resources", "lineage"}))
