"""Rotations as matrices whose columns are the turned axes, and as quaternions (x, y, z, w)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from tecs.panda.plugins import Floats


def matrix(quaternion: ArrayLike) -> Floats:
    q = np.asarray(quaternion, float)
    x, y, z, w = q / (np.linalg.norm(q) or 1.0)
    cross = np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)])
    turned: Floats = np.eye(3) + 2 * (w * cross + cross @ cross)
    return turned


def quaternion(m: Floats) -> Floats:
    # Each row of this table is the quaternion times one of its own parts; the largest is exact.
    table, trace = np.empty((4, 4)), np.trace(m)
    table[:3, :3] = m + m.T + np.eye(3) * (1 - trace)
    table[3] = table[:, 3] = m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1], 1 + trace
    row: Floats = table[table.diagonal().argmax()]
    return row / math.copysign(float(np.linalg.norm(row)), row[3])


def about(axis: ArrayLike, angle: float) -> Floats:
    """Return the matrix that turns about a unit axis."""
    return matrix([*np.asarray(axis) * math.sin(angle / 2), math.cos(angle / 2)])
