"""A GitHub Actions run that failed or re-runs. Its run tag is `${GITHUB_RUN_ID}-${GITHUB_RUN_ATTEMPT}`."""

from eks_teardown.config import Config
from eks_teardown.errors import quoted
from eks_teardown.triggers.notice import Ignored, Reading
from eks_teardown.triggers.payload import (
    Payload,
    required_number,
    required_text,
    required_time,
    text_at,
    value_at,
)
from eks_teardown.triggers.pipelines import FORK, RunEvent, no_failure, reading_of
from eks_teardown.triggers.signatures import Claim, Delivery, NotAuthentic, hex_signature, same

_RUN = "workflow_run"
_FAILURES = ("failure", "timed_out", "cancelled")
_STARTS = ("requested", "in_progress")
_MOST_ATTEMPTS = 50
_SIGNATURE = "X-Hub-Signature-256"


def claim(delivery: Delivery) -> Claim:
    """GitHub signs no time. A replay only says again that a run is over, and when it ended."""
    signature = delivery.header(_SIGNATURE)
    if not signature:
        raise NotAuthentic(f"{_SIGNATURE} is missing. Give the webhook its secret.")
    return Claim(
        lambda secret: same(signature, b"sha256=" + hex_signature(secret, delivery.body)), delivery.received
    )


def recognises(body: Payload) -> bool:
    return _RUN in body or "zen" in body or {"repository", "sender"} <= body.keys()


def read(body: Payload, config: Config) -> Reading:
    """The header that names the event is not signed, so only the body counts."""
    if _RUN not in body:
        return Ignored("It is a ping." if "zen" in body else f"Only a {_RUN} event says how a run ended.")
    action, failure = required_text(body, "action"), ""
    if action == "completed":
        if (failure := text_at(body, _RUN, "conclusion")) not in _FAILURES:
            return no_failure("conclusion", failure or None, _FAILURES)
    elif not (action in _STARTS and _is_a_rerun(body)):
        return Ignored(f"The action is {quoted(action)}, so the run has not ended.")
    # A fork that has been deleted leaves no head repository.
    head = (_RUN, "head_repository", "id")
    if not value_at(body, *head) or required_number(body, *head) != required_number(body, "repository", "id"):
        return FORK
    number, attempt = required_number(body, _RUN, "id"), required_number(body, _RUN, "run_attempt")
    run = RunEvent(
        source="github",
        pipeline=required_text(body, "repository", "full_name"),
        workflow=text_at(body, _RUN, "path").partition("@")[0].rpartition("/")[2],
        run=f"{number}-{attempt}",
        # A re-run of the failed jobs alone applies nothing, so its cluster keeps an earlier attempt's tag.
        earlier=tuple(f"{number}-{one}" for one in range(max(attempt - _MOST_ATTEMPTS, 1), attempt)),
        failure=failure,
        at=required_time(body, _RUN, "updated_at" if failure else "run_started_at"),
    )
    return reading_of(run, config)


def _is_a_rerun(body: Payload) -> bool:
    return bool(text_at(body, _RUN, "run_started_at")) and required_number(body, _RUN, "run_attempt") > 1
