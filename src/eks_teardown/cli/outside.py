"""Where the command line gets AWS and the time from. Tests put the simulator's in their place."""

from collections.abc import Callable
from typing import Any

from eks_teardown.times import AwsClock, Clock, SystemClock


def _boto3_session(profile: str | None) -> Any:
    import boto3

    return boto3.Session(profile_name=profile)


class Outside:
    def __init__(
        self, open_session: Callable[[str | None], Any] = _boto3_session, clock: Clock | None = None
    ) -> None:
        self.open_session = open_session
        self.clock = AwsClock(clock or SystemClock())  # `connect` sets it, so read it only after that
