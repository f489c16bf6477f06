"""The last step of meshing one direction: a packed quad for each bit of QUADS."""

from typing import Any

import numpy as np

from tecs.support.intrinsics import LANES, leading_zeros, pointer, trailing_zeros
from tecs.support.jit import helper

from ._occlusion import BY_OPAQUE_CELLS, BY_OPEN_LANES
from ._quads import FACE_BIT, HEIGHT_BIT, OCCLUSION_BIT, VALUE_BIT, WIDTH_BIT, X_BIT, Y_BIT, Z_BIT
from ._rows import address_of, cell_at, in_register, int64, lanes_without, rotate_left, rotate_right
from ._windows import (
    BYTES,
    CHUNK_PITCH,
    CHUNK_ROWS,
    FULL_PITCH,
    JOINED,
    OPAQUE,
    PLACE,
    QUADS,
    ROWS,
    SIDE,
    SOURCE,
    STACKED,
)

# Small tables, in one array so that one register reaches them all. By a cell of a row: its bit,
# from cell -1 to cell SIDE; its bit and those of the two beside it; and its share of a quad whose
# run ends there. By the zeros above a run's first cell: the rest of that quad's x and width. By the
# opaque cells in front of a face: its packed occlusion.
_BIT, _WITH_NEIGHBORS, _RUN_END, _RUN_START, _OCCLUSION = 1, *range(SIDE + 2, 5 * SIDE, SIDE)
_LOOK_UP = np.array(
    [
        word % 2**64
        for word in (
            *(1 << x >> 1 for x in range(SIDE + 2)),
            *(7 << x >> 1 for x in range(SIDE)),
            *(x << WIDTH_BIT for x in range(SIDE)),
            *((x << X_BIT) - (x << WIDTH_BIT) for x in reversed(range(SIDE))),
            *(levels << 32 + OCCLUSION_BIT for levels in BY_OPAQUE_CELLS.tolist()),
        )
    ],
    np.uint64,
).view(np.int64)


@helper
def _corners(look_up: Any, row: Any, x: int, face: int, across: int, steps: Any, rim: int) -> int:
    """Return the occlusion of one face, as it is packed in a quad."""
    ahead, step_u, step_v = steps
    if across:
        front = look_up[_BIT + 1 - 2 * face + x]
        rows = address_of(row, OPAQUE - 1)
        near = lanes_without(rows - 8 * step_u, front)
        near |= lanes_without(rows, front) << LANES
        near |= lanes_without(rows + 8 * step_u, front) << 2 * LANES
        return int64(BY_OPEN_LANES[np.uint64(near)]) << (32 + OCCLUSION_BIT)
    if rim:  # No face is at either end of a row.
        near = (row[OPAQUE + ahead + step_v] >> x - 1 & 7) * 8 + (row[OPAQUE + ahead] >> x - 1 & 7)
        return look_up[_OCCLUSION + near * 8 + (row[OPAQUE + ahead - step_v] >> x - 1 & 7)]
    three = look_up[_WITH_NEIGHBORS + x]
    near = rotate_left(row[OPAQUE + ahead - step_v] & three, 1)
    near |= rotate_left(row[OPAQUE + ahead] & three, 4)
    near |= rotate_left(row[OPAQUE + ahead + step_v] & three, 7)
    return look_up[_OCCLUSION + rotate_right(near, x)]


@helper
def _sweep(t: Any, rows: int, face: int, across: int, steps: Any, look: Any, out: int) -> int:
    """Write the quads from `t[out]` on, and return where they end.

    Each sweep takes one quad from every row that has any left. Finishing a row at a time would
    cost a mispredicted branch a row.
    """
    _, step_u, step_v = steps
    layout, shaded, rim = look
    look_up = pointer(in_register(int64(_LOOK_UP.ctypes.data)))
    listed = pointer(address_of(t, ROWS))
    tag = face << (32 + FACE_BIT)
    # A quad is found at its last cell. Each step back moves its corner and adds to its size.
    taller = (1 << HEIGHT_BIT) - (1 << (Y_BIT if step_v == 1 else Z_BIT))
    while rows:
        quads = pointer(address_of(t, out))
        i = left = 0
        while i != rows:
            address = listed[left] = listed[i]
            row = pointer(address)
            bits = row[QUADS]
            x = trailing_zeros(bits)
            rest = row[QUADS] = bits & (bits - 1)
            bit = bits ^ rest
            left += rest != 0
            quad = row[PLACE] + tag + (cell_at(layout, row[SOURCE], x) << (32 + VALUE_BIT))
            if shaded:
                quad += _corners(look_up, row, x, face, across, steps, rim)
            if across:
                quad += x << X_BIT
                back = row
                while back[JOINED] & bit:
                    back = pointer(address_of(back, -step_u))
                    quad += (1 << WIDTH_BIT) - (1 << Z_BIT)
            else:
                above = leading_zeros(~row[JOINED] & (bits ^ (bits - 1)))
                quad += look_up[_RUN_END + x] + look_up[_RUN_START + above]
            while row[STACKED] & bit:
                row = pointer(address_of(row, -step_v))
                quad += taller
            quads[i] = quad
            i += 1
        out += rows
        rows = left
    return out


@helper
def _sweep_axis(t: Any, rows: int, face: int, across: int, steps: Any, look: Any, out: int) -> int:
    """Like `_sweep`, with a loop of constants for each axis. `steps` is (ahead, pitch)."""
    (ahead, pitch), no, one = steps, int64(0), int64(1)
    if across:
        return _sweep(t, rows, face, one, (no, pitch, one), look, out)
    if face < 4:
        return _sweep(t, rows, face, no, (ahead, no, pitch), look, out)
    return _sweep(t, rows, face, no, (ahead, no, one), look, out)


@helper
def emit_quads(t: Any, rows: int, face: int, across: int, steps: Any, look: Any, out: int) -> int:
    """Like `_sweep`. Shaded chunks, and the full windows of an array, get loops of their own."""
    layout, shaded, pitch = look
    no, one = int64(0), int64(1)
    if shaded and layout == CHUNK_ROWS:
        chunk = int64(CHUNK_ROWS), one, one
        return _sweep_axis(t, rows, face, across, (steps[0], int64(CHUNK_PITCH)), chunk, out)
    if shaded and layout == BYTES and pitch == FULL_PITCH:
        full = int64(BYTES), one, no
        return _sweep_axis(t, rows, face, across, (steps[0], int64(FULL_PITCH)), full, out)
    return _sweep(t, rows, face, across, steps, (layout, shaded, no), out)
