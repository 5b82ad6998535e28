"""Sending "this run is over", with PutEvents or to the signed webhook."""

import json
import os
from contextlib import closing
from datetime import datetime
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from eks_teardown.aws.calls import AWS_ERRORS, Aws, explain
from eks_teardown.errors import BadInput
from eks_teardown.triggers.run_over import EVENT_SOURCE, SIGNATURE_HEADER
from eks_teardown.triggers.signatures import hex_signature

SECRET_VARIABLE = "EKS_TEARDOWN_WEBHOOK_SECRET"
_ROUTE = "/run-over"
_PATIENCE = 30


class NotAccepted(Exception):
    pass


def put_run_over(aws: Aws, message: dict[str, str]) -> None:
    entry = {"Source": EVENT_SOURCE, "DetailType": "Run Over", "Detail": json.dumps(message)}
    try:
        reply = aws.call("events", "put_events", Entries=[entry])
    except AWS_ERRORS as error:
        raise NotAccepted(explain(error)) from None
    if reply.get("FailedEntryCount"):  # it answers 200 even so
        raise NotAccepted(f"PutEvents answered {reply['Entries'][0].get('ErrorCode')}.")


def post_run_over(webhook: str, message: dict[str, str], now: datetime) -> None:
    url = webhook.strip().rstrip("/").removesuffix(_ROUTE) + _ROUTE
    if not _is_private(url):
        raise BadInput("--webhook: give the stack's WebhookUrl, which starts with https://.")
    if not (secret := os.environ.get(SECRET_VARIABLE, "").strip()):
        raise BadInput(f"{SECRET_VARIABLE}: it is not set. Give it the value of the stack's run-over secret.")
    body, timestamp = json.dumps(message).encode(), int(now.timestamp())
    signature = hex_signature(secret.encode(), f"{timestamp}.".encode() + body).decode()
    request = Request(url, body, {"Content-Type": "application/json"})
    request.add_unredirected_header(SIGNATURE_HEADER, f"timestamp={timestamp},signature={signature}")
    try:
        urlopen(request, timeout=_PATIENCE).close()
    except HTTPError as error:
        with closing(error):
            said = error.read(300).decode(errors="replace")
        raise NotAccepted(f"the webhook answered {error.code}: {said}") from None
    except (OSError, HTTPException, ValueError) as error:
        raise NotAccepted(f"the webhook did not answer: {error}") from None


def _is_private(url: str) -> bool:
    """Whoever sees a signed message can replay it for five minutes."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme == "https" or (parts.scheme, parts.hostname) == ("http", "127.0.0.1")
