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

POSITION, ROTATION, SCALE, VELOCITY, SPIN, POSE = 0, 3, 7, 10, 13, 16
CENTRE, TURN, MIDDLE, HALF, FRAME = 0, 3, 7, 10, 13
REGION = 16  # cells on a side of one of the world's colliders
# In one substep a body moves less than half of a cell, and less than half of its own thickness,
# so its middle never gets inside what it hits and it is pushed back the way that it came.
_STRIDE, _LEAST_STRIDE = 0.45, 0.05
MOST_TRAVEL = 25.0  # cells in one step
_NEAR = 0.5  # cells around a body's path within which it may meet another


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
def _may_hit(i: int, travel: Any, bounds: Any, chunks: Any, heads: Any) -> bool:
    """Return whether a body comes near any brick or any other body in this step."""
    reach = travel[i] + 1
    x0, y0 = math.floor(bounds[i, 0] - reach) >> 3, math.floor(bounds[i, 1] - reach) >> 3
    z0, x1 = math.floor(bounds[i, 2] - reach) >> 3, math.floor(bounds[i, 3] + reach) >> 3
    y1, z1 = math.floor(bounds[i, 4] + reach) >> 3, math.floor(bounds[i, 5] + reach) >> 3
    if (x1 - x0 + 1.0) * (y1 - y0 + 1.0) * (z1 - z0 + 1.0) > 32768:
        return True
    for y in range(y0, y1 + 1):
        for z in range(z0, z1 + 1):
            for x in range(x0, x1 + 1):
                row = m.find_row(chunks, heads, x >> 2, y >> 2, z >> 2)
                if chunks[row, m.brick_of(x << 3, y << 3, z << 3)]:
                    return True
    for other in range(len(bounds)):
        gap, near = travel[i] + travel[other], other != i
        for j in range(3):
            near &= bounds[i, j] - gap <= bounds[other, j + 3]
            near &= bounds[other, j] - gap <= bounds[i, j + 3]
        if near:
            return True
    return False


@kernel
def survey(
    rows: Any, bodies: Rows, dt: float, bricks: Bricks, travel: Any, moved: Any
) -> tuple[int, int]:
    """Plan a step for the awake `rows`. Returns the substeps needed and the length of `moved`.

    `regions` is the box of regions that each body has colliders for. The bodies that are about
    to leave theirs get a new one, and are listed in `moved`. `travel` starts as zeros.
    """
    pose, frame, bounds, regions = bodies
    count, substeps = 0, 1
    for i in rows:
        travel[i] = _travel(pose, frame, i, dt)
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
    for i in rows:
        thinnest = min(frame[i, HALF], frame[i, HALF + 1], frame[i, HALF + 2])
        stride = min(max(0.9 * thinnest, _LEAST_STRIDE), _STRIDE)
        if travel[i] > stride * substeps and _may_hit(i, travel, bounds, bricks.rows, bricks.heads):
            substeps = math.ceil(travel[i] / stride)
    return substeps, count


@helper
def _overlap(one: Any, i: int, other: Any, j: int) -> bool:
    near = True
    for axis in range(3):
        near &= (one[i, axis] <= other[j, axis + 3]) & (other[j, axis] <= one[i, axis + 3])
    return near


@kernel
def survey_sites(
    movers: Any, moving: Any, sites: Any, bodies: Rows, dt: float, swept: Any, boxes: Any
) -> bool:
    """Return whether any `moving` body may meet one of another site in this step.

    `swept` gets a box around the path of each of the `movers`, and `boxes` one for each site.
    """
    for site in range(len(boxes)):
        for axis in range(3):
            boxes[site, axis], boxes[site, axis + 3] = np.inf, -np.inf
    for i in movers:
        reach = _travel(bodies.pose, bodies.frame, i, dt) + _NEAR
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
