"""Boxes of cells, and the checks that every coordinate and value passes on its way in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from math import isfinite
from operator import index
from typing import Any

import numpy as np

from ..model import Cell as Cell
from ..model import Point as Point
from ..model import as_cell as as_cell
from ._layout import CHUNK, LIMIT, VALUES

ChunkKey = tuple[int, int, int]


@dataclass(frozen=True, slots=True, init=False)
class Box:
    """The cells from `lo` up to, but not including, `hi`. Both are three integers.

    Raises ValueError if `hi` is below `lo` on some axis. Where they are equal the box is empty.
    """

    lo: Cell
    hi: Cell

    def __init__(self, lo: Iterable[int], hi: Iterable[int]) -> None:
        low, high = as_cell(lo, "lo"), as_cell(hi, "hi")
        if low[0] > high[0] or low[1] > high[1] or low[2] > high[2]:
            raise ValueError(f"a box's hi {high} must not be below its lo {low}")
        object.__setattr__(self, "lo", low)
        object.__setattr__(self, "hi", high)

    @property
    def size(self) -> Cell:
        """Cells along each axis."""
        lo, hi = self.lo, self.hi
        return hi[0] - lo[0], hi[1] - lo[1], hi[2] - lo[2]

    @property
    def volume(self) -> int:
        x, y, z = self.size
        return x * y * z

    def __contains__(self, point: Iterable[float]) -> bool:
        return all(lo <= p < hi for lo, p, hi in zip(self.lo, point, self.hi, strict=True))

    def intersection(self, other: "Box") -> "Box | None":
        """Return the cells in both boxes, or None if there are none."""
        lo, hi = tuple(map(max, self.lo, other.lo)), tuple(map(min, self.hi, other.hi))
        return Box(lo, hi) if lo[0] < hi[0] and lo[1] < hi[1] and lo[2] < hi[2] else None

    def union(self, other: "Box") -> "Box":
        """Return the smallest box that holds the cells of both."""
        if not (self.volume and other.volume):
            return self if self.volume else other
        return Box(map(min, self.lo, other.lo), map(max, self.hi, other.hi))


def as_point(point: Any, what: str) -> Point:
    try:
        x, y, z = point.tolist() if type(point) is np.ndarray else point
        finite = isfinite(x) and isfinite(y) and isfinite(z)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{what} must be three numbers, not {point!r}") from None
    if not finite:
        raise ValueError(f"{what} must be finite, not {point!r}")
    return float(x), float(y), float(z)


def as_value(value: Any) -> int:
    try:
        number = index(value)
    except TypeError:
        raise TypeError(f"a voxel value is an integer, not {value!r}") from None
    if not 0 <= number < VALUES:
        raise ValueError(f"a voxel value runs from 0 to {VALUES - 1:,}, not {number}")
    return number


def check_reach(lo: Iterable[float], hi: Iterable[float]) -> None:
    if min(lo) < -LIMIT or max(hi) > LIMIT:
        raise ValueError(f"{lo} to {hi} is beyond the world, which runs from -2**31 to 2**31")


def check_box(box: Any) -> None:
    if not isinstance(box, Box):
        raise TypeError(f"expected a Box, not {box!r}")
    check_reach(box.lo, box.hi)


def box_at(corner: Cell, size: Iterable[int]) -> Box:
    """Return the box of this size, after checking that it is in the world."""
    x, y, z = size
    box = Box(corner, (corner[0] + x, corner[1] + y, corner[2] + z))
    check_reach(box.lo, box.hi)
    return box


def chunk_box(key: ChunkKey) -> Box:
    x, y, z = as_cell(key, "a chunk key")
    return box_at((x * CHUNK, y * CHUNK, z * CHUNK), (CHUNK, CHUNK, CHUNK))


def chunks_in(box: Box) -> Iterator[ChunkKey]:
    """Return the keys of the chunks that a box, which is not empty, touches."""
    spans = zip(box.lo, box.hi, strict=True)
    x, y, z = (range(lo // CHUNK, (hi - 1) // CHUNK + 1) for lo, hi in spans)
    return product(x, y, z)


def count_touched(box: Box, side: int) -> int:
    """Count the aligned cubes of this side that the box touches."""
    x, y, z = (-(-hi // side) - lo // side for lo, hi in zip(box.lo, box.hi, strict=True))
    return x * y * z


def count_covered(box: Box, side: int) -> int:
    """Count the aligned cubes of this side that lie wholly in the box."""
    x, y, z = (max(0, hi // side + -lo // side) for lo, hi in zip(box.lo, box.hi, strict=True))
    return x * y * z
