"""A moving shape against one row of a table, whatever its kind.

Everything is measured from the row's position, so the place in the world costs no precision.
"""

from math import inf
from typing import Any

import numpy as np

from tecs.support.jit import helper

from ._convex import TOUCH, Convex, cast_convex, placed, reach_of
from ._rows import COUNT, FIRST, POSITION, RADIUS, SIZE, Colliders, X, Y, Z
from ._tree_kernels import Path, next_leaf, next_within, path
from ._vectors import ZERO, Vector, absolute, add, dot, scaled, sub, vector_at


@helper
def next_near(colliders: Colliders, lo: Vector, hi: Vector, node: int) -> tuple[int, int]:
    """Return where to go on from, and the next row whose bounds meet a box, or -1."""
    return next_within(colliders.nodes, colliders.links, lo, hi, node)


@helper
def interacts(colliders: Colliders, row: int, layers: int, mask: int) -> bool:
    return (colliders.layers[row] & mask) != 0 and (colliders.masks[row] & layers) != 0


@helper
def frame_of(frames: Any, row: int) -> Convex:
    x, y, z = vector_at(frames, row, X), vector_at(frames, row, Y), vector_at(frames, row, Z)
    return Convex(ZERO, x, y, z, frames[row, RADIUS], 0, 0)


@helper
def box_around(colliders: Colliders, frame: Convex, node: int) -> Convex:
    """Return the box of a node of parts. A shape with no parts is node -1, and its own box."""
    if node < 0:
        return frame
    lo, hi = vector_at(colliders.part_nodes, node, 0), vector_at(colliders.part_nodes, node, 3)
    half = scaled(sub(hi, lo), 0.5)
    x, y, z = scaled(frame.x, half[0]), scaled(frame.y, half[1]), scaled(frame.z, half[2])
    return Convex(placed(frame, add(lo, half)), x, y, z, 0.0, 0, 0)


@helper
def part_at(colliders: Colliders, frame: Convex, node: int) -> Convex:
    if node < 0 or not colliders.part_links[node, COUNT]:
        return box_around(colliders, frame, node)
    first, count = colliders.part_links[node, FIRST], colliders.part_links[node, COUNT]
    return Convex(ZERO, frame.x, frame.y, frame.z, 0.0, first, count)


@helper
def local_path(frame: Convex, start: Vector, motion: Vector, reach: Vector) -> Path:
    """Return the path of an upright box, in the space of a frame whose axes are square."""
    x = scaled(frame.x, 1 / dot(frame.x, frame.x))
    y = scaled(frame.y, 1 / dot(frame.y, frame.y))
    z = scaled(frame.z, 1 / dot(frame.z, frame.z))
    return path(
        (dot(x, start), dot(y, start), dot(z, start)),
        (dot(x, motion), dot(y, motion), dot(z, motion)),
        (dot(absolute(x), reach), dot(absolute(y), reach), dot(absolute(z), reach)),
    )


@helper
def part_range(colliders: Colliders, row: int) -> tuple[int, int]:
    """Return the first and the end of a row's nodes of parts."""
    root = colliders.roots[row]
    return root, (root + colliders.part_links[root, SIZE] if root >= 0 else 0)


@helper
def next_part(colliders: Colliders, way: Path, limit: float, node: int, end: int) -> int:
    if node < 0:
        return node
    return next_leaf(colliders.part_nodes, colliders.part_links, way, limit, node, end)


@helper
def _is_upright_box(shape: Convex) -> bool:
    x, y, z = shape.x, shape.y, shape.z
    skew = abs(x[1]) + abs(x[2]) + abs(y[0]) + abs(y[2]) + abs(z[0]) + abs(z[1])
    return skew + shape.radius + shape.count == 0


@helper
def _enter_box(start: Vector, motion: Vector, half: Vector, limit: float) -> tuple[float, Vector]:
    """`cast_convex` for a point and an upright box about the origin."""
    enter, leave, face = -inf, limit, -1
    for rank in range(3):
        axis = (rank + 1) % 3  # y first, so that a corner is a floor
        if motion[axis]:
            ahead, speed = -np.sign(motion[axis]) * start[axis], abs(motion[axis])
            leave = min(leave, (ahead + half[axis] + TOUCH) / speed)
            if ahead - half[axis] > TOUCH and (ahead - half[axis]) / speed > enter:
                enter, face = (ahead - half[axis]) / speed, axis
        elif abs(start[axis]) > half[axis] + TOUCH:
            return inf, ZERO
    if max(enter, 0.0) > leave:
        return inf, ZERO
    if face < 0:
        return 0.0, ZERO
    side = -np.sign(motion[face])
    return enter, (
        side if face == 0 else 0.0,
        side if face == 1 else 0.0,
        side if face == 2 else 0.0,
    )


@helper
def cast_parts(
    colliders: Colliders,
    row: int,
    shape: Convex,
    points: Any,
    around: Convex,
    center: Vector,
    motion: Vector,
    skip_inside: bool,
) -> tuple[float, Vector]:
    """`cast` for a shape that may have `points` of its own, and then lies in the box `around`."""
    start = sub(center, vector_at(colliders.frames, row, POSITION))
    frame, reach, middle = (
        frame_of(colliders.frames, row),
        reach_of(around),
        add(start, around.center),
    )
    node, end = part_range(colliders, row)
    way = local_path(frame, middle, motion, reach) if node >= 0 else Path(ZERO, ZERO, ZERO)
    soonest, normal, upright = inf, ZERO, _is_upright_box(shape)
    while soonest > 0:
        limit = min(soonest, 1.0)
        node = next_part(colliders, way, limit, node, end)
        if node >= end:
            break
        part = part_at(colliders, frame, node)
        if upright and _is_upright_box(part):
            half = add(reach, reach_of(part))
            time, out = _enter_box(sub(middle, part.center), motion, half, limit)
        else:
            time, out = cast_convex(shape, points, part, colliders.points, start, motion, limit)
        if time < soonest and (time > 0 or not skip_inside):
            soonest, normal = time, out
        node += 1
    return soonest, normal


@helper
def cast(
    colliders: Colliders, row: int, shape: Convex, center: Vector, motion: Vector
) -> tuple[float, Vector]:
    """Return the share of its motion at which a box or ball touches a row, or inf; and the normal.

    If they touch from the first, both are zero.
    """
    return cast_parts(colliders, row, shape, colliders.points, shape, center, motion, False)


@helper
def cast_past(
    colliders: Colliders, row: int, shape: Convex, center: Vector, motion: Vector
) -> tuple[float, Vector]:
    """Like `cast`, but for the parts that the shape touches from the first."""
    return cast_parts(colliders, row, shape, colliders.points, shape, center, motion, True)
