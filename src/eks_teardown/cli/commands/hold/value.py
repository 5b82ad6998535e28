"""What to write in the hold tag, so that the policy and IAM both read it as it was meant."""

import re
from datetime import datetime, timedelta

from eks_teardown.errors import BadInput
from eks_teardown.values.times import format_time

_LONGEST_REASON = 200
_REFUSED_IN_A_TAG = re.compile(r"[^\w .:/=+@-]")


def read_reason(text: str) -> str:
    if len(text) > _LONGEST_REASON or not text.isprintable():
        raise BadInput(f"--reason: give one line of at most {_LONGEST_REASON} characters.")
    return " ".join(text.split())


def fit_for_a_tag(reason: str) -> str:
    """A hold is often urgent, so a comma must not make it fail."""
    return " ".join(_REFUSED_IN_A_TAG.sub(" ", reason.replace("'", "")).split())


def lasting_value(reason: str) -> str:
    """Every form of a time starts with a digit, and a hold that reads as one would lapse."""
    return f"reason: {reason}" if reason[:1].isdigit() else reason or "until released"


def timed_value(end: datetime) -> str:
    """The time is rounded up to a whole second."""
    return format_time(end + timedelta(microseconds=999_999))


def key_for_reason(hold_key: str) -> str:
    """A timed hold's value is the time alone, so its reason has a tag of its own."""
    return f"{hold_key[:120]}-reason"
