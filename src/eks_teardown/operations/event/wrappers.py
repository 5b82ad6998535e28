"""The events inside what the AWS CLI prints, a queue or a topic delivers, or CloudTrail saves."""

import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from eks_teardown.errors import BadInput
from eks_teardown.triggers.payload import MAX_BYTES, Payload, load

_GZIP = b"\x1f\x8b"
_MOST_WRAPPERS = 8
_LISTS = {
    "Events": "the output of lookup-events",
    "Messages": "the output of receive-message",
    "events": "the output of filter-log-events",
    "Records": "a batch of records",
}


@dataclass(frozen=True)
class Unwrapped:
    wrapper: str  # the outermost, if any
    events: list[Payload | BadInput]  # a log also holds lines that are no event


def unwrap(raw: bytes) -> Unwrapped:
    payload = _loaded(raw)
    opened = _opened(payload)
    return Unwrapped(opened[0] if opened else "", list(_events_in(payload, _MOST_WRAPPERS)))


def _loaded(raw: bytes) -> Payload:
    if not raw.startswith(_GZIP):
        return load(raw)
    try:
        return load(gzip.GzipFile(fileobj=io.BytesIO(raw)).read(MAX_BYTES + 1))
    except (OSError, EOFError, zlib.error):
        raise BadInput("it is a gzip file that is damaged, cut short or over 2 MiB.") from None


def _events_in(item: object, allowed: int) -> Iterator[Payload | BadInput]:
    try:
        if isinstance(item, str):
            item = item.encode(errors="replace")
        payload = _loaded(item) if isinstance(item, bytes) else item
        if not isinstance(payload, dict):
            raise BadInput("expected an event, which is a JSON object: {...}.")
        opened = _opened(payload)
        if opened and not allowed:
            raise BadInput(f"it has more than {_MOST_WRAPPERS} wrappers.")
    except BadInput as error:
        yield error
        return
    if opened is None:
        yield payload
        return
    for inner in opened[1]:
        yield from _events_in(inner, allowed - 1)


def _opened(payload: Payload) -> tuple[str, list[object]] | None:
    """Return the wrapper's name, and what it holds."""
    match payload:
        case {"CloudTrailEvent": inner}:
            return "an item of lookup-events", [inner]
        case {"Sns": {"Message": inner}} | {"TopicArn": _, "Message": inner}:
            return "an SNS message", [inner]
        case {"MessageId": _, "Body": inner} | {"messageId": _, "body": inner}:
            return "an SQS message", [inner]
        case {"timestamp": int(), "message": inner}:
            return "a log event", [inner]
    lists = ((name, payload.get(key)) for key, name in _LISTS.items())
    return next(((name, items) for name, items in lists if isinstance(items, list)), None)
