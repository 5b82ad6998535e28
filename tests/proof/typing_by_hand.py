"""Holds and expiries as people type them: the key, the value, and until when they mean to keep the thing."""

from datetime import timedelta

from tests.proof.truth import EXPIRES, HOLD
from tests.proof.wishes import FOREVER


def hold(spelling, now):
    soon = now + timedelta(minutes=30)
    return {
        "for good": (HOLD, "debugging", FOREVER),
        "for half an hour": (HOLD, soon.isoformat(), soon),
        "a space after the key": (f"{HOLD} ", "debugging", FOREVER),
        "a slash in the key": ("eks-teardown/hold", "yes", FOREVER),
        "capitals": ("EKS_Teardown:Hold", soon.isoformat(), soon),
        "a ticket's number": (HOLD, "1234567890", FOREVER),
        "false": (HOLD, "false", FOREVER),  # it may mean the opposite, and only one mistake can be undone
        **_times(HOLD, now),
    }[spelling]


def expiry(spelling, now):
    """A time that cannot be what was meant says only that the writer had a plan, so it never comes."""
    in_4h, in_12h = now + timedelta(hours=4), now + timedelta(hours=12)
    return {
        "none": None,
        "in 4h": (EXPIRES, in_4h.isoformat(), in_4h),
        "unreadable": (EXPIRES, "tomorrow", FOREVER),
        "4h": (EXPIRES, "4h", FOREVER),
        "empty": (EXPIRES, "", FOREVER),
        "milliseconds": (EXPIRES, str(int(in_4h.timestamp() * 1000)), FOREVER),
        "capitals": ("EKS-Teardown:Expires", in_12h.isoformat(), in_12h),
        **_times(EXPIRES, now),
    }[spelling]


def _times(key, now):
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    in_8h = now.replace(microsecond=0) + timedelta(hours=8)
    return {
        "today": (key, now.date().isoformat(), midnight),
        "last year": (key, in_8h.replace(year=now.year - 1).isoformat(), FOREVER),
        "compact": (key, f"{in_8h:%Y%m%dT%H%M%SZ}", in_8h),
    }
