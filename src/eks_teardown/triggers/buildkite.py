"""A Buildkite build that failed or runs again, by bus or by webhook. Its run tag is `$BUILDKITE_BUILD_ID`."""

import re
from dataclasses import replace
from datetime import datetime

from eks_teardown.config import BUILDKITE_BUS_PREFIX, Config
from eks_teardown.documents.request import parse_run
from eks_teardown.errors import quoted
from eks_teardown.triggers.notice import Ignored, Reading
from eks_teardown.triggers.payload import (
    Payload,
    place_of,
    required_text,
    required_time,
    text_at,
    times_at,
    value_at,
)
from eks_teardown.triggers.pipelines import FORK, RunEvent, names_to_match, no_failure, reading_of
from eks_teardown.triggers.signatures import Claim, Delivery, timestamped_claim, token_claim

_TYPE = "Build Finished"
_FAILURES = ("failed", "canceled")
_STARTS_ON_THE_BUS = ("Build Started", "Job Scheduled", "Job Started")
_STARTS_BY_WEBHOOK = ("build.running", "job.scheduled", "job.started")
_AT_WORK = ("scheduled", "started", "running", "failing")
_SIGNATURE = "X-Buildkite-Signature"
_WEBHOOK_EVENT = re.compile(r"ping|(build|job|agent|cluster_token)\.\w+")


def pattern(config: Config) -> Payload:
    states, types = [*_FAILURES, *_AT_WORK], [_TYPE, *_STARTS_ON_THE_BUS]
    detail = {"build": {"state": states}, "pipeline": {"slug": names_to_match(config, "buildkite")}}
    return {"source": [{"prefix": BUILDKITE_BUS_PREFIX}], "detail-type": types, "detail": detail}


def recognises_event(event: Payload) -> bool:
    return text_at(event, "source").startswith(BUILDKITE_BUS_PREFIX)


def read_event(event: Payload, config: Config) -> Reading:
    if (kind := required_text(event, "detail-type")) not in (_TYPE, *_STARTS_ON_THE_BUS):
        return Ignored(f"The event is {quoted(kind)}. Only {_TYPE} says how a build ended.")
    run = (_failed_run if kind == _TYPE else _started_run)(event, ("detail",), "uuid")
    return run if isinstance(run, Ignored) else reading_of(replace(run, place=place_of(event)), config)


def claim(delivery: Delivery) -> Claim:
    """Buildkite sends its token itself, unless it is set to sign with it."""
    token = delivery.header("X-Buildkite-Token")
    if token and not delivery.header(_SIGNATURE):
        return token_claim(token, delivery)
    return timestamped_claim(_SIGNATURE, delivery)


def recognises_body(body: Payload) -> bool:
    return bool(_WEBHOOK_EVENT.fullmatch(text_at(body, "event")))


def read_body(body: Payload, config: Config) -> Reading:
    if (kind := required_text(body, "event")) not in ("build.finished", *_STARTS_BY_WEBHOOK):
        return Ignored(f"The event is {quoted(kind)}. Only build.finished says how a build ended.")
    run = (_started_run if kind in _STARTS_BY_WEBHOOK else _failed_run)(body, (), "id")
    return run if isinstance(run, Ignored) else reading_of(run, config)


def _failed_run(payload: Payload, root: tuple[str, ...], id_key: str) -> RunEvent | Ignored:
    build = (*root, "build")
    if (state := required_text(payload, *build, "state")) not in _FAILURES:
        return no_failure("state", state, _FAILURES)
    if value_at(payload, *build, "blocked"):
        return Ignored("The build waits at a block step, and may go on.")
    if _from_a_fork(value_at(payload, *root)):
        return FORK
    return _run(payload, root, id_key, state, required_time(payload, *build, "finished_at"))


def _started_run(payload: Payload, root: tuple[str, ...], id_key: str) -> RunEvent | Ignored:
    """A retried job reopens its build. A rebuild is another build, with an id of its own."""
    job, build = value_at(payload, *root, "job"), value_at(payload, *root, "build")
    # The bus does not tell a retry from a first try, so there every job counts.
    if (
        isinstance(job, dict)
        and "retries_count" in job
        and not (job["retries_count"] or job.get("retry_source"))
    ):
        return Ignored("The job is no retry, so its build has not started again.")
    if _from_a_fork(value_at(payload, *root)):
        return FORK
    starts = [*times_at(job, "created_at", "runnable_at", "started_at"), *times_at(build, "started_at")]
    if not starts:
        return Ignored("The build is at work, but nothing in the event says since when.")
    return _run(payload, root, id_key, "", max(starts))


def _run(payload: Payload, root: tuple[str, ...], id_key: str, failure: str, at: datetime) -> RunEvent:
    its_id = (*root, "build", id_key)
    return RunEvent(
        source="buildkite",
        pipeline=required_text(payload, *root, "pipeline", "slug"),
        run=parse_run(required_text(payload, *its_id), ".".join(its_id)),
        failure=failure,
        at=at,
    )


def _from_a_fork(body: object) -> bool:
    if ":" in text_at(body, "build", "branch"):  # Buildkite's `user:branch`; git allows no colon
        return True
    if not value_at(body, "build", "pull_request"):
        return False
    theirs = _address(text_at(body, "build", "pull_request", "repository"))
    ours = _address(text_at(body, "pipeline", "repository") or text_at(body, "pipeline", "repo"))
    return not theirs or theirs != ours


def _address(url: str) -> str:
    """`git@host:org/repo.git` and `https://host/org/repo` are one repository."""
    bare = re.sub(r"^([a-z+]+://)?([^@/]+@)?", "", url.lower())
    return bare.replace(":", "/").rstrip("/").removesuffix(".git")
