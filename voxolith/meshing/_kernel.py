"""Meshes windows in which every cell is a plain cube."""

from typing import Any

import numpy as np

from tecs.support.intrinsics import pointer
from tecs.support.jit import kernel

from ._greedy import mesh_direction, pitch_of
from ._scan import mark_range, scan, sort_media
from ._windows import CLEAR, ENDS, LAYOUT, OPAQUE, OUTPUT, RECORD, SIZE, SOLID


@kernel
def mesh_windows(
    records: int, windows: int, occlusion: int, media: int, low: int, high: int, memory: int
) -> None:
    """Mesh the windows whose records are at this address.

    `media` is the address of a table in which all see-through values lie from `low` to `high`.
    `memory` is the address of the tables, after which the quads are written.
    """
    t = pointer(memory)
    out: Any = np.int64(OUTPUT)
    for index in range(windows):
        window = pointer(records + 8 * RECORD * index)
        layout, pitch = window[LAYOUT], pitch_of(window)
        slabs = window[SIZE + 2]
        solid = window[SOLID] = scan(t, window, pitch)
        clear = 0
        if solid and low <= high and mark_range(t, layout, (slabs + 4) * pitch, low, high):
            clear = sort_media(t, layout, pitch, (slabs + 2) * pitch, media)
        for blended in range(2):
            own, shaded = (CLEAR, 0) if blended else (OPAQUE, occlusion)
            for face in range(6 if solid and (clear or not blended) else 0):
                out = mesh_direction(t, window, face, own, np.int64(OPAQUE), shaded, out)
            window[ENDS + blended] = out - OUTPUT
