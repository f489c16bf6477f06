"""Gathers the boxes in some cells of the world, and answers what a body meets among them."""

from math import inf
from typing import Any

from tecs.support.jit import helper, kernel

from ..world import CHUNK, VALUES
from ..world import kernels as m
from ..world.block_kernels import form_at, value_at
from . import _layout as at
from ._layout import COSTLY, EPSILON, LADDER, LIQUID, PARTIAL, SLICK, SOLID, STOPPED, Land

slot_of = helper(at.slot_of)
_BRICK = 8
_WHOLE = (0.0, 1.0, 0.0, 1.0)


@helper
def _chunk_state(chunks: Any, x: int, y: int, z: int) -> int:
    slot = slot_of(x, y, z, len(chunks))
    while chunks[slot, 3] and (
        chunks[slot, 0] != x or chunks[slot, 1] != y or chunks[slot, 2] != z
    ):
        slot = (slot + 1) & (len(chunks) - 1)
    return int(chunks[slot, 3])


@helper
def _add(
    boxes: Any, count: int, corner: Any, part: Any, bottom: float, top: float, kind: int, cost: int
) -> int:
    """Add a box, or make the last one taller. `part` is its west, east, north and south."""
    west, east = corner[0] + part[0], corner[0] + part[1]
    north, south = corner[1] + part[2], corner[1] + part[3]
    if 0 < count <= len(boxes):
        last = boxes[count - 1]
        alike = (last.top == bottom) & (last.kind == kind) & (last.cost == cost)
        alike &= (last.west == west) & (last.east == east)
        if alike & (last.north == north) & (last.south == south):
            last.top = top
            return count
    if count < len(boxes):
        box = boxes[count]
        box.west, box.east, box.north, box.south = west, east, north, south
        box.bottom, box.top, box.kind, box.cost = bottom, top, kind, cost
    return count + 1


@helper
def _add_block(land: Land, count: int, value: int, x: int, y: int, z: int, corner: Any) -> int:
    """Add what is not a solid cube: its liquid, its cell if that matters, and its solid boxes."""
    rules, shape = land.rules, land.form_boxes
    traits, cost = int(rules.traits[value]), int(rules.cost[value])
    first = end = 0
    if traits & SOLID:
        form = form_at(land.rows, land.heads, rules, value, x, y, z)
        first, end = int(land.box_start[form]), int(land.box_start[form + 1])
    for n in range(first - 2, end):
        part, bottom, top = _WHOLE, 0.0, 1.0
        if n == first - 2:
            kind = LIQUID | COSTLY if traits & LIQUID else 0
            if kind:
                above = value_at(land.rows, land.heads, x, y + 1, z)
                top = 1.0 if rules.liquid[above] == rules.liquid[value] else rules.level[value]
        elif n == first - 1:
            kind = traits & (LADDER | COSTLY)
        else:
            part = shape[n, 0], shape[n, 3], shape[n, 2], shape[n, 5]
            bottom, top = shape[n, 1], shape[n, 4]
            kind = traits & (SOLID | SLICK | at.RAILING)
            if part[1] - part[0] < 1 or part[3] - part[2] < 1:
                kind |= PARTIAL
        if kind:
            rules.seen |= kind
            count = _add(land.boxes, count, corner, part, y + bottom, y + top, kind, cost)
    return count


@kernel
def gather(land: Land, x: int, z: int, across: Any, bottom: int, top: int) -> int:
    """Put the boxes of some cells into `land.boxes`, and return how many there are.

    `across` is the cells' west, east, north and south, relative to the place (x, z), as the boxes
    will be. Land that is not loaded is solid, and no ground.
    """
    rules, count = land.rules, 0
    rules.seen = 0
    for cz in range(z + across[2], z + across[3]):
        for cx in range(x + across[0], x + across[1]):
            corner = cx - x - rules.center, cz - z - rules.center
            y, chunk_top, row, missing = bottom, bottom, 0, False
            while y < top:
                if y >= chunk_top:
                    key = cx // CHUNK, y // CHUNK, cz // CHUNK
                    chunk_top = (key[1] + 1) * CHUNK
                    row = m.find_row(land.rows, land.heads, key[0], key[1], key[2])
                    if rules.streamed:
                        state = _chunk_state(land.chunks, key[0], key[1], key[2])
                        missing = state == at.MISSING
                        if state == at.UNASKED:
                            rules.need = at.NEEDS_CHUNK
                            for axis in range(3):
                                rules.wanted_chunk[axis] = key[axis]
                            return STOPPED
                entry = land.rows[row, m.brick_of(cx, y, cz)]
                value, end = m.cell_of(entry, cx, y, cz), y + 1
                brick_top = min((y | _BRICK - 1) + 1, top)
                if value and rules.traits[value] and not missing:
                    count = _add_block(land, count, value, cx, y, cz, corner)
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
                    kind, cost = SOLID | SLICK if missing else SOLID, int(rules.cost[value])
                    count = _add(
                        land.boxes, count, corner, _WHOLE, float(y), float(end), kind, cost
                    )
                y = end
    if count > len(land.boxes):
        rules.need = at.NEEDS_BOXES
        return STOPPED
    return count


@helper
def footprint(rules: Any) -> tuple[int, int, int, int]:
    """Return the cells that a body covers, as `gather` takes them."""
    first = -(rules.span // 2)
    return first, first + rules.span, first, first + rules.span


@helper
def overlaps(box: Any, x: float, z: float, half: float) -> bool:
    """Return whether a box reaches into a square, seen from above."""
    across = (box.west < x + half) & (box.east > x - half)
    return bool(across & (box.north < z + half) & (box.south > z - half))


@helper
def is_level_with(box: Any, bottom: float, top: float) -> bool:
    return bool((box.bottom < top - EPSILON) & (box.top > bottom + EPSILON))


@helper
def ceiling_over(rules: Any, boxes: Any, count: int, x: float, y: float, z: float) -> float:
    """Return the lowest solid above a body's feet, which is under them if they are in one."""
    ceiling = inf
    for box in boxes[:count]:
        if box.kind & SOLID and box.top > y + EPSILON:
            if overlaps(box, x, z, rules.half + at.CLEARANCE):
                ceiling = min(ceiling, box.bottom)
    return ceiling


@helper
def footing(rules: Any, boxes: Any, count: int, x: float, y: float, z: float) -> tuple[int, int]:
    """Return the flags of a body that has room at a place, and what it costs to be there."""
    flags, cost, wet_corners = at.HANGING, 0, 0
    for box in boxes[:count]:
        gripped = overlaps(box, x, z, rules.half - rules.grip)
        if box.kind & (SOLID | SLICK) == SOLID and gripped and abs(box.top - y) < EPSILON:
            flags &= ~at.HANGING
            cost = max(cost, box.cost or at.UNIT)
        if not box.kind & at.INTRICATE:
            continue
        if box.kind & PARTIAL and is_level_with(
            box, y - rules.step - 1, y + rules.step + rules.height
        ):
            flags |= at.RAGGED
        if gripped and is_level_with(box, y, y + rules.height):
            if box.kind & COSTLY:
                cost = max(cost, box.cost)
            if box.kind & LADDER and box.bottom < y + rules.height - rules.grip:
                flags |= at.ON_LADDER
        if box.kind & LIQUID and box.bottom <= y + rules.waist < box.top:
            for corner in range(4):  # its middle may be where four cells meet
                east, south = 0.02 if corner & 1 else -0.02, 0.02 if corner & 2 else -0.02
                wet_corners |= overlaps(box, x + east, z + south, 0.0) << corner
    if wet_corners == 15:
        flags |= at.WET
    return flags, cost or at.UNIT
