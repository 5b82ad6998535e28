"""The webhook: check the size, then the sender, and only then read the body. It answers at once."""

import base64
import json
from collections.abc import Iterator
from datetime import timedelta
from http import HTTPStatus

from eks_teardown.aws.calls import AWS_ERRORS, explain, unless_gone
from eks_teardown.deployed.intake import NOTHING_NEW, take_all
from eks_teardown.deployed.runtime import Runtime
from eks_teardown.deployed.telemetry import Json, emit, logger
from eks_teardown.errors import BadInput
from eks_teardown.triggers.notice import Ignored
from eks_teardown.triggers.payload import MAX_BYTES, TOO_LARGE, load, text_at
from eks_teardown.triggers.signatures import Delivery, NotAuthentic
from eks_teardown.triggers.sources import SENDERS

# After a rotation the old value still counts for this long, so the sender can be changed at leisure.
OVERLAP = timedelta(hours=24)


def run_webhook(runtime: Runtime, event: Json) -> Json:
    """`event` is an HTTP API's request, in payload format 2.0."""
    route = text_at(event, "routeKey").removeprefix("POST /")
    if route not in runtime.settings.webhook_secrets:
        return _reply(runtime, HTTPStatus.NOT_FOUND, "unknown", "No sender is configured for this route.")
    logger.append_keys(sender=route)
    try:
        return _receive(runtime, route, event)
    except NotAuthentic as error:
        return _reply(runtime, HTTPStatus.UNAUTHORIZED, "unauthorized", str(error))
    except BadInput as error:
        return _reply(runtime, HTTPStatus.BAD_REQUEST, "malformed", f"body: {error}")
    except AWS_ERRORS as error:
        # AWS's words name our account and role, and the caller may be anyone.
        logger.error("Could not take a delivery", error=explain(error))
        return _reply(
            runtime, HTTPStatus.SERVICE_UNAVAILABLE, "failed", "A call to AWS failed. Send it again."
        )


def _receive(runtime: Runtime, route: str, event: Json) -> Json:
    text = text_at(event, "body")
    body = base64.b64decode(text) if event.get("isBase64Encoded") else text.encode(errors="replace")
    if len(body) > MAX_BYTES:
        return _reply(runtime, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "malformed", f"body: {TOO_LARGE}")
    headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
    sender = SENDERS[route]
    claim = sender.claim(Delivery(headers, body, runtime.context.clock.now()))
    if not any(secret and claim.holds_for(secret) for secret in _secrets(runtime, route)):
        raise NotAuthentic("The signature or token does not match the secret.")

    reading = sender.read(load(body), runtime.settings.config, claim.sent)
    if isinstance(reading, Ignored):
        return _reply(runtime, HTTPStatus.OK, "ignored", reading.reason)
    answer = take_all(runtime, reading)
    return _response(HTTPStatus.OK if answer["result"] in NOTHING_NEW else HTTPStatus.ACCEPTED, answer)


def _secrets(runtime: Runtime, route: str) -> Iterator[bytes]:
    """They are never cached: a cache would refuse a new value for as long as it lasted."""
    client, arn = runtime.context.aws.client("secretsmanager"), runtime.settings.webhook_secrets[route]
    current = client.get_secret_value(SecretId=arn)
    yield _value_of(current)
    if runtime.context.clock.now() - current["CreatedDate"] < OVERLAP:
        with unless_gone():
            yield _value_of(client.get_secret_value(SecretId=arn, VersionStage="AWSPREVIOUS"))


def _value_of(version: Json) -> bytes:
    """A value that was read from a file ends in a newline, which the sender's copy lacks."""
    return text_at(version, "SecretString").strip().encode()


def _reply(runtime: Runtime, status: HTTPStatus, result: str, reason: str) -> Json:
    logger.info("Answered a delivery", status=status.value, result=result, reason=reason)
    emit(runtime, f"Events{result.title()}")
    return _response(status, {"result": result, "reason": reason, "clusters": []})


def _response(status: HTTPStatus, body: Json) -> Json:
    headers = {"content-type": "application/json"}
    return {"statusCode": status.value, "headers": headers, "body": json.dumps(body) + "\n"}
