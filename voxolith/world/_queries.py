"""Checks the arguments of rays and sweeps, and turns the kernels' answers into Python."""

from collections.abc import Iterable
from math import hypot
from typing import TYPE_CHECKING, NamedTuple

from tecs.support import lazy_module

from ._box import Cell, Point, as_point, check_reach
from ._palette import Palette
from ._store import QUERY_SCRATCH, Store

if TYPE_CHECKING:
    from . import _query_kernels, _shape_kernels
else:
    _query_kernels = lazy_module(f"{__package__}._query_kernels")
    _shape_kernels = lazy_module(f"{__package__}._shape_kernels")


class RayHit(NamedTuple):
    """Where a ray stopped. `cell + normal` is the cell in front of the face that it hit."""

    cell: Cell
    normal: Cell  # (0, 0, 0) if the ray began inside the cell, or inside a box of its block
    distance: float
    value: int


def raycast(
    store: Store,
    palette: Palette,
    origin: Iterable[float],
    direction: Iterable[float],
    max_distance: float,
    liquids: bool,
    solid_only: bool,
) -> RayHit | None:
    start, (dx, dy, dz) = as_point(origin, "origin"), as_point(direction, "direction")
    check_reach(start, start)
    largest = max(abs(dx), abs(dy), abs(dz))
    if not largest:
        raise ValueError("a ray's direction must not be zero")
    if not max_distance >= 0:
        raise ValueError(f"max_distance must be 0 or more, not {max_distance}")
    dx, dy, dz = dx / largest, dy / largest, dz / largest
    length = hypot(dx, dy, dz)
    heading = dx / length, dy / length, dz / length
    rows, heads, counters, _ = store.tables
    wet, limit = bool(liquids) and not solid_only, float(max_distance)
    if (tables := palette.block_tables) is None:
        value, x, y, z, axis, distance = _query_kernels.raycast(
            rows, heads, counters, palette.solid, wet, start, heading, limit
        )
    else:
        value, x, y, z, axis, distance = _shape_kernels.raycast_shapes(
            rows, heads, counters, tables.shapes, tables.liquids, tables.block,
            wet, not solid_only, start, heading, limit,
        )  # fmt: skip
    if not value:
        return None
    sign = -1 if heading[axis] > 0 else 1
    normal = (sign if axis == 0 else 0, sign if axis == 1 else 0, sign if axis == 2 else 0)
    return RayHit((x, y, z), normal, distance, value)


def sweep_box(
    store: Store,
    palette: Palette,
    lo: Iterable[float],
    hi: Iterable[float],
    motion: Iterable[float],
) -> Point:
    low, high, move = as_point(lo, "lo"), as_point(hi, "hi"), as_point(motion, "motion")
    if not (low[0] < high[0] and low[1] < high[1] and low[2] < high[2]):
        raise ValueError(f"a swept box's hi {high} must be above its lo {low} on every axis")
    check_reach(low, high)
    if max(map(abs, move)) > 2**32:
        raise ValueError(f"motion {move} is longer than the world")
    rows, heads, _, _ = store.tables
    if (tables := palette.block_tables) is not None:
        return _shape_kernels.sweep_shapes(
            rows, heads, tables.shapes, low, high, move, *QUERY_SCRATCH.arrays
        )
    return _query_kernels.sweep_box(
        rows, heads, palette.solid, low, high, move, *QUERY_SCRATCH.arrays
    )
