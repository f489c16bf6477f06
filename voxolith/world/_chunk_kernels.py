"""Whole chunks: cells to a record, and which chunks hold one value."""

from typing import Any

import numpy as np

from tecs.support.intrinsics import load16, store16
from tecs.support.jit import kernel

from . import _memory as m
from ._layout import BRICK_BYTES, CHUNK, RECORD_HEADER, VALUES

_ROW_BYTES, _PLANE_BYTES = 2 * CHUNK, 2 * CHUNK**2


@kernel
def write_record(cells: int, out: Any) -> tuple[int, int]:
    """Pack the chunk at an address, x fastest. Return the record's length and highest value."""
    header: Any = np.int64(out.ctypes.data)
    count = highest = 0
    for brick in range(64):
        source = cells + 16 * (brick & 3) + 8 * _ROW_BYTES * (brick >> 2 & 3)
        source += 8 * _PLANE_BYTES * (brick >> 4)
        target = header + RECORD_HEADER + BRICK_BYTES * count
        for row in range(64):
            m.copy_row(
                target + 16 * row, source + _ROW_BYTES * (row & 7) + _PLANE_BYTES * (row >> 3)
            )
        first, differs = load16(target), 0
        for offset in range(0, BRICK_BYTES, m.BLOCK_BYTES):
            differs |= m.block_is_not(target + offset, first)
            if m.block_exceeds(target + offset, highest):
                for cell in range(offset, offset + m.BLOCK_BYTES, 2):
                    highest = max(highest, load16(target + cell))
        store16(header + 4 * brick, count if differs else first)
        store16(header + 4 * brick + 2, 1 if differs else 0)  # codes of bricks count from VALUES
        count += differs != 0
    return RECORD_HEADER + BRICK_BYTES * count, highest


@kernel
def find_uniform(rows: Any, heads: Any, keys: Any, values: Any) -> None:
    """Write the value of each chunk that holds one, and leave the others' alone."""
    for i in range(len(keys)):
        row = m.find_row(rows, heads, keys[i, 0], keys[i, 1], keys[i, 2])
        first, brick = rows[row, 0], 1
        while brick < 64 and rows[row, brick] == first:
            brick += 1
        if brick == 64 and first < VALUES:
            values[i] = first
