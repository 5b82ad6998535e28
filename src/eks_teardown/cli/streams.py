"""A log that is closed or full is no reason to stop a teardown halfway."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import IO, Any, TextIO, cast


class Stream:
    """Once a write fails, it drops all that follows, and keeps the error."""

    def __init__(self, inner: IO[Any], errors: list[OSError] | None = None) -> None:
        self._inner = inner
        self.failures = [] if errors is None else errors

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    @property
    def buffer(self) -> "Stream":
        return Stream(cast(TextIO, self._inner).buffer, self.failures)

    def write(self, data: Any) -> int:
        with self._or_dropped():
            self._inner.write(data)
        return len(data)

    def flush(self) -> None:
        with self._or_dropped():
            self._inner.flush()

    @contextmanager
    def _or_dropped(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failures.append(error)
            # Or Python's own flush at exit would fail again, and make the exit code 120.
            with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._inner.fileno())


@contextmanager
def unfailing_streams() -> Iterator[Stream]:
    """Gives stdout. A stream that was closed before we started is None in `sys`."""
    with ExitStack() as stack:
        out, err = (
            one or stack.enter_context(Path(os.devnull).open("w")) for one in (sys.stdout, sys.stderr)
        )
        if isinstance(out, io.TextIOWrapper):
            out.reconfigure(errors="backslashreplace")  # a tag may hold what the locale cannot print
        stdout = Stream(out)
        stack.enter_context(redirect_stdout(cast(TextIO, stdout)))
        stack.enter_context(redirect_stderr(cast(TextIO, Stream(err))))
        yield stdout
