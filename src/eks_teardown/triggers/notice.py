"""What every source boils down to: a hint that one cluster may need clearing. It is never permission."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from eks_teardown.documents.request import Source
from eks_teardown.values.times import format_time

_NAME_LIMIT = 80  # of an execution; a cluster's name may have 100 characters
_DIGEST_LENGTH = 16


@dataclass(frozen=True)
class Ignored:
    """The event is sound, but allows nothing."""

    reason: str


@dataclass(frozen=True, kw_only=True)
class Notice:
    cluster: str
    source: Source
    at: datetime
    occurrence: str  # the same in every delivery of one event, and in no other
    detail: str = ""
    run: str | None = None
    region: str | None = None
    account: str | None = None

    @property
    def execution_name(self) -> str:
        """Step Functions refuses a name for 90 days, which is what stops a redelivery."""
        identity = "\n".join((self.cluster, self.source, format_time(self.at), self.occurrence))
        digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:_DIGEST_LENGTH]
        tail = f"-{self.source}-{digest}"
        return self.cluster[: _NAME_LIMIT - len(tail)] + tail

    @property
    def execution_input(self) -> dict[str, Any]:
        trigger = {"source": self.source.value, "at": format_time(self.at), "detail": self.detail}
        optional = {"run": self.run, "region": self.region, "account": self.account}
        given = {key: value for key, value in optional.items() if value is not None}
        return {"cluster": self.cluster, **given, "trigger": trigger}


@dataclass(frozen=True, kw_only=True)
class Started:
    """CI says that a run is at work. That can only ever keep resources."""

    clusters: list[str]
    run: str
    at: datetime  # by the event itself: one that comes late must not void a later failure
    earlier: tuple[str, ...] = ()  # the run tags of earlier attempts, on whose resources it may work


Reading = list[Notice] | Started | Ignored  # one notice for each cluster
