"""The eight ways to stand a model on the grid without resampling it.

Bit 2 of an orientation mirrors x. Its low two bits then count quarter turns, clockwise seen from
above.
"""

import math
from collections.abc import Iterable
from operator import index
from typing import TypeVar

from ._checks import Cell, Point, as_cell, as_point, as_size

N = TypeVar("N", int, float)


def as_orientation(o: int) -> int:
    """Return an orientation as an int. Raises unless it is an integer from 0 to 7."""
    try:
        value = index(o)
    except TypeError:
        raise TypeError(f"An orientation is an integer from 0 to 7, not {o!r}") from None
    if not 0 <= value <= 7:
        raise ValueError(f"An orientation is from 0 to 7, not {value}")
    return value


def _turn(x: N, z: N, far_x: int, far_z: int, o: int) -> tuple[N, N]:
    if o & 4:
        x = far_x - x
    return ((x, z), (far_z - z, x), (far_x - x, far_z - z), (z, far_x - x))[o & 3]


def swaps_xz(o: int) -> bool:
    """Return whether an orientation exchanges a model's width and depth."""
    return bool(as_orientation(o) & 1)


def oriented_size(size: Iterable[int], o: int) -> Cell:
    """Return the size of a model's box once it is oriented."""
    sx, sy, sz = as_size(size)
    return (sz, sy, sx) if swaps_xz(o) else (sx, sy, sz)


def orient_voxel(size: Iterable[int], voxel: Iterable[int], o: int) -> Cell:
    """Return where a cell lies in the oriented box. `size` is the model's own, before turning."""
    (sx, _, sz), (x, y, z) = as_size(size), as_cell(voxel, "A voxel")
    x, z = _turn(x, z, sx - 1, sz - 1, as_orientation(o))
    return (x, y, z)


def orient_anchor(size: Iterable[int], anchor: Iterable[float], o: int) -> Point:
    """Return where a point lies in the oriented box. `size` is the model's own, before turning."""
    (sx, _, sz), (x, y, z) = as_size(size), as_point(anchor, "An anchor")
    x, z = _turn(x, z, sx, sz, as_orientation(o))
    return (x, y, z)


def orientation_yaw(o: int) -> tuple[float, bool]:
    """Return the turn about +Y in radians, and whether x is negated before it."""
    o = as_orientation(o)
    return (-(o & 3) * math.pi / 2, bool(o & 4))
