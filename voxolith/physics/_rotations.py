"""Quaternions for kernels, as tuples. Importing this loads numba."""

import math
from typing import Any

from tecs.support.jit import helper


@helper
def rotated(q: Any, x: float, y: float, z: float) -> tuple[float, float, float]:
    tx, ty, tz = 2 * (q[1] * z - q[2] * y), 2 * (q[2] * x - q[0] * z), 2 * (q[0] * y - q[1] * x)
    return (
        x + q[3] * tx + q[1] * tz - q[2] * ty,
        y + q[3] * ty + q[2] * tx - q[0] * tz,
        z + q[3] * tz + q[0] * ty - q[1] * tx,
    )


@helper
def product(a: Any, b: Any) -> tuple[float, float, float, float]:
    """Return a times b, of unit length."""
    x = a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1]
    y = a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2]
    z = a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0]
    w = a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2]
    scale = 1 / math.sqrt(x * x + y * y + z * z + w * w)
    return x * scale, y * scale, z * scale, w * scale


@helper
def quaternion_at(row: Any, i: int, start: int) -> tuple[float, float, float, float]:
    return row[i, start], row[i, start + 1], row[i, start + 2], row[i, start + 3]
