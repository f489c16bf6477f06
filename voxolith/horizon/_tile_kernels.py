"""Meshes a tile's cubes, and shrinks a chunk's edits to cubes. Arrays are indexed [z, y, x]."""

from typing import Any

import numpy as np

from tecs.support.jit import helper, kernel

from ..world import CHUNK
from . import _layout as at

_BIG_REMOVAL = 64  # cells of a chunk


@helper
def _signed(value: Any) -> Any:
    """numba's `int` keeps an unsigned type, which turns into a float beside a signed one."""
    return np.int64(value)


@helper
def _is_solid(styles: Any, value: int) -> int:
    return 1 if styles[value] == at.OPAQUE else 0


@helper
def _occlusion(cubes: Any, styles: Any, front: int, du: int, dv: int) -> int:
    """Return two bits for each corner of a face, by the opaque cubes round the one before it."""
    bits = 0
    for corner in range(4):
        u = du if corner & 1 else -du
        v = dv if corner & 2 else -dv
        sides = _is_solid(styles, cubes[front + u]) + _is_solid(styles, cubes[front + v])
        shut = 3 if sides == 2 else sides + _is_solid(styles, cubes[front + u + v])
        bits |= shut << 2 * corner
    return bits


@helper
def _bed(cubes: Any, styles: Any, cube: int, row: int, above_floor: int) -> int:
    """Return what lies beneath a see-through cube, with how deep it is in the bits from 16 up."""
    depth, bed = 1, 0
    while depth <= above_floor:
        if styles[cubes[cube - depth * row]] == at.OPAQUE:
            bed = _signed(cubes[cube - depth * row])
            break
        depth += 1
    return bed | (min(depth, at.MOST_DEPTH) << 16 if styles[cubes[cube]] == at.DIMMING else 0)


@helper
def _uniform(cubes: Any, styles: Any, start: int, side: int, row: int, layer: int) -> int:
    """Return the middle value of a box of cubes if all have one style, and otherwise MIXED."""
    middle = cubes[start + side // 2 * (1 + row + layer)]
    style = styles[middle]
    for z in range(side):
        for y in range(side):
            first = start + z * layer + y * row
            for x in range(side):
                if styles[cubes[first + x]] != style:
                    return at.MIXED
    return _signed(middle)


@helper
def _surface_layers(cubes: Any, start: int, side: int, row: int, layer: int) -> tuple[int, int]:
    """Return the range of a tile's layers outside which no cube has a face."""
    lowest_air, highest_solid = side + 1, -2
    for y in range(-1, side + 1):
        solid = 0
        for z in range(-1, side + 1):
            first = start + z * layer + y * row - 1
            for x in range(side + 2):
                solid += 1 if cubes[first + x] else 0
        if solid:
            highest_solid = y
        if solid < (side + 2) ** 2:
            lowest_air = min(lowest_air, y)
    return max(lowest_air - 1, 0), min(highest_solid + 1, side)


@helper
def _merge(
    faces: Any, styles: Any, side: int, v_range: tuple[int, int], u: int, v: int
) -> tuple[int, int]:
    """Take the largest quad from (u, v) out of `faces`. Shading must not vary along a merge."""
    look = faces[v, u]
    shut = look >> at.EXTRA_BIT & 255 if styles[look & 0xFFFF] == at.OPAQUE else 0
    width = height = 1
    if (shut ^ shut >> 2) & 0x33 == 0:
        while u + width < side and faces[v, u + width] == look:
            width += 1
    grows = (shut ^ shut >> 4) & 0x0F == 0
    while grows and v + height < v_range[1]:
        for i in range(width):
            grows = grows and faces[v + height, u + i] == look
        if grows:
            height += 1
    for j in range(height):
        for i in range(width):
            faces[v + j, u + i] = 0
    return width, height


@kernel
def mesh_tile(
    cubes: Any, row: int, layer: int, start: int, side: int, styles: Any, faces: Any, quads: Any,
    content: Any,
) -> None:  # fmt: skip
    """Write a tile's runs to `quads`, and describe it in `content[0]`.

    `cubes` is flat, with `row` and `layer` as its steps along y and z. The tile begins at `start`
    and has a rim. `faces` is scratch that is all zeros, before and after.
    """
    half, rim, tile = side // 2, start - 1 - row - layer, content[0]
    for i in range(8):
        corner = rim + half * ((i & 1) + (i >> 1 & 1) * row + (i >> 2) * layer)
        tile.eighths[i] = _uniform(cubes, styles, corner, half + 2, row, layer)
    low, high = _surface_layers(cubes, start, side, row, layer)
    floor, count = start % layer // row, 0
    for run in range(at.RUNS):
        face, is_wall = run % at.SIDES, run >= at.SIDES
        axis = face >> 1
        dw = 1 if axis == 0 else row if axis == 1 else layer
        du, dv = layer if axis == 0 else 1, layer if axis == 1 else row
        ahead = -dw if face & 1 else dw
        planes, v_range = (0, side), (0, side)
        if is_wall:
            planes = (0, 1) if face & 1 else (side - 1, side)
        elif axis == 1:
            planes = (low, high)
        else:
            v_range = (low, high)
        for w in range(planes[0], planes[1]):
            for v in range(v_range[0], v_range[1]):
                for u in range(side):
                    cube = start + w * dw + v * dv + u * du
                    if cubes[cube] == 0 or (cubes[cube + ahead] != 0) != is_wall:
                        continue
                    extra = 0
                    if styles[cubes[cube]] != at.OPAQUE:
                        extra = _bed(cubes, styles, cube, row, floor + (w if axis == 1 else v))
                    elif not is_wall:
                        extra = _occlusion(cubes, styles, cube + ahead, du, dv)
                    faces[v, u] = _signed(cubes[cube]) | extra << at.EXTRA_BIT
            for v in range(v_range[0], v_range[1]):
                for u in range(side):
                    look = faces[v, u]
                    if look == 0:
                        continue
                    width, height = _merge(faces, styles, side, v_range, u, v)
                    x, y, z = (w, v, u) if axis == 0 else (u, w, v) if axis == 1 else (u, v, w)
                    place = x << at.X_BIT | y << at.Y_BIT | z << at.Z_BIT
                    size = (width - 1) << at.WIDTH_BIT | (height - 1) << at.HEIGHT_BIT
                    quads[count, 0] = (
                        place | size | face << at.FACE_BIT | look >> 32 << at.DEPTH_BIT
                    )
                    quads[count, 1] = look & 0xFFFFFFFF
                    count += 1
        tile.ends[run] = count


@helper
def _shrink_cube(
    now: Any, before: Any, weights: Any, x0: int, y0: int, z0: int, stride: int, is_dug: bool
) -> int:
    built = removed = kept = lead = choice = 0
    for z in range(z0, z0 + stride):
        for x in range(x0, x0 + stride):
            is_top = True
            for y in range(y0 + stride - 1, y0 - 1, -1):
                value = _signed(now[z, y, x])
                if value == 0:
                    removed += 1 if before[z, y, x] else 0
                    continue
                kept += 1
                if value != before[z, y, x]:
                    weight = _signed(weights[value])
                    built += weight
                    if is_top:  # a vote among what is seen from above
                        lead += weight if value == choice else -weight
                        if lead < 0:
                            choice, lead = value, -lead
                is_top = False
    if choice and 2 * built >= stride * at.CELL_WEIGHT:
        return choice
    if (removed >= kept and 2 * removed >= stride * stride) or (is_dug and kept == 0):
        return 0
    return at.UNCHANGED


@kernel
def shrink(now: Any, before: Any, weights: Any, out: Any) -> None:
    """Write what a chunk's edits make of its cubes at each level, or UNCHANGED.

    A cube is built by as many cells as reach half way across it, so a thin tower stays. It is dug
    away when half of what it held has gone.
    """
    removed = 0
    for z in range(CHUNK):
        for y in range(CHUNK):
            for x in range(CHUNK):
                removed += 1 if before[z, y, x] != 0 and now[z, y, x] == 0 else 0
    is_dug, count = removed >= _BIG_REMOVAL, 0
    for level in range(1, at.COARSEST + 1):
        stride = 1 << level
        for z in range(0, CHUNK, stride):
            for y in range(0, CHUNK, stride):
                for x in range(0, CHUNK, stride):
                    out[count] = _shrink_cube(now, before, weights, x, y, z, stride, is_dug)
                    count += 1
