"""Rays and moving boxes against the bricks."""

from math import ceil, floor, inf
from typing import Any

import numpy as np

from tecs.support.jit import helper, kernel

from . import _layout as at
from . import _memory as m
from ._layout import VALUES

_FAR = 2**40


@helper
def _clearance(rows: Any, cx: int, cy: int, cz: int) -> int:
    """Return how many chunks of air surround an empty chunk on every side."""
    nearest = _FAR >> 5
    for row in range(len(rows)):
        if rows[row, at.LIVE]:
            dx, dy, dz = (
                rows[row, at.KEY] - cx,
                rows[row, at.KEY + 1] - cy,
                rows[row, at.KEY + 2] - cz,
            )
            nearest = min(nearest, max(abs(dx), max(abs(dy), abs(dz))))
    return nearest - 1


@helper
def _leave(cell: int, origin: float, direction: float, mask: int, extra: int) -> tuple[int, float]:
    """Return the last cell of an empty block along one axis, and when the ray leaves it."""
    if direction > 0:
        last = (cell | mask) + extra
        return last, (last + 1 - origin) / direction
    if direction < 0:
        last = (cell & ~mask) - extra
        return last, (last - origin) / direction
    return cell, inf


@helper
def _advance(cell: int, last: int, position: float) -> int:
    """Rounding may neither take the ray backwards nor past a face that it has not crossed."""
    return max(min(cell, last), min(max(cell, last), floor(position)))


@helper
def _gap(first: int, end: int, cell: int, direction: float) -> int:
    """Return the whole chunks between a cell and the stored ones, or _FAR if it is leaving."""
    below, above = first - 1 - (cell >> 5), (cell >> 5) - end
    if (below >= 0 and direction <= 0) or (above >= 0 and direction >= 0):
        return _FAR
    return max(0, max(below, above))


@helper
def first_cell(
    rows: Any, heads: Any, counters: Any, solid: Any, liquids: bool, o: Any, d: Any, limit: float,
    x: int, y: int, z: int, axis: int, t: float, again: bool,
) -> tuple[int, int, int, int, int, float]:  # fmt: skip
    """Follow a ray from a cell that it entered at `t`, or with `again` from the one after that.

    Each step leaves the largest block known to be empty: a cell, a brick, a chunk or many chunks.
    """
    idle, row, cx, cy, cz = 0, 0, _FAR, 0, 0
    while t <= limit and t < inf:
        if x >> 5 != cx or y >> 5 != cy or z >> 5 != cz:
            cx, cy, cz = x >> 5, y >> 5, z >> 5
            row = m.find_row(rows, heads, cx, cy, cz)
        mask, extra = 31, 0
        if row:
            entry = rows[row, m.brick_of(x, y, z)]
            value = m.cell_of(entry, x, y, z)
            if value and not again and (liquids or solid[value]):
                return value, x, y, z, axis, t
            mask = 7 if entry < VALUES and not again else 0
            again = False
        else:
            extra = _gap(counters[at.REACH], counters[at.REACH + 3], x, d[0])
            extra = max(extra, _gap(counters[at.REACH + 1], counters[at.REACH + 4], y, d[1]))
            extra = max(extra, _gap(counters[at.REACH + 2], counters[at.REACH + 5], z, d[2]))
            if extra >= _FAR >> 10:
                break
            idle += 1
            if idle > 16 + len(rows) // 4:  # the steps so far have paid for a look at every chunk
                idle, extra = 0, _clearance(rows, cx, cy, cz)
        last_x, tx = _leave(x, o[0], d[0], mask, extra << 5)
        last_y, ty = _leave(y, o[1], d[1], mask, extra << 5)
        last_z, tz = _leave(z, o[2], d[2], mask, extra << 5)
        axis = 1 if ty <= tx and ty <= tz else 0 if tx <= tz else 2
        t = max(t, min(tx, min(ty, tz)))
        if mask:
            x = _advance(x, last_x, o[0] + d[0] * t)
            y = _advance(y, last_y, o[1] + d[1] * t)
            z = _advance(z, last_z, o[2] + d[2] * t)
        if axis == 0:
            x = last_x + (1 if d[0] > 0 else -1)
        elif axis == 1:
            y = last_y + (1 if d[1] > 0 else -1)
        else:
            z = last_z + (1 if d[2] > 0 else -1)
    return 0, 0, 0, 0, 0, 0.0


@kernel
def raycast(
    rows: Any, heads: Any, counters: Any, solid: Any, liquids: bool, o: Any, d: Any, limit: float
) -> tuple[int, int, int, int, int, float]:
    """Return the value (0 for a miss), cell, axis entered (-1 for none) and distance."""
    x, y, z = floor(o[0]), floor(o[1]), floor(o[2])
    return first_cell(rows, heads, counters, solid, liquids, o, d, limit, x, y, z, -1, 0.0, False)


@helper
def _chunk_is_solid(rows: Any, row: int, solid: Any, span: Any) -> bool:
    """Return whether any solid cell of a chunk lies within `span` (lo, hi)."""
    cx, cy, cz = rows[row, at.KEY] << 5, rows[row, at.KEY + 1] << 5, rows[row, at.KEY + 2] << 5
    for z in range(max(span[2], cz), min(span[5], cz + 32)):
        for y in range(max(span[1], cy), min(span[4], cy + 32)):
            for x in range(max(span[0], cx), min(span[3], cx + 32)):
                if solid[m.cell_of(rows[row, m.brick_of(x, y, z)], x, y, z)]:
                    return True
    return False


@helper
def any_solid(rows: Any, heads: Any, solid: Any, span: Any) -> bool:
    cx, cy, cz = span[0] >> 5, span[1] >> 5, span[2] >> 5
    nx, ny, nz = (span[3] + 31 >> 5) - cx, (span[4] + 31 >> 5) - cy, (span[5] + 31 >> 5) - cz
    vast = float(nx) * ny * nz > len(rows)
    for n in range(len(rows) if vast else nx * ny * nz):
        row = (
            n
            if vast
            else m.find_row(rows, heads, cx + n % nx, cy + n // nx % ny, cz + n // nx // ny)
        )
        if rows[row, at.LIVE] and _chunk_is_solid(rows, row, solid, span):
            return True
    return False


@helper
def free_time(rows: Any, span: Any, d: Any) -> float:
    """Return a time for which a box surely stays clear of every chunk. `d` is its velocity."""
    soonest = inf
    for row in range(len(rows)):
        if rows[row, at.LIVE]:
            enter, leave = 0.0, inf
            for a in range(3):
                corner = rows[row, at.KEY + a] << 5
                low, high = corner - 3 - span[a + 3], corner + 35 - span[a]
                if d[a]:
                    enter = max(enter, min(low / d[a], high / d[a]))
                    leave = min(leave, max(low / d[a], high / d[a]))
                elif low > 0 or high < 0:
                    leave = -1.0
            if enter <= leave:
                soonest = min(soonest, enter)
    return soonest


@helper
def contact(face: float, plane: float, motion: float) -> float:
    """Return the motion that brings a face up to a plane and, once rounded, not past it."""
    free = plane - face
    if (face + free - plane) * motion > 0:
        free = np.nextafter(free, 0.0)
    return 0.0 if free * motion <= 0 else free if abs(free) < abs(motion) else motion


@kernel
def sweep_box(
    rows: Any, heads: Any, solid: Any, lo: Any, hi: Any, motion: Any, spans: Any, moves: Any
) -> tuple[float, float, float]:
    """Take the layers of cells that the leading faces enter, in order of time.

    `span` is the cells that the box overlaps. `d` is the motion of each axis that still moves.
    """
    span, layer, d, free = spans[0], spans[1], moves[0], moves[1]
    size = 0.0
    for a in range(3):
        span[a], span[a + 3] = floor(lo[a]), ceil(hi[a])
        d[a] = free[a] = motion[a]
        size = max(size, max(abs(lo[a]), abs(hi[a])))
    # A caller's own rounding may have sunk the box into a wall, which must go on blocking it.
    sunk = any_solid(rows, heads, solid, span)
    for a in range(3 if sunk else 0):
        slack = min(1e-5, (hi[a] - lo[a]) / 4)
        span[a], span[a + 3] = floor(lo[a] + slack), ceil(hi[a] - slack)
    steps = 0
    while True:
        t, axis, plane = inf, -1, 0
        for k in range(3):
            a = 1 if k == 0 else 0 if k == 1 else 2  # y first, so that a corner is a floor
            face, ahead = (hi[a], span[a + 3]) if d[a] > 0 else (lo[a], span[a])
            if (face + d[a] - ahead) * np.sign(d[a]) > 0 and (ahead - face) / d[a] < t:
                t, axis, plane = (ahead - face) / d[a], a, ahead
        if axis < 0:
            return free[0], free[1], free[2]
        t = min(max(t, 0.0), 1.0)
        for a in range(3):  # trailing faces leave late rather than early
            late = 1e-15 * (size + abs(d[a]))
            if d[a] > 0:
                span[a] = max(span[a], floor(lo[a] + d[a] * t - late))
            elif d[a] < 0:
                span[a + 3] = min(span[a + 3], ceil(hi[a] + d[a] * t + late))
            layer[a], layer[a + 3] = span[a], span[a + 3]
        forward = d[axis] > 0
        layer[axis] = plane if forward else plane - 1
        layer[axis + 3] = layer[axis] + 1
        if any_solid(rows, heads, solid, layer):
            free[axis] = contact(hi[axis] if forward else lo[axis], plane, d[axis])
            d[axis] = 0.0
            if forward:
                span[axis] = max(span[axis], floor(lo[axis] + free[axis]))
            else:
                span[axis + 3] = min(span[axis + 3], ceil(hi[axis] + free[axis]))
            continue
        span[axis + 3 * forward] += 1 if forward else -1
        steps += 1
        if steps > 64 + len(rows) // 4:  # the steps so far have paid for a look at every chunk
            steps = 0
            t = min(t + free_time(rows, span, d), 1.0)
            for a in range(3):
                if d[a] > 0:
                    span[a + 3] = max(span[a + 3], ceil(hi[a] + d[a] * t) - 1)
                elif d[a] < 0:
                    span[a] = min(span[a], floor(lo[a] + d[a] * t) + 1)
