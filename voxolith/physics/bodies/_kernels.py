"""The per-body arithmetic around Bullet's step.

A row of `pose` is position, rotation, scale, velocity and angular velocity. A row of `frame` is
the centre of mass, the principal axes as a quaternion, and the middle and half sides of the box
around the shape, all in the entity's axes.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tecs.support.jit import helper, kernel

from ...world import Bricks
from ...world import kernels as m
from .._rotations import product, quaternion_at, rotated
from ..spatial import kernels as s

POSITION, ROTATION, SCALE, VELOCITY, SPIN, POSE = 0, 3, 7, 10, 13, 16
CENTRE, TURN, MIDDLE, HALF, FRAME = 0, 3, 7, 10, 13
REGION = 16  # cells on a side of one of the world's colliders
# In one substep a body moves less than half of a cell, and less than half of its own thickness,
# so its middle never gets inside what it hits and it is pushed back the way that it came.
_STRIDE, _LEAST_STRIDE = 0.45, 0.05
MOST_TRAVEL = 25.0  # cells in one step
_NEAR = 0.5  # cells around a body's path within which it may meet another
_SLACK = 0.1  # cells by which gravity may bend a course in a step, with Bullet's own margins
_MOST_CELLS = 32768  # that are looked at along a course; beyond it, bricks are


class Rows(NamedTuple):
    """Bodies, a row each."""

    pose: Any
    frame: Any
    bounds: Any
    regions: Any


@helper
def _length(row: Any, i: int, start: int) -> float:
    x, y, z = row[i, start], row[i, start + 1], row[i, start + 2]
    return math.sqrt(x * x + y * y + z * z)


@helper
def _travel(pose: Any, frame: Any, i: int, dt: float) -> float:
    """Return how far any part of a body may go in a step."""
    step = (_length(pose, i, VELOCITY) + _length(pose, i, SPIN) * _length(frame, i, HALF)) * dt
    return step if step < MOST_TRAVEL else MOST_TRAVEL


@kernel
def absorb(raw: Any, rows: Any, origins: Any, frame: Any, pose: Any) -> None:
    """Set poses from Bullet's numbers: all matrices, all velocities, then all angular ones."""
    count = len(rows)
    for n in range(count):
        i, k = rows[n], 16 * n
        a, b, c = float(raw[k]), float(raw[k + 5]), float(raw[k + 10])
        xy, wz = float(raw[k + 1] + raw[k + 4]), float(raw[k + 1] - raw[k + 4])
        xz, wy = float(raw[k + 8] + raw[k + 2]), float(raw[k + 8] - raw[k + 2])
        yz, wx = float(raw[k + 6] + raw[k + 9]), float(raw[k + 6] - raw[k + 9])
        if a + b + c > 0:
            q = (wx, wy, wz, 1.0 + a + b + c)
        elif a >= b and a >= c:
            q = (1.0 + a - b - c, xy, xz, wx)
        elif b >= c:
            q = (xy, 1.0 - a + b - c, yz, wy)
        else:
            q = (xz, yz, 1.0 - a - b + c, wz)
        t = quaternion_at(frame, i, TURN)
        turn, old = product(q, (-t[0], -t[1], -t[2], t[3])), quaternion_at(pose, i, ROTATION)
        same = turn[0] * old[0] + turn[1] * old[1] + turn[2] * old[2] + turn[3] * old[3] >= 0
        arm = rotated(turn, frame[i, CENTRE], frame[i, CENTRE + 1], frame[i, CENTRE + 2])
        for j in range(4):
            pose[i, ROTATION + j] = np.float32(turn[j] if same else -turn[j])
        for j in range(3):
            pose[i, POSITION + j] = origins[i, j] + (raw[k + 12 + j] - arm[j])
            pose[i, VELOCITY + j] = raw[16 * count + 3 * n + j]
            pose[i, SPIN + j] = raw[19 * count + 3 * n + j]


@kernel
def enclose(rows: Any, pose: Any, frame: Any, bounds: Any) -> None:
    """Set the world's boxes (lo, hi) around some bodies."""
    for i in rows:
        q = product(quaternion_at(pose, i, ROTATION), (0.0, 0.0, 0.0, 1.0))
        middle = rotated(q, frame[i, MIDDLE], frame[i, MIDDLE + 1], frame[i, MIDDLE + 2])
        x, y = rotated(q, frame[i, HALF], 0.0, 0.0), rotated(q, 0.0, frame[i, HALF + 1], 0.0)
        z = rotated(q, 0.0, 0.0, frame[i, HALF + 2])
        for j in range(3):
            half, place = abs(x[j]) + abs(y[j]) + abs(z[j]), pose[i, POSITION + j] + middle[j]
            bounds[i, j], bounds[i, j + 3] = place - half, place + half


@helper
def stride_of(frame: Any, i: int) -> float:
    """Return how far a body may go in one substep."""
    thinnest = min(frame[i, HALF], frame[i, HALF + 1], frame[i, HALF + 2])
    return min(max(0.9 * thinnest, _LEAST_STRIDE), _STRIDE)


@helper
def course_of(bodies: Rows, i: int, dt: float) -> tuple[Any, Any, Any]:
    """Return the middle, motion and half sides of a box that holds a body in free flight."""
    pose, frame = bodies.pose, bodies.frame
    lo, hi = s.vector_at(bodies.bounds, i, 0), s.vector_at(bodies.bounds, i, 3)
    half = s.scaled(s.sub(hi, lo), 0.5)
    turn = min(_length(pose, i, SPIN) * dt, 2.0)
    arm = _length(frame, i, HALF) + s.length(
        s.sub(s.vector_at(frame, i, MIDDLE), s.vector_at(frame, i, CENTRE))
    )
    slack = turn * arm + _SLACK
    motion = s.scaled(s.vector_at(pose, i, VELOCITY), dt)
    if s.length(motion) > MOST_TRAVEL:
        motion = s.scaled(motion, MOST_TRAVEL / s.length(motion))
    return s.add(lo, half), motion, s.add(half, (slack, slack, slack))


@helper
def _has_bricks(span: Any, bricks: Bricks) -> bool:
    for y in range(span[1] >> 3, (span[4] - 1 >> 3) + 1):
        for z in range(span[2] >> 3, (span[5] - 1 >> 3) + 1):
            for x in range(span[0] >> 3, (span[3] - 1 >> 3) + 1):
                row = m.find_row(bricks.rows, bricks.heads, x >> 2, y >> 2, z >> 2)
                if bricks.rows[row, m.brick_of(x << 3, y << 3, z << 3)]:
                    return True
    return False


@helper
def _may_hit_voxels(middle: Any, motion: Any, reach: Any, bricks: Bricks) -> bool:
    span, cells = bricks.spans[0], 1.0
    for axis in range(3):
        lo = middle[axis] + min(motion[axis], 0.0) - reach[axis]
        hi = middle[axis] + max(motion[axis], 0.0) + reach[axis]
        span[axis], span[axis + 3] = math.floor(lo), math.floor(hi) + 1
        cells *= hi - lo + 1
    if cells > _MOST_CELLS * 512:
        return True
    if not _has_bricks(span, bricks):
        return False
    return cells > _MOST_CELLS or m.any_solid(bricks.rows, bricks.heads, bricks.solid, span)


@kernel
def measure_travel(rows: Any, bodies: Rows, dt: float, travel: Any, swept: Any) -> bool:
    """Set how far the awake `rows` may go, and widen their boxes in `swept` by that.

    Returns whether any may need substeps.
    """
    fast = False
    for i in rows:
        travel[i] = _travel(bodies.pose, bodies.frame, i, dt)
        fast |= travel[i] > stride_of(bodies.frame, i)
        for axis in range(3):
            swept[i, axis] -= travel[i]
            swept[i, axis + 3] += travel[i]
    return fast


@kernel
def count_substeps(
    rows: Any, bodies: Rows, dt: float, bricks: Bricks, tree: Any, travel: Any, substeps: Any
) -> None:
    """Raise `substeps` for the fast rows that have something in their way.

    `tree` is the nodes and links over the boxes that `measure_travel` widened.
    """
    for i in rows:
        needed = math.ceil(travel[i] / stride_of(bodies.frame, i))
        if needed <= 1:
            continue
        middle, motion, reach = course_of(bodies, i, dt)
        way, node, other = s.path(middle, motion, reach), 0, i
        while other == i:
            node, other = s.next_along(tree[0], tree[1], way, 1.0, node)
        if other >= 0 or _may_hit_voxels(middle, motion, reach, bricks):
            substeps[i] = needed


@kernel
def survey(rows: Any, bodies: Rows, travel: Any, moved: Any) -> int:
    """Give a new box of regions to each row that is about to leave its own, and list it in `moved`.

    Returns how many. `regions` is the box of regions that each body has colliders for.
    """
    bounds, regions, count = bodies.bounds, bodies.regions, 0
    for i in rows:
        reach, inside = travel[i] + 1.5, True
        for j in range(3):
            inside &= bounds[i, j] - reach >= regions[i, j] * REGION
            inside &= bounds[i, j + 3] + reach < regions[i, j + 3] * REGION
        if not inside:
            for j in range(3):
                regions[i, j] = math.floor((bounds[i, j] - reach - 1) / REGION)
                regions[i, j + 3] = math.floor((bounds[i, j + 3] + reach + 1) / REGION) + 1
            moved[count] = i
            count += 1
    return count


@helper
def _overlap(one: Any, i: int, other: Any, j: int) -> bool:
    near = True
    for axis in range(3):
        near &= (one[i, axis] <= other[j, axis + 3]) & (other[j, axis] <= one[i, axis + 3])
    return near


@kernel
def survey_sites(
    movers: Any,
    moving: Any,
    sites: Any,
    bodies: Rows,
    dt: float,
    substeps: Any,
    swept: Any,
    boxes: Any,
) -> bool:
    """Return whether any `moving` body may meet one of another site in this step.

    `swept` gets a box around the path of each of the `movers`, and `boxes` one for each site.
    """
    for site in range(len(boxes)):
        for axis in range(3):
            boxes[site, axis], boxes[site, axis + 3] = np.inf, -np.inf
    for i in movers:
        travel = _travel(bodies.pose, bodies.frame, i, dt)
        # What a fast body strikes may fly off at twice its speed.
        reach = (2 * travel if substeps[i] > 1 else travel) + _NEAR
        for axis in range(3):
            swept[i, axis] = bodies.bounds[i, axis] - reach
            swept[i, axis + 3] = bodies.bounds[i, axis + 3] + reach
            boxes[sites[i], axis] = min(boxes[sites[i], axis], swept[i, axis])
            boxes[sites[i], axis + 3] = max(boxes[sites[i], axis + 3], swept[i, axis + 3])
    for i in movers:
        for site in range(len(boxes) if moving[i] else 0):
            if site != sites[i] and _overlap(swept, i, boxes, site):
                for j in movers:
                    if sites[j] == site and _overlap(swept, i, swept, j):
                        return True
    return False


@helper
def _root(groups: Any, i: int) -> int:
    while groups[i] != i:
        groups[i] = groups[groups[i]]
        i = groups[i]
    return i


@kernel
def join_groups(order: Any, swept: Any, groups: Any) -> None:
    """Give rows whose boxes are joined by overlaps one number in `groups`: that of one of them.

    `order` lists the rows by their lowest x.
    """
    for i in order:
        groups[i] = i
    for place in range(len(order)):
        i, later = order[place], place + 1
        while later < len(order) and swept[order[later], 0] <= swept[i, 3]:
            if _overlap(swept, i, swept, order[later]):
                groups[_root(groups, order[later])] = _root(groups, i)
            later += 1
    for i in order:
        groups[i] = _root(groups, i)
