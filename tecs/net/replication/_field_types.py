"""Checks that an object from the server holds the kinds of value that its annotations name.

Nothing checks an object's fields on the server, so this allows what working code is loose about:
any number for another, one kind of collection for another, and None anywhere.
"""

import dataclasses
import typing
from collections.abc import Collection, Mapping
from functools import cache
from numbers import Number
from types import UnionType
from typing import Annotated, Any, get_args, get_origin

import numpy as np

from ...ecs import Numeric
from ...support import is_engine_module

_NUMBERS = (Number, np.bool_)
_COLLECTIONS = (list, tuple, set, frozenset)


@cache
def field_types(cls: type) -> Mapping[str, Any]:
    """Return the annotations of a game's class. The engine's classes check themselves."""
    if is_engine_module(cls.__module__):
        return {}
    if hasattr(cls, "__field_types__"):
        return dict(cls.__field_types__)
    try:
        return typing.get_type_hints(cls) if dataclasses.is_dataclass(cls) else {}
    except (NameError, AttributeError, TypeError):  # a name that is local, or for type checkers
        return {}


def wrong_field(value: object, seen: set[int]) -> str | None:
    """Return the name of a field that is not as annotated. `seen` gathers the objects checked."""
    if id(value) in seen:
        return None
    seen.add(id(value))
    cls: type = type(value)
    for name, annotation in field_types(cls).items():
        if not fits(getattr(value, name, None), annotation, seen):
            return name
    return None


def fits(value: Any, annotation: Any, seen: set[int]) -> bool:
    """Return whether a value can serve as this type. Anything fits a type that is not known."""
    kind, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if value is None or kind is Any:
        return True
    if kind is Annotated:
        if any(isinstance(note, Numeric) for note in arguments):
            return _is_numeric(value)
        return fits(value, arguments[0], seen)
    if kind in (typing.Union, UnionType):
        return any(fits(value, option, seen) for option in arguments)
    if kind is type(None):
        return False
    if kind in (bool, int, float):
        return isinstance(value, _NUMBERS)
    if kind in (str, bytes):
        return isinstance(value, kind)
    if kind is dict:
        return isinstance(value, dict) and (
            len(arguments) != 2
            or (
                _all_fit(value, arguments[0], seen) and _all_fit(value.values(), arguments[1], seen)
            )
        )
    if kind in _COLLECTIONS:
        return _holds(value, kind, arguments, seen)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return isinstance(value, kind) and wrong_field(value, seen) is None
    return True


def _holds(value: Any, kind: type, arguments: tuple[Any, ...], seen: set[int]) -> bool:
    if not isinstance(value, _COLLECTIONS):
        return isinstance(value, Collection) and not isinstance(value, str | bytes | dict)
    if kind is tuple and arguments and Ellipsis not in arguments:
        return len(value) == len(arguments) and all(
            fits(item, part, seen) for item, part in zip(value, arguments, strict=True)
        )
    return not arguments or _all_fit(value, arguments[0], seen)


def _all_fit(values: Collection[Any], annotation: Any, seen: set[int]) -> bool:
    return all(fits(value, annotation, seen) for value in values)


def _is_numeric(value: object) -> bool:
    try:
        return np.asarray(value).dtype.kind in "biuf"
    except ValueError:  # it is ragged
        return False
