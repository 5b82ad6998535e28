"""What the senders' schemes share. All work on the raw bytes, and no message repeats a header."""

import hmac
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

WINDOW = timedelta(minutes=5)
_TIMESTAMPED = re.compile(r"timestamp=([0-9]{1,11}), ?signature=([0-9a-fA-F]{64})")


class NotAuthentic(Exception):
    """Its text says why, in words that are safe to log and to send back."""


@dataclass(frozen=True, repr=False)
class Delivery:
    headers: Mapping[str, str]  # by lower-case name
    body: bytes
    received: datetime

    def header(self, name: str) -> str:
        return self.headers.get(name.lower(), "").strip()


@dataclass(frozen=True)
class Claim:
    """A claim is what a request's headers assert. It is made before any secret is fetched."""

    holds_for: Callable[[bytes], bool]  # given a secret
    sent: datetime  # by the sender's signed clock, where it has one


def same(given: str, expected: bytes) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected)


def hex_signature(secret: bytes, message: bytes) -> bytes:
    return hmac.digest(secret, message, "sha256").hex().encode()


def token_claim(token: str, delivery: Delivery) -> Claim:
    return Claim(lambda secret: same(token, secret), delivery.received)


def timestamped_claim(header: str, delivery: Delivery) -> Claim:
    """The header is `timestamp=<unix>,signature=<hex>`, and it signs `<timestamp>.<body>`."""
    parts = _TIMESTAMPED.fullmatch(delivery.header(header))
    if not parts:
        raise NotAuthentic(f"{header} is missing, or is not timestamp=<unix seconds>,signature=<hex>.")
    timestamp, signature = parts[1], parts[2].lower()
    signed = f"{timestamp}.".encode() + delivery.body
    return Claim(lambda secret: same(signature, hex_signature(secret, signed)), recent(timestamp, delivery))


def recent(timestamp: str, delivery: Delivery) -> datetime:
    if re.fullmatch(r"[0-9]{1,11}", timestamp):
        sent = datetime.fromtimestamp(int(timestamp), UTC)
        if abs(sent - delivery.received) <= WINDOW:
            return sent
    raise NotAuthentic("The timestamp is not within 5 minutes of now: a replay, or a wrong clock.")
