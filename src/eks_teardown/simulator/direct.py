"""A session that skips botocore's request pipeline, for tests that make calls by the million."""

import random
from collections.abc import Callable, Iterator
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from botocore.exceptions import ClientError, ConnectionClosedError
from botocore.handlers import json_decode_policies
from botocore.hooks import HierarchicalEmitter
from botocore.retries.standard import ThrottledRetryableChecker, TransientRetryableChecker

from .adaptive import sender_for
from .api_models import operation_names, paginators, service_model
from .calls import as_configured
from .cloud import Json
from .errors import AwsError, ReplyLostError
from .gateway import Gateway, error_reply
from .services.registry import HANDLERS, is_left_to_moto
from .sessions import open_session

RETRIED_CODES = {
    *ThrottledRetryableChecker._THROTTLED_ERROR_CODES,
    *TransientRetryableChecker._TRANSIENT_ERROR_CODES,
}
RETRIED_STATUSES = TransientRetryableChecker._TRANSIENT_STATUS_CODES
USUAL_ATTEMPTS = 5
LONGEST_BACKOFF = 20


class DirectSession:
    """Pages and retries as boto3 does, with seeded jitter. It does not validate parameters."""

    def __init__(self, gateway: Gateway, region: str, caller: str) -> None:
        self.events = (
            HierarchicalEmitter()
        )  # takes handlers as a session does; only a client's own are called
        self.region_name = region
        self._gateway, self._caller = gateway, caller
        self._jitter = random.Random(caller)
        self._boto3 = cache(lambda: open_session(gateway, region, caller))

    def client(self, service: str, region_name: str | None = None, config: Any = None) -> Any:
        attempts = (getattr(config, "retries", None) or {}).get("total_max_attempts", USUAL_ATTEMPTS)
        events = HierarchicalEmitter()
        caller = as_configured(self._caller, config)
        call = partial(sender_for(self._gateway, config), caller, region_name or self.region_name)
        send = partial(self._send, call, service, attempts, events)
        whole = cache(lambda: self._boto3().client(service, region_name=region_name, config=config))
        client = _Client(service, send) if service in HANDLERS else _MotoClient(service, send, whole)
        client.meta = SimpleNamespace(events=events)
        return client

    def _send(
        self, call: Any, service: str, attempts: int, events: Any, operation: str, /, **params: Any
    ) -> Json:
        retries, elsewhere = 0, _shortcuts().answer if is_left_to_moto(service, operation) else None
        while True:
            events.emit("request-created")
            is_last = retries + 1 >= attempts
            try:
                reply: Json = call(service, operation, params, elsewhere)
            except ReplyLostError:
                if is_last:
                    raise ConnectionClosedError(endpoint_url=f"simulator://{service}") from None
            except AwsError as error:
                if is_last or not (error.code in RETRIED_CODES or error.status in RETRIED_STATUSES):
                    reply = error_reply(error)
                    reply["ResponseMetadata"]["RetryAttempts"] = retries
                    raise ClientError(self._gateway.dated(reply), operation) from None
            else:
                if service == "iam":
                    json_decode_policies(reply, service_model(service).operation_model(operation))
                reply["ResponseMetadata"] = {"HTTPStatusCode": 200, "RetryAttempts": retries}
                return self._gateway.dated(reply)
            self._gateway.cloud.clock.sleep(self._jitter.random() * min(2**retries, LONGEST_BACKOFF))
            retries += 1


class _Client:
    meta: SimpleNamespace

    def __init__(self, service: str, send: Callable[..., Json]) -> None:
        self._operations, self._paginators, self._send = operation_names(service), paginators(service), send

    def __getattr__(self, method: str) -> Callable[..., Json]:
        if method not in self._operations:
            raise AttributeError(method)
        return partial(self._send, self._operations[method])

    def can_paginate(self, method: str) -> bool:
        return self._operations[method] in self._paginators

    def get_paginator(self, method: str) -> "_Paginator":
        return _Paginator(getattr(self, method), self._paginators[self._operations[method]])


class _MotoClient(_Client):
    """botocore's own client is made only for a call that has no amendment and no short cut."""

    def __init__(self, service: str, send: Callable[..., Json], whole: Callable[[], Any]) -> None:
        super().__init__(service, send)
        self._service, self._whole = service, whole

    def __getattr__(self, method: str) -> Any:
        return super().__getattr__(method) if self._is_direct(method) else getattr(self._whole(), method)

    def get_paginator(self, method: str) -> Any:
        config = self._paginators.get(self._operations.get(method, ""), {})
        if self._is_direct(method) and isinstance(config.get("input_token"), str):
            return super().get_paginator(method)
        return self._whole().get_paginator(method)

    def _is_direct(self, method: str) -> bool:
        if (operation := self._operations.get(method)) is None:
            return False
        return (
            not is_left_to_moto(self._service, operation)
            or (self._service, operation) in _shortcuts().SHORTCUTS
        )


def _shortcuts() -> Any:
    from . import moto_shortcuts  # moto is slow to import, and most worlds never need it

    return moto_shortcuts


class _Paginator:
    def __init__(self, send: Callable[..., Json], config: Json, params: Json | None = None) -> None:
        self._send, self._config, self._params = send, config, params or {}

    def paginate(self, **params: Any) -> "_Paginator":
        options = dict(params.pop("PaginationConfig", {}))
        if size := options.pop("PageSize", None):
            params[self._config["limit_key"]] = size
        if options:
            raise ValueError(f"a direct session pages only by PageSize, not by {', '.join(options)}")
        return _Paginator(self._send, self._config, params)

    def __iter__(self) -> Iterator[Json]:
        page = self._send(**self._params)
        yield page
        tokens = (self._config["input_token"], self._config["output_token"])
        pairs = list(zip(*([one] if isinstance(one, str) else one for one in tokens), strict=True))
        while following := {ours: page[theirs] for ours, theirs in pairs if page.get(theirs)}:
            page = self._send(**self._params | following)
            yield page
