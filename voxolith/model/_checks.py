"""Checks of the sizes, points and arrays that models are made from."""

from collections.abc import Iterable
from numbers import Real
from operator import index
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Cell = tuple[int, int, int]
Point = tuple[float, float, float]
Anchor = str | Iterable[float]
Voxels = NDArray[np.uint8]
A = TypeVar("A", bound=NDArray[Any])

MAX_EXTENT = 1 << 20  # cells on an axis, so that a cell's flat index fits an int64
LARGEST = 1e30  # of a point or a key: sums of them must fit the float32 in which clips play


def as_cell(cell: Any, what: str) -> Cell:
    try:
        x, y, z = cell
        return index(x), index(y), index(z)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{what} must be three integers, not {cell!r}") from None


def as_size(value: Iterable[int]) -> Cell:
    size = as_cell(value, "A size")
    if min(size) < 0 or max(size) > MAX_EXTENT:
        raise ValueError(f"A size is from 0 to {MAX_EXTENT} cells on each axis, not {size}")
    return size


def as_point(value: Iterable[float], what: str) -> Point:
    try:
        parts = tuple(value)
    except TypeError:
        raise TypeError(f"{what} is three numbers, not {value!r}") from None
    if not all(isinstance(part, (float, int, Real)) for part in parts):
        raise TypeError(f"{what} is three numbers, not {value!r}")
    if len(parts) != 3 or not all(abs(part) <= LARGEST for part in parts):
        raise ValueError(f"{what} is three finite numbers, up to {LARGEST:g}, not {value!r}")
    return (float(parts[0]), float(parts[1]), float(parts[2]))


def as_anchor(anchor: Anchor, size: Cell) -> Point:
    if not isinstance(anchor, str):
        return as_point(anchor, "An anchor")
    if anchor == "base":
        return (size[0] / 2, 0.0, size[2] / 2)
    if anchor in ("centre", "center"):
        return (size[0] / 2, size[1] / 2, size[2] / 2)
    raise ValueError(f'An anchor is "base", "centre" or three numbers, not {anchor!r}')


def as_bytes(values: ArrayLike, what: str) -> Voxels:
    """Return the values as uint8, without a copy if they already are. Nothing wraps or rounds."""
    array = np.frombuffer(values, np.uint8) if isinstance(values, bytes) else np.asarray(values)
    if array.size and array.dtype != np.uint8:
        if array.dtype.kind not in "biu":
            raise TypeError(f"{what} are integers, not {array.dtype}")
        low, high = int(array.min()), int(array.max())
        if low < 0 or high > 255:
            raise ValueError(f"{what} are from 0 to 255, not {low if low < 0 else high}")
    return array.astype(np.uint8, copy=False)


def frozen(array: A) -> A:
    """Make an array of ours read-only, with the one that it views, and return it."""
    if isinstance(array.base, np.ndarray):
        array.base.flags.writeable = False
    array.flags.writeable = False
    return array
