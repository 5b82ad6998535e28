"""Durations and times as people write them, and the clock that everything reads."""

import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

from eks_teardown.errors import BadInput, quoted

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([dhms]) ?"
ROUNDING = timedelta(seconds=1)  # CloudTrail and IAM give whole seconds
_IN_TRANSIT = timedelta(seconds=0.5)
_LONGEST = timedelta(days=365)


class Clock(Protocol):
    def now(self) -> datetime: ...

    def sleep(self, seconds: float) -> None: ...


class SystemClock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class AwsClock:
    """This machine's clock, corrected. AWS dates what we judge, so a fast clock would delete too much."""

    def __init__(self, local: Clock) -> None:
        self._local, self._offset = local, timedelta()

    def now(self) -> datetime:
        return self._local.now() + self._offset

    def sleep(self, seconds: float) -> None:
        self._local.sleep(seconds)

    def set_by(self, reply: Mapping[str, Any]) -> "AwsClock":
        """Give it a reply that has just arrived. Its Date is rounded down, so we never run ahead of AWS."""
        try:
            stated = parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"])
        except (LookupError, ValueError, OverflowError):
            return self
        error = stated.replace(tzinfo=stated.tzinfo or UTC) - self.now()
        if abs(error) > ROUNDING + _IN_TRANSIT:
            self._offset += error
        return self


def parse_duration(value: object, field: str = "duration") -> timedelta:
    """Read `0.3s`, `90s`, `15m`, `4h`, `2d` or `1h30m`. Any number but zero needs its unit."""
    text = str(value).strip().lower()
    if text == "0":
        return timedelta()
    if not re.fullmatch(f"(?:{_PART}){{1,4}}", text):
        raise BadInput(f"{field}: {quoted(value)} is not a duration. Write it like 90s, 15m or 4h.")
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))
    if seconds > _LONGEST.total_seconds():
        raise BadInput(f"{field}: {quoted(value)} is longer than the limit of 365d.")
    return timedelta(seconds=seconds)


def format_duration(span: timedelta) -> str:
    """The two largest units: `45s`, `3m 5s`, `2h 10m`, `3d 4h`."""
    seconds = max(span.total_seconds(), 0)
    if 0 < seconds < 1:
        return f"{seconds:.1f}s"
    rest = round(seconds)
    parts: list[tuple[int, str]] = []
    for unit, size in _UNITS.items():
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append((count, unit))
    return " ".join(f"{count}{unit}" for count, unit in parts[:2] if count) or "0s"


def parse_time(text: str) -> datetime | None:
    """Read ISO 8601 (UTC unless it says otherwise) or Unix seconds. None if it is neither."""
    text = text.strip()
    if re.fullmatch(r"[0-9]{10}", text):
        return datetime.fromtimestamp(int(text), UTC)
    if not re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        return None
    try:
        moment = datetime.fromisoformat(text.upper().removesuffix(" UTC"))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
