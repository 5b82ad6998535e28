"""JSON for what we ourselves wrote: records, reports, cursors and the deployed configuration."""

import hashlib
from datetime import timedelta
from typing import Any, TypeVar

from cattrs.gen import make_dict_unstructure_fn
from cattrs.preconf.json import make_converter

from eks_teardown.documents.record import Entry

T = TypeVar("T")
_converter = make_converter()
_converter.register_unstructure_hook(timedelta, timedelta.total_seconds)
_converter.register_structure_hook(timedelta, lambda seconds, _: timedelta(seconds=seconds))
# An inventory is saved at every step, and most of an entry is at its default.
_converter.register_unstructure_hook(
    Entry, make_dict_unstructure_fn(Entry, _converter, _cattrs_omit_if_default=True)
)


def to_data(value: object) -> Any:
    return _converter.unstructure(value)


def from_data(data: object, shape: type[T]) -> T:
    return _converter.structure(data, shape)


def short_digest(text: str) -> str:
    """Stored, to tell later whether the text has changed. Another hash would make all of them news."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]
