"""What the kinds that hold data share."""

from dataclasses import replace

from eks_teardown.model import Resource

_UNITS = (("GB", 10**9), ("MB", 10**6), ("kB", 10**3), ("bytes", 1))


def as_empty(store: Resource) -> Resource:
    """An empty store holds no data, so it needs no opt-in, and nothing will empty it.

    Only for a kind whose plain delete AWS refuses once it holds anything. One that fills is then kept
    by that refusal, and the next read finds its data.
    """
    return replace(store, data_class=None, size="empty", has_contents=False)


def bytes_in_words(size: int) -> str:
    unit, each = next((pair for pair in _UNITS if size >= pair[1]), _UNITS[-1])
    return f"{round(size / each):,} {unit}"
