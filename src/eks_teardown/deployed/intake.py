"""From an event to an execution. This only spares the noise: the execution's own gate decides."""

from eks_teardown.aws.calls import AWS_ERRORS, explain, is_gone
from eks_teardown.deployed.leases import name_of
from eks_teardown.deployed.runtime import Runtime
from eks_teardown.deployed.telemetry import Json, emit, logger
from eks_teardown.documents.record import Life
from eks_teardown.documents.request import parse_input
from eks_teardown.errors import BadInput
from eks_teardown.policy.rules.gate import refusal_by_name, why_unmarked
from eks_teardown.tags.marks import marks_for
from eks_teardown.triggers.notice import Ignored, Notice, Started
from eks_teardown.triggers.patterns import NO_MATCH, names_among, notices_by_name
from eks_teardown.triggers.sources import read_event

NOTHING_NEW = ("ignored", "duplicate")
_REASONS = {
    "duplicate": "This event has had its execution.",
    "joined": "An execution is at work on this cluster, and will take this trigger in.",
}


def run_intake(runtime: Runtime, event: Json) -> Json:
    """Raises only where another try may help, so that Lambda retries and then keeps a dead letter."""
    try:
        reading = read_event(event, runtime.settings.config, runtime.settings.own_role.split())
    except BadInput as error:
        return _answer(runtime, "malformed", str(error))
    if isinstance(reading, Ignored):
        return _answer(runtime, "ignored", reading.reason)
    return take_all(runtime, reading)


def take_all(runtime: Runtime, reading: list[Notice] | Started) -> Json:
    """Returns the answer for the first cluster that was acted on, and under `clusters` that for each."""
    aws, config = runtime.context.aws, runtime.settings.config
    if isinstance(reading, Started):
        answers = [
            {"cluster": name, "run": reading.run, **_note_start(runtime, name, reading)}
            for name in names_among(reading.clusters, (reading.run, *reading.earlier), aws, config)
        ]
    else:
        notices = notices_by_name(reading, aws, config)
        answers = [{"cluster": one.cluster, "run": one.run, **take(runtime, one)} for one in notices]
    if not answers:
        return _answer(runtime, "ignored", NO_MATCH) | {"clusters": []}
    first = next((one for one in answers if one["result"] not in NOTHING_NEW), answers[0])
    return first | {"clusters": answers}


def take(runtime: Runtime, notice: Notice) -> Json:
    logger.append_keys(cluster=notice.cluster)
    if reason := _why_not_ours(runtime, notice):
        return _answer(runtime, "ignored", reason)
    result, execution = runtime.leases.launch(runtime.settings.state_machine, notice)
    logger.append_keys(execution=name_of(execution))
    return _answer(runtime, result, _REASONS.get(result, notice.detail)) | {"execution": name_of(execution)}


def _note_start(runtime: Runtime, cluster: str, started: Started) -> Json:
    """It starts no execution. One that runs reads the item before each write."""
    logger.append_keys(cluster=cluster)
    life = Life(active=dict.fromkeys((*started.earlier, started.run), started.at))
    runtime.leases.change(cluster, lambda item: item.note_life(life))
    return _answer(runtime, "noted", f"Run {started.run} is at work, so its earlier failures are void.")


def _why_not_ours(runtime: Runtime, notice: Notice) -> str:
    aws, config = runtime.context.aws, runtime.settings.config
    request = parse_input(notice.execution_input, notice.at)
    if refusal := refusal_by_name(request, aws.place, config, unattended=True):
        return refusal.reason
    try:
        cluster = aws.call("eks", "describe_cluster", name=notice.cluster)["cluster"]
    except AWS_ERRORS as error:
        # A cluster that is gone may have leftovers, and one that we cannot see may be ours.
        if not is_gone(error):
            logger.warning("Could not read the cluster", error=explain(error))
        return ""
    tags = cluster.get("tags") or {}
    return why_unmarked(marks_for(notice.cluster, config, tags), tags)


def _answer(runtime: Runtime, result: str, reason: str) -> Json:
    logger.info("Took an event", result=result, reason=reason)
    emit(runtime, f"Events{result.title()}")
    return {"result": result, "reason": reason}
