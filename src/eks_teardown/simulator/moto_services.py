"""moto, which answers every call that has no model or amendment here."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from .cloud import ACCOUNT
from .errors import AwsError

HttpReply = tuple[int, dict[str, str], bytes]


def reset() -> None:
    # moto is imported only when first needed, and holds nothing before that.
    if backends := sys.modules.get("moto.core.base_backend"):
        backends.BackendDict.reset()
        sys.modules["moto.core.model_instances"].reset_model_data()


def send(request: Any) -> HttpReply:
    """Answer a prepared request that bears the service's AWS host name."""
    from moto.core.botocore_stubber import BotocoreStubber

    reply: Any = BotocoreStubber().process_request(request)
    status, headers, body = reply or (404, {}, "The simulator has no such service.")
    body = body.encode() if isinstance(body, str) else body or b""
    return status, {name: str(value) for name, value in dict(headers).items()}, body


def backend(service: str, region: str) -> Any:
    return getattr(import_module(f"moto.{service}.models"), f"{service}_backends")[ACCOUNT][region]


@contextmanager
def errors_as_aws() -> Iterator[None]:
    from moto.core.exceptions import JsonRESTError, ServiceException

    try:
        yield
    except ServiceException as error:
        raise AwsError(error.code, error.message) from None
    except JsonRESTError as error:
        raise AwsError(error.relative_error_type, error.message) from None
