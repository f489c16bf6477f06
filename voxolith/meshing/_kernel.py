"""Meshes windows in which every cell is a plain cube."""

from typing import Any

from tecs.support.intrinsics import pointer, trailing_zeros
from tecs.support.jit import kernel

from ._greedy import list_solid_groups, mesh_direction, pitch_of, tables_at
from ._rows import int64
from ._scan import fetch, keep_rows, mark_range, scan, sort_media
from ._windows import BURIED, CLEAR, ENDS, LAYOUT, OPAQUE, RECORD, SIZE, SOLID


@kernel
def mesh_windows(
    records: int,
    windows: int,
    occlusion: int,
    media: int,
    low: int,
    high: int,
    memory: int,
    rows: Any,
    heads: Any,
    counters: Any,
) -> None:
    """Mesh the windows whose records are at this address.

    `media` is the address of a table in which all see-through values lie from `low` to `high`.
    `memory` is the address of the tables, after which the quads are written. The rest are the
    world's tables. Each chunk is meshed as soon as it is read, while it is in the cache.
    """
    t, first = tables_at(memory, records)
    out = first
    for index in range(windows):
        window = pointer(records + 8 * RECORD * index)
        layout, pitch = window[LAYOUT], pitch_of(window)
        slabs = window[SIZE + 2]
        buried = window[BURIED] = not fetch(window, rows, heads, counters)
        solid = window[SOLID] = 0 if buried else scan(t, window, pitch)
        marked = clear = 0
        if solid and low <= high:
            marked = mark_range(t, layout, (slabs + 4) * pitch, low, high)
        if solid:
            list_solid_groups(t, window, marked == 0)
        if marked:
            clear = sort_media(t, layout, pitch, (slabs + 2) * pitch, media)
        # A bit for each opaque and blended direction. LLVM would unroll a loop that counts them,
        # and take twice as long to compile.
        turns = 0xFFF if clear else 0x3F if solid else 0
        window[ENDS] = out - first
        while turns:
            turn = trailing_zeros(turns)
            turns &= turns - 1
            face, own, shaded = (turn, OPAQUE, occlusion) if turn < 6 else (turn - 6, CLEAR, 0)
            out = mesh_direction(t, window, face, own, int64(OPAQUE), shaded, out)
            if turn < 6:
                window[ENDS] = out - first
        window[ENDS + 1] = window[ENDS + 2] = out - first
        if solid:
            keep_rows(t, window)
