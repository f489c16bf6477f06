"""Binary greedy meshing, with every decision to cull or merge made on bit masks.

For each of the six directions, four rows at a time, the faces are joined into runs along U, and a
run is stacked on an identical run before it along V. Only then is anything done per quad, and
nothing is ever done per cell or per face.

Faces along X differ from the others: their runs cross the rows, and the cells in front of them are
in the next bit. Each step takes that as `across`, which is a constant once it is inlined.
"""

from typing import Any

import numpy as np

from tecs.support.intrinsics import LANES, any_set, leading_zeros, trailing_zeros
from tecs.support.intrinsics import load_lanes as load
from tecs.support.intrinsics import store_lanes as store
from tecs.support.jit import helper

from ._occlusion import BY_OPAQUE_CELLS, BY_OPEN_LANES
from ._quads import FACE_BIT, HEIGHT_BIT, OCCLUSION_BIT, VALUE_BIT, WIDTH_BIT, X_BIT, Y_BIT, Z_BIT
from ._rows import address_of, cell_at, int64, lanes_without, rotate_left, rotate_right, shift_right
from ._windows import (
    CLEAR,
    FACES,
    FLAT_U,
    FLAT_V,
    GROUPS,
    HIGH,
    INSIDE,
    JOINED,
    LAYOUT,
    LOW,
    OPAQUE,
    PLACE,
    QUADS,
    ROWS,
    SAME_X,
    SAME_Y,
    SAME_Z,
    SIZE,
    SOLID_GROUPS,
    SOURCE,
    STACKED,
    TABLE,
    WALL_X,
)

_PACKED_OCCLUSION = BY_OPAQUE_CELLS.astype(np.int64) << (32 + OCCLUSION_BIT)
# By cell of a row: its bit and those of the two beside it.
_WITH_NEIGHBORS = np.array([7 << x >> 1 & 2**64 - 1 for x in range(64)], np.uint64).view(np.int64)


@helper
def pitch_of(window: Any) -> int:
    """Return the step in a table from one slab to the next."""
    return (window[SIZE + 1] + LANES) & -LANES


@helper
def list_solid_groups(t: Any, window: Any, all_opaque: bool) -> None:
    """Fill SOLID_GROUPS after a scan, and leave the other groups with no face in any direction.

    If the cells are `all_opaque`, the groups that are buried in them are left out too.
    """
    pitch = pitch_of(window)
    count = 0
    r, end = (window[LOW + 2] + 1) * pitch, (window[HIGH + 2] + 3) * pitch
    while r < end:
        inside = load(t, INSIDE + r)
        nothing = inside ^ inside
        store(t, FACES + r, nothing)
        store(t, FLAT_U + r, nothing)
        store(t, FLAT_V + r, nothing)
        t[SOLID_GROUPS + 1 + count] = r
        solid = load(t, OPAQUE + r)
        shown = solid & inside
        if all_opaque:
            buried = (solid << 1) & (solid >> 1) & load(t, OPAQUE + r - 1) & load(t, OPAQUE + r + 1)
            shown = shown & ~(buried & load(t, OPAQUE + r - pitch) & load(t, OPAQUE + r + pitch))
        count += any_set(shown)
        r += LANES
    t[SOLID_GROUPS] = count


@helper
def _cull(t: Any, face: int, across: int, ahead: int, own: int, hiding: int) -> int:
    """Fill FACES and GROUPS, and return the number of groups. `ahead` steps to the row in front."""
    down, up = across & ~face, across & face
    wall = WALL_X + (face >> 1) * TABLE + (0 if face & 1 else ahead)
    groups = 0
    for group in range(t[SOLID_GROUPS]):
        r = t[SOLID_GROUPS + 1 + group]
        hidden = load(t, hiding + ahead + r) >> down << up
        if own == CLEAR:
            merged = (load(t, CLEAR + ahead + r) >> down << up) & ~(load(t, wall + r) >> down)
            hidden = hidden | merged
        faces = load(t, own + r) & load(t, INSIDE + r) & ~hidden
        store(t, FACES + r, faces)
        store(t, FLAT_U + r, faces)
        store(t, FLAT_V + r, faces)
        t[GROUPS + groups] = r
        groups += any_set(faces)
    return groups


@helper
def _shade(t: Any, groups: int, face: int, across: int, steps: Any) -> None:
    """Narrow FLAT_U and FLAT_V to the faces whose occlusion is constant.

    Two faces side by side always agree on the corners that they share, so they can merge if each
    is flat. The cells in front are named for a compass with U to the east and V to the north.
    """
    ahead, step_u, step_v = steps
    down, up, along = across & ~face, across & face, 1 - across
    for group in range(groups):
        r = t[GROUPS + group]
        at = OPAQUE + r + ahead
        west, east = load(t, at - step_u) << along, load(t, at + step_u) >> along
        south, north = load(t, at - step_v), load(t, at + step_v)
        sw = (load(t, at - step_v - step_u) << along) | (south & west)
        se = (load(t, at - step_v + step_u) >> along) | (south & east)
        nw = (load(t, at + step_v - step_u) << along) | (north & west)
        ne = (load(t, at + step_v + step_u) >> along) | (north & east)
        # a + b and c + d differ if their parities do, or if a differs from both c and d.
        sides = west ^ east
        slope_u = (sides ^ sw ^ se) | (sides ^ nw ^ ne) | (sides & ((west ^ se) | (west ^ ne)))
        sides = south ^ north
        slope_v = (sides ^ sw ^ nw) | (sides ^ se ^ ne) | (sides & ((south ^ nw) | (south ^ ne)))
        faces = load(t, FACES + r)
        store(t, FLAT_U + r, faces & ~(slope_u >> down << up))
        store(t, FLAT_V + r, faces & ~(slope_v >> down << up))


@helper
def _merge(t: Any, groups: int, across: int, steps: Any) -> int:
    """Fill JOINED, STACKED, QUADS and ROWS, and return the number of rows."""
    _, step_u, step_v = steps
    same_v = SAME_Y if step_v == 1 else SAME_Z
    for group in range(groups):
        r = t[GROUPS + group]
        b = r - step_v
        faces, here, there = load(t, FACES + r), load(t, FLAT_U + r), load(t, FLAT_U + b)
        alike = load(t, FLAT_V + r) & load(t, FLAT_V + b) & load(t, same_v + r)
        if across:  # Runs cross the rows: carry "alike so far" from each row to the next.
            joined = here & load(t, FLAT_U + r - step_u) & load(t, SAME_Z + r)
            joined_there = there & load(t, FLAT_U + b - step_u) & load(t, SAME_Z + b)
            more = here & load(t, FLAT_U + r + step_u) & load(t, SAME_Z + r + step_u)
            more_there = there & load(t, FLAT_U + b + step_u) & load(t, SAME_Z + b + step_u)
            alike = alike & ~((joined ^ joined_there) | (more ^ more_there))
            stacked = alike & (~joined | load(t, STACKED + r - step_u))
        else:  # Runs lie along the bits: a carry reaches a run's end only if all of it is alike.
            joined = here & (here << 1) & load(t, SAME_X + r)
            differ = joined ^ (there & (there << 1) & load(t, SAME_X + b))
            more = joined >> 1
            alike = alike & ~(differ | (differ >> 1))
            stacked = ((alike & more) + (faces & ~joined)) & alike
        store(t, JOINED + r, joined)
        store(t, STACKED + r, stacked)
        store(t, QUADS + r, faces & ~more)
    rows = 0
    for group in range(groups):
        r = t[GROUPS + group]
        continued = load(t, STACKED + r + step_v) & load(t, FACES + r + step_v)
        store(t, QUADS + r, load(t, QUADS + r) & ~continued)
        for lane in range(LANES):
            t[ROWS + rows] = r + lane
            rows += t[QUADS + r + lane] != 0
    return rows


@helper
def _corners(t: Any, r: int, x: int, face: int, across: int, steps: Any) -> int:
    """Return the occlusion of one face, as it is packed in a quad."""
    ahead, step_u, step_v = steps
    if across:
        front = shift_right(1 << x, face) << (1 - face)
        rows = address_of(t, OPAQUE - 1 + r)
        near = lanes_without(rows - 8 * step_u, front)
        near |= lanes_without(rows, front) << LANES
        near |= lanes_without(rows + 8 * step_u, front) << 2 * LANES
        return int64(BY_OPEN_LANES[np.uint64(near)]) << (32 + OCCLUSION_BIT)
    three = _WITH_NEIGHBORS[np.uint64(x)]
    near = rotate_left(t[OPAQUE + ahead - step_v + r] & three, 1)
    near |= rotate_left(t[OPAQUE + ahead + r] & three, 4)
    near |= rotate_left(t[OPAQUE + ahead + step_v + r] & three, 7)
    return _PACKED_OCCLUSION[np.uint64(rotate_right(near, x))]


@helper
def _emit(t: Any, rows: int, face: int, across: int, steps: Any, look: Any, out: int) -> int:
    """Write the quads from `t[out]` on, and return where they end.

    Each sweep takes one quad from every row that has any left. Finishing a row at a time would
    cost a mispredicted branch a row.
    """
    _, step_u, step_v = steps
    layout, shaded = look
    tag = face << (32 + FACE_BIT)
    # A quad is found at its last cell. Each step back moves its corner and adds to its size.
    taller = (1 << HEIGHT_BIT) - (1 << (Y_BIT if step_v == 1 else Z_BIT))
    while rows:
        left = 0
        for i in range(rows):
            r = t[ROWS + i]
            bits = t[QUADS + r]
            x = trailing_zeros(bits)
            rest = bits & (bits - 1)
            bit = bits ^ rest
            t[QUADS + r] = rest
            t[ROWS + left] = r
            left += rest != 0
            value = cell_at(layout, t[SOURCE + r], x)
            quad = t[PLACE + r] + (x << X_BIT) + tag + (value << (32 + VALUE_BIT))
            if shaded:
                quad += _corners(t, r, x, face, across, steps)
            if across:
                b = r
                while t[JOINED + b] & bit:
                    b -= step_u
                    quad += (1 << WIDTH_BIT) - (1 << Z_BIT)
            else:
                longer = leading_zeros(~(t[JOINED + r] << (63 - x)))
                quad += longer * ((1 << WIDTH_BIT) - (1 << X_BIT))
            while t[STACKED + r] & bit:
                r -= step_v
                quad += taller
            t[out + i] = quad
        out += rows
        rows = left
    return out


@helper
def _direction(
    t: Any, window: Any, face: int, across: int, own: int, hiding: int, shaded: int, out: int
) -> int:
    pitch = pitch_of(window)
    if across:
        steps = 0, pitch, 1
    elif face < 4:
        steps = 1 - 2 * (face & 1), 0, pitch
    else:
        steps = pitch * (1 - 2 * (face & 1)), 0, 1
    groups = _cull(t, face, across, steps[0], own, hiding)
    if shaded:
        _shade(t, groups, face, across, steps)
    rows = _merge(t, groups, across, steps)
    return _emit(t, rows, face, across, steps, (window[LAYOUT], shaded), out)


@helper
def mesh_direction(
    t: Any, window: Any, face: int, own: int, hiding: int, shaded: int, out: int
) -> int:
    """Write the quads that face one way from `t[out]` on, and return where they end.

    They belong to the cells in table `own`, and those in table `hiding` hide them.
    """
    if face < 2:
        return _direction(t, window, face, int64(1), own, hiding, shaded, out)
    return _direction(t, window, face, int64(0), own, hiding, shaded, out)
