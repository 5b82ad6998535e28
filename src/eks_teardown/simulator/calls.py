"""One entry in the log of calls."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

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
    params: dict[str, Any]
    error_code: str | None = None
    error_message: str | None = None
    met_a_fault: bool = False
    stale_since: datetime | None = None  # it was answered as things stood then

    @property
    def is_write(self) -> bool:
        return not self.operation.startswith(READ_PREFIXES)
