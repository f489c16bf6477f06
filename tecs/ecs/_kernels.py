"""The loops behind the hierarchy and interpolation."""

import math
from typing import Any

from llvmlite import ir
from numba import types

from ..support.intrinsics import typed_instruction
from ..support.jit import helper, kernel

Array = Any


@kernel
def parents_first(parents: Array, order: Array, listed: Array) -> None:
    """Fill `order` with every child, each after its parent. A parent beyond the end is a root."""
    count = len(parents)
    done = 0
    for start in range(count):
        depth, node = 0, start
        while node < count and not listed[node]:
            listed[node] = True
            depth += 1
            node = parents[node]
        node = start
        for step in range(depth):
            order[done + depth - 1 - step] = node
            node = parents[node]
        done += depth


@kernel
def inherit(order: Array, parents: Array, marks: Array) -> None:
    for child in order:
        marks[child] |= marks[parents[child]]


@kernel
def compose(
    order: Array,
    parents: Array,
    offset: Array,
    turn: Array,
    size: Array,
    position: Array,
    rotation: Array,
    scale: Array,
) -> None:
    """Place each child by its parent's position, rotation and scale, which are already final."""
    for i in order:
        p = parents[i]
        x, y = 1.0 * rotation[p, 0], 1.0 * rotation[p, 1]
        z, w = 1.0 * rotation[p, 2], 1.0 * rotation[p, 3]
        unit = 1.0 / math.sqrt(max(x * x + y * y + z * z + w * w, 1e-30))
        x, y, z, w = x * unit, y * unit, z * unit, w * unit
        sx, sy, sz = scale[p, 0], scale[p, 1], scale[p, 2]
        a, b, c = offset[i, 0] * sx, offset[i, 1] * sy, offset[i, 2] * sz
        ta, tb, tc = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
        position[i, 0] = position[p, 0] + (a + w * ta + y * tc - z * tb)
        position[i, 1] = position[p, 1] + (b + w * tb + z * ta - x * tc)
        position[i, 2] = position[p, 2] + (c + w * tc + x * tb - y * ta)
        # A mirrored parent reflects the child's axis of rotation.
        a = turn[i, 0] * math.copysign(1.0, sy * sz)
        b = turn[i, 1] * math.copysign(1.0, sx * sz)
        c = turn[i, 2] * math.copysign(1.0, sx * sy)
        d = turn[i, 3]
        rotation[i, 0] = w * a + x * d + y * c - z * b
        rotation[i, 1] = w * b + y * d + z * a - x * c
        rotation[i, 2] = w * c + z * d + x * b - y * a
        rotation[i, 3] = w * d - x * a - y * b - z * c
        scale[i, 0], scale[i, 1], scale[i, 2] = sx * size[i, 0], sy * size[i, 1], sz * size[i, 2]


@helper
def _under_way(before: Any, after: Any, now: Any, out: Any, first: int, end: int) -> bool:
    """Copy a row of `now` out, and say whether the last step alone brought it from elsewhere."""
    moved, jumped = False, False
    for k in range(first, end):
        out[k] = now[k]
        moved |= before[k] != now[k]
        jumped |= after[k] != now[k] or before[k] != before[k]
    if jumped:
        for k in range(first, end):
            before[k] = after[k] = now[k]
    return moved and not jumped


@helper
def _blend_vectors(before: Any, after: Any, now: Any, out: Any, count: int, t: float) -> bool:
    moving = False
    for first in range(0, 3 * count, 3):
        if _under_way(before, after, now, out, first, first + 3):
            moving = True
            for k in range(first, first + 3):
                out[k] = before[k] + (now[k] - before[k]) * t
    return moving


@helper
def _blend_rotations(before: Any, after: Any, now: Any, out: Any, count: int, t: float) -> bool:
    moving = False
    for first in range(0, 4 * count, 4):
        if _under_way(before, after, now, out, first, first + 4):
            moving = True
            cosine = 0.0
            for k in range(first, first + 4):
                cosine += before[k] * now[k]
            a, b = 1.0 - t, t
            if abs(cosine) < 0.99999:
                angle = math.acos(abs(cosine))
                a, b = math.sin(a * angle) / math.sin(angle), math.sin(b * angle) / math.sin(angle)
            b = math.copysign(b, cosine)
            for k in range(first, first + 4):
                out[k] = a * before[k] + b * now[k]
    return moving


@typed_instruction(types.CPointer(types.float64)(types.int64))
def _doubles_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, ir.DoubleType().as_pointer())


@typed_instruction(types.CPointer(types.float32)(types.int64))
def _floats_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, ir.FloatType().as_pointer())


@kernel
def blend(
    before: Array,
    after: Array,
    now: Array,
    out: Array,
    lengths: Array,
    due: Array,
    t: float,
    moving: Array,
) -> None:
    """Blend from before the last step to now, and say in which archetypes anything is `moving`.

    The four tables have the addresses of each archetype's positions, rotations and scales.
    """
    for a in range(len(lengths)):
        if due[a]:
            count = lengths[a]
            first, second = _doubles_at(before[a, 0]), _doubles_at(after[a, 0])
            last, drawn = _doubles_at(now[a, 0]), _doubles_at(out[a, 0])
            moving[a] = _blend_vectors(first, second, last, drawn, count, t)
            for field in range(1, 3):
                start, end = _floats_at(before[a, field]), _floats_at(after[a, field])
                present, shown = _floats_at(now[a, field]), _floats_at(out[a, field])
                if field == 1:
                    moving[a] |= _blend_rotations(start, end, present, shown, count, t)
                else:
                    moving[a] |= _blend_vectors(start, end, present, shown, count, t)
