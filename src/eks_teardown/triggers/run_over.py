"""CI's own word that a run is over: `{"cluster": ..., "run": ...}`, by PutEvents or by webhook."""

from dataclasses import dataclass, replace
from datetime import datetime

from eks_teardown.documents.request import Source, parse_run
from eks_teardown.errors import BadInput
from eks_teardown.triggers.notice import Notice, Reading
from eks_teardown.triggers.payload import Payload, place_of, required_time
from eks_teardown.triggers.signatures import Claim, Delivery, timestamped_claim
from eks_teardown.values.names import parse_cluster
from eks_teardown.values.validation import structure

EVENT_SOURCE = "eks-teardown.ci"
SIGNATURE_HEADER = "X-Teardown-Signature"


@dataclass(frozen=True)
class _Message:
    """Any other key is refused: a `dry_run` that we passed over would be a real run."""

    cluster: str
    run: str


def pattern() -> Payload:
    return {"source": [EVENT_SOURCE]}


def recognises_event(event: Payload) -> bool:
    return event.get("source") == EVENT_SOURCE


def read_event(event: Payload) -> Reading:
    at = required_time(event, "time")
    try:
        notice = _notice(event.get("detail"), at)
    except BadInput as error:
        raise BadInput(f"detail: {error}") from None
    region, account = place_of(event)
    return [replace(notice, region=notice.region or region, account=notice.account or account)]


def claim(delivery: Delivery) -> Claim:
    return timestamped_claim(SIGNATURE_HEADER, delivery)


def recognises_body(body: Payload) -> bool:
    return "cluster" in body or "run" in body


def read_body(body: Payload, sent: datetime) -> Reading:
    return [_notice(body, sent)]


def _notice(data: object, at: datetime) -> Notice:
    message = structure(data, _Message)
    cluster, run = parse_cluster(message.cluster), parse_run(message.run)
    return Notice(
        cluster=cluster.name,
        source=Source.RUN_OVER,
        at=at,
        occurrence=run,
        detail="CI says that the run is over",
        run=run,
        region=cluster.region,
        account=cluster.account,
    )
