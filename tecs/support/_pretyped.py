"""Tuples of arrays that a kernel is given again and again, and that remember their numba type.

For each call numba works out the type of every array in every tuple, which is most of what a call
with dozens of them costs.
"""

from functools import cache, cached_property
from operator import itemgetter
from typing import Any, TypeVar, cast

import numpy as np

T = TypeVar("T", bound=tuple[Any, ...])

_known: dict[object, Any] = {}  # numba's types, by `_traits_of`


def _traits_of(value: Any) -> object:
    """Return all that a value's numba type depends on."""
    if isinstance(value, Pretyped):
        return value._numba_type_
    if isinstance(value, tuple):
        return type(value), *map(_traits_of, value)
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    if isinstance(value, np.generic):
        return value.dtype
    if type(value) in (bool, float) or (type(value) is int and value.bit_length() < 64):
        return type(value)
    raise TypeError(f"A pretyped tuple holds arrays, numbers and tuples, not {value!r:.60}")


class Pretyped(tuple[Any, ...]):
    """It must have no `_fields`, or numba would look into it as it does into a named tuple."""

    original: tuple[Any, ...]

    @cached_property
    def _numba_type_(self) -> Any:
        traits = _traits_of(self.original)
        if traits not in _known:
            from . import jit

            _known[traits] = jit.type_of(self.original)
        return _known[traits]


@cache
def _stand_in_for(kind: type) -> type[Pretyped]:
    names = getattr(kind, "_fields", ())
    members = {name: property(itemgetter(i)) for i, name in enumerate(names)}
    return type(kind.__name__, (Pretyped,), members)


def pretyped(values: T) -> T:
    """Return a tuple with the same items and field names, which kernels take in its place.

    Its arrays must keep their dtypes, dimensions and flags. It has none of a named tuple's methods.
    """
    if isinstance(values, Pretyped):
        return values
    kind: type = type(values)
    result = _stand_in_for(kind)(values)
    result.original = values
    return cast(T, result)
