"""Convex shapes, and when one that moves first touches another.

The distance between two is found by Gilbert, Johnson and Keerthi's method. A cast then advances by
the most that this distance allows, which is Newton's method on a convex function: it cannot
overshoot, and lands on a flat face exactly.
"""

from math import inf
from typing import Any, NamedTuple

from tecs.support.jit import helper, kernel

from ._vectors import (
    ZERO,
    Vector,
    absolute,
    add,
    along,
    cross,
    dot,
    length,
    scaled,
    sub,
    vector_at,
)

TOUCH = 1e-9  # cells; things that are nearer than this touch
_MOST_ROUNDS = 64


class Convex(NamedTuple):
    """The hull of some points, placed by `center` and three axes and rounded out by `radius`.

    With a `count` of 0 the points are the corners from -1 to 1, so the axes are a box's half sides.
    A sphere is a rounded point, and a capsule a rounded line.
    """

    center: Vector
    x: Vector
    y: Vector
    z: Vector
    radius: float
    first: int
    count: int  # type: ignore[assignment]


@helper
def box(half: Vector) -> Convex:
    return Convex(ZERO, (half[0], 0.0, 0.0), (0.0, half[1], 0.0), (0.0, 0.0, half[2]), 0.0, 0, 0)


@helper
def ball(radius: float) -> Convex:
    return Convex(ZERO, ZERO, ZERO, ZERO, radius, 0, 0)


@helper
def placed(shape: Convex, point: Vector) -> Vector:
    return along(
        along(along(shape.center, shape.x, point[0]), shape.y, point[1]), shape.z, point[2]
    )


@helper
def reach_of(shape: Convex) -> Vector:
    """Return the half sides of the upright box around a shape that has no points."""
    sides = add(add(absolute(shape.x), absolute(shape.y)), absolute(shape.z))
    return add(sides, (shape.radius, shape.radius, shape.radius))


@helper
def _furthest(shape: Convex, points: Any, way: Vector) -> Vector:
    local = dot(shape.x, way), dot(shape.y, way), dot(shape.z, way)
    best = (
        1.0 if local[0] > 0 else -1.0,
        1.0 if local[1] > 0 else -1.0,
        1.0 if local[2] > 0 else -1.0,
    )
    most = -inf
    for i in range(shape.first, shape.first + shape.count):
        point = vector_at(points, i, 0)
        if dot(point, local) > most:
            best, most = point, dot(point, local)
    return placed(shape, best)


@helper
def _holds_origin(w: Vector, a: Vector, b: Vector, c: Vector) -> bool:
    edge_a, edge_b, edge_c = sub(a, w), sub(b, w), sub(c, w)
    volume = dot(edge_a, cross(edge_b, edge_c))
    if volume * volume <= 1e-26 * dot(edge_a, edge_a) * dot(edge_b, edge_b) * dot(edge_c, edge_c):
        return False
    share_a = -dot(w, cross(edge_b, edge_c)) / volume
    share_b = -dot(w, cross(edge_c, edge_a)) / volume
    share_c = -dot(w, cross(edge_a, edge_b)) / volume
    return min(share_a, share_b, share_c) >= 0 and share_a + share_b + share_c <= 1


@helper
def _nearest_face(w: Vector, a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector, Vector]:
    """Return a simplex's point nearest the origin, and the corners beside `w` that it lies among.

    `w` is the newest corner, so it is always one of them. Corners may repeat.
    """
    nearest, first, second = w, w, w
    for _ in range(3):
        edge, other = sub(a, w), sub(b, w)
        share = -dot(w, edge) / dot(edge, edge)
        point = along(w, edge, share)
        if 0 < share <= 1 and dot(point, point) < dot(nearest, nearest):
            nearest, first, second = point, a, a
        normal = cross(edge, other)
        area = dot(normal, normal)
        if area > 1e-20 * dot(edge, edge) * dot(other, other):
            share, rest = dot(cross(other, w), normal), dot(cross(w, edge), normal)
            point = scaled(normal, dot(w, normal) / area)
            inside = share >= 0 and rest >= 0 and share + rest <= area
            if inside and dot(point, point) <= dot(nearest, nearest):
                nearest, first, second = point, a, b
        a, b, c = b, c, a
    return nearest, first, second


@helper
def _gap(one: Convex, points: Any, other: Convex, other_points: Any, offset: Vector) -> Vector:
    """Return the shortest line from `other` to `one` at an offset, before they are rounded out."""
    gap = add(offset, sub(one.center, other.center))
    a = b = c = ZERO
    for count in range(_MOST_ROUNDS):
        ends = sub(_furthest(one, points, scaled(gap, -1.0)), _furthest(other, other_points, gap))
        w, size = add(ends, offset), dot(gap, gap)
        if not count:
            gap = a = b = c = w
            continue
        if size - dot(gap, w) <= 1e-13 * size or size < TOUCH * TOUCH:
            break
        if _holds_origin(w, a, b, c):
            return ZERO
        nearest, b, c = _nearest_face(w, a, b, c)
        if not dot(nearest, nearest) < size:
            break
        gap, a = nearest, w
    return gap


@kernel
def cast_convex(
    one: Convex,
    points: Any,
    other: Convex,
    other_points: Any,
    start: Vector,
    motion: Vector,
    limit: float,
) -> tuple[float, Vector]:
    """Return when `one`, going from `start`, touches `other`, or inf; and the normal out of that.

    The normal is zero if they touch from the first.
    """
    time, normal = 0.0, ZERO
    for _ in range(_MOST_ROUNDS):
        gap = _gap(one, points, other, other_points, along(start, motion, time))
        size = length(gap)
        distance = size - one.radius - other.radius
        if distance <= TOUCH:
            if time and size > 1e3 * TOUCH:  # of something round
                normal = scaled(gap, 1 / size)
            break
        normal = scaled(gap, 1 / size)
        closing = -dot(normal, motion)
        if not closing > 0:
            return inf, ZERO
        time += distance / closing
        if not time <= limit:
            return inf, ZERO
    return time, normal
