"""The per-body arithmetic around Bullet's step, the merging of cells into boxes, and crumbs.

A row of `pose` is position, rotation, scale, velocity and angular velocity. A row of `frame` is
the centre of mass, the principal axes as a quaternion, and the middle and half sides of the box
around the shape, all in the entity's axes.
"""

import math
from typing import Any

import numpy as np

from tecs.support.jit import helper, kernel

from ...world import kernels as m

POSITION, ROTATION, SCALE, VELOCITY, SPIN, POSE = 0, 3, 7, 10, 13, 16
CENTRE, TURN, MIDDLE, HALF, FRAME = 0, 3, 7, 10, 13
REGION = 16  # cells on a side of one of the world's colliders
# In one substep a body moves less than half of a cell, and less than half of its own thickness,
# so its middle never gets inside what it hits and it is pushed back the way that it came.
_STRIDE, _LEAST_STRIDE = 0.45, 0.05
MOST_TRAVEL = 25.0  # cells in one step
_FADE = 0.4  # seconds over which a crumb shrinks away


@helper
def _rotated(q: Any, x: float, y: float, z: float) -> tuple[float, float, float]:
    tx, ty, tz = 2 * (q[1] * z - q[2] * y), 2 * (q[2] * x - q[0] * z), 2 * (q[0] * y - q[1] * x)
    return (
        x + q[3] * tx + q[1] * tz - q[2] * ty,
        y + q[3] * ty + q[2] * tx - q[0] * tz,
        z + q[3] * tz + q[0] * ty - q[1] * tx,
    )


@helper
def _product(a: Any, b: Any) -> tuple[float, float, float, float]:
    """Return a times b, of unit length."""
    x = a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1]
    y = a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2]
    z = a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0]
    w = a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2]
    scale = 1 / math.sqrt(x * x + y * y + z * z + w * w)
    return x * scale, y * scale, z * scale, w * scale


@helper
def _quaternion(row: Any, i: int, start: int) -> tuple[float, float, float, float]:
    return row[i, start], row[i, start + 1], row[i, start + 2], row[i, start + 3]


@helper
def _length(row: Any, i: int, start: int) -> float:
    x, y, z = row[i, start], row[i, start + 1], row[i, start + 2]
    return math.sqrt(x * x + y * y + z * z)


@kernel
def absorb(raw: Any, rows: Any, origin: Any, frame: Any, pose: Any) -> None:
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
        t = _quaternion(frame, i, TURN)
        turn, old = _product(q, (-t[0], -t[1], -t[2], t[3])), _quaternion(pose, i, ROTATION)
        same = turn[0] * old[0] + turn[1] * old[1] + turn[2] * old[2] + turn[3] * old[3] >= 0
        arm = _rotated(turn, frame[i, CENTRE], frame[i, CENTRE + 1], frame[i, CENTRE + 2])
        for j in range(4):
            pose[i, ROTATION + j] = np.float32(turn[j] if same else -turn[j])
        for j in range(3):
            pose[i, POSITION + j] = origin[j] + (raw[k + 12 + j] - arm[j])
            pose[i, VELOCITY + j] = raw[16 * count + 3 * n + j]
            pose[i, SPIN + j] = raw[19 * count + 3 * n + j]


@kernel
def enclose(rows: Any, pose: Any, frame: Any, bounds: Any) -> None:
    """Set the world's boxes (lo, hi) around some bodies."""
    for i in rows:
        q = _product(_quaternion(pose, i, ROTATION), (0.0, 0.0, 0.0, 1.0))
        middle = _rotated(q, frame[i, MIDDLE], frame[i, MIDDLE + 1], frame[i, MIDDLE + 2])
        x, y = _rotated(q, frame[i, HALF], 0.0, 0.0), _rotated(q, 0.0, frame[i, HALF + 1], 0.0)
        z = _rotated(q, 0.0, 0.0, frame[i, HALF + 2])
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
    rows: Any,
    pose: Any,
    frame: Any,
    bounds: Any,
    dt: float,
    chunks: Any,
    heads: Any,
    travel: Any,
    regions: Any,
    moved: Any,
) -> tuple[int, int]:
    """Plan a step for the awake `rows`. Returns the substeps needed and the length of `moved`.

    `regions` is the box of regions that each body has colliders for. The bodies that are about
    to leave theirs get a new one, and are listed in `moved`. `travel` starts as zeros.
    """
    count, substeps = 0, 1
    for i in rows:
        arm = _length(frame, i, HALF)
        step = (_length(pose, i, VELOCITY) + _length(pose, i, SPIN) * arm) * dt
        travel[i] = step if step < MOST_TRAVEL else MOST_TRAVEL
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
        if travel[i] > stride * substeps and _may_hit(i, travel, bounds, chunks, heads):
            substeps = math.ceil(travel[i] / stride)
    return substeps, count


@kernel
def merge_boxes(filled: Any, boxes: Any) -> int:
    """Cover `filled[z, y, x]` with boxes (lo, hi), clearing it. Returns -1 if they do not fit."""
    depth, height, width = filled.shape
    count = 0
    for y in range(height):
        for z in range(depth):
            for x in range(width):
                if not filled[z, y, x]:
                    continue
                if count == len(boxes):
                    return -1
                x1, y1, z1 = x + 1, y + 1, z + 1
                while x1 < width and filled[z, y, x1]:
                    x1 += 1
                while z1 < depth and _all(filled, x, x1, y, z1, z1 + 1):
                    z1 += 1
                while y1 < height and _all(filled, x, x1, y1, z, z1):
                    y1 += 1
                for k in range(z, z1):
                    for j in range(y, y1):
                        for i in range(x, x1):
                            filled[k, j, i] = False
                boxes[count, 0], boxes[count, 1], boxes[count, 2] = x, y, z
                boxes[count, 3], boxes[count, 4], boxes[count, 5] = x1, y1, z1
                count += 1
    return count


@helper
def _all(filled: Any, x0: int, x1: int, y: int, z0: int, z1: int) -> bool:
    for z in range(z0, z1):
        for x in range(x0, x1):
            if not filled[z, y, x]:
                return False
    return True


@helper
def _blocked(chunks: Any, heads: Any, solid: Any, px: float, py: float, pz: float) -> bool:
    x, y, z = math.floor(px), math.floor(py), math.floor(pz)
    entry = chunks[m.find_row(chunks, heads, x >> 5, y >> 5, z >> 5), m.brick_of(x, y, z)]
    return solid[m.cell_of(entry, x, y, z)]


@kernel
def fly(
    chunks: Any,
    heads: Any,
    solid: Any,
    gravity: Any,
    dt: float,
    position: Any,
    rotation: Any,
    scale: Any,
    velocity: Any,
    spin: Any,
    life: Any,
    size: Any,
) -> bool:
    """Move crumbs, which bounce off solid cells. Returns whether any has run out of life."""
    expired = False
    for i in range(len(life)):
        life[i] -= dt
        expired |= life[i] <= 0
        width = size[i] * min(max(life[i] / _FADE, 1e-4), 1.0)
        for j in range(3):
            velocity[i, j] += gravity[j] * dt
            step = min(max(velocity[i, j] * dt, -0.9), 0.9)
            ahead = step + math.copysign(min(width, 1.0) / 2, step)
            x, y = position[i, 0] + ahead * (j == 0), position[i, 1] + ahead * (j == 1)
            if _blocked(chunks, heads, solid, x, y, position[i, 2] + ahead * (j == 2)):
                for k in range(3):
                    velocity[i, k] *= -0.3 if k == j else 0.7
                    spin[i, k] *= 0.6
            else:
                position[i, j] += step
            scale[i, j] = width
        turn = (spin[i, 0] * dt / 2, spin[i, 1] * dt / 2, spin[i, 2] * dt / 2, 1.0)
        q = _product(turn, _quaternion(rotation, i, 0))
        for j in range(4):
            rotation[i, j] = q[j]
    return expired
