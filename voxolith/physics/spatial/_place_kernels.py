"""Works out each row's frame and bounds from its transform."""

import math
from typing import Any

from tecs.support.jit import helper, kernel

from .._mass import LEAST_SCALE
from .._rotations import rotated
from ._cast_kernels import box_around, frame_of
from ._convex import Convex, reach_of
from ._geometry import HULL, KIND, ROOT
from ._rows import (
    CAPSULE,
    CHARACTER,
    DYNAMIC,
    FRAME,
    PARTS,
    POSITION,
    RADIUS,
    SPHERE,
    Colliders,
    Placings,
    X,
    Y,
    Z,
)
from ._vectors import ZERO, Vector, add, length, store, sub, vector_at

_FURTHEST = 1e60  # cells; the fourth power of any length in the narrow phase must stay finite
_MISSILE_SPEED = 10.0  # cells a second, which a missile exceeds
_MISSILE_WIDTH = 0.6  # cells, which two of its sides do not


@helper
def _usable(scale: Any) -> float:
    return math.copysign(max(abs(1.0 * scale), LEAST_SCALE), scale)


@helper
def _core(kind: int, size: Vector, scale: Vector) -> tuple[Vector, float]:
    """Return the lengths of a frame's axes and its radius. Round shapes stay round."""
    if kind == PARTS:
        return scale, 0.0
    x, y, z = abs(size[0] * scale[0]) / 2, abs(size[1] * scale[1]) / 2, abs(size[2] * scale[2]) / 2
    if kind == SPHERE:
        return ZERO, max(x, y, z)
    if kind == CAPSULE:
        return (0.0, max(y - max(x, z), 0.0), 0.0), max(x, z)
    return (x, y, z), 0.0


@helper
def _set_frame(frames: Any, row: int, given: Placings, kind: int, size: Vector) -> None:
    width, height = given.character[row, 0], given.character[row, 1]
    if kind == CHARACTER:
        turn, sides, radius = (0.0, 0.0, 0.0, 1.0), (width / 2, height / 2, width / 2), 0.0
    else:
        q, s = given.rotation[row], given.scale[row]
        x, y, z, w = 1.0 * q[0], 1.0 * q[1], 1.0 * q[2], 1.0 * q[3]
        norm = math.sqrt(x * x + y * y + z * z + w * w)
        turn = x / norm, y / norm, z / norm, w / norm
        sides, radius = _core(kind, size, (_usable(s[0]), _usable(s[1]), _usable(s[2])))
    lift = 0.0 if kind == PARTS else height / 2
    store(frames, row, POSITION, add(vector_at(given.position, row, 0), (0.0, lift, 0.0)))
    store(frames, row, X, rotated(turn, sides[0], 0.0, 0.0))
    store(frames, row, Y, rotated(turn, 0.0, sides[1], 0.0))
    store(frames, row, Z, rotated(turn, 0.0, 0.0, sides[2]))
    frames[row, RADIUS] = radius


@kernel
def place(given: Placings, shapes: Any, sizes: Any, colliders: Colliders) -> None:
    """Set each row's frame, root, bounds and layers."""
    frames = colliders.frames
    for row in range(len(frames)):
        shape = given.shape[row]
        _set_frame(frames, row, given, shapes[shape, KIND], vector_at(sizes, shape, 0))
        root, layers, total = (
            shapes[shape, HULL if given.hull[row] else ROOT],
            given.layers[row],
            0.0,
        )
        for column in range(FRAME):
            total += abs(frames[row, column])
        around = box_around(colliders, frame_of(frames, row), root)
        middle, reach = add(vector_at(frames, row, POSITION), around.center), reach_of(around)
        colliders.roots[row], colliders.layers[row] = root, layers
        if not total + reach[0] + reach[1] + reach[2] < _FURTHEST:
            colliders.layers[row], middle, reach = 0, ZERO, ZERO
        store(colliders.bounds, row, 0, sub(middle, reach))
        store(colliders.bounds, row, 3, add(middle, reach))


@helper
def _middle_side(box: Convex) -> float:
    x, y, z = length(box.x), length(box.y), length(box.z)
    return 2 * (max(min(x, y), min(max(x, y), z)) + box.radius)


@kernel
def hide_missiles(colliders: Colliders, velocity: Any, layers: Any) -> None:
    """Copy the layers, with 0 for each body that is narrow and fast."""
    for row in range(len(layers)):
        layers[row] = colliders.layers[row]
        speed = length((1.0 * velocity[row, 0], 1.0 * velocity[row, 1], 1.0 * velocity[row, 2]))
        if colliders.motion[row] == DYNAMIC and speed > _MISSILE_SPEED:
            box = box_around(colliders, frame_of(colliders.frames, row), colliders.roots[row])
            if _middle_side(box) <= _MISSILE_WIDTH:
                layers[row] = 0
