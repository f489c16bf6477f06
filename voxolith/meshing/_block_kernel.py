"""Meshes windows that may hold cut-out cubes, shaped blocks and liquids.

Cubes are merged as in any window. Only the cells of shapes, and those of liquids that have a
surface, are visited one by one.
"""

from typing import Any

import numpy as np

from tecs.support.intrinsics import load16, pointer, trailing_zeros
from tecs.support.jit import helper, kernel

from ._block_faces import EVERY_CORNER, TOP, as_byte, put_face, put_liquid, put_shape
from ._faces import LIQUID_BIT
from ._greedy import list_solid_groups, mesh_direction, pitch_of, tables_at
from ._neighbors import read_near, value_at
from ._quads import VALUE_BIT, X_BIT
from ._rows import cell_at, int64
from ._scan import fetch, keep_rows, mark_range, scan, sort_media
from ._windows import (
    ADDRESS,
    BURIED,
    CLEAR,
    COVERS,
    CUTOUT,
    ENDS,
    FACE_COUNTS,
    HIGH,
    INSIDE,
    IS_CLEAR,
    IS_CUTOUT,
    IS_SHAPED,
    IS_WET,
    LAYOUT,
    LEVEL,
    LOW,
    NOTHING,
    OPAQUE,
    PLACE,
    RECORD,
    SAME_X,
    SAME_Y,
    SAME_Z,
    SHAPED,
    SIZE,
    SOLID,
    SOURCE,
    TABLE,
    WET,
)

# The cells that are merged, in the order of a mesh's streams; the trait that each needs; and
# which of their faces merge.
_MERGED = np.array([OPAQUE, CLEAR, CUTOUT, LEVEL], np.int64)
_NEEDS = np.array([0, IS_CLEAR, IS_CUTOUT, IS_WET], np.int64)
_FIRST_FACES = np.array([0, 0, 0, TOP], np.int64)
_LAST_FACES = np.array([5, 5, 5, TOP], np.int64)
_SIDES = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)], np.int64)


@helper
def _classify(t: Any, layout: int, end: int, traits: Any) -> int:
    """Sort the cells that are marked CLEAR by their traits, a run of equal ones at a time.

    Return all the traits that were found.
    """
    found = 0
    for r in range(end):
        unknown = t[CLEAR + r]
        clear = cutout = shaped = wet = 0
        while unknown:
            x = trailing_zeros(unknown)
            alike = (unknown & t[SAME_X + r]) | 1 << x
            run = alike & ~(alike + (1 << x))
            unknown &= ~run
            own = int64(traits[cell_at(layout, t[SOURCE + r], x)])
            found |= own
            clear |= run if own & IS_CLEAR else 0
            cutout |= run if own & IS_CUTOUT else 0
            shaped |= run if own & IS_SHAPED else 0
            wet |= run if own & IS_WET else 0
        t[OPAQUE + r] &= ~(cutout | shaped | wet)
        t[CLEAR + r] = clear
        t[CUTOUT + r] = cutout
        t[SHAPED + r] = shaped
        t[WET + r] = wet
        t[LEVEL + r] = t[NOTHING + r] = 0
    return found


@helper
def _cover(t: Any, window: Any, shapes: Any, faces: Any, looks: Any) -> None:
    """Fill COVERS with the opaque cubes, and the shapes that fill a side of their cell."""
    pitch = pitch_of(window)
    end = (window[SIZE + 2] + 4) * pitch
    for side in range(6):
        for r in range(end):
            t[COVERS + side * TABLE + r] = t[OPAQUE + r]
    for r in range(end):
        cells = t[SHAPED + r]
        while cells:
            x = trailing_zeros(cells)
            cells &= cells - 1
            value = cell_at(window[LAYOUT], t[SOURCE + r], x)
            sides = int64(faces.full_sides[shapes.form[value]])
            while sides:
                side = trailing_zeros(sides)
                sides &= sides - 1
                hides = looks.opaque[value]
                if looks.medium[value]:
                    y, z = r % pitch + _SIDES[side, 1], r // pitch - 2 + _SIDES[side, 2]
                    other = value_at(window, x + _SIDES[side, 0], y, z)
                    hides = looks.medium[other] == looks.medium[value]
                if hides:
                    t[COVERS + side * TABLE + r] |= 1 << x


@helper
def _submerged(t: Any, r: int, pitch: int) -> int:
    """Return cells of a row that lie under their equal, and touch only that and opaque cubes."""
    wet, opaque = t[WET + r], t[OPAQUE + r]
    like_west = wet << 1 & t[SAME_X + r]
    cells = wet & t[WET + r + 1] & t[SAME_Y + r + 1]
    cells &= like_west | opaque << 1
    cells &= (like_west | opaque) >> 1 & 0x7FFF_FFFF_FFFF_FFFF
    cells &= (t[WET + r - 1] & t[SAME_Y + r]) | t[OPAQUE + r - 1]
    cells &= (t[WET + r - pitch] & t[SAME_Z + r]) | t[OPAQUE + r - pitch]
    return cells & ((t[WET + r + pitch] & t[SAME_Z + r + pitch]) | t[OPAQUE + r + pitch])


@helper
def _visit_cells(t: Any, window: Any, blocks: Any, shaded: int, out: Any) -> None:
    """Write the faces of the tile's shapes and liquids, but for the tops that it marks LEVEL."""
    shapes, liquids, faces, looks = blocks
    pitch = pitch_of(window)
    for z in range(window[LOW + 2], window[HIGH + 2]):
        for y in range(window[LOW + 1], window[HIGH + 1]):
            r = (z + 2) * pitch + y
            shaped = t[SHAPED + r]
            wet = t[WET + r] & ~_submerged(t, r, pitch) if t[WET + r] else 0
            cells = (shaped | wet) & t[INSIDE + r]
            while cells:
                x = trailing_zeros(cells)
                cells &= cells - 1
                read_near(t, window, x, y, z)
                place = t[PLACE + r] + (x << X_BIT)
                if shaped >> x & 1:
                    put_shape(t, out, place, shapes, faces, looks, shaded)
                if wet >> x & 1 and put_liquid(t, out, place, shapes, liquids, faces, looks):
                    t[LEVEL + r] |= 1 << x


@helper
def _put_level_tops(t: Any, start: int, end: int, liquids: Any, looks: Any, out: Any) -> None:
    """Turn the quads in `t[start:end]` into faces of liquids."""
    for at in range(start, end):
        value = t[at] >> (32 + VALUE_BIT) & 0xFFFF
        head = t[at] | 1 << (32 + LIQUID_BIT)
        corners = as_byte(liquids.height[value]) * EVERY_CORNER
        put_face(t, out, int64(looks.medium[value] != 0), head, int64(0), corners)


@kernel
def mesh_block_windows(
    records: int,
    occlusion: int,
    marked: Any,
    memory: int,
    blocks: Any,
    out: Any,
    ends: Any,
    world: Any,
) -> None:
    """Like `mesh_windows`, for as many windows as `ends` has rows.

    `blocks` is the tables of shapes, liquids, faces and looks, and `world` those of the bricks.
    Opaque faces go to `out[0]` and blended ones to `out[1]`. A row of `ends` says where each of a
    window's five streams ends, which for faces may lie past the end of `out`: they are then
    counted, but not written.
    """
    t, first = tables_at(memory, records)
    media, low, high = marked
    rows, heads, counters = world
    shapes, liquids, faces, looks = blocks
    t[FACE_COUNTS] = t[FACE_COUNTS + 1] = 0
    end = first
    for index in range(len(ends)):
        window = pointer(records + 8 * RECORD * index)
        layout, pitch = window[LAYOUT], pitch_of(window)
        slabs = window[SIZE + 2]
        buried = not fetch(window, rows, heads, counters)
        if buried:  # Leaves and shapes have faces even among their own kind.
            buried = not looks.traits[load16(window[ADDRESS])] & (IS_CUTOUT | IS_SHAPED)
        window[BURIED] = buried
        solid = window[SOLID] = 0 if buried else scan(t, window, pitch)
        any_marked = found = 0
        if solid:
            any_marked = mark_range(t, layout, (slabs + 4) * pitch, low, high)
            list_solid_groups(t, window, any_marked == 0)
        if any_marked:
            found = _classify(t, layout, (slabs + 4) * pitch, looks.traits)
        if found & IS_CLEAR:
            sort_media(t, layout, pitch, (slabs + 2) * pitch, media)
        if found & IS_SHAPED:
            _cover(t, window, shapes, faces, looks)
        if found & (IS_SHAPED | IS_WET):
            _visit_cells(t, window, blocks, occlusion, out)
        for stream in range(len(_MERGED)):
            own, start = _MERGED[stream], end
            shaded = occlusion if own != CLEAR and own != LEVEL else 0
            face, last = _FIRST_FACES[stream], _LAST_FACES[stream]
            while solid and not _NEEDS[stream] & ~found and face <= last:
                hiding = COVERS + (face ^ 1) * TABLE if found & IS_SHAPED else OPAQUE
                hiding = NOTHING if own == LEVEL else hiding
                end = mesh_direction(t, window, face, own, hiding, shaded, end)
                face += 1
            if own == LEVEL:
                _put_level_tops(t, start, end, liquids, looks, out)
                end = start
            else:
                ends[index, stream] = window[ENDS + stream] = end - first
        if solid:
            keep_rows(t, window)
        ends[index, 3] = t[FACE_COUNTS]
        ends[index, 4] = t[FACE_COUNTS + 1]
