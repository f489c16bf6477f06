"""Bricks to dense arrays, and the box around everything."""

from typing import Any

import numpy as np

from tecs.support.intrinsics import (
    bit_length,
    least,
    load16,
    load_shared,
    most,
    pointer,
    store16,
    trailing_zeros,
)
from tecs.support.jit import helper, kernel

from . import _layout as at
from . import _memory as m
from ._layout import CHUNK, VALUES

_RIMMED = CHUNK + 2
_ROW_BYTES, _PLANE_BYTES = 2 * _RIMMED, 2 * _RIMMED**2


@helper
def _copy_brick(entry: int, box: Any, target: int, row_bytes: int, plane_bytes: int) -> None:
    """`target` is the address for the box's first cell.

    Loops run to an address, not to a count, which stops LLVM from making many versions of each.
    """
    x0, y0, z0, x1, y1, z1 = box
    source, step = entry + ((x0 & 7) << 1 | (y0 & 7) << 4 | (z0 & 7) << 7), 16
    if entry < VALUES:
        source, step = m.stack_row(entry), 0
    whole, end = x1 - x0 == 8, target + (2 if x1 - x0 == 8 else 2 * (x1 - x0))
    while target != end:
        plane, cells = target, source
        while plane != target + (z1 - z0) * plane_bytes:
            if y1 - y0 < 8:
                to, row = plane, cells
                while to != plane + (y1 - y0) * row_bytes:
                    if whole:
                        m.copy_row(to, row)
                    else:
                        store16(to, load16(row))
                    to, row = to + row_bytes, row + step
            elif whole:
                for y in range(8):
                    m.copy_row(plane + y * row_bytes, cells + y * step)
            else:
                for y in range(8):
                    store16(plane + y * row_bytes, load16(cells + y * step))
            plane, cells = plane + plane_bytes, cells + 8 * step
        target, source = target + 2, source + 2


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
        before = load_shared(recycled + 8 * at.RECYCLED)
        any_bits, all_bits, row = 0, -1, 0
        x, y, z = lx, ly, lz
        while z < hz:
            if x == lx or not x & 31:
                row = m.find_row(rows, heads, x >> 5, y >> 5, z >> 5)
            entry = load_shared(table + 8 * (row * at.ROW + m.brick_of(x, y, z)))
            any_bits |= entry
            all_bits &= entry
            x1, y1, z1 = (
                least((x | 7) + 1, hx),
                least((y | 7) + 1, hy),
                least((z | 7) + 1, hz),
            )
            offset = 2 * (x - lx) + (y - ly) * row_bytes + (z - lz) * plane_bytes
            _copy_brick(entry, (x, y, z, x1, y1, z1), corner + offset, row_bytes, plane_bytes)
            if x1 < hx:
                x = x1
            elif y1 < hy:
                x, y = lx, y1
            else:
                x, y, z = lx, ly, z1
        if load_shared(recycled + 8 * at.RECYCLED) == before:
            return any_bits == all_bits and any_bits < VALUES


@helper
def _plane_of(entry: int, z: int, spare: int) -> tuple[int, int]:
    """Return the address of a brick's plane, and the step to the next.

    For a brick of one value, that is the plane at `spare`, which it fills.
    """
    if entry < VALUES:
        m.fill_block(spare, entry)
        m.fill_block(spare + m.BLOCK_BYTES, entry)
        return spare, 0
    return entry + 128 * (z & 7), 128


@helper
def _copy_line(planes: Any, row: int, target: int) -> None:
    west, a, b, c, d, east = planes
    store16(target, load16(west + row + 14))
    m.copy_two_rows(target + 2, a + row, b + row)
    m.copy_two_rows(target + 34, c + row, d + row)
    store16(target + 66, load16(east + row))


@helper
def _copy_bricks(entries: Any, y: int, z: int, y1: int, z1: int, target: int) -> None:
    """Copy from six bricks that lie along x: whole rows of the middle four, and a rim.

    Each plane gives all eight of its rows, or one.
    """
    spare = m.stack_brick(0)
    west, west_step = _plane_of(entries[0], z, spare)
    a, a_step = _plane_of(entries[1], z, spare + 1 * 128)
    b, b_step = _plane_of(entries[2], z, spare + 2 * 128)
    c, c_step = _plane_of(entries[3], z, spare + 3 * 128)
    d, d_step = _plane_of(entries[4], z, spare + 4 * 128)
    east, east_step = _plane_of(entries[5], z, spare + 5 * 128)
    end = target + (z1 - z) * _PLANE_BYTES
    while target != end:
        planes = west, a, b, c, d, east
        if y1 - y == 8:
            for line in range(8):
                _copy_line(planes, 16 * line, target + line * _ROW_BYTES)
        else:
            _copy_line(planes, 16 * (y & 7), target)
        west, east = west + west_step, east + east_step
        a, b, c, d = a + a_step, b + b_step, c + c_step, d + d_step
        target += _PLANE_BYTES


@helper
def _fill_lines(value: int, lines: int, planes: int, target: int) -> None:
    """Fill eight whole rows of each plane, or one."""
    end = target + planes * _PLANE_BYTES
    while target != end:
        m.fill_block(target, value)
        if lines == 8:
            for block in range(1, 8 * _ROW_BYTES // m.BLOCK_BYTES):
                m.fill_block(target + block * m.BLOCK_BYTES, value)
        m.fill_block(target + lines * _ROW_BYTES - m.BLOCK_BYTES, value)
        target += _PLANE_BYTES


@helper
def _read_chunk(rows: Any, heads: Any, kx: int, ky: int, kz: int, corner: int) -> bool:
    """Like `read`, for a chunk and its rim, whose rows are copied from end to end."""
    ly, lz, table = ky * CHUNK - 1, kz * CHUNK - 1, rows.ctypes.data
    any_bits, all_bits = 0, -1
    y, z = ly, lz
    while z < lz + _RIMMED:
        y1, z1 = least((y | 7) + 1, ly + _RIMMED), least((z | 7) + 1, lz + _RIMMED)
        first = table + 8 * m.brick_of(0, y, z)
        west = first + 8 * at.ROW * m.find_row(rows, heads, kx - 1, y >> 5, z >> 5)
        own = first + 8 * at.ROW * m.find_row(rows, heads, kx, y >> 5, z >> 5)
        east = first + 8 * at.ROW * m.find_row(rows, heads, kx + 1, y >> 5, z >> 5)
        entries = (
            load_shared(west + 24),
            load_shared(own),
            load_shared(own + 8),
            load_shared(own + 16),
            load_shared(own + 24),
            load_shared(east),
        )
        some, every = 0, -1
        for i in range(6):
            some |= entries[i]
            every &= entries[i]
        any_bits, all_bits = any_bits | some, all_bits & every
        target = corner + (y - ly) * _ROW_BYTES + (z - lz) * _PLANE_BYTES
        if some == every and some < VALUES:
            _fill_lines(some, y1 - y, z1 - z, target)
        else:
            _copy_bricks(entries, y, z, y1, z1, target)
        y, z = (y1, z) if y1 < ly + _RIMMED else (ly, z1)
    return any_bits == all_bits and any_bits < VALUES


@helper
def gather_chunk(rows: Any, heads: Any, counters: Any, key: Any, cube: int) -> bool:
    """Copy a chunk and its rim to this address, and say if they may have more than one value."""
    recycled = counters.ctypes.data + 8 * at.RECYCLED
    while True:
        before = load_shared(recycled)
        is_uniform = _read_chunk(rows, heads, key[0], key[1], key[2], cube)
        if load_shared(recycled) == before:  # or else a brick was reused, and it is read again
            return not is_uniform


@kernel
def gather(rows: Any, heads: Any, counters: Any, keys: Any, cubes: Any, mixed: Any) -> None:
    """Fill the first cubes with the chunks that may have faces, and flag those in `mixed`."""
    cube: Any = np.int64(cubes.ctypes.data)
    for i in range(len(keys)):
        mixed[i] = gather_chunk(rows, heads, counters, pointer(keys.ctypes.data + 24 * i), cube)
        cube += _RIMMED * _PLANE_BYTES if mixed[i] else 0


@kernel
def get_cells(rows: Any, heads: Any, cells: Any, values: Any) -> None:
    for i in range(len(cells)):
        x, y, z = cells[i, 0], cells[i, 1], cells[i, 2]
        row = m.find_row(rows, heads, x >> 5, y >> 5, z >> 5)
        values[i] = m.cell_of(rows[row, m.brick_of(x, y, z)], x, y, z)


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
                box[axis] = least(box[axis], corner + trailing_zeros(layers))
                box[axis + 3] = most(box[axis + 3], corner + bit_length(layers))
