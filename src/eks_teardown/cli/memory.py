"""Threads reserve far more address space than they use, and a runner's `ulimit -v` counts all of it."""

import ctypes
import sys
import threading

_STACK_BYTES = 1024 * 1024
_M_ARENA_MAX = -8  # glibc gives each thread an arena of 64 MB, which under the GIL gains nothing


def keep_threads_small() -> None:
    threading.stack_size(_STACK_BYTES)
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):  # musl has none
        libc.mallopt(_M_ARENA_MAX, 1)
