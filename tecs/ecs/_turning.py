"""The axes of a transform, and ways to turn it, for one value or for a column of them.

Each formula is written once, on a tuple of parts. For one transform those are Python floats, which
is many times quicker than arrays of four, and for a column they are arrays.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Parts = tuple[Any, ...]  # x, y and z, and for a quaternion w
_TINY = 1e-12  # a squared length, relative to 1, that has no direction


class _Functions(NamedTuple):
    sqrt: Callable[..., Any]
    sin: Callable[..., Any]
    cos: Callable[..., Any]
    atan2: Callable[..., Any]
    where: Callable[..., Any]


_FOR_ONE = _Functions(math.sqrt, math.sin, math.cos, math.atan2, lambda c, a, b: a if c else b)
_FOR_MANY = _Functions(np.sqrt, np.sin, np.cos, np.arctan2, np.where)


def _dot(a: Parts, b: Parts) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _product(a: Parts, b: Parts) -> Parts:
    """Return the rotation that applies `b` and then `a`."""
    (ax, ay, az, aw), (bx, by, bz, bw) = a, b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by + ay * bw + az * bx - ax * bz,
        aw * bz + az * bw + ax * by - ay * bx,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def _x_axis(q: Parts) -> Parts:
    x, y, z, w = q
    return 1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)


def _y_axis(q: Parts) -> Parts:
    x, y, z, w = q
    return 2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)


def _z_axis(q: Parts) -> Parts:
    x, y, z, w = q
    return 2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)


def _joined(parts: Parts) -> NDArray[np.float64]:
    if isinstance(parts[0], float):
        return np.array(parts)
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


class _Turner:
    """A transform's rotation at unit length, and arguments that are checked against its rows."""

    def __init__(self, rotation: NDArray[Any], position: NDArray[Any] | None = None) -> None:
        self._position = position
        self._rows = rotation.shape[:-1] or (() if position is None else position.shape[:-1])
        f = self.f = _FOR_MANY if self._rows else _FOR_ONE
        x, y, z, w = self._parts(rotation)
        length = f.sqrt(x * x + y * y + z * z + w * w)
        empty = length == 0  # it is drawn as no rotation
        length = f.where(empty, 1.0, length)
        self.rotation: Parts = x / length, y / length, z / length, f.where(empty, 1.0, w / length)

    def _parts(self, array: NDArray[Any]) -> Parts:
        return tuple(array.tolist() if array.ndim == 1 else array.astype(np.float64).T)

    def _checked(self, value: ArrayLike, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
        array = np.asarray(value)
        if array.dtype.kind not in "iuf":
            raise TypeError(f"{name} takes numbers, not {value!r:.60}")
        if array.shape not in (shape, self._rows + shape):
            raise ValueError(f"{name} takes shape {self._rows + shape}, not {array.shape}")
        return array.astype(np.float64, copy=False)

    def _require(self, good: Any, message: str, value: object) -> None:
        if good is not True and not np.all(good):
            raise ValueError(f"{message}, not {value!r:.60}")

    def number(self, value: ArrayLike, name: str) -> Any:
        if type(value) is float:
            return value
        array = self._checked(value, name, ())
        return array if array.ndim else float(array)

    def angle(self, value: ArrayLike) -> Any:
        angle = self.number(value, "angle")
        self._require(abs(angle) < math.inf, "angle must be finite", value)
        return angle

    def limit(self, value: ArrayLike) -> Any:
        limit = self.number(value, "max_angle")
        self._require(limit >= 0, "max_angle must be 0 or more", value)
        return limit

    def direction(self, value: ArrayLike, name: str) -> Parts:
        parts = self._parts(self._checked(value, name, (3,)))
        length = self.f.sqrt(_dot(parts, parts))
        self._require((length > 0) & (length < math.inf), f"{name} must be a direction", value)
        return parts[0] / length, parts[1] / length, parts[2] / length

    def way_to(self, target: ArrayLike) -> Parts:
        way = self._parts(self._checked(target, "target", (3,)) - self._position)
        self._require(_dot(way, way) < math.inf, "target and position must be finite", target)
        return way

    def heading(self) -> Any:
        """Return how far +Z is turned left. Where that is vertical, go by +X."""
        (x, _, z), (right_x, _, right_z) = _z_axis(self.rotation), _x_axis(self.rotation)
        level = x * x + z * z > _TINY
        return self.f.atan2(self.f.where(level, x, -right_z), self.f.where(level, z, right_x))

    def aimed(self, target: ArrayLike, up: ArrayLike, model: bool) -> Parts:
        """Return the rotation with -Z, or for a model +Z, towards a target."""
        f, (x, y, z), above = self.f, self.way_to(target), self.direction(up, "up")
        if not model:
            x, y, z = -x, -y, -z
        level, whole = x * x + z * z, x * x + y * y + z * z
        yaw = f.where(level > _TINY * whole, f.atan2(x, z), self.heading()) / 2
        pitch = f.atan2(-y, f.sqrt(level)) / 2
        sin_yaw, cos_yaw, sin, cos = f.sin(yaw), f.cos(yaw), f.sin(pitch), f.cos(pitch)
        upright = cos_yaw * sin, sin_yaw * cos, -sin_yaw * sin, cos_yaw * cos
        side, top = _dot(above, _x_axis(upright)), _dot(above, _y_axis(upright))
        roll = f.where(side * side + top * top > _TINY, f.atan2(-side, top), 0.0) / 2
        aimed = _product(upright, (0.0, 0.0, f.sin(roll), f.cos(roll)))
        return tuple(f.where(whole > 0, a, b) for a, b in zip(aimed, self.rotation, strict=True))

    def towards(self, goal: Parts, limit: Any) -> Parts:
        """Return the rotation that is at most an angle further on the shortest way to a goal."""
        f, (x, y, z, w) = self.f, self.rotation
        x, y, z, w = _product(goal, (-x, -y, -z, w))
        sine = f.sqrt(x * x + y * y + z * z)
        half = f.atan2(sine, abs(w))
        half = f.where(half < limit / 2, half, limit / 2)
        scale = f.where(w < 0, -1.0, 1.0) * f.sin(half) / f.where(sine > 0, sine, 1.0)
        return _product((x * scale, y * scale, z * scale, f.cos(half)), self.rotation)


class Axes:
    """Where a transform points: unit vectors, a row each for a column, whatever the scale."""

    if TYPE_CHECKING:
        position: Any
        rotation: Any

    @property
    def forward(self) -> NDArray[np.float64]:
        """Its -Z: where a camera looks and a spot light shines."""
        x, y, z = _z_axis(_Turner(self.rotation).rotation)
        return _joined((0.0 - x, 0.0 - y, 0.0 - z))

    @property
    def front(self) -> NDArray[np.float64]:
        """Its +Z: where a glTF model faces, and a `Player` walks. The opposite of `forward`."""
        return _joined(_z_axis(_Turner(self.rotation).rotation))

    @property
    def right(self) -> NDArray[np.float64]:
        """Its +X: the right of a camera's picture, and a model's left hand."""
        return _joined(_x_axis(_Turner(self.rotation).rotation))

    @property
    def up(self) -> NDArray[np.float64]:
        """Its +Y."""
        return _joined(_y_axis(_Turner(self.rotation).rotation))


class Turning(Axes):
    """Methods that assign `rotation`, and so need a value of your own or what `get_mut` gives.

    Angles are radians. For a column, each argument is shared or is given row by row. One that is
    not finite raises ValueError and changes nothing. A target at its own position does not turn it.
    """

    def turn(self, angle: ArrayLike, axis: ArrayLike = (0, 1, 0), *, local: bool = False) -> None:
        """Turn counterclockwise, seen from the tip of an axis: by default, to the left.

        The axis is the world's or, with `local`, its own.
        """
        turner = _Turner(self.rotation, self.position)
        half, (x, y, z) = turner.angle(angle) / 2, turner.direction(axis, "axis")
        sin = turner.f.sin(half)
        turn, rotation = (x * sin, y * sin, z * sin, turner.f.cos(half)), turner.rotation
        self.rotation = _joined(_product(rotation, turn) if local else _product(turn, rotation))

    def look_at(self, target: ArrayLike, up: ArrayLike = (0, 1, 0), *, model: bool = False) -> None:
        """Point `forward` at a target or, for a `model`, `front`. Its top leans towards `up`."""
        self.rotation = _joined(_Turner(self.rotation, self.position).aimed(target, up, model))

    def turn_towards(
        self,
        target: ArrayLike,
        max_angle: ArrayLike,
        up: ArrayLike = (0, 1, 0),
        *,
        model: bool = False,
    ) -> None:
        """Turn the shortest way to where `look_at` would, by at most an angle: a rate times dt."""
        turner = _Turner(self.rotation, self.position)
        goal = turner.aimed(target, up, model)
        self.rotation = _joined(turner.towards(goal, turner.limit(max_angle)))

    def face(self, target: ArrayLike, max_angle: ArrayLike = math.inf) -> None:
        """Turn a model's `front` to a target about the vertical alone, by at most an angle."""
        turner = _Turner(self.rotation, self.position)
        f, (x, _, z), limit = turner.f, turner.way_to(target), turner.limit(max_angle)
        off = (f.atan2(x, z) - turner.heading() + math.pi) % math.tau - math.pi
        off = f.where(off > limit, limit, f.where(off < -limit, -limit, off))
        half = f.where(x * x + z * z > 0, off, 0.0) / 2
        self.rotation = _joined(_product((0.0, f.sin(half), 0.0, f.cos(half)), turner.rotation))
