"""Checks of the arguments that generators share."""

import hashlib
import operator
from collections.abc import Mapping
from numbers import Real
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..world import LIMIT

Range = tuple[float, float]
T = TypeVar("T")


def whole(what: str, value: int, low: int = -(1 << 63), high: int = (1 << 64) - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{what} is an integer, not {value!r}") from None
    if not low <= number <= high:
        raise ValueError(f"{what} is from {low} to {high}, not {number}")
    return number


def choose(what: str, key: str, options: Mapping[str, T]) -> T:
    if key not in options:
        raise ValueError(f"{what} is one of {', '.join(map(repr, options))}, not {key!r}")
    return options[key]


def number(what: str, value: float, low: float, high: float) -> float:
    if not isinstance(value, float | Real):
        raise TypeError(f"{what} is a number, not {value!r}")
    if not low <= value <= high:
        raise ValueError(f"{what} is from {low} to {high}, not {value}")
    return float(value)


def number_range(what: str, value: Range, low: float, high: float) -> Range:
    try:
        first, last = value
    except (TypeError, ValueError):
        raise TypeError(f"{what} is (lowest, highest), not {value!r}") from None
    limits = number(what, first, low, high), number(what, last, low, high)
    if first > last:
        raise ValueError(f"{what} is (lowest, highest), not {value!r}")
    return limits


def flag(what: str, value: bool) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{what} is True or False, not {value!r}")
    return bool(value)


def hashed(seed: int) -> int:
    """Return 64 bits for a seed, so that neighboring seeds share nothing."""
    digest = hashlib.blake2b(str(seed).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def cells_at(x: ArrayLike, z: ArrayLike) -> NDArray[np.int64]:
    """Return the columns that hold points, as [(x, z), ...]."""
    points = np.floor(np.array(np.broadcast_arrays(x, z), np.float64))
    if not (np.abs(points) <= LIMIT).all():
        raise ValueError(f"x and z must be finite and within {LIMIT:,} cells of the origin")
    return np.ascontiguousarray(points, np.int64)
