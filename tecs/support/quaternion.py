"""Quaternion and affine maths on arrays of any leading shape. Quaternions are (x, y, z, w)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]


def to_matrix(rotation: ArrayLike) -> Floats:
    """Return (..., 3, 3) rotation matrices. The length of a quaternion does not matter."""
    q = np.asarray(rotation, np.float64)
    if q.shape == (4,):  # plain floats are several times quicker
        return np.array(matrix_entries(q.tolist())).reshape(3, 3)
    x, y, z, w = q[..., 0], q[..., 1], q[..., 2], q[..., 3]
    s = 2.0 / np.maximum(x * x + y * y + z * z + w * w, 1e-30)
    return np.stack(_entries(x, y, z, w, s), axis=-1).reshape(*q.shape[:-1], 3, 3)


def matrix_entries(rotation: Sequence[float]) -> tuple[float, ...]:
    """Return one rotation's matrix as nine plain numbers, row by row."""
    x, y, z, w = rotation
    return _entries(x, y, z, w, 2.0 / max(x * x + y * y + z * z + w * w, 1e-30))


def _entries(x: Any, y: Any, z: Any, w: Any, s: Any) -> tuple[Any, ...]:
    """Return a matrix row by row, from numbers or arrays. `s` is 2 over the squared length."""
    return (
        *(1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)),
        *(s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)),
        *(s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)),
    )


def from_matrix(matrix: ArrayLike) -> Floats:
    """Return (..., 4) unit quaternions for (..., 3, 3) rotation matrices."""
    m = np.asarray(matrix, np.float64)
    a, b, c = m[..., 0, 0], m[..., 1, 1], m[..., 2, 2]
    xy, wz = m[..., 1, 0] + m[..., 0, 1], m[..., 1, 0] - m[..., 0, 1]
    xz, wy = m[..., 0, 2] + m[..., 2, 0], m[..., 0, 2] - m[..., 2, 0]
    yz, wx = m[..., 2, 1] + m[..., 1, 2], m[..., 2, 1] - m[..., 1, 2]
    # Each row is the quaternion times one of its parts; the largest part is the best conditioned.
    rows = [
        [1 + a - b - c, xy, xz, wx],
        [xy, 1 - a + b - c, yz, wy],
        [xz, yz, 1 - a - b + c, wz],
        [wx, wy, wz, 1 + a + b + c],
    ]
    products = np.moveaxis(np.array(rows), (0, 1), (-2, -1))
    best = np.diagonal(products, axis1=-2, axis2=-1).argmax(-1)
    q = np.take_along_axis(products, best[..., None, None], axis=-2)[..., 0, :]
    return q / np.linalg.norm(q, axis=-1, keepdims=True)


def multiply(first: ArrayLike, second: ArrayLike) -> Floats:
    """Return the rotation that applies `second` and then `first`."""
    a, b = np.asarray(first, np.float64), np.asarray(second, np.float64)
    vector = a[..., 3:] * b[..., :3] + b[..., 3:] * a[..., :3] + np.cross(a[..., :3], b[..., :3])
    real = a[..., 3:] * b[..., 3:] - (a[..., :3] * b[..., :3]).sum(-1, keepdims=True)
    return np.concatenate([vector, real], axis=-1)


def from_axis_angle(axis: ArrayLike, angle: ArrayLike) -> Floats:
    """Return the rotation by `angle` radians about `axis`, anticlockwise seen from its tip."""
    direction = np.asarray(axis, np.float64)
    half = np.asarray(angle, np.float64)[..., None] / 2
    vector = direction / np.linalg.norm(direction, axis=-1, keepdims=True) * np.sin(half)
    return np.concatenate([vector, np.broadcast_to(np.cos(half), vector[..., :1].shape)], axis=-1)


def affine(position: ArrayLike, rotation: ArrayLike, scale: ArrayLike) -> Floats:
    """Return (..., 4, 4) matrices that scale, then rotate, then move column vectors."""
    linear = to_matrix(rotation) * np.asarray(scale, np.float64)[..., None, :]
    offset = np.asarray(position, np.float64)
    m = np.zeros((*np.broadcast_shapes(linear.shape[:-2], offset.shape[:-1]), 4, 4))
    m[..., :3, :3] = linear
    m[..., :3, 3] = offset
    m[..., 3, 3] = 1
    return m
