"""Vectors for kernels, as tuples. Importing this loads numba."""

import math
from typing import Any

from tecs.support.jit import helper

Vector = tuple[float, float, float]
ZERO = (0.0, 0.0, 0.0)


@helper
def vector_at(rows: Any, row: int, start: int) -> Vector:
    return rows[row, start], rows[row, start + 1], rows[row, start + 2]


@helper
def store(rows: Any, row: int, start: int, a: Vector) -> None:
    rows[row, start], rows[row, start + 1], rows[row, start + 2] = a


@helper
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@helper
def sub(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@helper
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@helper
def along(a: Vector, b: Vector, factor: float) -> Vector:
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@helper
def absolute(a: Vector) -> Vector:
    return abs(a[0]), abs(a[1]), abs(a[2])


@helper
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def length(a: Vector) -> float:
    return math.sqrt(dot(a, a))
