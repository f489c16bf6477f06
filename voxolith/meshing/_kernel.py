"""Binary greedy meshing, with every decision to cull or merge made on bit masks.

Each row of cells along X becomes masks of what is solid and of what equals its neighbour on each
axis. For each of the six directions, four rows at a time, the faces are then joined into runs
along U, and a run is stacked on an identical run before it along V. Only then is anything done
per quad, and nothing is ever done per cell or per face.

Row (y, z) has index `(z + 2) * pitch + y` in every table. The rows between slabs, and two slabs at
each end, are air.
"""

from typing import Any

import numpy as np

from tecs.support.intrinsics import LANES, any_set, leading_zeros, load8, pointer, trailing_zeros
from tecs.support.intrinsics import load_lanes as load
from tecs.support.intrinsics import store_lanes as store
from tecs.support.jit import helper, kernel

from ._quads import FACE_BIT, HEIGHT_BIT, OCCLUSION_BIT, VALUE_BIT, WIDTH_BIT, X_BIT, Y_BIT, Z_BIT
from ._rows import air_cells, cell_at, cells_between, equal_cells, repeated_cells
from ._windows import (
    ADDRESS,
    ENDS,
    HIGH,
    LAYOUT,
    LOW,
    RECORD,
    SIZE,
    SOLID,
    STRIDE_Y,
    STRIDE_Z,
    TABLE,
    TABLE_COUNT,
)

(
    OPAQUE,
    CLEAR,  # see-through cells
    INSIDE,  # cells of the tile
    SAME_X,  # cells equal to the one before, on each axis
    SAME_Y,
    SAME_Z,
    WALL_X,  # see-through cells that follow one of another medium, on each axis
    WALL_Y,
    WALL_Z,
    SOURCE,  # the address of the row's cells
    PLACE,  # the row's y and z, as they are packed in a quad
    FACES,  # from here on, the tables describe one direction
    FLAT_U,  # faces whose occlusion is constant along U
    FLAT_V,
    JOINED,  # faces in one run with the face before along U
    STACKED,  # at a run's last face: the run continues the one before along V
    QUADS,  # each quad's last face
    GROUPS,  # a list: the first rows of the groups of LANES rows that have faces
    ROWS,  # a list: the rows that have quads
) = range(0, TABLE * TABLE_COUNT, TABLE)


def _occlusion_table() -> Any:
    """Map the 3 by 3 cells in front of a face, as bits `3 * v + u`, to its four corners."""
    near = np.arange(512)[:, None] >> np.arange(9) & 1
    side_u, side_v = near[:, [3, 5, 3, 5]], near[:, [1, 1, 7, 7]]
    levels = side_u + side_v + (near[:, [0, 2, 6, 8]] | side_u & side_v)
    return (levels << np.arange(0, 8, 2)).sum(axis=1).astype(np.uint8)


_OCCLUSION = _occlusion_table()


@helper
def _scan(t: Any, window: Any, pitch: int, low: int, high: int) -> tuple[int, int]:
    """Fill the tables that describe cells, with any value from `low` to `high` taken as CLEAR.

    Return the union of the tile's solid rows, and that of all CLEAR rows.
    """
    for r in range((window[SIZE + 2] + 4) * pitch):
        t[OPAQUE + r] = t[CLEAR + r] = t[INSIDE + r] = 0
    layout, stride_y, stride_z = window[LAYOUT], window[STRIDE_Y], window[STRIDE_Z]
    in_window = ~(-2 << (window[SIZE] - 1))
    in_tile = ~(-2 << (window[HIGH] - 1)) & (-1 << window[LOW])
    low_y, high_y = window[LOW + 1], window[HIGH + 1]
    any_solid = any_clear = 0
    for z in range(window[SIZE + 2]):
        below = row = window[ADDRESS] + z * stride_z
        back = stride_z if z else 0
        in_slab = in_tile if window[LOW + 2] <= z < window[HIGH + 2] else 0
        place = ((z - window[LOW + 2]) << Z_BIT) - (low_y << Y_BIT) - (window[LOW] << X_BIT)
        for y in range(window[SIZE + 1]):
            solid = ~air_cells(layout, row) & in_window
            if solid:
                same_x = repeated_cells(layout, row)
                same_y = equal_cells(layout, row, below)
                same_z = equal_cells(layout, row, row - back)
                r = (z + 2) * pitch + y
                if low <= high:
                    clear = cells_between(layout, row, low, high) & solid
                    t[CLEAR + r] = clear
                    any_clear |= clear
                inside = in_slab if low_y <= y < high_y else 0
                any_solid |= solid & inside
                t[OPAQUE + r] = solid
                t[INSIDE + r] = inside
                t[SAME_X + r] = same_x
                t[SAME_Y + r] = same_y
                t[SAME_Z + r] = same_z
                t[SOURCE + r] = row
                t[PLACE + r] = place + (y << Y_BIT)
            below = row
            row += stride_y
    return any_solid, any_clear


@helper
def _sort_media(t: Any, layout: int, pitch: int, end: int, media: int) -> int:
    """Settle which CLEAR cells really are see-through, and find the walls between media.

    A cell that equals an earlier neighbour takes its answer, so few need looking up.
    """
    any_clear = 0
    for r in range(2 * pitch, end):
        t[WALL_X + r] = t[WALL_Y + r] = t[WALL_Z + r] = 0
        unknown = t[CLEAR + r]
        if not unknown:
            continue
        row = t[SOURCE + r]
        like_y = t[SAME_Y + r] & (t[OPAQUE + r - 1] | t[CLEAR + r - 1])
        like_z = t[SAME_Z + r] & (t[OPAQUE + r - pitch] | t[CLEAR + r - pitch])
        clear = (like_y & t[CLEAR + r - 1]) | (like_z & t[CLEAR + r - pitch])
        unknown &= ~(like_y | like_z)
        while unknown:
            x = trailing_zeros(unknown)
            clear |= (load8(media + cell_at(layout, row, x)) != 0) << x
            unknown &= unknown - 1
        t[CLEAR + r] = clear
        t[OPAQUE + r] &= ~clear
        any_clear |= clear
        for axis in range(3):
            shift = np.int64(axis == 0)
            before = r - (pitch if axis == 2 else axis)
            pairs = clear & (t[CLEAR + before] << shift) & ~t[SAME_X + axis * TABLE + r]
            while pairs:
                x = trailing_zeros(pairs)
                here = load8(media + cell_at(layout, row, x))
                there = load8(media + cell_at(layout, t[SOURCE + before], x - shift))
                t[WALL_X + axis * TABLE + r] |= (here != there) << x
                pairs &= pairs - 1
    return any_clear


@helper
def _cull(t: Any, start: int, end: int, face: int, ahead: int, blended: int, shaded: int) -> int:
    """Fill FACES and GROUPS, and return the number of groups. `ahead` steps to the row in front."""
    down, up = np.int64(face == 0), np.int64(face == 1)
    wall = WALL_X + (face >> 1) * TABLE + (0 if face & 1 else ahead)
    groups = 0
    for group in range((end - start) // LANES):
        r = start + group * LANES
        hidden = load(t, OPAQUE + r + ahead) >> down << up
        if blended:
            merged = (load(t, CLEAR + r + ahead) >> down << up) & ~(load(t, wall + r) >> down)
            faces = load(t, CLEAR + r) & load(t, INSIDE + r) & ~(hidden | merged)
        else:
            faces = load(t, OPAQUE + r) & load(t, INSIDE + r) & ~hidden
        store(t, FACES + r, faces)
        if shaded:
            store(t, FLAT_U + r, faces)
            store(t, FLAT_V + r, faces)
        t[GROUPS + groups] = r
        groups += any_set(faces)
    return groups


@helper
def _shade(t: Any, groups: int, face: int, ahead: int, step_u: int, step_v: int) -> None:
    """Fill FLAT_U and FLAT_V.

    Two faces side by side always agree on the corners that they share, so they can merge if each
    is flat. The cells in front are named for a compass with U to the east and V to the north.
    """
    down, up, along = np.int64(face == 0), np.int64(face == 1), np.int64(face > 1)
    for group in range(groups):
        r = t[GROUPS + group]
        at = OPAQUE + r + ahead
        west, east = load(t, at - step_u) << along, load(t, at + step_u) >> along
        south, north = load(t, at - step_v), load(t, at + step_v)
        sw = (load(t, at - step_v - step_u) << along) | (south & west)
        se = (load(t, at - step_v + step_u) >> along) | (south & east)
        nw = (load(t, at + step_v - step_u) << along) | (north & west)
        ne = (load(t, at + step_v + step_u) >> along) | (north & east)
        # Sums of two bits differ if their ANDs or their ORs do.
        slope_u = ((west & sw) ^ (east & se)) | ((west | sw) ^ (east | se))
        slope_u = slope_u | ((west & nw) ^ (east & ne)) | ((west | nw) ^ (east | ne))
        slope_v = ((south & sw) ^ (north & nw)) | ((south | sw) ^ (north | nw))
        slope_v = slope_v | ((south & se) ^ (north & ne)) | ((south | se) ^ (north | ne))
        faces = load(t, FACES + r)
        store(t, FLAT_U + r, faces & ~(slope_u >> down << up))
        store(t, FLAT_V + r, faces & ~(slope_v >> down << up))


@helper
def _merge(t: Any, groups: int, step_u: int, step_v: int, shaded: int) -> int:
    """Fill JOINED, STACKED, QUADS and ROWS, and return the number of rows."""
    flat_u, flat_v = (FLAT_U, FLAT_V) if shaded else (FACES, FACES)
    same_v = SAME_Y if step_v == 1 else SAME_Z
    for group in range(groups):
        r = t[GROUPS + group]
        b = r - step_v
        faces, here, there = load(t, FACES + r), load(t, flat_u + r), load(t, flat_u + b)
        alike = load(t, flat_v + r) & load(t, flat_v + b) & load(t, same_v + r)
        if step_u:  # Runs cross the rows: carry "alike so far" from each row to the next.
            joined = here & load(t, flat_u + r - step_u) & load(t, SAME_Z + r)
            joined_there = there & load(t, flat_u + b - step_u) & load(t, SAME_Z + b)
            more = here & load(t, flat_u + r + step_u) & load(t, SAME_Z + r + step_u)
            more_there = there & load(t, flat_u + b + step_u) & load(t, SAME_Z + b + step_u)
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
def _emit(
    t: Any, rows: int, layout: int, face: int, steps: Any, shaded: int, out: Any, count: int
) -> int:
    """Write the quads at `out[count:]` and return the new count.

    Each sweep takes one quad from every row that has any left. Finishing a row at a time would
    cost a mispredicted branch a row.
    """
    ahead, step_u, step_v = steps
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
            if step_u:
                b = r
                while t[JOINED + b] & bit:
                    b -= step_u
                    quad += (1 << WIDTH_BIT) - (1 << Z_BIT)
            else:
                longer = leading_zeros(~(t[JOINED + r] << (63 - x)))
                quad += longer * ((1 << WIDTH_BIT) - (1 << X_BIT))
            b = r
            while t[STACKED + b] & bit:
                b -= step_v
                quad += taller
            if shaded:
                near: Any = 0
                for v in range(3):
                    at = OPAQUE + r + ahead + (v - 1) * step_v
                    if step_u:
                        front = bit << 1 if face == 0 else np.int64(np.uint64(bit) >> np.uint64(1))
                        for u in range(3):
                            near |= (t[at + (u - 1) * step_u] & front != 0) << (3 * v + u)
                    else:
                        cells = np.uint64(t[at])
                        three = cells >> np.uint64(x - 1) if x else cells << np.uint64(1)
                        near |= (np.int64(three) & 7) << (3 * v)
                quad += np.int64(_OCCLUSION[np.uint64(near)]) << (32 + OCCLUSION_BIT)
            out[count] = quad
            count += 1
        rows = left
    return count


@kernel
def mesh_windows(
    records: int, windows: int, occlusion: int, media: int, low: int, high: int, memory: int
) -> None:
    """Mesh the windows whose records are at this address.

    `media` is the address of a table in which all see-through values lie from `low` to `high`.
    `memory` is the address of the tables, after which the quads are written.
    """
    t, out = pointer(memory), pointer(memory + 8 * TABLE * TABLE_COUNT)
    count: Any = np.int64(0)
    for index in range(windows):
        window = pointer(records + 8 * RECORD * index)
        layout = window[LAYOUT]
        pitch = (window[SIZE + 1] + LANES) & -LANES
        start, end = (window[LOW + 2] + 1) * pitch, (window[HIGH + 2] + 3) * pitch
        solid, clear = _scan(t, window, pitch, low, high)
        window[SOLID] = solid
        if solid and clear:
            clear = _sort_media(t, layout, pitch, (window[SIZE + 2] + 2) * pitch, media)
        for blended in range(2):
            shaded = 0 if blended else occlusion
            for face in range(6 if solid and (clear or not blended) else 0):
                axis = face >> 1
                ahead = (pitch if axis == 2 else axis) * (1 - 2 * (face & 1))
                step_u, step_v = 0 if axis else pitch, pitch if axis == 1 else 1
                groups = _cull(t, start, end, face, ahead, blended, shaded)
                if shaded:
                    _shade(t, groups, face, ahead, step_u, step_v)
                rows = _merge(t, groups, step_u, step_v, shaded)
                steps = ahead, step_u, step_v
                count = _emit(t, rows, layout, face, steps, shaded, out, count)
            window[ENDS + blended] = count
