"""Turning a user's TOML or JSON into dataclasses: nothing is coerced, and an error names its key."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches
from enum import Enum
from typing import Any, Literal, TypeVar, get_args, get_origin

from cattrs import Converter
from cattrs.cols import homogenous_tuple_structure_factory
from cattrs.errors import ForbiddenExtraKeysError
from cattrs.gen import make_dict_structure_fn
from cattrs.v import transform_error

from eks_teardown.errors import BadInput, quoted
from eks_teardown.values.times import parse_duration, parse_time

T = TypeVar("T")
_WORDS: dict[Any, str] = {
    str: "text in quotes",
    bool: "true or false, without quotes",
    int: "a whole number",
    list: "a list, as in [...]",
    Mapping: "keys and values",
}
_converter = Converter()


def structure(data: object, shape: type[T]) -> T:
    try:
        return _converter.structure(data, shape)
    except BadInput:
        raise
    except Exception as error:
        problem, _, path = transform_error(error, format_exception=_explain)[0].rpartition(" @ $")
        raise BadInput(f"{path.lstrip('.')}: {problem}" if path else problem) from None


def _explain(error: BaseException, _type: type | None) -> str:
    if isinstance(error, ForbiddenExtraKeysError):
        key = min(map(str, error.extra_fields))
        known = [field.name for field in fields(error.cl)]
        close = get_close_matches(key.lower(), known, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"The keys here are {', '.join(known)}."
        return f"unknown key {quoted(key)}. {hint}"
    return "this key is required." if isinstance(error, KeyError) else str(error)


def _expect(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        raise BadInput(f"expected {_WORDS[kind]}, not {quoted(value)}.")
    return value


def _choice(value: Any, kind: Any) -> Any:
    for option in get_args(kind) or kind:
        if option == value:
            return option
    options = ", ".join(get_args(kind) or kind)
    raise BadInput(f"{quoted(value)} is not one of {options}.")


def _text(value: Any, kind: Any) -> Any:
    # cattrs finds a StrEnum's hook by its `str` base.
    return _choice(value, kind) if issubclass(kind, Enum) else _expect(value, str)


def _duration(value: Any, _kind: Any) -> timedelta:
    try:
        return parse_duration(value, field="")
    except BadInput as error:
        raise BadInput(str(error).removeprefix(": ")) from None


def _time(value: Any, _kind: Any) -> datetime:
    if moment := parse_time(_expect(value, str)):
        return moment
    raise BadInput(f"{quoted(value)} is not a time. Write it like 2026-01-31T02:00:00Z.")


def _is_a(origin: object) -> Callable[[object], bool]:
    return lambda kind: get_origin(kind) is origin


def _list_hook(kind: Any) -> Any:
    hook = homogenous_tuple_structure_factory(kind, _converter)
    return lambda value, _: hook(_expect(value, list), kind)


def _table_hook(kind: Any) -> Any:
    hook = make_dict_structure_fn(kind, _converter, _cattrs_forbid_extra_keys=True)
    return lambda value, _: hook(_expect(value, Mapping), kind)


_converter.register_structure_hook(str, _text)
_converter.register_structure_hook(bool, _expect)
_converter.register_structure_hook(int, _expect)
_converter.register_structure_hook(timedelta, _duration)
_converter.register_structure_hook(datetime, _time)
_converter.register_structure_hook_func(_is_a(Literal), _choice)
_converter.register_structure_hook_factory(_is_a(tuple), _list_hook)
_converter.register_structure_hook_factory(is_dataclass, _table_hook)
