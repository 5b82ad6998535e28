"""Posting to a Slack webhook. Its address is a secret, so no error here repeats any part of it."""

import json
import re
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import SplitResult, urlsplit

from eks_teardown.deployed.telemetry import Json
from eks_teardown.values.times import Clock

_TIMEOUT = 10
_ATTEMPTS = 3
_LONGEST_WAIT = 10
_ERROR_CODE = re.compile(r"[a-z_]{1,40}")  # as in channel_is_archived. A proxy's page may quote the address


class NotDelivered(Exception):
    """Its text is safe to log and to report."""


def post(address: str, message: Json, clock: Clock) -> None:
    url, body = _checked(address), json.dumps(message).encode()
    for attempt in range(1, _ATTEMPTS + 1):
        status, answer, wait = _post_once(url, body)
        if status == 200:
            return
        if attempt == _ATTEMPTS or not (status == 429 or status >= 500):
            code = f" ({answer})" if _ERROR_CODE.fullmatch(answer) else ""
            raise NotDelivered(f"Slack answered {status}{code}.")
        clock.sleep(min(int(wait) if re.fullmatch("[0-9]{1,6}", wait) else attempt, _LONGEST_WAIT))


def _checked(address: str) -> SplitResult:
    try:
        url = urlsplit(address.strip())
        if url.hostname and (url.scheme == "https" or (url.scheme, url.hostname) == ("http", "127.0.0.1")):
            return url
    except ValueError:
        pass
    raise NotDelivered("its secret holds no https address. Put the webhook's URL in it, as plain text.")


def _post_once(url: SplitResult, body: bytes) -> tuple[int, str, str]:
    """It follows no redirect. A lost reply is not tried again, as the message may have been posted."""
    kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
    path = f"{url.path}?{url.query}" if url.query else url.path
    try:
        with closing(kind(url.hostname or "", url.port, timeout=_TIMEOUT)) as connection:
            connection.request("POST", path, body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            return reply.status, reply.read(100).decode(errors="replace"), reply.getheader("Retry-After", "")
    except (OSError, HTTPException, ValueError) as error:
        raise NotDelivered(f"the webhook could not be reached ({type(error).__name__}).") from None
