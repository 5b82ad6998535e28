"""Reading a payload that someone else wrote, in which any level may be missing or of another type."""

import json
from datetime import datetime
from typing import Any
from urllib.parse import parse_qs

from eks_teardown.errors import BadInput, quoted
from eks_teardown.values.names import parse_account, parse_region
from eks_teardown.values.times import parse_time

Payload = dict[str, Any]

MAX_BYTES = 2 * 1024 * 1024
TOO_LARGE = "it is larger than the limit of 2 MiB."
MAX_DEPTH = 50
_TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels."
_CONTAINERS: dict[type, str] = {dict: "an object", list: "a list"}  # named, and never quoted


def load(raw: bytes) -> Payload:
    """No message repeats the text, which may hold a build's secrets."""
    if len(raw) > MAX_BYTES:
        raise BadInput(TOO_LARGE)
    if not raw.strip():
        raise BadInput("it is empty.")
    try:
        payload = json.loads(_out_of_form(raw))
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        raise BadInput(f"it is not JSON: {problem} at line {error.lineno}, column {error.colno}.") from None
    except UnicodeDecodeError as error:
        raise BadInput(f"it is not JSON: byte {error.start} is not valid {error.encoding}.") from None
    except RecursionError:
        raise BadInput(_TOO_DEEP) from None
    except ValueError:
        raise BadInput("it holds a number that is too long.") from None
    if not isinstance(payload, dict):
        raise BadInput("expected one event, which is a JSON object: {...}.")
    _check_depth(payload)
    return payload


def _out_of_form(raw: bytes) -> bytes:
    """GitHub wraps the JSON in a form's one field, unless its content type is changed."""
    try:  # Latin-1 keeps each byte. With two fields, text inside plain JSON could pass for the second
        form = parse_qs(raw.decode("latin-1"), encoding="latin-1", max_num_fields=1)
    except ValueError:
        return raw
    return form["payload"][0].encode("latin-1") if "payload" in form else raw


def _check_depth(payload: Payload) -> None:
    level: list[Any] = [payload]
    for _ in range(MAX_DEPTH):
        children = (child for one in level for child in (one.values() if isinstance(one, dict) else one))
        level = [child for child in children if isinstance(child, dict | list)]
    if level:
        raise BadInput(_TOO_DEEP)


def value_at(payload: object, *path: str) -> object:
    for key in path:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload


def text_at(payload: object, *path: str) -> str:
    """Anything but a string counts as empty."""
    value = value_at(payload, *path)
    return value if isinstance(value, str) else ""


def required_text(payload: object, *path: str) -> str:
    if text := text_at(payload, *path):
        return text
    raise _unfit(payload, path, "text")


def required_number(payload: object, *path: str) -> int:
    """Tools on the way turn 31 into 31.0 or "31"."""
    match value := value_at(payload, *path):
        case int() if not isinstance(value, bool) and 0 < value < 10**20:
            return value
        case float() if value.is_integer() and 0 < value < 2**53:
            return int(value)
        case str() if value.isascii() and value.isdigit() and len(value) <= 20:
            return int(value)
    raise _unfit(payload, path, "a whole number")


def required_time(payload: object, *path: str) -> datetime:
    if moment := parse_time(text_at(payload, *path)):
        return moment
    raise _unfit(payload, path, "a time")


def times_at(payload: object, *keys: str) -> list[datetime]:
    """A field that holds no time is left out."""
    return [moment for key in keys if (moment := parse_time(text_at(payload, key)))]


def place_of(event: Payload) -> tuple[str, str]:
    """Returns the region and account of an EventBridge event. One that is forwarded keeps its own."""
    return parse_region(required_text(event, "region")), parse_account(required_text(event, "account"))


def _unfit(payload: object, path: tuple[str, ...], wanted: str) -> BadInput:
    value = value_at(payload, *path)
    if value is None:
        return BadInput(f"{'.'.join(path)}: it is missing.")
    found = _CONTAINERS.get(type(value)) or quoted(value)
    return BadInput(f"{'.'.join(path)}: expected {wanted}, not {found}.")
