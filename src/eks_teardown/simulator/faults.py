"""Failures on demand."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from . import errors
from .calls import Call
from .cloud import role_arn
from .switches import Switches

KINDS = ("deny", "scp", "throttle", "error500", "lose_reply", "stale_read", "short_pages", "custom")
# Builders and AWS's own services meet a fault only if it names them.
BACKSTAGE_CALLERS = ("ci", "cloudformation")
_GLOBAL = ("iam", "sts")


class Backstage(str):
    """The name of any other caller, when it builds a world."""


@dataclass(eq=False)
class Fault:
    service: str
    operation: str
    kind: str
    times: int | None
    after: int
    caller: str | None
    when: Callable[[Call], bool] | None
    custom: errors.AwsError | None
    seen: int = 0
    fired: int = 0

    def strikes(self, call: Call) -> bool:
        if not (fnmatchcase(call.service, self.service) and fnmatchcase(call.operation, self.operation)):
            return False
        if call.caller != self.caller if self.caller else call.backstage:
            return False
        if call.is_write and self.kind in ("stale_read", "short_pages"):
            return False
        if self.when and not self.when(call):
            return False
        self.seen += 1
        if self.seen <= self.after or self.fired == self.times:
            return False
        self.fired += 1
        return True

    def error(self, call: Call) -> errors.AwsError | None:
        """What the caller gets in place of the call's effect, if anything."""
        match self.kind:
            case "deny":
                return errors.denied(call.service, call.operation, role_arn(call.caller))
            case "scp":
                return errors.denied(call.service, call.operation, role_arn(call.caller), by_scp=True)
            case "throttle":
                return errors.throttled(call.service)
            case "error500":
                return errors.server_error(call.service)
        return self.custom


@dataclass
class Faults:
    active: list[Fault] = field(default_factory=list)

    def add(
        self,
        service: str = "*",
        operation: str = "*",
        kind: str = "custom",
        *,
        times: int | None = None,
        after: int = 0,
        caller: str | None = None,
        when: Callable[[Call], bool] | None = None,
        code: str | None = None,
        message: str = "",
        status: int = 400,
    ) -> Fault:
        """Let `after` matching attempts pass, then fail `times` of them, or all. Names may hold `*`."""
        if kind not in KINDS or (kind == "custom") != bool(code):
            raise ValueError(f"give a kind from {KINDS[:-1]} or a code, not kind={kind!r}, code={code!r}")
        custom = errors.AwsError(code, message, status) if code else None
        self.active.append(Fault(service, operation, kind, times, after, caller, when, custom))
        return self.active[-1]

    def deny_region(self, *regions: str) -> Fault:
        """A service control policy closes these regions. As is usual, it spares the global services."""
        return self.add(kind="scp", when=lambda call: call.region in regions and call.service not in _GLOBAL)

    def remove(self, fault: Fault) -> None:
        self.active.remove(fault)

    def clear(self) -> None:
        self.active.clear()

    def striking(self, call: Call) -> Fault | None:
        return next((fault for fault in self.active if fault.strikes(call)), None)

    def add_background(self, switches: Switches) -> None:
        """The faults that switches ask for. Each is mild enough for the SDK's retries to get through."""
        for wanted, operation, kind, period in (
            (switches.throttling, "*", "throttle", 5),
            (switches.server_errors, "*", "error500", 7),
            (switches.short_pages, "*", "short_pages", 1),
            (switches.lost_replies, "Delete*", "lose_reply", 2),
        ):
            if wanted:
                self.add("*", operation, kind, when=_every(period))


def _every(period: int) -> Callable[[Call], bool]:
    count = -1

    def is_due(call: Call) -> bool:
        nonlocal count
        if call.caller == "test":
            return False
        count += 1
        return count % period == 0

    return is_due
