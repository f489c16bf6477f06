"""Rays and moving boxes against the boxes of blocks. A world without blocks never loads these."""

from math import ceil, floor, inf
from typing import Any

from tecs.support.jit import helper, kernel

from . import _layout as at
from . import _memory as m
from ._block_kernels import form_at, height_at
from ._query_kernels import contact, first_cell, free_time

_SLACK = 1e-5  # how far a box may have sunk into a face that goes on blocking it


@helper
def _axis(rank: int) -> int:
    """Of faces that are reached together, y comes first, so that a corner is a floor."""
    return 1 if rank == 0 else 0 if rank == 1 else 2


@helper
def _ray_enters(cell: Any, lo: Any, hi: Any, o: Any, d: Any) -> tuple[float, int]:
    """Return when a ray enters a box in a cell, or inf, and the axis: -1 if it starts inside."""
    enter, leave, axis, inside = -inf, inf, -1, True
    for rank in range(3):
        a = _axis(rank)
        low, high = cell[a] + lo[a] - o[a], cell[a] + hi[a] - o[a]
        between = low <= 0 < high
        inside = inside and between
        if d[a]:
            near, far = min(low / d[a], high / d[a]), max(low / d[a], high / d[a])
            leave = min(leave, far)
            if near > enter:
                enter, axis = near, a
        elif not between:
            leave = -inf
    if inside:
        return 0.0, -1
    return (enter + 0.0 if 0 <= enter < leave else inf), axis


@kernel
def raycast_shapes(
    rows: Any,
    heads: Any,
    counters: Any,
    shapes: Any,
    liquids: Any,
    block: Any,
    wet: bool,
    soft: bool,
    o: Any,
    d: Any,
    limit: float,
) -> tuple[int, int, int, int, int, float]:
    """Like `raycast`. It hits liquids if `wet`, and blocks that are not solid if `soft`."""
    x, y, z = floor(o[0]), floor(o[1]), floor(o[2])
    t, axis, again = 0.0, -1, False
    while True:
        value, x, y, z, axis, t = first_cell(
            rows, heads, counters, shapes.solid, True, o, d, limit, x, y, z, axis, t, again
        )
        if not value:
            return 0, 0, 0, 0, 0, 0.0
        again = True
        first = end = 0
        if shapes.solid[value] or (soft if block[value] else wet):
            form = form_at(rows, heads, shapes, value, x, y, z)
            if form == 1:  # the plain cube
                return value, x, y, z, axis, t
            first, end = shapes.box_start[form], shapes.box_start[form + 1]
        height = height_at(rows, heads, liquids, value, x, y, z) if wet else 0.0
        nearest, face = inf, -1
        for i in range(first, end + (height > 0)):
            lo, hi = (0.0, 0.0, 0.0), (1.0, height, 1.0)
            if i < end:
                box = shapes.boxes
                lo, hi = (box[i, 0], box[i, 1], box[i, 2]), (box[i, 3], box[i, 4], box[i, 5])
            when, entered = _ray_enters((x, y, z), lo, hi, o, d)
            if when < nearest or (when == nearest and entered < 0):
                nearest, face = when, entered
        if nearest <= limit and nearest < inf:
            return value, x, y, z, face, nearest


@helper
def _chunk_count(rows: Any, span: Any) -> tuple[int, bool]:
    """Return how many chunks to visit for a span of cells, and whether that is every row."""
    count = 1.0
    for a in range(3):
        count *= (span[a + 3] + 31 >> 5) - (span[a] >> 5)
    vast = count > len(rows)
    return (len(rows) if vast else int(count)), vast


@helper
def _chunk_part(
    rows: Any, heads: Any, span: Any, n: int, vast: bool
) -> tuple[int, int, int, int, int, int, int]:
    """Return the row of a span's `n`th chunk, and the span's cells (lo, hi) within it."""
    row = n
    if not vast:
        cx, cy, cz = span[0] >> 5, span[1] >> 5, span[2] >> 5
        nx, ny = (span[3] + 31 >> 5) - cx, (span[4] + 31 >> 5) - cy
        row = m.find_row(rows, heads, cx + n % nx, cy + n // nx % ny, cz + n // nx // ny)
    if not rows[row, at.LIVE]:
        return row, 0, 0, 0, 0, 0, 0
    x, y, z = rows[row, at.KEY] << 5, rows[row, at.KEY + 1] << 5, rows[row, at.KEY + 2] << 5
    x0, y0, z0 = max(span[0], x), max(span[1], y), max(span[2], z)
    return row, x0, y0, z0, min(span[3], x + 32), min(span[4], y + 32), min(span[5], z + 32)


@helper
def any_box(rows: Any, heads: Any, shapes: Any, lo: Any, hi: Any) -> bool:
    """Return whether a box of a solid cell overlaps the box from `lo` to `hi`."""
    span = floor(lo[0]), floor(lo[1]), floor(lo[2]), ceil(hi[0]), ceil(hi[1]), ceil(hi[2])
    count, vast = _chunk_count(rows, span)
    for n in range(count):
        row, x0, y0, z0, x1, y1, z1 = _chunk_part(rows, heads, span, n, vast)
        for z in range(z0, z1):
            for y in range(y0, y1):
                for x in range(x0, x1):
                    value = m.cell_of(rows[row, m.brick_of(x, y, z)], x, y, z)
                    if not shapes.solid[value]:
                        continue
                    form, b = form_at(rows, heads, shapes, value, x, y, z), shapes.boxes
                    for i in range(shapes.box_start[form], shapes.box_start[form + 1]):
                        if (
                            (x + b[i, 0] < hi[0]) & (lo[0] < x + b[i, 3])
                            & (y + b[i, 1] < hi[1]) & (lo[1] < y + b[i, 4])
                            & (z + b[i, 2] < hi[2]) & (lo[2] < z + b[i, 5])
                        ):  # fmt: skip
                            return True
    return False


@helper
def _box_enters(
    cell: Any, boxes: Any, i: int, lo: Any, hi: Any, moves: Any, slack: float
) -> tuple[float, int, float]:
    """Return when a moving box strikes another, the rank of the axis, and the plane of the face.

    The time is -inf if it never does, or if they overlap from the start.
    """
    enter, leave, struck, plane = -inf, inf, 0, 0.0
    for rank in range(3):
        a = _axis(rank)
        low, high, d = cell[a] + boxes[i, a], cell[a] + boxes[i, a + 3], moves[0, a]
        if d:
            face, near, back, far = (
                (hi[a], low, lo[a], high) if d > 0 else (lo[a], high, hi[a], low)
            )
            sign = 1.0 if d > 0 else -1.0
            leave = min(leave, (far - back - sign * slack) / d)
            if (near - face) * sign >= -slack:
                when = max((near - face) / d, 0.0) if (face + d - near) * sign > 0 else inf
                if when >= enter:
                    enter, struck, plane = when, rank, near
        elif hi[a] + moves[1, a] - slack <= low or high <= lo[a] + moves[1, a] + slack:
            return -inf, 0, 0.0
    # A corner that is only grazed stops it too, or rounding could let it in.
    return (enter if enter <= leave and leave > 0 else -inf), struck, plane


@helper
def _first_strike(
    rows: Any,
    heads: Any,
    shapes: Any,
    span: Any,
    lo: Any,
    hi: Any,
    moves: Any,
    slack: float,
    since: float,
) -> tuple[float, int, float]:
    """Like `_box_enters`, for the first box in a span of cells. The time is inf for none."""
    soonest, struck, plane = inf, 0, 0.0
    count, vast = _chunk_count(rows, span)
    for n in range(count):
        row, x0, y0, z0, x1, y1, z1 = _chunk_part(rows, heads, span, n, vast)
        for z in range(z0, z1):
            for y in range(y0, y1):
                for x in range(x0, x1):
                    value = m.cell_of(rows[row, m.brick_of(x, y, z)], x, y, z)
                    if not shapes.solid[value]:
                        continue
                    form = form_at(rows, heads, shapes, value, x, y, z)
                    for i in range(shapes.box_start[form], shapes.box_start[form + 1]):
                        t, rank, face = _box_enters(
                            (x, y, z), shapes.boxes, i, lo, hi, moves, slack
                        )
                        # Faces that the box has sunk into are all struck at 0, and stop it alike.
                        if t >= since and (t < soonest or (t == soonest and rank < struck)):
                            soonest, struck, plane = t, rank, face
    return soonest, struck, plane


@kernel
def sweep_shapes(
    rows: Any, heads: Any, shapes: Any, lo: Any, hi: Any, motion: Any, spans: Any, moves: Any
) -> tuple[float, float, float]:
    """Like `sweep_box`. It looks at the cells along the way, a few at a time.

    `d` is the motion of each axis that still moves, and `free` what each will have made.
    """
    span, d, free = spans[0], moves[0], moves[1]
    thinnest = inf
    for a in range(3):
        d[a] = free[a] = motion[a]
        thinnest = min(thinnest, hi[a] - lo[a])
    # A caller's own rounding may have sunk the box into a wall, which must go on blocking it.
    slack = min(_SLACK, thinnest / 4) if any_box(rows, heads, shapes, lo, hi) else 0.0
    start = since = 0.0
    steps = 0
    while True:
        fastest = max(abs(d[0]), max(abs(d[1]), abs(d[2])))
        if fastest == 0:
            break
        end = min(start + max(2.0, thinnest) / fastest, 1.0)
        for a in range(3):
            early, late = (d[a] * start, d[a] * end) if d[a] else (free[a], free[a])
            margin = _SLACK if d[a] else 0.0
            span[a] = floor(lo[a] + min(early, late) - margin)
            span[a + 3] = ceil(hi[a] + max(early, late) + margin)
        t, rank, plane = _first_strike(rows, heads, shapes, span, lo, hi, moves, slack, since)
        if t <= end or (end == 1 and t < inf):
            a = _axis(rank)
            free[a] = contact(hi[a] if d[a] > 0 else lo[a], plane, d[a])
            d[a] = 0.0
            start, since = min(t, 1.0), t
        elif end == 1:
            break
        else:
            start, steps = end, steps + 1
            if steps > 16 + len(rows) // 4:  # the steps so far have paid for a look at every chunk
                start, steps = min(start + free_time(rows, span, d), 1.0), 0
    return free[0], free[1], free[2]
