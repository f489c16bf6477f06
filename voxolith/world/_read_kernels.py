"""Bricks to dense arrays, and the box around everything."""

from typing import Any

from tecs._jit import helper, kernel

from . import _layout as at
from . import _memory as m
from ._layout import VALUES

assert at.REVISION == 1


@helper
def _copy_brick(entry: int, box: Any, target: int, row_bytes: int, plane_bytes: int) -> None:
    """`target` is the address for the box's first cell."""
    x0, y0, z0, x1, y1, z1 = box
    whole = x1 - x0 == 8
    for x in range(1 if whole else x1 - x0):
        for z in range(z1 - z0):
            to = target + 2 * x + z * plane_bytes
            cells = entry + ((x0 + x & 7) << 1 | (y0 & 7) << 4 | (z0 + z & 7) << 7)
            if y1 - y0 < 8:
                for y in range(y1 - y0):
                    if whole and entry < VALUES:
                        m.fill_row(to + y * row_bytes, entry)
                    elif whole:
                        m.copy_row(to + y * row_bytes, cells + 16 * y)
                    else:
                        value = entry if entry < VALUES else m.load16(cells + 16 * y)
                        m.store16(to + y * row_bytes, value)
            # The usual cases have a fixed count, so that they unroll.
            elif whole and entry < VALUES:
                for y in range(8):
                    m.fill_row(to + y * row_bytes, entry)
            elif whole:
                for y in range(8):
                    m.copy_row(to + y * row_bytes, cells + 16 * y)
            elif entry < VALUES:
                for y in range(8):
                    m.store16(to + y * row_bytes, entry)
            else:
                for y in range(8):
                    m.store16(to + y * row_bytes, m.load16(cells + 16 * y))


@kernel
def read(rows: Any, heads: Any, counters: Any, lx: int, ly: int, lz: int, out: Any) -> bool:
    """Fill `out[z, y, x]` from the corner given. Return whether its bricks all hold one value.

    Safe beside an edit: if a brick was recycled meanwhile, it reads again.
    """
    hx, hy, hz = lx + out.shape[2], ly + out.shape[1], lz + out.shape[0]
    row_bytes = 2 * out.shape[2]
    plane_bytes = row_bytes * out.shape[1]
    table, corner, recycled = rows.ctypes.data, out.ctypes.data, counters.ctypes.data
    while True:
        before = m.load_shared(recycled + 8 * at.RECYCLED)
        any_bits, all_bits, row = 0, -1, 0
        for z in range(lz & ~7, hz, 8):
            for y in range(ly & ~7, hy, 8):
                for x in range(lx & ~7, hx, 8):
                    if x <= lx or not x & 31:
                        row = m.find_row(rows, heads, x >> 5, y >> 5, z >> 5)
                    entry = m.load_shared(table + 8 * (row * at.ROW + m.brick_of(x, y, z)))
                    any_bits |= entry
                    all_bits &= entry
                    x0, y0, z0 = max(x, lx), max(y, ly), max(z, lz)
                    box = x0, y0, z0, min(x + 8, hx), min(y + 8, hy), min(z + 8, hz)
                    offset = 2 * (x0 - lx) + (y0 - ly) * row_bytes + (z0 - lz) * plane_bytes
                    _copy_brick(entry, box, corner + offset, row_bytes, plane_bytes)
        if m.load_shared(recycled + 8 * at.RECYCLED) == before:
            return any_bits == all_bits and any_bits < VALUES


@helper
def _measure(rows: Any, row: int) -> None:
    xs = ys = zs = 0
    for brick in range(64):
        entry = rows[row, brick]
        x, y, z = (brick & 3) * 8, (brick >> 2 & 3) * 8, (brick >> 4) * 8
        if entry >= VALUES:
            for line in range(64):
                bits = m.row_occupancy(entry + 16 * line)
                if bits:
                    xs |= bits << x
                    ys |= 1 << y + (line & 7)
                    zs |= 1 << z + (line >> 3)
        elif entry:
            xs |= 255 << x
            ys |= 255 << y
            zs |= 255 << z
    rows[row, at.OCCUPIED], rows[row, at.OCCUPIED + 1], rows[row, at.OCCUPIED + 2] = xs, ys, zs


@kernel
def widen_to_all(rows: Any, box: Any) -> None:
    """Widen `box` (lo, hi) to hold every cell that is not air."""
    for row in range(len(rows)):
        if rows[row, at.LIVE]:
            if not rows[row, at.OCCUPIED]:
                _measure(rows, row)
            for axis in range(3):
                corner, layers = rows[row, at.KEY + axis] << 5, rows[row, at.OCCUPIED + axis]
                box[axis] = min(box[axis], corner + m.lowest_bit(layers))
                box[axis + 3] = max(box[axis + 3], corner + m.bit_length(layers))
