"""One scan sends each call once. It deletes nothing, so no answer in it needs to be fresher than that."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count, takewhile
from threading import Lock
from types import SimpleNamespace
from typing import Any

from eks_teardown.aws.calls import Aws
from eks_teardown.aws.guarded import NOT_CALLS

_Send = Callable[[], Iterable[Any]]  # gives the pages of one call


class SharingAws(Aws):
    """Never hand it to anything that writes."""

    def __init__(self, aws: Aws) -> None:
        vars(self).update(vars(aws))
        self._replies: dict[str, _Reply] = {}

    def client(self, service: str, region: str | None = None) -> Any:
        where = f"{service} {region or self.place.region}"
        return _Client(super().client(service, region), where, self._replies)


class _Reply:
    """A page is fetched when the first reader reaches it. Whoever shares a reply shares its failure."""

    def __init__(self, send: _Send) -> None:
        self._rest, self._lock = _when_asked(send), Lock()
        self._pages: list[Any] = []
        self.failure: BaseException | None = None

    def __iter__(self) -> Iterator[Any]:
        return takewhile(lambda page: page is not None, map(self._page, count()))

    def _page(self, number: int) -> Any:
        with self._lock:
            if number == len(self._pages):
                if self.failure:
                    raise self.failure
                try:
                    self._pages.append(next(self._rest, None))
                except BaseException as error:  # an interrupt too, or the reply would seem to end here
                    self.failure = error
                    raise
            return self._pages[number]


class _Client:
    def __init__(self, client: Any, where: str, replies: dict[str, _Reply]) -> None:
        self._client, self._where, self._replies = client, where, replies

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._client, name)
        return member if name in NOT_CALLS else partial(self._call, name, member)

    def get_paginator(self, operation: str) -> SimpleNamespace:
        return SimpleNamespace(paginate=partial(self._paginate, operation))

    def _call(self, operation: str, send: Callable[..., Any], /, **params: Any) -> Any:
        return next(iter(self._reply(operation, params, lambda: [send(**params)])))

    def _paginate(self, operation: str, /, **params: Any) -> _Reply:
        def send() -> Any:
            return self._client.get_paginator(operation).paginate(**params)

        return self._reply(f"pages of {operation}", params, send)

    def _reply(self, operation: str, params: dict[str, Any], send: _Send) -> _Reply:
        """One call that failed must not spoil the rest of the scan, so the next reader sends it again."""
        call = f"{self._where} {operation} {sorted(params.items())}"
        if (reply := self._replies.setdefault(call, _Reply(send))).failure:
            reply = self._replies[call] = _Reply(send)
        return reply


def _when_asked(send: _Send) -> Iterator[Any]:
    yield from send()
