"""Calls to AWS in one account and region, and what their errors mean."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from datetime import timedelta
from fnmatch import fnmatchcase
from threading import Lock
from typing import Any, TypeVar

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.parsers import ResponseParserError

from eks_teardown.aws.guarded import Guard, GuardedClient
from eks_teardown.aws.pace import Pace
from eks_teardown.aws.replies import IncompleteReplyError, listed_in
from eks_teardown.evidence import OUR_USER_AGENT
from eks_teardown.values.names import Place
from eks_teardown.values.times import Clock, SystemClock

T = TypeVar("T")
WORKERS = 32  # calls side by side, wherever time is real
# The last is what a proxy's error page gives.
AWS_ERRORS = (ClientError, BotoCoreError, IncompleteReplyError, ResponseParserError)
CLIENT_CONFIG = Config(
    # Once a service throttles us, this mode slows all threads that share its client, then speeds up again.
    retries={"mode": "adaptive", "total_max_attempts": 5},
    connect_timeout=5,
    read_timeout=20,
    max_pool_connections=WORKERS,
    user_agent_extra=OUR_USER_AGENT,
)
_HISTORY_GAP = timedelta(seconds=0.55)  # CloudTrail allows an account two lookups a second in each region
_DENIED = ("AccessDenied", "UnauthorizedOperation", "AuthorizationError", "ForbiddenException")
_BUSY = ("DependencyViolation", "InUse", "DeleteConflict", "InProgress", "IncorrectState", "AuthFailure")
_TRANSIENT = ("Throttl", "TooManyRequests", "RequestLimitExceeded", "ConcurrentModification", "Aborted")
# A code, as a pattern. Where a code has many meanings, the text that must go with it follows a colon.
_NOT_FOUND = (
    "*NotFound*",
    "NoSuch*",
    "Gateway.NotAttached",
    "ClientException: No cluster found for name",
    "ValidationError: not found",
    "ValidationError: does not exist",
)


class Aws:
    def __init__(
        self,
        session: Any,
        place: Place,
        guard: Guard | None = None,
        workers: int = 1,
        before_attempt: Callable[..., None] | None = None,
        clock: Clock | None = None,
        caller: str = "",
    ) -> None:
        """One worker makes the same calls in the same order each time. `before_attempt` may raise."""
        self.session = session
        self.place = place
        self.workers = workers
        self.clock = clock or SystemClock()
        self.caller = caller  # our own ARN, if it may be something that a run has marked
        self._guard, self._before_attempt = guard, before_attempt
        self._clients: dict[tuple[str, str], Any] = {}
        self._lock = Lock()  # a session is not thread-safe, though its clients are

    def in_region(self, region: str) -> "Aws":
        """Returns the same account elsewhere. It shares this one's clients, and the lock on the session."""
        other = copy(self)
        other.place = replace(self.place, region=region)
        return other

    def client(self, service: str, region: str | None = None) -> Any:
        key = (service, region or self.place.region)
        with self._lock:
            if key not in self._clients:
                client = self.session.client(service, region_name=key[1], config=CLIENT_CONFIG)
                if service == "cloudtrail":
                    client.meta.events.register("request-created", Pace(self.clock, _HISTORY_GAP).wait)
                if self._before_attempt:
                    for event in ("request-created", "before-send"):  # the limiter waits between the two
                        client.meta.events.register(event, self._before_attempt)
                self._clients[key] = GuardedClient(client, *key, self._guard)
            return self._clients[key]

    def call(self, service: str, operation: str, *, region: str | None = None, **params: Any) -> Any:
        return getattr(self.client(service, region), operation)(**params)

    def items(
        self, service: str, operation: str, key: str, *, region: str | None = None, **params: Any
    ) -> list[Any]:
        """Returns what every page lists under `key`."""
        client = self.client(service, region)
        if not client.can_paginate(operation):
            return listed_in(getattr(client, operation)(**params), key, service)
        pages = client.get_paginator(operation).paginate(**params)
        return [item for page in pages for item in listed_in(page, key, service)]

    def side_by_side(self, read: Callable[..., T], items: Iterable[object], most: int = WORKERS) -> list[T]:
        """Returns the answers, in the order of `items`."""
        items = list(items)
        if self.workers == 1 or len(items) < 2:
            return list(map(read, items))
        with ThreadPoolExecutor(min(self.workers, most)) as pool:
            return list(pool.map(read, items))


def in_batches(items: Sequence[T], size: int) -> list[list[T]]:
    """Splits the items for a call that takes only so many at once."""
    return [list(items[start : start + size]) for start in range(0, len(items), size)]


def code_of(error: Exception) -> str:
    return str(error.response.get("Error", {}).get("Code", "")) if isinstance(error, ClientError) else ""


def message_of(error: Exception) -> str:
    if isinstance(error, ClientError):
        return str(error.response.get("Error", {}).get("Message", ""))
    return str(error)


def explain(error: Exception) -> str:
    """Returns the call, and AWS's own words."""
    if isinstance(error, ClientError):
        return f"{error.operation_name} answered {code_of(error)}: {message_of(error)[:500]}"
    return str(error)[:500]


def is_gone(error: Exception, not_found: Iterable[str] = _NOT_FOUND) -> bool:
    """Says whether what the call named is absent. A kind gives its own codes, which are stricter."""
    answers = (answer.partition(": ") for answer in not_found)
    return any(fnmatchcase(code_of(error), code) and text in message_of(error) for code, _, text in answers)


def is_denied(error: Exception) -> bool:
    return code_of(error).startswith(_DENIED)


def is_denied_by_scp(error: Exception) -> bool:
    return is_denied(error) and "explicit deny in a service control policy" in message_of(error)


def is_busy(error: Exception) -> bool:
    """Something still holds it, which may be only for a while."""
    return any(word in code_of(error) for word in _BUSY) or "currently in use" in message_of(error)


def is_passing(error: Exception) -> bool:
    """It was throttling, a fault of AWS's or a lost reply, so the call may even have worked."""
    if not isinstance(error, ClientError):
        return True
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    return bool(status >= 500) or any(word in code_of(error) for word in _TRANSIENT)


@contextmanager
def unless_closed() -> Iterator[None]:
    """Skip the rest of the block if an SCP denies another region, which then can hold nothing of ours."""
    try:
        yield
    except ClientError as error:
        if not is_denied_by_scp(error):
            raise


@contextmanager
def unless_gone(not_found: Iterable[str] = _NOT_FOUND) -> Iterator[None]:
    """Skip the rest of the block if AWS says that the resource is not there."""
    try:
        yield
    except ClientError as error:
        if not is_gone(error, not_found):
            raise


@contextmanager
def unless_denied() -> Iterator[None]:
    """Skip the rest of the block if we may not ask. What follows must not take that for "nothing there"."""
    try:
        yield
    except ClientError as error:
        if not is_denied(error):
            raise


def client_error(operation: str, code: str | None, message: str | None) -> ClientError:
    """Returns a failure that AWS did not raise itself, in the form that every caller handles."""
    return ClientError({"Error": {"Code": code, "Message": message}}, operation)
