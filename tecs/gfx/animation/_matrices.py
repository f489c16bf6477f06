"""The posing kernels' maths: matrices, and the quaternions that they are made from.

A matrix is twelve numbers, the rows of a 3x4. The maths is scalar, where float64 costs no more than
float32, so a pose is exact far from the origin.
"""

import math
from typing import Any

import numpy as np

from ...support import jit

Row = tuple[float, ...]
signed: Any = np.int64
unsigned: Any = np.uint32  # an index that has been through this is known not to be negative


@jit.helper
def make_unit(pose: Any, to: int) -> None:
    x, y, z, w = pose[to], pose[to + 1], pose[to + 2], pose[to + 3]
    length = math.sqrt(x * x + y * y + z * z + w * w)
    if length == 0:
        w = length = 1.0
    pose[to], pose[to + 1], pose[to + 2] = x / length, y / length, z / length
    pose[to + 3] = w / length


@jit.helper
def matrix_at(trs: Any, i: int) -> Row:
    """Return the matrix of the position, unit rotation and scale that start at `i`."""
    x, y, z, w = trs[i + 3], trs[i + 4], trs[i + 5], trs[i + 6]
    a, b, c = trs[i + 7], trs[i + 8], trs[i + 9]
    x2, y2, z2 = x + x, y + y, z + z
    xx, yy, zz, xy, xz, yz = x * x2, y * y2, z * z2, x * y2, x * z2, y * z2
    wx, wy, wz = w * x2, w * y2, w * z2
    return (
        (1 - yy - zz) * a, (xy - wz) * b, (xz + wy) * c, trs[i],
        (xy + wz) * a, (1 - xx - zz) * b, (yz - wx) * c, trs[i + 1],
        (xz - wy) * a, (yz + wx) * b, (1 - xx - yy) * c, trs[i + 2],
    )  # fmt: skip


@jit.helper
def load(m: Any, i: int) -> Row:
    i = signed(unsigned(i)) * 12
    return (
        m[i], m[i + 1], m[i + 2], m[i + 3], m[i + 4], m[i + 5],
        m[i + 6], m[i + 7], m[i + 8], m[i + 9], m[i + 10], m[i + 11],
    )  # fmt: skip


@jit.helper
def store(m: Any, i: int, value: Row) -> None:
    i = signed(unsigned(i))
    for k in range(12):
        m[i + k] = value[k]


@jit.helper
def _row_times(x: float, y: float, z: float, w: float, m: Row) -> Row:
    return (
        x * m[0] + y * m[4] + z * m[8],
        x * m[1] + y * m[5] + z * m[9],
        x * m[2] + y * m[6] + z * m[10],
        x * m[3] + y * m[7] + z * m[11] + w,
    )


@jit.helper
def product(a: Row, b: Row, x: float, y: float, z: float) -> Row:
    """Return a times b, with its translation measured from (x, y, z)."""
    top = _row_times(a[0], a[1], a[2], a[3] - x, b)
    middle = _row_times(a[4], a[5], a[6], a[7] - y, b)
    return top + middle + _row_times(a[8], a[9], a[10], a[11] - z, b)


@jit.helper
def cross(a: Row, b: Row) -> Row:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@jit.helper
def _direction(x: float, y: float, z: float) -> tuple[Row, float]:
    length = math.sqrt(x * x + y * y + z * z)
    k = 1 / length if length else 0.0
    return (x * k, y * k, z * k), length


@jit.helper
def split(m: Row, out: Any, i: int) -> None:
    """Write a matrix as position, rotation and scale. A mirror becomes a negative x scale."""
    x, sx = _direction(m[0], m[4], m[8])
    y, sy = _direction(m[1], m[5], m[9])
    z, sz = _direction(m[2], m[6], m[10])
    right = cross(y, z)
    if sx == 0:
        x = right
    elif sy == 0:
        y = cross(z, x)
    elif sz == 0:
        z = cross(x, y)
    elif x[0] * right[0] + x[1] * right[1] + x[2] * right[2] < 0:
        x, sx = (-x[0], -x[1], -x[2]), -sx
    if x[0] + y[1] + z[2] > 0:
        q = y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]
    elif x[0] >= y[1] and x[0] >= z[2]:
        q = 1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2], y[2] - z[1]
    elif y[1] >= z[2]:
        q = x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]
    else:
        q = z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]
    out[i], out[i + 1], out[i + 2] = m[3], m[7], m[11]
    out[i + 3], out[i + 4], out[i + 5], out[i + 6] = q
    out[i + 7], out[i + 8], out[i + 9] = sx, sy, sz
    make_unit(out, i + 3)


@jit.helper
def read_placement(positions: Any, rotations: Any, scales: Any, row: int, out: Any, i: int) -> None:
    for k in range(3):
        out[i + k], out[i + 7 + k] = positions[row, k], scales[row, k]
    for k in range(4):
        out[i + 3 + k] = rotations[row, k]


@jit.helper
def write_palette(
    world: Any, first: int, joints: Any, binds: Any, start: int, stop: int, to: int, pool: Any
) -> Row:
    """Write a skin's matrices from texel `to`, and return the origin that they are relative to."""
    root = load(world, first + joints[start])
    for j in range(start, stop):
        m = product(load(world, first + joints[j]), load(binds, j), root[3], root[7], root[11])
        store(pool, (to + 3 * (j - start)) * 4, m)
    return root[3], root[7], root[11]
