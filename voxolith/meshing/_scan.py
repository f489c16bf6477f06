"""The first step of meshing: a window's cells become tables of bit masks, one mask for each row."""

from typing import Any

from tecs.support.intrinsics import LANES, load8, load_lanes, pointer, store_lanes, trailing_zeros
from tecs.support.jit import helper

from ..world.kernels import gather_chunk
from ._quads import X_BIT, Y_BIT, Z_BIT
from ._rows import (
    address_of,
    air_cells,
    cell_at,
    cells_between,
    equal_cells,
    holds_any,
    int64,
    repeated_cells,
)
from ._windows import (
    ADDRESS,
    BYTES,
    CHUNK_PITCH,
    CHUNK_ROWS,
    CLEAR,
    HIGH,
    INSIDE,
    KEEP,
    KEPT_ROWS,
    KEY,
    LAYOUT,
    LONG_ROWS,
    LOW,
    OPAQUE,
    PLACE,
    SAME_X,
    SAME_Y,
    SAME_Z,
    SIZE,
    SOURCE,
    STRIDE_Y,
    STRIDE_Z,
    TABLE,
    WALL_X,
    WALL_Y,
    WALL_Z,
)


@helper
def fetch(window: Any, rows: Any, heads: Any, counters: Any) -> bool:
    """Read a window's cells from the world if it is a chunk. Say if they may differ at all."""
    if not window[KEEP]:
        return True
    return gather_chunk(rows, heads, counters, pointer(address_of(window, KEY)), window[ADDRESS])


@helper
def _scan_slab(t: Any, window: Any, layout: int, z: int, first: int, place: int) -> None:
    """Fill the tables for the rows of one slab, the first of which has this index."""
    in_window = ~(-2 << (window[SIZE] - 1))
    stride_y, back = window[STRIDE_Y], window[STRIDE_Z] if z else 0
    row, end = window[ADDRESS] + z * window[STRIDE_Z], first + window[SIZE + 1]
    top = row + (end - 1 - first) * stride_y
    while end != first and not holds_any(layout, top):
        end, top = end - 1, top - stride_y
    if end == first:
        return
    while not holds_any(layout, row) and first != end - 1:
        first, row, place = first + 1, row + stride_y, place + (1 << Y_BIT)
    below = row
    for r in range(first, end):
        solid = ~air_cells(layout, row) & in_window
        if solid:
            same_x = repeated_cells(layout, row)
            same_y = equal_cells(layout, row, below)
            same_z = equal_cells(layout, row, row - back)
            t[OPAQUE + r] = solid
            t[SAME_X + r] = same_x
            t[SAME_Y + r] = same_y
            t[SAME_Z + r] = same_z
            t[SOURCE + r] = row
            t[PLACE + r] = place
        below = row
        row += stride_y
        place += 1 << Y_BIT


@helper
def scan(t: Any, window: Any, pitch: int) -> int:
    """Fill the tables that describe cells, taking all as OPAQUE. Return the tile's rows' union."""
    for r in range((window[SIZE + 2] + 4) * pitch):
        t[OPAQUE + r] = t[INSIDE + r] = 0
    layout = window[LAYOUT]
    in_tile = ~(-2 << (window[HIGH] - 1)) & (-1 << window[LOW])
    any_solid = 0
    for z in range(window[SIZE + 2]):
        first = (z + 2) * pitch
        place = ((z - window[LOW + 2]) << Z_BIT) - (window[LOW + 1] << Y_BIT)
        place -= window[LOW] << X_BIT
        # A constant layout gives each its own loop, with no choice left to make for a row.
        if layout == BYTES:
            _scan_slab(t, window, int64(BYTES), z, first, place)
        elif layout == CHUNK_ROWS:
            _scan_slab(t, window, int64(CHUNK_ROWS), z, first, place)
        else:
            _scan_slab(t, window, int64(LONG_ROWS), z, first, place)
        if window[LOW + 2] <= z < window[HIGH + 2]:
            for r in range(first + window[LOW + 1], first + window[HIGH + 1]):
                t[INSIDE + r] = in_tile
                any_solid |= t[OPAQUE + r]
    return any_solid & in_tile


@helper
def keep_rows(t: Any, window: Any) -> None:
    """Copy a chunk's OPAQUE rows to where its record asks, if it does."""
    if window[KEEP]:
        kept = pointer(window[KEEP])
        r = 0
        while r < KEPT_ROWS:
            store_lanes(kept, r, load_lanes(t, OPAQUE + 2 * CHUNK_PITCH + r))
            r += LANES


@helper
def mark_range(t: Any, layout: int, end: int, low: int, high: int) -> int:
    """Make CLEAR the cells whose values are from `low` to `high`, and return the rows' union."""
    any_marked = 0
    for r in range(end):
        marked = t[OPAQUE + r]
        if marked:
            marked &= cells_between(layout, t[SOURCE + r], low, high)
        t[CLEAR + r] = marked
        any_marked |= marked
    return any_marked


@helper
def sort_media(t: Any, layout: int, pitch: int, end: int, media: int) -> int:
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
            shift = int64(axis == 0)
            before = r - (pitch if axis == 2 else axis)
            pairs = clear & (t[CLEAR + before] << shift) & ~t[SAME_X + axis * TABLE + r]
            while pairs:
                x = trailing_zeros(pairs)
                here = load8(media + cell_at(layout, row, x))
                there = load8(media + cell_at(layout, t[SOURCE + before], x - shift))
                t[WALL_X + axis * TABLE + r] |= (here != there) << x
                pairs &= pairs - 1
    return any_clear
