"""Finds which directions solid ground has closed at each distance, and lists the quads before it.

A direction is a wedge of one side of a square round the eye, and one of 64 elevations. A wall's
column closes only the elevations that solid blocks fill right across it, so nothing seen is lost.
"""

import math
from typing import Any

import numpy as np

from tecs.support.intrinsics import least, load32, most, trailing_zeros
from tecs.support.jit import helper, kernel

from ...meshing import FACE_BIT, FIELD_BITS, X_BIT, Y_BIT, Z_BIT, group_layout
from . import _layout as at
from ._kernel import end_list, start_draw, start_run

_WIDTH_BIT, _HEIGHT_BIT = FIELD_BITS["WIDTH_BIT"], FIELD_BITS["HEIGHT_BIT"]
_BLOCK, _BLOCKS, _SOLID_BLOCKS = group_layout.BLOCK, group_layout.BLOCKS, group_layout.SOLID_BLOCKS
_COUNT, _LOW, _HIGH = group_layout.GROUP_COUNT, group_layout.GROUP_LOW, group_layout.GROUP_HIGH
_WEDGE = 2 * at.WIDEST / at.WEDGES
_PER_SLOPE = 1 / _WEDGE
_STEEP = 0.35  # the slope half way to the last elevation, so that level ones are the narrowest
_ROUNDING = 1e-6
_unsigned: Any = np.uint64  # spares numba its check for a negative index


@helper
def _elevation(rise: float, distance: float) -> float:
    """Return a number from 0 up to 64."""
    return 32 + 31.99 * rise / (abs(rise) + _STEEP * distance)


@helper
def _lay_out(keys: Any, rooms: Any, corner: Any, grid: Any) -> None:
    """Give each column of blocks, by z and x, a bit for each of its blocks that is solid."""
    for z in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            grid[z, x] = 0
    for slot in range(len(keys)):
        x, y, z = keys[slot, 0] - corner[0], keys[slot, 1] - corner[1], keys[slot, 2] - corner[2]
        if keys[slot, 3] and 0 <= x < at.ACROSS and 0 <= y < at.TALL and 0 <= z < at.ACROSS:
            for k in range(_BLOCKS):
                for i in range(_BLOCKS):
                    column = rooms[slot, _SOLID_BLOCKS + k] >> _BLOCKS * i & 255
                    grid[_BLOCKS * z + k, _BLOCKS * x + i] |= column << _BLOCKS * y


@helper
def _closed_by(column: int, eye_height: float, distance: float) -> int:
    """Return a bit for each elevation that lies wholly within the solid blocks of a column."""
    closed = 0
    while column:
        above = column + (column & -column)
        bottom, top = trailing_zeros(column), trailing_zeros(above) if above else 64
        column &= above
        first = int(_elevation(_BLOCK * bottom - eye_height, distance) + _ROUNDING) + 1
        end = int(_elevation(_BLOCK * top - eye_height, distance) - _ROUNDING)
        if first < end:
            closed |= (1 << end) - (1 << first)
    return closed


@helper
def _first_wall(place: float, sign: int) -> float:
    """Return how far from the eye the middle of the next block lies, one way along an axis."""
    return (math.floor(place / _BLOCK) + sign + 0.5) * _BLOCK * sign - place * sign


@kernel
def close_directions(keys: Any, rooms: Any, corner: Any, eye: Any, grid: Any, closed: Any) -> None:
    """Fill `closed[side, layer, wedge]` with the elevations that end at that wall or before it.

    The sides are +X, -X, +Z and -Z. `eye` is in cells from the chunk `corner`, where `grid` starts.
    """
    _lay_out(keys, rooms, corner, grid)
    for side in range(4):
        sign = 1 - 2 * (side & 1)
        ahead, aside = (eye[0], eye[2]) if side < 2 else (eye[2], eye[0])
        for layer in range(at.LAYERS):
            distance = _first_wall(ahead, sign) + _BLOCK * layer
            wall = int((ahead + sign * distance) / _BLOCK)
            last_column = last_bits = 0
            for wedge in range(at.WEDGES):
                start = aside + (wedge * _WEDGE - at.WIDEST) * distance
                first = math.floor(start / _BLOCK - _ROUNDING)
                last = math.floor((start + _WEDGE * distance) / _BLOCK + _ROUNDING)
                column = 0
                if first >= 0 and last < len(grid):
                    column = -1
                    while first <= last:
                        column &= grid[first, wall] if side < 2 else grid[wall, first]
                        first += 1
                if column != last_column:
                    last_column, last_bits = column, _closed_by(column, eye[1], distance)
                before = closed[side, layer - 1, wedge] if layer else 0
                closed[side, layer, wedge] = before | last_bits


@helper
def _is_hidden(low: Any, high: Any, walls: Any, closed: Any) -> bool:
    """Say whether every way to a box, which is given from the eye, is closed before it."""
    is_along_x = abs(low[0] + high[0]) > abs(low[2] + high[2])
    near, far = (low[0], high[0]) if is_along_x else (low[2], high[2])
    left, right = (low[2], high[2]) if is_along_x else (low[0], high[0])
    side, wall = (0, walls[0]) if is_along_x else (2, walls[2])
    if near < 0:
        near, far, side, wall = -far, -near, side + 1, walls[1] if is_along_x else walls[3]
    beyond = near - wall
    if not beyond > _ROUNDING:
        return False
    first = (min(left / near, left / far) + at.WIDEST) * _PER_SLOPE
    last = (max(right / near, right / far) + at.WIDEST) * _PER_SLOPE
    if not (first >= 0 and last < at.WEDGES):
        return False
    bottom = int(_elevation(low[1], near if low[1] < 0 else far))
    top = int(_elevation(high[1], far if high[1] < 0 else near))
    wanted, layer = (2 << top) - (1 << bottom), least(int(beyond / _BLOCK), at.LAYERS - 1)
    wedges, wedge, end = closed[_unsigned(side), _unsigned(layer)], int(first), int(last)
    shut = wedges[_unsigned(wedge)] & wedges[_unsigned(end)]
    while wedge + 1 < end:
        wedge += 1
        shut &= wedges[_unsigned(wedge)]
    return not wanted & ~shut


@helper
def _is_outside(low: Any, high: Any, view: Any, planes: int) -> bool:
    """Say whether a box, given from the eye, lies beyond any side of the picture with a bit."""
    is_outside = False
    while planes:
        plane, inside = _unsigned(trailing_zeros(planes)), 0.0
        planes &= planes - 1
        for axis in range(3):
            inside += max(view[plane, axis] * low[axis], view[plane, axis] * high[axis])
        is_outside |= inside < 0
    return is_outside


@helper
def _cutting_planes(low: Any, high: Any, view: Any) -> int:
    """Return a bit for each side of the picture that some of a box lies beyond."""
    planes = 0
    for plane in range(4):
        inside = 0.0
        for axis in range(3):
            inside += min(view[plane, axis] * low[axis], view[plane, axis] * high[axis])
        planes |= (inside < 0) << plane
    return planes


@helper
def _corner(group: Any, first: int, start: Any, margin: float) -> Any:
    x, y, z = group[first] + margin, group[first + 1] + margin, group[first + 2] + margin
    return start[0] + x, start[1] + y, start[2] + z


@helper
def _box_of(record: int, start: Any, margin: float) -> Any:
    """Return the corners of the cells of the quad at this address. `start` is its chunk's."""
    place, axis = load32(record), (load32(record + 4) >> FACE_BIT & 7) >> 1
    x = start[0] + (place >> X_BIT & 63) - margin
    y = start[1] + (place >> Y_BIT & 63) - margin
    z = start[2] + (place >> Z_BIT & 63) - margin
    width, height, cell = place >> _WIDTH_BIT & 63, place >> _HEIGHT_BIT & 63, 1 + 2 * margin
    along_x, along_y = width if axis else 0, 0 if axis == 1 else height
    along_z = width if axis == 0 else height if axis == 1 else 0
    return (x, y, z), (x + along_x + cell, y + along_y + cell, z + along_z + cell)


@kernel
def list_unhidden(
    parts: Any, groups: Any, sight: Any, origin: Any, view: Any, count: int, scratch: Any,
    memories: Any, eye: Any, closed: Any,
) -> tuple[int, int, int]:  # fmt: skip
    """List anew the `count` parts that `list_quads` chose, leaving out each quad that cannot show.

    A bank's row of `memories` has the bytes of a record, and where its own and the recent ones are.
    """
    _, order, seen, blocks, texels, draws = scratch
    x, z = eye[0], eye[2]
    walls = _first_wall(x, 1), _first_wall(x, -1), _first_wall(z, 1), _first_wall(z, -1)
    quads = runs = started = drawn = 0
    for index in range(count):
        slot = order[index]
        part = parts[slot]
        drawn = start_draw(draws, drawn, part, origin, quads)
        size, margin = memories[part[at.BANK], 0], part[at.MARGIN] / at.MARGIN_STEPS
        records = memories[part[at.BANK], 1 + part[at.RECENT]] + part[at.START] * size
        start = (
            part[at.CORNER] - origin[0] - view[at.EYE, 0],
            part[at.CORNER + 1] - origin[1] - view[at.EYE, 1],
            part[at.CORNER + 2] - origin[2] - view[at.EYE, 2],
        )
        may_hide = part[at.SIGHT] < len(sight) and sight[part[at.SIGHT]] != group_layout.IN_ROCK
        may_hide = may_hide and not part[at.BLENDED]  # a liquid's far side bounds its fog
        passed, goes_on = 0, False
        for i in range(part[at.GROUPS]):
            group = groups[slot, i]
            end = passed + most(least(group[_COUNT], part[at.LENGTH] - passed), 0)
            low, high = _corner(group, _LOW, start, -margin), _corner(group, _HIGH, start, margin)
            planes = _cutting_planes(low, high, view)
            if not seen[slot] >> i & 1 or (may_hide and _is_hidden(low, high, walls, closed)):
                passed, goes_on = end, goes_on and end == passed
            while passed < end:
                low, high = _box_of(records + passed * size, start, margin)
                shown = not _is_outside(low, high, view, planes)
                shown = shown and not (may_hide and _is_hidden(low, high, walls, closed))
                if shown and not goes_on:
                    counts = quads, runs, started
                    started = start_run(blocks, texels, counts, part, passed, origin)
                    runs += 1
                quads += shown
                passed, goes_on = passed + 1, shown
        draws[drawn - 1, at.DRAW_END] = quads
    return runs, end_list(blocks, texels, quads, runs, started), drawn
