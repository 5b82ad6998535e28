"""A throttled read says nothing of a hold, so it is tried for longer than the SDK would."""

from collections.abc import Callable
from typing import TypeVar

from botocore.exceptions import ClientError

from eks_teardown.aws.calls import is_passing
from eks_teardown.errors import BadInput
from eks_teardown.values.times import Clock

T = TypeVar("T")
PAUSES = (5.0, 15.0, 30.0)


def is_throttled(error: object) -> bool:
    """A fault of AWS's own counts too, and so does a sign-in that failed on either."""
    cause = error.__context__ if isinstance(error, BadInput) else error
    return isinstance(cause, ClientError) and is_passing(cause)


def patiently(read: Callable[[], T], clock: Clock, poll: float | None) -> T:
    for pause in PAUSES:
        try:
            return read()
        except (BadInput, ClientError) as error:
            if not is_throttled(error):
                raise
        clock.sleep(poll or pause)
    return read()
