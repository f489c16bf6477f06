"""What a character's box meets in a world with blocks: their boxes, ladders and liquids."""

from math import ceil, floor, inf
from typing import Any, NamedTuple

from tecs.support.jit import helper, kernel

from ...world import kernels as m
from ...world.block_kernels import current_at, form_at, height_at, value_at
from .._components import Point
from ._columns import BlockWorld
from ._rules import TOUCH


class Overlap(NamedTuple):
    """The solid boxes that reach into a space."""

    found: bool
    lo: Point  # of the box around them all
    hi: Point
    ledge: float  # the lowest of their tops, leaving out fences and panes
    railing: float  # the lowest top of those


@helper
def box_at(at: Point, half: float, height: float, margin: float) -> tuple[Point, Point]:
    """Return the corners of a character's box, grown on every side."""
    (x, y, z), out = at, half + margin
    return (x - out, y - margin, z - out), (x + out, y + height + margin, z + out)


@helper
def _next_filled(rows: Any, heads: Any, x: int, end: int, y: int, z: int) -> tuple[int, int]:
    """Return the first cell of a line that is not air and its value, which is 0 if none is."""
    while x < end:
        row = m.find_row(rows, heads, x >> 5, y >> 5, z >> 5)
        entry = rows[row, m.brick_of(x, y, z)]
        value = m.cell_of(entry, x, y, z)
        if value:
            return x, value
        x = x + 1 if entry else (x | (7 if row else 31)) + 1
    return end, 0


@kernel
def _overlap(world: BlockWorld, lo: Point, hi: Point) -> Overlap:
    rows, heads, shapes = world.bricks.rows, world.bricks.heads, world.shapes
    x0 = y0 = z0 = ledge = railing = inf
    x1 = y1 = z1 = -inf
    for z in range(floor(lo[2]), ceil(hi[2])):
        for y in range(floor(lo[1]), ceil(hi[1])):
            x = floor(lo[0]) - 1
            while True:
                x, value = _next_filled(rows, heads, x + 1, ceil(hi[0]), y, z)
                if not value:
                    break
                if not shapes.solid[value]:
                    continue
                form = form_at(rows, heads, shapes, value, x, y, z)
                for n in range(shapes.box_start[form], shapes.box_start[form + 1]):
                    west, east = x + shapes.boxes[n, 0], x + shapes.boxes[n, 3]
                    bottom, top = y + shapes.boxes[n, 1], y + shapes.boxes[n, 4]
                    north, south = z + shapes.boxes[n, 2], z + shapes.boxes[n, 5]
                    apart = (west >= hi[0]) | (bottom >= hi[1]) | (north >= hi[2])
                    if apart | (east <= lo[0]) | (top <= lo[1]) | (south <= lo[2]):
                        continue
                    x0, y0, z0 = min(x0, west), min(y0, bottom), min(z0, north)
                    x1, y1, z1 = max(x1, east), max(y1, top), max(z1, south)
                    if shapes.joins[value]:
                        railing = min(railing, top)
                    else:
                        ledge = min(ledge, top)
    return Overlap(x0 < inf, (x0, y0, z0), (x1, y1, z1), ledge, railing)


@helper
def stuck_in(world: BlockWorld, at: Point, half: float, height: float) -> Overlap:
    """Return what a character is inside of, and does not merely touch."""
    lo, hi = box_at(at, half, height, -TOUCH)
    return _overlap(world, lo, hi)


@kernel
def _surroundings(world: BlockWorld, at: Point, half: float, height: float) -> tuple[bool, Point]:
    """Return whether a character can take hold of a ladder, and the mean current around it."""
    rows, heads, liquids = world.bricks.rows, world.bricks.heads, world.liquids
    lo, hi = box_at(at, half, height, TOUCH)  # so that a wall that it touches counts
    ladder, wet, flow_x, flow_y, flow_z = False, 0, 0.0, 0.0, 0.0
    for z in range(floor(lo[2]), ceil(hi[2])):
        for y in range(floor(at[1] + TOUCH), ceil(at[1] + height - TOUCH)):
            x = floor(lo[0]) - 1
            while True:
                x, value = _next_filled(rows, heads, x + 1, ceil(hi[0]), y, z)
                if not value:
                    break
                ladder |= world.shapes.climbable[value]
                depth = height_at(rows, heads, liquids, value, x, y, z)
                if depth and at[1] + TOUCH < y + depth:
                    dx, dy, dz = current_at(rows, heads, liquids, value, x, y, z)
                    wet, flow_x, flow_y, flow_z = wet + 1, flow_x + dx, flow_y + dy, flow_z + dz
    wet = max(wet, 1)
    return ladder, (flow_x / wet, flow_y / wet, flow_z / wet)


@helper
def is_submerged(world: BlockWorld, x: float, y: float, z: float) -> bool:
    """Return whether a point is under the surface of a liquid."""
    rows, heads = world.bricks.rows, world.bricks.heads
    cx, cy, cz = floor(x), floor(y), floor(z)
    value = value_at(rows, heads, cx, cy, cz)
    if not world.block[value]:  # a plain role fills its cell
        return value != 0 and not world.shapes.solid[value]
    return y - cy < height_at(rows, heads, world.liquids, value, cx, cy, cz)
