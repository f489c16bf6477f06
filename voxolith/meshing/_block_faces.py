"""The faces of one shaped block or liquid cell, once the cells around it have been read."""

from typing import Any

import numpy as np

from tecs.support.intrinsics import least, most
from tecs.support.jit import helper

from ..blocks import GRID, SOURCE_HEIGHT
from ..blocks.kernels import surface_height
from ._faces import FULL_HEIGHT, LIQUID_BIT
from ._flooded import borrowed_height
from ._neighbors import (
    SIDE_STEPS,
    STEP_X,
    STEP_Y,
    STEP_Z,
    face_occlusion,
    hiding_form,
    near_form,
    shade_layers,
)
from ._quads import FACE_BIT, VALUE_BIT
from ._rows import int64
from ._windows import FACE_COUNTS, IS_SHAPED, MIDDLE

TOP, BOTTOM = 2, 3
EVERY_CORNER = 0x01010101
_WHOLE_ROW = (1 << GRID) - 1
# By side: the corners of the cell's top at the low and the high end of the side's width.
_EDGES = np.array([(1, 3), (0, 2), (0, 0), (0, 0), (2, 3), (0, 1)], np.int64)


@helper
def put_face(t: Any, out: Any, blended: int, head: int, row: int, corners: int) -> None:
    """Write a record, whose first two words are `head`. With no room left, only count it."""
    count = t[FACE_COUNTS + blended]
    if count < out.shape[1]:
        out[blended, count, 0] = head
        out[blended, count, 1] = row | corners << 32
    t[FACE_COUNTS + blended] = count + 1


@helper
def put_shape(
    t: Any, out: Any, place: int, shapes: Any, faces: Any, looks: Any, shaded: int
) -> None:
    """Write those of the middle cell's faces that its neighbors do not cover."""
    value = t[MIDDLE]
    form = near_form(t, shapes, int64(0))
    if shaded:
        shade_layers(t, looks.traits)
    head = place + (value << (32 + VALUE_BIT))
    for row in range(int64(faces.start[form]), int64(faces.start[form + 1])):
        side = int64(faces.side[row])
        other = hiding_form(t, shapes, looks, value, side) if side >= 0 else 0
        if other:
            bare = 0
            for word in range(4):
                bare |= int64(faces.footprint[row, word] & ~faces.cover[other, side ^ 1, word])
            if not bare:
                continue
        blended = int64(looks.medium[value] != 0 or faces.colors[row, 3] < 1)
        corners = face_occlusion(t, faces, row) if shaded and not blended else 0
        put_face(t, out, blended, head, row, corners)


@helper
def as_byte(height: float) -> int:
    return int64(height * FULL_HEIGHT + 0.5)


@helper
def _corner_height(t: Any, liquids: Any, cell: int, step_a: int, step_b: int) -> int:
    """Return the height of a cell's liquid where it meets the three cells that these steps reach.

    All that hold the liquid there agree on it, unless they touch by that corner alone. It is the
    mean of their heights, but never below a source or a fall, so lakes are level to their shores.
    A flooded block has no height of its own, unless the liquid covers it.
    """
    liquid = liquids.liquid[t[cell]]
    count = levels = total = highest = flooded = 0
    for i in range(4):
        at = cell + (i & 1) * step_a + (i >> 1) * step_b
        if liquids.liquid[t[at]] == liquid and (i < 3 or count > 1):
            height = as_byte(surface_height(liquids, t[at], t[at + STEP_Y]))
            count += 1
            if liquids.flooded[t[at]] and height < FULL_HEIGHT:
                flooded |= 1 << i
                continue
            levels += 1
            total += height
            highest = most(highest, height)
    if not levels:  # what lies around another cell is out of sight, so that one hides nothing
        return (
            as_byte(borrowed_height(t, liquids, flooded, step_a, step_b)) if cell == MIDDLE else 0
        )
    return highest if highest >= as_byte(SOURCE_HEIGHT) else (total + levels // 2) // levels


@helper
def _corner_steps(corner: int) -> tuple[int, int]:
    return STEP_X if corner & 1 else -STEP_X, STEP_Z if corner & 2 else -STEP_Z


@helper
def _open_span(faces: Any, own: int, other: int, side: int) -> tuple[int, int]:
    """Return the heights between which two forms leave any of the side between them open."""
    low, high = GRID, 0
    for v in range(GRID):
        covered = int64(faces.cover[own, side, v >> 2] | faces.cover[other, side ^ 1, v >> 2])
        if covered >> GRID * (v & 3) & _WHOLE_ROW != _WHOLE_ROW:
            low = least(low, v)
            high = v + 1
    return as_byte(low / GRID), as_byte(high / GRID)


@helper
def _side_corners(
    t: Any, liquids: Any, looks: Any, side: int, tops: int, low: int, high: int
) -> int:
    """Return the four heights of what shows of a liquid's side, or -1 if nothing does."""
    step = SIDE_STEPS[side]
    other = liquids.liquid[t[MIDDLE + step]]
    if least(tops >> 8 * _EDGES[side, 0] & 0xFF, tops >> 8 * _EDGES[side, 1] & 0xFF) < high:
        high = FULL_HEIGHT  # to lower only one end of a slope would uncover its middle
    corners, shows = 0, False
    for end in range(2):
        corner = _EDGES[side, end]
        top = least(tops >> 8 * corner & 0xFF, high)
        bottom = low
        if looks.opaque[other]:  # another liquid, which hides as much as it is deep
            step_x, step_z = _corner_steps(corner)
            along = step_x + step_z - step
            bottom = most(low, _corner_height(t, liquids, MIDDLE + step, -step, along))
        shows |= bottom < top
        corners |= (least(bottom, top) | top << 16) << 8 * end
    return corners if shows else -1


@helper
def put_liquid(
    t: Any, out: Any, place: int, shapes: Any, liquids: Any, faces: Any, looks: Any
) -> bool:
    """Write the faces of the middle cell's liquid. Return True if its top is left to be merged."""
    value = t[MIDDLE]
    liquid = int64(liquids.liquid[value])
    flooded = looks.traits[value] & IS_SHAPED != 0
    shown = liquid if flooded else value
    own = near_form(t, shapes, int64(0)) if flooded and looks.opaque[value] else 0
    tops = int64(0)
    for corner in range(4):
        step_x, step_z = _corner_steps(corner)
        tops |= _corner_height(t, liquids, int64(MIDDLE), step_x, step_z) << 8 * corner
    head = place + ((shown << VALUE_BIT | 1 << LIQUID_BIT) << 32)
    blended = int64(looks.medium[shown] != 0)
    merges = False
    for side in range(6):
        if liquids.liquid[t[MIDDLE + SIDE_STEPS[side]]] == liquid:
            continue
        other = hiding_form(t, shapes, looks, shown, side)
        low, high = _open_span(faces, own, other, side) if own or other else (0, FULL_HEIGHT)
        if side == TOP:
            if low >= high and tops == FULL_HEIGHT * EVERY_CORNER:
                continue
            merges = not flooded and tops == as_byte(liquids.height[value]) * EVERY_CORNER
            corners = -1 if merges else tops
        elif side == BOTTOM:
            corners = 0 if low < high else -1
        else:
            corners = _side_corners(t, liquids, looks, side, tops, int64(low), int64(high))
        if corners >= 0:
            put_face(t, out, blended, head + (side << (32 + FACE_BIT)), int64(0), corners)
    return merges
