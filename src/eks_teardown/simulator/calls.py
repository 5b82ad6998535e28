"""One entry in the log of calls."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

Json = dict[str, Any]
REPLY_LOST = "ConnectionClosed"
READ_PREFIXES = (
    "Describe",
    "List",
    "Get",
    "Head",
    "Scan",
    "Query",
    "BatchGet",
    "Filter",
    "Lookup",
    "Test",
    "Simulate",
)


@dataclass(eq=False)
class Call:
    """One attempt: a call that the SDK retries is logged once for each try."""

    time: datetime
    caller: str
    region: str
    service: str
    operation: str
    params: Json
    error_code: str | None = None
    error_message: str | None = None
    met_a_fault: bool = False
    stale_since: datetime | None = None  # it was answered as things stood then
    backstage: bool = False  # a world's builder made it, so it meets a fault only if that names the caller
    reply: Json | None = field(default=None, repr=False)  # kept only for writes
    user_agent_extra: str = ""  # that its client was configured with
    event_id: str = ""  # of its record in CloudTrail
    is_write: bool = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.is_write = not self.operation.startswith(READ_PREFIXES)

    @property
    def failed(self) -> bool:
        """A call whose reply was lost did not."""
        return self.error_code not in (None, REPLY_LOST)

    @property
    def recorded_in(self) -> str:
        return "us-east-1" if self.service in ("iam", "route53") else self.region


class WithUserAgent(str):
    """A caller whose client adds to its user agent, as CloudTrail then records."""

    extra = ""


def as_configured(caller: str, config: object) -> str:
    if not (extra := getattr(config, "user_agent_extra", None)):
        return caller
    configured = WithUserAgent(caller)
    configured.extra = extra
    return configured
