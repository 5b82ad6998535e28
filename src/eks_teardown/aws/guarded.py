"""A client whose every call, and every page, goes through one function, and comes back `checked`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from eks_teardown.aws.replies import checked

Guard = Callable[[str, str, Callable[[], Any]], Any]  # given the call's name, its region, and what sends it
NOT_CALLS = ("can_paginate", "exceptions", "meta")


class GuardedClient:
    def __init__(self, client: Any, service: str, region: str, guard: Guard | None) -> None:
        self._client, self._service, self._region, self._guard = client, service, region, guard

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._client, name)
        return member if name in NOT_CALLS else lambda **params: self._send(name, partial(member, **params))

    def get_paginator(self, operation: str) -> "_Paginator":
        return _Paginator(self._client.get_paginator(operation), partial(self._send, operation))

    def _send(self, operation: str, send: Callable[[], Any]) -> Any:
        call = f"{self._service} {operation.replace('_', '-')}"
        return checked(self._guard(call, self._region, send) if self._guard else send(), call)


@dataclass(frozen=True)
class _Paginator:
    inner: Any
    send: Callable[[Callable[[], Any]], Any]

    def paginate(self, **params: Any) -> "_Paginator":
        return _Paginator(self.inner.paginate(**params), self.send)

    def __iter__(self) -> Iterator[Any]:
        pages = iter(self.inner)
        return iter(lambda: self.send(lambda: next(pages, None)), None)
