"""Binary greedy meshing, with every decision to cull or merge made on bit masks.

For each of the six directions, four rows at a time, the faces are joined into runs along U, and a
run is stacked on an identical run before it along V. Only then is anything done per quad, and
nothing is ever done per cell or per face.

Faces along X differ from the others: their runs cross the rows, and the cells in front of them are
in the next bit. Each step takes that as `across`, which is a constant once it is inlined.

The lists hold rows' addresses, so that `row[FACES]` is that row's entry in a table.
"""

from typing import Any

import numpy as np

from tecs.support.intrinsics import LANES, any_set, pointer
from tecs.support.intrinsics import load_lanes as load
from tecs.support.intrinsics import store_lanes as store
from tecs.support.jit import helper

from ._emit import emit_quads
from ._rows import address_of, count_bits, int64, lanes_without, store_sums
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
    OUTPUT,
    QUADS,
    ROWS,
    SAME_X,
    SAME_Y,
    SAME_Z,
    SIZE,
    SOLID_GROUPS,
    STACKED,
    TABLE,
    WALL_X,
)

# By a bit for each empty row of a group: the offsets of the other rows, in bytes.
_OTHER_ROWS = np.array(
    [
        sorted(range(0, 8 * LANES, 8), key=lambda offset: empty >> offset // 8 & 1)
        for empty in range(1 << LANES)
    ],
    np.int64,
)


@helper
def tables_at(memory: int, records: int) -> tuple[Any, int]:
    """Return the tables, and the index in them of the first quad.

    Groups start at a tile's first row, and the tables are moved up to keep those aligned.
    """
    shift = -pointer(records)[LOW + 1] & LANES - 1
    return pointer(memory + 8 * shift), OUTPUT - shift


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
    r = (window[LOW + 2] + 1) * pitch + (window[LOW + 1] & LANES - 1)
    end = (window[HIGH + 2] + 3) * pitch
    while r < end:
        inside = load(t, INSIDE + r)
        nothing = inside ^ inside
        store(t, FACES + r, nothing)
        store(t, FLAT_U + r, nothing)
        store(t, FLAT_V + r, nothing)
        t[SOLID_GROUPS + 1 + count] = address_of(t, r)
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
        row = pointer(t[SOLID_GROUPS + 1 + group])
        hidden = load(row, hiding + ahead) >> down << up
        if own == CLEAR:
            merged = (load(row, CLEAR + ahead) >> down << up) & ~(load(row, wall) >> down)
            hidden = hidden | merged
        faces = load(row, own) & load(row, INSIDE) & ~hidden
        store(row, FACES, faces)
        store(row, FLAT_U, faces)
        store(row, FLAT_V, faces)
        t[GROUPS + groups] = address_of(row, 0)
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
        row = pointer(t[GROUPS + group])
        front = pointer(address_of(row, OPAQUE + ahead))
        west, east = load(front, -step_u) << along, load(front, step_u) >> along
        south, north = load(front, -step_v), load(front, step_v)
        sw = (load(front, -step_v - step_u) << along) | (south & west)
        se = (load(front, -step_v + step_u) >> along) | (south & east)
        nw = (load(front, step_v - step_u) << along) | (north & west)
        ne = (load(front, step_v + step_u) >> along) | (north & east)
        # a + b and c + d differ if their parities do, or if a differs from both c and d.
        sides = west ^ east
        slope_u = (sides ^ sw ^ se) | (sides ^ nw ^ ne) | (sides & ((west ^ se) | (west ^ ne)))
        sides = south ^ north
        slope_v = (sides ^ sw ^ nw) | (sides ^ se ^ ne) | (sides & ((south ^ nw) | (south ^ ne)))
        faces = load(row, FACES)
        store(row, FLAT_U, faces & ~(slope_u >> down << up))
        store(row, FLAT_V, faces & ~(slope_v >> down << up))


@helper
def _merge(t: Any, groups: int, across: int, steps: Any) -> int:
    """Fill JOINED, STACKED, QUADS and ROWS, and return the number of rows."""
    _, step_u, step_v = steps
    same_v = SAME_Y if step_v == 1 else SAME_Z
    for group in range(groups):
        row = pointer(t[GROUPS + group])
        before = pointer(address_of(row, -step_v))
        faces, here, there = load(row, FACES), load(row, FLAT_U), load(before, FLAT_U)
        alike = load(row, FLAT_V) & load(before, FLAT_V) & load(row, same_v)
        if across:  # Runs cross the rows: carry "alike so far" from each row to the next.
            joined = here & load(row, FLAT_U - step_u) & load(row, SAME_Z)
            joined_there = there & load(before, FLAT_U - step_u) & load(before, SAME_Z)
            more = here & load(row, FLAT_U + step_u) & load(row, SAME_Z + step_u)
            more_there = there & load(before, FLAT_U + step_u) & load(before, SAME_Z + step_u)
            alike = alike & ~((joined ^ joined_there) | (more ^ more_there))
            stacked = alike & (~joined | load(row, STACKED - step_u))
        else:  # Runs lie along the bits: a carry reaches a run's end only if all of it is alike.
            joined = here & (here << 1) & load(row, SAME_X)
            differ = joined ^ (there & (there << 1) & load(before, SAME_X))
            more = joined >> 1
            alike = alike & ~(differ | (differ >> 1))
            stacked = ((alike & more) + (faces & ~joined)) & alike
        store(row, JOINED, joined)
        store(row, STACKED, stacked)
        store(row, QUADS, faces & ~more)
    rows = 0
    for group in range(groups):
        row = pointer(t[GROUPS + group])
        continued = load(row, STACKED + step_v) & load(row, FACES + step_v)
        store(row, QUADS, load(row, QUADS) & ~continued)
        empty = lanes_without(address_of(row, QUADS), -1)
        offsets = int64(_OTHER_ROWS.ctypes.data) + 8 * LANES * empty
        store_sums(address_of(t, ROWS + rows), offsets, address_of(row, 0))
        rows += LANES - count_bits(empty)
    return rows


@helper
def _direction(
    t: Any, window: Any, face: int, across: int, own: int, hiding: int, shaded: int, out: int
) -> int:
    pitch = pitch_of(window)
    if across:
        steps = int64(0), pitch, int64(1)
    elif face < 4:
        steps = 1 - 2 * (face & 1), int64(0), pitch
    else:
        steps = pitch * (1 - 2 * (face & 1)), int64(0), int64(1)
    groups = _cull(t, face, across, steps[0], own, hiding)
    if shaded:
        _shade(t, groups, face, across, steps)
    rows = _merge(t, groups, across, steps)
    return emit_quads(t, rows, face, across, steps, (window[LAYOUT], shaded, pitch), out)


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
