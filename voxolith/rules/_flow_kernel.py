"""One period of a liquid's flow. Every cell's new value follows from the old values around it."""

from typing import Any

from tecs.support.jit import helper, kernel

from ..world.block_kernels import value_at
from . import _layout as at
from ._kernels import probe, put_row, side_of


@helper
def _is_liquid(tables: Any, settings: Any, value: int) -> bool:
    return tables.liquid[value] == settings.source and tables.flags[value] & at.LIQUID != 0


@helper
def _is_source(tables: Any, settings: Any, value: int) -> bool:
    return tables.liquid[value] == settings.source and tables.flags[value] & at.SOURCE != 0


@helper
def _is_open(tables: Any, settings: Any, value: int) -> bool:
    """Say whether the liquid can flow down into a cell."""
    return value == 0 or (
        _is_liquid(tables, settings, value) and not tables.flags[value] & at.SOURCE
    )


@helper
def _may_fall(rows: Any, heads: Any, tables: Any, settings: Any, cell: Any) -> bool:
    """Say whether a fall may reach a cell. One that is cut off above needs ground to head for."""
    x, y, z = cell
    for height in range(1, settings.max_fall + 1):
        value = value_at(rows, heads, x, y + height, z)
        if value == settings.falling:
            continue
        if _is_liquid(tables, settings, value):
            return True
        for depth in range(1, settings.max_fall + 1):
            value = value_at(rows, heads, x, y - depth, z)
            if value and (not tables.flags[value] & at.LIQUID or tables.flags[value] & at.SOURCE):
                return True
        return False
    return False


@helper
def _next_value(rows: Any, heads: Any, tables: Any, settings: Any, cell: Any, value: int) -> int:
    """`value` is air, the liquid when it is no source, or a block that the liquid floods."""
    x, y, z = cell
    nearest, sources = len(settings.levels), 0
    for side in (0, 1, 4, 5):
        i, _, k = side_of(side)
        other = value_at(rows, heads, x + i, y, z + k)
        if not _is_liquid(tables, settings, other):
            continue
        is_source = tables.flags[other] & at.SOURCE != 0
        sources += is_source
        if tables.distance[other] + 1 < nearest:
            floor = value_at(rows, heads, x + i, y - 1, z + k)
            joins_a_pool = not is_source and _is_source(tables, settings, floor)
            if not (joins_a_pool or _is_open(tables, settings, floor)):
                nearest = tables.distance[other] + 1
    reached = nearest < len(settings.levels)
    above = value_at(rows, heads, x, y + 1, z)
    if tables.flags[value] & (at.FLOODED | at.FLOODABLE):
        under = tables.liquid[above] == settings.source and tables.flags[above] & at.WET != 0
        flooded = tables.flags[value] & at.FLOODED != 0
        return value if flooded == (reached or under) else tables.toggled[value]
    renewed = settings.renews and sources >= 2
    if renewed and not _is_open(tables, settings, value_at(rows, heads, x, y - 1, z)):
        return settings.source
    if _is_liquid(tables, settings, above):
        stops = value == 0 and not _may_fall(rows, heads, tables, settings, cell)
        return 0 if stops else settings.falling
    return settings.levels[nearest] if reached else 0


@kernel
def flow(
    rows: Any, heads: Any, tables: Any, settings: Any, active: Any, index: Any, out: Any
) -> int:
    """List how the active cells change, and the cells beside and below those that are liquid.

    `out` has six rows for each active cell, and `index` is an empty hash table for them.
    """
    visited = 0
    for n in range(len(active)):
        for side in (3, 0, 1, 2, 4, 5):  # the cell itself stands in for the one above
            i, j, k = (0, 0, 0) if side == 3 else side_of(side)
            x, y, z = active[n, 0] + i, active[n, 1] + j, active[n, 2] + k
            value = value_at(rows, heads, x, y, z)
            ours = tables.liquid[value] == settings.source
            if value == 0 or (ours and not tables.flags[value] & at.SOURCE):
                place = probe(index, out, x, y, z)
                if not index[place]:
                    put_row(out, visited, x, y, z, value, value)
                    visited += 1
                    index[place] = visited
            if side == 3 and not _is_liquid(tables, settings, value):
                break
    count = 0
    for n in range(visited):
        x, y, z, value = out[n, 0], out[n, 1], out[n, 2], out[n, at.VALUE]
        new = _next_value(rows, heads, tables, settings, (x, y, z), value)
        if new != value:
            put_row(out, count, x, y, z, new, value)
            count += 1
    return count
