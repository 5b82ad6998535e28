"""A CodeBuild build that ended badly. Its run tag is `$CODEBUILD_BUILD_ID`."""

import re

from eks_teardown.config import Config
from eks_teardown.documents.request import parse_run
from eks_teardown.errors import quoted
from eks_teardown.triggers.notice import Ignored, Reading
from eks_teardown.triggers.payload import Payload, place_of, required_text, required_time, text_at
from eks_teardown.triggers.pipelines import RunEvent, names_to_match, no_failure, reading_of

_SOURCE = "aws.codebuild"
_TYPE = "CodeBuild Build State Change"
_FAILURES = ("FAILED", "FAULT", "TIMED_OUT", "STOPPED")
_PULL_REQUEST = re.compile(r"(pr|mr|refs/pull|refs/merge-requests)/[0-9]+")


def pattern(config: Config) -> Payload:
    detail = {"build-status": list(_FAILURES), "project-name": names_to_match(config, "codebuild")}
    return {"source": [_SOURCE], "detail-type": [_TYPE], "detail": detail}


def recognises(event: Payload) -> bool:
    return event.get("source") == _SOURCE


def read(event: Payload, config: Config) -> Reading:
    if (kind := required_text(event, "detail-type")) != _TYPE:
        return Ignored(f"The event is {quoted(kind)}. Only a {_TYPE} says how a build ended.")
    if (status := required_text(event, "detail", "build-status")) not in _FAILURES:
        return no_failure("build-status", status, _FAILURES)
    if _PULL_REQUEST.match(text_at(event, "detail", "additional-information", "source-version")):
        return Ignored("The build is of a pull request, and CodeBuild does not say whether from a fork.")
    # The event has the build's ARN, of which the variable holds only `project:uuid`.
    build = required_text(event, "detail", "build-id").rpartition(":build/")[2]
    failed = RunEvent(
        source="codebuild",
        pipeline=required_text(event, "detail", "project-name"),
        run=parse_run(build, "detail.build-id"),
        failure=status,
        at=required_time(event, "time"),
        place=place_of(event),
    )
    return reading_of(failed, config)
