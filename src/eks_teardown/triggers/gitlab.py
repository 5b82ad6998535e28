"""A GitLab pipeline that ended badly, or runs again. Its run tag is `$CI_PIPELINE_ID`."""

import base64
import hmac
from datetime import MAXYEAR, datetime

from eks_teardown.config import Config
from eks_teardown.errors import quoted
from eks_teardown.triggers.notice import Ignored, Reading
from eks_teardown.triggers.payload import (
    Payload,
    required_number,
    required_text,
    required_time,
    times_at,
    value_at,
)
from eks_teardown.triggers.pipelines import FORK, RunEvent, no_failure, reading_of
from eks_teardown.triggers.signatures import Claim, Delivery, NotAuthentic, recent, same, token_claim
from eks_teardown.values.times import ROUNDING

_PIPELINE = "object_attributes"
_FAILURES = ("failed", "canceled")
_AT_WORK = ("created", "waiting_for_resource", "preparing", "pending", "running")
_SIGNING_TOKEN = b"whsec_"


def claim(delivery: Delivery) -> Claim:
    """A hook may have a secret token, a signing token or both. Our secret's form says which it is."""
    token, signatures = delivery.header("X-Gitlab-Token"), delivery.header("webhook-signature")
    if not signatures:
        if not token:
            raise NotAuthentic("X-Gitlab-Token and webhook-signature are both missing.")
        return token_claim(token, delivery)
    timestamp = delivery.header("webhook-timestamp")
    sent = recent(timestamp, delivery)
    signed = f"{delivery.header('webhook-id')}.{timestamp}.".encode(errors="replace") + delivery.body

    def holds_for(secret: bytes) -> bool:
        if not (key := _key_in(secret)):
            return same(token, secret)
        expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
        return any(same(one, expected) for one in signatures.split())

    return Claim(holds_for, sent)


def _key_in(secret: bytes) -> bytes:
    try:
        return base64.b64decode(secret[len(_SIGNING_TOKEN) :]) if secret.startswith(_SIGNING_TOKEN) else b""
    except ValueError:
        return b""


def recognises(body: Payload) -> bool:
    return "object_kind" in body


def read(body: Payload, config: Config) -> Reading:
    # GitLab disables a hook that gets errors, and its system events have no kind.
    if (kind := body.get("object_kind")) != "pipeline":
        named = f"The event is {quoted(kind)}. " if isinstance(kind, str) else ""
        return Ignored(f"{named}Only a pipeline event says how a run ended.")
    if (status := required_text(body, _PIPELINE, "status")) not in (*_FAILURES, *_AT_WORK):
        return no_failure("status", status, _FAILURES)
    if _from_a_fork(body):
        return FORK
    if status in _AT_WORK:
        if not (at := _last_start(body)):
            return Ignored(f"The pipeline is {status}, but nothing in the event says since when.")
    elif value_at(body, _PIPELINE, "finished_at") is None:
        return Ignored("The pipeline has no finished_at, so it is not known to have ended.")
    else:
        at = required_time(body, _PIPELINE, "finished_at")
    run = RunEvent(
        source="gitlab",
        pipeline=required_text(body, "project", "path_with_namespace"),
        run=str(required_number(body, _PIPELINE, "id")),
        failure="" if status in _AT_WORK else status,
        at=at,
    )
    return reading_of(run, config)


def _last_start(body: Payload) -> datetime | None:
    """A pipeline has no time of its retry, but a retry makes new jobs."""
    jobs = body.get("builds")
    jobs = jobs if isinstance(jobs, list) else []
    starts = [at for job in jobs for at in times_at(job, "created_at", "started_at")]
    # Jobs that trigger other pipelines are not listed. What runs, and has ended before, began after that end.
    ends = [at + 2 * ROUNDING for at in times_at(body[_PIPELINE], "finished_at") if at.year < MAXYEAR]
    return max([*starts, *ends], default=None)


def _from_a_fork(body: Payload) -> bool:
    if not (request := body.get("merge_request")):
        return False
    source = value_at(request, "source_project_id")  # null once the fork is deleted
    return source is None or source != value_at(request, "target_project_id")
