"""The loops behind the hierarchy and interpolation."""

import math
from typing import Any

from llvmlite import ir
from numba import carray, types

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
def _under_way(before: Array, after: Array, now: Array, out: Array, i: int) -> bool:
    """Copy `now` out, and say whether the last step alone brought it there from elsewhere."""
    moved, jumped = False, False
    for k in range(now.shape[1]):
        out[i, k] = now[i, k]
        moved |= before[i, k] != now[i, k]
        jumped |= after[i, k] != now[i, k] or before[i, k] != before[i, k]
    if jumped:
        for k in range(now.shape[1]):
            before[i, k] = after[i, k] = now[i, k]
    return moved and not jumped


@helper
def _blend_rows(before: Any, after: Any, now: Any, t: float, out: Any) -> bool:
    """Blend from before the last step to now. Returns whether anything is under way."""
    position0, rotation0, scale0 = before
    position1, rotation1, scale1 = after
    position, rotation, scale = now
    out_position, out_rotation, out_scale = out
    moving = False
    for i in range(len(position)):
        if _under_way(position0, position1, position, out_position, i):
            moving = True
            for k in range(3):
                out_position[i, k] = position0[i, k] + (position[i, k] - position0[i, k]) * t
        if _under_way(scale0, scale1, scale, out_scale, i):
            moving = True
            for k in range(3):
                out_scale[i, k] = scale0[i, k] + (scale[i, k] - scale0[i, k]) * t
        if _under_way(rotation0, rotation1, rotation, out_rotation, i):
            moving = True
            cosine = 0.0
            for k in range(4):
                cosine += rotation0[i, k] * rotation[i, k]
            a, b = 1.0 - t, t
            if abs(cosine) < 0.99999:
                angle = math.acos(abs(cosine))
                a, b = math.sin(a * angle) / math.sin(angle), math.sin(b * angle) / math.sin(angle)
            b = math.copysign(b, cosine)
            for k in range(4):
                out_rotation[i, k] = a * rotation0[i, k] + b * rotation[i, k]
    return moving


@typed_instruction(types.CPointer(types.float64)(types.int64))
def _doubles_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, ir.DoubleType().as_pointer())


@typed_instruction(types.CPointer(types.float32)(types.int64))
def _floats_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, ir.FloatType().as_pointer())


@helper
def _pose_at(addresses: Array, row: int, count: int) -> tuple[Array, Array, Array]:
    """Return the arrays of a transform's column, from a table of their addresses."""
    position = carray(_doubles_at(addresses[row, 0]), (count, 3))
    rotation = carray(_floats_at(addresses[row, 1]), (count, 4))
    return position, rotation, carray(_floats_at(addresses[row, 2]), (count, 3))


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
    """Blend each archetype that is due, and say in which of them anything is `moving`."""
    for a in range(len(lengths)):
        if due[a]:
            count = lengths[a]
            first, second = _pose_at(before, a, count), _pose_at(after, a, count)
            moving[a] = _blend_rows(
                first, second, _pose_at(now, a, count), t, _pose_at(out, a, count)
            )
