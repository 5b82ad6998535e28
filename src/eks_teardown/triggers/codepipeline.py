"""A CodePipeline execution that failed or resumed. Its run tag is `#{codepipeline.PipelineExecutionId}`."""

from eks_teardown.config import Config
from eks_teardown.documents.request import parse_run
from eks_teardown.errors import quoted
from eks_teardown.triggers.notice import Ignored, Reading
from eks_teardown.triggers.payload import Payload, place_of, required_text, required_time
from eks_teardown.triggers.pipelines import RunEvent, names_to_match, no_failure, reading_of

_SOURCE = "aws.codepipeline"
_TYPE = "CodePipeline Pipeline Execution State Change"
_FAILURES = ("FAILED", "STOPPED", "CANCELED", "SUPERSEDED")  # each skips the stage that destroys
_RESUMED = "RESUMED"  # a failed stage is retried, under the same id


def pattern(config: Config) -> Payload:
    detail = {"state": [*_FAILURES, _RESUMED], "pipeline": names_to_match(config, "codepipeline")}
    return {"source": [_SOURCE], "detail-type": [_TYPE], "detail": detail}


def recognises(event: Payload) -> bool:
    return event.get("source") == _SOURCE


def read(event: Payload, config: Config) -> Reading:
    if (kind := required_text(event, "detail-type")) != _TYPE:
        return Ignored(f"The event is {quoted(kind)}. Only a {_TYPE} says how an execution ended.")
    if (state := required_text(event, "detail", "state")) not in (*_FAILURES, _RESUMED):
        return no_failure("state", state, _FAILURES)
    run = RunEvent(
        source="codepipeline",
        pipeline=required_text(event, "detail", "pipeline"),
        run=parse_run(required_text(event, "detail", "execution-id"), "detail.execution-id"),
        failure="" if state == _RESUMED else state,
        at=required_time(event, "time"),
        place=place_of(event),
    )
    return reading_of(run, config)
