"""Gathers the boxes in some cells of the world, and answers what a body meets among them."""

from math import inf
from typing import Any

from numba.types import UniTuple

from tecs.support.jit import helper

from ..world import CHUNK, VALUES
from ..world import kernels as m
from ..world.block_kernels import form_at, value_at
from . import _layout as at
from ._layout import COSTLY, EPSILON, LADDER, LIQUID, PARTIAL, SLICK, SOLID, STOPPED, Land
from ._memory import (
    FLOAT,
    INT,
    POINT,
    box_at,
    box_starts,
    brick_heads,
    brick_rows,
    chunk_states,
    form_boxes,
    routine,
)

_BRICK = 8
_WHOLE = (0.0, 1.0, 0.0, 1.0)


@helper
def slot_of(x: Any, y: Any, z: Any, slots: int) -> Any:
    """Hash the key of a tile or a chunk. `slots` is a power of two."""
    return (x * 73856093 + y * 19349663 + z * 83492791 >> 4) & (slots - 1)


@helper
def _chunk_state(land: Land, x: int, y: int, z: int) -> int:
    chunks = chunk_states(land)
    slot = slot_of(x, y, z, len(chunks))
    while chunks[slot, 3] and (
        chunks[slot, 0] != x or chunks[slot, 1] != y or chunks[slot, 2] != z
    ):
        slot = (slot + 1) & (len(chunks) - 1)
    return int(chunks[slot, 3])


@helper
def _add(
    land: Land, count: int, corner: Any, part: Any, bottom: float, top: float, kind: int, cost: int
) -> int:
    """Add a box, or make the last one taller. `part` is its west, east, north and south."""
    west, east = corner[0] + part[0], corner[0] + part[1]
    north, south = corner[1] + part[2], corner[1] + part[3]
    if 0 < count <= land.boxes_length:
        last = box_at(land, count - 1)
        alike = (last.top == bottom) & (last.kind == kind) & (last.cost == cost)
        alike &= (last.west == west) & (last.east == east)
        if alike & (last.north == north) & (last.south == south):
            last.top = top
            return count
    if count < land.boxes_length:
        box = box_at(land, count)
        box.west, box.east, box.north, box.south = west, east, north, south
        box.bottom, box.top, box.kind, box.cost = bottom, top, kind, cost
    return count + 1


@routine(INT, INT, UniTuple(INT, 4), UniTuple(FLOAT, 2))
def add_block(land: Land, count: int, cell: Any, corner: Any) -> int:
    """Add what is not a solid cube: its liquid, its cell if that matters, and its solid boxes."""
    x, y, z, value = cell
    rows, heads = brick_rows(land), brick_heads(land)
    starts = box_starts(land)
    shape = form_boxes(land)
    traits, cost = int(land.traits[value]), int(land.cost[value])
    first = end = 0
    if traits & SOLID:
        form = form_at(rows, heads, land, value, x, y, z)
        first, end = starts[form], starts[form + 1]
    for n in range(first - 2, end):
        part, bottom, top = _WHOLE, 0.0, 1.0
        if n == first - 2:
            kind = LIQUID | COSTLY if traits & LIQUID else 0
            if kind:
                above = value_at(rows, heads, x, y + 1, z)
                top = 1.0 if land.liquid[above] == land.liquid[value] else land.level[value]
        elif n == first - 1:
            kind = traits & (LADDER | COSTLY)
        else:
            part = shape[n, 0], shape[n, 3], shape[n, 2], shape[n, 5]
            bottom, top = shape[n, 1], shape[n, 4]
            kind = traits & (SOLID | SLICK | at.RAILING)
            if part[1] - part[0] < 1 or part[3] - part[2] < 1:
                kind |= PARTIAL
        if kind:
            land.seen |= kind
            count = _add(land, count, corner, part, y + bottom, y + top, kind, cost)
    return count


@routine(INT, UniTuple(INT, 2), UniTuple(INT, 4), UniTuple(INT, 2))
def gather(land: Land, place: Any, across: Any, heights: Any) -> int:
    """Put the boxes of some cells into the land's table, and return how many there are.

    `across` is the cells' west, east, north and south, relative to the place, as the boxes
    will be. Land that is not loaded is solid, and no ground.
    """
    (x, z), (bottom, top), count = place, heights, 0
    rows, heads = brick_rows(land), brick_heads(land)
    land.seen = 0
    for cz in range(z + across[2], z + across[3]):
        for cx in range(x + across[0], x + across[1]):
            corner = cx - x - land.center, cz - z - land.center
            y, chunk_top, row, missing = bottom, bottom, 0, False
            while y < top:
                if y >= chunk_top:
                    key = cx // CHUNK, y // CHUNK, cz // CHUNK
                    chunk_top = (key[1] + 1) * CHUNK
                    row = m.find_row(rows, heads, key[0], key[1], key[2])
                    if land.streamed:
                        state = _chunk_state(land, key[0], key[1], key[2])
                        missing = state == at.MISSING
                        if state == at.UNASKED:
                            land.need = at.NEEDS_CHUNK
                            for axis in range(3):
                                land.wanted_chunk[axis] = key[axis]
                            return STOPPED
                entry = rows[row, m.brick_of(cx, y, cz)]
                value, end = m.cell_of(entry, cx, y, cz), y + 1
                brick_top = min((y | _BRICK - 1) + 1, top)
                if value and land.traits[value] and not missing:
                    count = add_block(land, count, (cx, y, cz, value), corner)
                    y = end
                    continue
                if missing or not row:
                    end = min(chunk_top, top)
                elif entry < VALUES:
                    end = brick_top
                else:
                    while end < brick_top and m.cell_of(entry, cx, end, cz) == value:
                        end += 1
                if value or missing:
                    kind, cost = SOLID | SLICK if missing else SOLID, int(land.cost[value])
                    count = _add(land, count, corner, _WHOLE, float(y), float(end), kind, cost)
                y = end
    if count > land.boxes_length:
        land.need = at.NEEDS_BOXES
        return STOPPED
    return count


@helper
def footprint(land: Land) -> tuple[int, int, int, int]:
    """Return the cells that a body covers, as `gather` takes them."""
    first = -(land.span // 2)
    return first, first + land.span, first, first + land.span


@helper
def overlaps(box: Any, x: float, z: float, half: float) -> bool:
    """Return whether a box reaches into a square, seen from above."""
    across = (box.west < x + half) & (box.east > x - half)
    return bool(across & (box.north < z + half) & (box.south > z - half))


@helper
def is_level_with(box: Any, bottom: float, top: float) -> bool:
    return bool((box.bottom < top - EPSILON) & (box.top > bottom + EPSILON))


@helper
def ceiling_over(land: Land, count: int, x: float, y: float, z: float) -> float:
    """Return the lowest solid above a body's feet, which is under them if they are in one."""
    ceiling = inf
    for n in range(count):
        box = box_at(land, n)
        is_above = box.kind & SOLID and box.top > y + EPSILON
        if is_above and overlaps(box, x, z, land.half + at.CLEARANCE):
            ceiling = min(ceiling, box.bottom)
    return ceiling


@routine(UniTuple(INT, 2), INT, POINT)
def footing(land: Land, count: int, feet: Any) -> tuple[int, int]:
    """Return the flags of a body that has room at a place, and what it costs to be there."""
    x, y, z = feet
    flags, cost, wet_corners = at.HANGING, 0, 0
    for n in range(count):
        box = box_at(land, n)
        gripped = overlaps(box, x, z, land.half - land.grip)
        if box.kind & (SOLID | SLICK) == SOLID and gripped and abs(box.top - y) < EPSILON:
            flags &= ~at.HANGING
            cost = max(cost, box.cost or at.UNIT)
        if not box.kind & at.INTRICATE:
            continue
        if box.kind & PARTIAL and is_level_with(
            box, y - land.step - 1, y + land.step + land.height
        ):
            flags |= at.RAGGED
        if gripped and is_level_with(box, y, y + land.height):
            if box.kind & COSTLY:
                cost = max(cost, box.cost)
            if box.kind & LADDER and box.bottom < y + land.height - land.grip:
                flags |= at.ON_LADDER
        if box.kind & LIQUID and box.bottom <= y + land.waist < box.top:
            for corner in range(4):  # its middle may be where four cells meet
                east, south = 0.02 if corner & 1 else -0.02, 0.02 if corner & 2 else -0.02
                wet_corners |= overlaps(box, x + east, z + south, 0.0) << corner
    if wet_corners == 15:
        flags |= at.WET
    return flags, cost or at.UNIT
