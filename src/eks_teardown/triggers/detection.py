"""Telling the source from a payload alone, for a person who tries one. The stack goes by rule and route."""

import base64
from dataclasses import dataclass
from datetime import datetime

from eks_teardown.config import Config
from eks_teardown.errors import BadInput
from eks_teardown.triggers import buildkite, refused_delete
from eks_teardown.triggers.notice import Ignored, Reading
from eks_teardown.triggers.payload import Payload, load, text_at
from eks_teardown.triggers.sources import BUS_SOURCES, SENDERS

_SEND_RUN_OVER = 'Have CI send "this run is over" instead: {"cluster": ..., "run": ...}.'
_NO_TRIGGERS = (  # by a key that gives each away
    ("notifications", "HCP Terraform", f"It cannot tell a failed destroy from a plan. {_SEND_RUN_OVER}"),
    ("requestContext", "an HTTP request", "It has no body. Give the body that the sender posts."),
    ("lineage", "a Terraform state", "It is not an event. Give it with --state."),
    ("detail-type", "EventBridge", "No rule of ours matches its source and detail-type."),
)
_UNKNOWN = (
    "It is not from CloudTrail, CodeBuild, CodePipeline, Buildkite, GitHub or GitLab, "
    'and is not "this run is over".'
)


@dataclass(frozen=True)
class Detected:
    source: str
    reading: Reading
    caveat: str = ""  # why the stack, as configured, would not get it


def detect(payload: Payload, config: Config, now: datetime) -> Detected:
    payload = _unwrapped(payload)
    for source in BUS_SOURCES:
        if source.recognises(payload):
            no_rule = buildkite.recognises_event(payload) and not config.buildkite_bus
            caveat = "The stack has no rule on that bus until buildkite_bus names it." if no_rule else ""
            return Detected(source.title, source.read(payload, config, ()), caveat)
    for route, sender in SENDERS.items():
        if sender.recognises(payload):
            return Detected(sender.title, sender.read(payload, config, now), _missing_route(route, config))
    known = ((title, advice) for key, title, advice in _NO_TRIGGERS if key in payload)
    title, advice = next(known, ("unknown", _UNKNOWN))
    return Detected(title, Ignored(advice))


def _unwrapped(payload: Payload) -> Payload:
    """What people have at hand is often a logged request, or a record from CloudTrail's event history."""
    if "requestContext" in payload and (body := text_at(payload, "body")):
        try:
            return load(base64.b64decode(body) if payload.get("isBase64Encoded") else body.encode())
        except (BadInput, ValueError) as error:
            raise BadInput(f"body: {error}") from None
    if "eventSource" in payload and "eventName" in payload:
        return refused_delete.in_envelope(payload)
    return payload


def _missing_route(route: str, config: Config) -> str:
    if route in config.webhook_senders:
        return ""
    cause = "while buildkite_bus is set" if route == "buildkite" else "until run_over_webhook = true"
    return f"The stack has no route /{route} {cause}."
