"""Checks what the queries are given, and puts it in the one form that their kernels take."""

import math
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...world import LIMIT, Point, as_point
from .._components import ALL_LAYERS, Ints

Floats = NDArray[np.float64]
_NO_IDS = np.empty(0, np.int64)


def as_mask(mask: Any) -> int:
    """`~layer` is negative in Python, and means every other layer."""
    try:
        bits = operator.index(mask)
    except TypeError:
        raise TypeError(f"mask is an integer with a bit for each layer, not {mask!r}") from None
    if not ~ALL_LAYERS <= bits <= ALL_LAYERS:
        raise ValueError(f"mask has 32 bits, so it cannot be {bits}")
    return bits & ALL_LAYERS


def as_ids(ids: Any, what: str) -> Ints:
    """Take an id or any collection of them. Returns a new array."""
    if isinstance(ids, tuple) and not ids:
        return _NO_IDS
    is_loose = isinstance(ids, Iterable) and not isinstance(ids, np.ndarray)
    array = np.array(list(ids) if is_loose else ids, ndmin=1)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise TypeError(f"{what} takes entity ids, not {ids!r:.80}")
    return array.astype(np.int64, copy=False)


def as_place(point: Any, what: str) -> Point:
    place = as_point(point, what)
    if max(map(abs, place)) > LIMIT:
        raise ValueError(f"{what} must be within {LIMIT:g} cells of the origin, not {place}")
    return place


def as_heading(direction: Any) -> Point:
    x, y, z = as_point(direction, "direction")
    if not (largest := max(abs(x), abs(y), abs(z))):
        raise ValueError("a ray's direction must not be zero")
    x, y, z = x / largest, y / largest, z / largest
    length = math.hypot(x, y, z)
    return x / length, y / length, z / length


def _numbers(given: ArrayLike, what: str) -> Floats:
    array = np.asarray(given)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{what} must be numbers, not {given!r:.80}")
    return array.astype(np.float64, copy=False)


def as_vectors(given: ArrayLike, what: str, *, within: float = math.inf) -> Floats:
    """Return (n, 3) finite numbers. One vector is one row."""
    array = _numbers(given, what)
    if array.shape in ((3,), (0,)):
        array = array.reshape(-1, 3)
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"{what} must have the shape (n, 3) or (3,), not {array.shape}")
    largest = np.abs(array).max(initial=0)
    if not (largest <= within and largest < math.inf):
        row = int(np.argmin((np.isfinite(array) & (np.abs(array) <= within)).all(axis=1)))
        rule = "finite" if within == math.inf else f"within {within:g} cells of the origin"
        raise ValueError(f"{what} must be {rule}, and row {row} is {array[row]}")
    return array


def as_headings(directions: ArrayLike) -> Floats:
    array = as_vectors(directions, "directions")
    x, y, z = np.abs(array).T
    largest = np.maximum(np.maximum(x, y), z)
    if not largest.all():
        raise ValueError(f"a ray's direction must not be zero, as in row {largest.argmin()}")
    array = array / largest[:, None]
    return array / np.sqrt(np.einsum("ij,ij->i", array, array))[:, None]


def as_lengths(given: ArrayLike, what: str) -> Floats:
    array = np.atleast_1d(_numbers(given, what))
    if array.ndim != 1:
        raise ValueError(f"{what} must be one number or one for each row, not {array.shape}")
    if not (good := array >= 0).all():
        raise ValueError(f"{what} must be 0 or more, not {array[~good][0]}")
    return array


def same_rows(**arrays: NDArray[Any]) -> list[NDArray[Any]]:
    """Return copies that have equally many rows. One row stands for all."""
    counts = {len(array) for array in arrays.values()} - {1}
    if len(counts) > 1:
        lengths = ", ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise ValueError(f"Each argument needs the same number of rows, or one: {lengths}")
    count, copies = counts.pop() if counts else 1, []
    for array in arrays.values():
        copies.append(np.empty((count, *array.shape[1:]), array.dtype))
        copies[-1][:] = array
    return copies
