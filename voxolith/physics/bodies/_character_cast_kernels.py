"""A character's box against all the colliders near it: sliding, landing and getting free."""

from math import inf, sqrt
from typing import Any, NamedTuple

from tecs.support.jit import helper, kernel

from ..spatial import Colliders
from ..spatial.kernels import (
    ZERO,
    Vector,
    absolute,
    add,
    along,
    box,
    cast,
    cast_past,
    dot,
    interacts,
    next_near,
    scaled,
    sub,
)

LEAST_FLOOR = 0.3  # the least y of a normal that it can stand on
_SLIDES = 3  # surfaces that one motion is turned along
_DEEPEST = 128.0  # cells; from further inside a collider it does not look for the way out
_STILL = 1e-18  # a squared length


class Probe(NamedTuple):
    """A box that is `skin` smaller than the character's, and keeps that far from what it meets.

    A cast ignores what it touches from the start, so a box that came to touch would go through.
    """

    half: Vector
    skin: float
    layers: int
    mask: int


class Touch(NamedTuple):
    share: float  # of the motion; inf if there is none
    row: int
    normal: Vector


@helper
def level_of(normal: Vector) -> Vector:
    """Return the level part of a normal, at unit length."""
    size = max(sqrt(normal[0] ** 2 + normal[2] ** 2), 1e-9)
    return normal[0] / size, 0.0, normal[2] / size


@kernel
def first_touch(colliders: Colliders, probe: Probe, center: Vector, motion: Vector) -> Touch:
    """Return the first thing that a moving box meets, but for those that it starts in."""
    middle, reach = along(center, motion, 0.5), along(probe.half, absolute(motion), 0.5)
    first, node = Touch(inf, -1, ZERO), 0
    while True:
        node, row = next_near(colliders, sub(middle, reach), add(middle, reach), node)
        if row < 0:
            return first
        if interacts(colliders, row, probe.layers, probe.mask):
            share, normal = cast_past(colliders, row, box(probe.half), center, motion)
            if share < first.share:
                first = Touch(share, row, normal)


@kernel
def _cast_one(colliders: Colliders, row: int, half: Vector, center: Vector, motion: Vector) -> Any:
    return cast(colliders, row, box(half), center, motion)


@kernel
def inside_of(colliders: Colliders, probe: Probe, center: Vector) -> int:
    """Return a row that a box overlaps, or -1."""
    node = 0
    while True:
        node, row = next_near(colliders, sub(center, probe.half), add(center, probe.half), node)
        if row < 0:
            return row
        meets = interacts(colliders, row, probe.layers, probe.mask)
        if meets and _cast_one(colliders, row, probe.half, center, ZERO)[0] == 0:
            return row


@helper
def headroom(colliders: Colliders, probe: Probe, center: Vector, wanted: float) -> float:
    """Return how much of a rise is free."""
    reach = wanted + probe.skin
    share = first_touch(colliders, probe, center, (0.0, reach, 0.0)).share
    return wanted if share == inf else max(share * reach - probe.skin, 0.0)


@kernel
def slide(colliders: Colliders, probe: Probe, center: Vector, motion: Vector) -> Any:
    """Return how far a box gets on the level, along what it meets, and the first `Touch`."""
    done, first, last_wall = ZERO, Touch(inf, -1, ZERO), ZERO
    for _ in range(_SLIDES):
        if dot(motion, motion) < _STILL:
            break
        touch = first_touch(colliders, probe, add(center, done), motion)
        if touch.row < 0:
            return add(done, motion), first
        if first.row < 0:
            first = touch
        share = max(touch.share + probe.skin / dot(touch.normal, motion), 0.0)
        done, motion = along(done, motion, share), scaled(motion, 1 - share)
        wall = level_of(touch.normal)
        motion = along(motion, wall, -dot(motion, wall))
        if dot(motion, last_wall) < 0:  # a corner
            break
        last_wall = wall
    return done, first


@kernel
def drop_to_floor(colliders: Colliders, probe: Probe, center: Vector, depth: float) -> Any:
    """Let a box down, slipping off what is too steep. Returns its shift, and the floor or -1."""
    done, motion, row = ZERO, (0.0, -depth, 0.0), -1
    for _ in range(_SLIDES + 1):
        touch = first_touch(colliders, probe, add(center, done), motion)
        row, normal = touch.row, touch.normal
        if row < 0:
            return add(done, motion), row
        done = along(done, motion, touch.share)
        if normal[1] >= LEAST_FLOOR:
            break
        left, level = -depth - done[1], normal[0] ** 2 + normal[2] ** 2
        done = along(done, level_of(normal), probe.skin)
        away = -left * normal[1] / max(level, 1e-9)
        motion = normal[0] * away, left, normal[2] * away
    return done, row  # one that is wedged between steep faces stands there


@kernel
def way_out(colliders: Colliders, probe: Probe, center: Vector, row: int) -> Vector:
    """Return the shortest shift that frees a box from a row: a level one, or straight up or down.

    It comes back from outside along each axis, from further and further away.
    """
    best, shortest, reach = ZERO, inf, 0.5
    while shortest == inf and reach <= _DEEPEST:
        for side in range(6):
            axis, far = side // 2, reach if side % 2 else -reach
            out = far if axis == 0 else 0.0, far if axis == 1 else 0.0, far if axis == 2 else 0.0
            share, normal = _cast_one(
                colliders, row, probe.half, add(center, out), scaled(out, -1.0)
            )
            if 0 < share <= 1:
                way = scaled(out, 1 / reach) if axis == 1 else level_of(normal)
                distance = (1 - share) * dot(out, way) + probe.skin
                if distance < shortest:
                    best, shortest = scaled(way, distance), distance
        reach *= 4
    return best
