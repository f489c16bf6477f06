"""Where the camera is and what it sees, and what a ray from it can hit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]

_ORTHOGRAPHIC_SETBACK = 2000  # heights of the picture


@dataclass(frozen=True, eq=False)
class Ray:
    """A unit direction from an origin. Hits count from `near` to `far` along it."""

    origin: Floats
    direction: Floats
    near: float
    far: float
    as_drawn: bool = False  # through a pixel: levels of detail and draw distances apply


@dataclass(frozen=True, eq=False)
class Hit:
    """Where a ray met something. `cell` is set for a grid's cells, `tag` for a `PickTag`."""

    entity: int
    position: Floats
    normal: Floats
    distance: float
    tag: Any = None
    cell: tuple[int, int, int] | None = None


@dataclass(frozen=True, eq=False)
class View:
    """The camera for one frame. A frame in which it has not changed gets the same object."""

    eye: Floats
    axes: Floats  # rows: right, up, back
    fov: float
    near: float
    far: float
    size: tuple[int, int]
    flattened_from: "View | None" = None

    @property
    def perspective(self) -> "View":
        """The view from where the camera stands, for all that goes by distance."""
        return self.flattened_from or self

    def orthographic(self, height: float) -> "View":
        """Return this view with parallel rays, `height` units tall, and seeing behind it too.

        Its eye is set so far back that a point one height deeper moves by 1/2000 of its way to the
        picture's middle. So every pass, cull and ray works as it does in perspective.
        """
        setback = height * _ORTHOGRAPHIC_SETBACK
        near, far = max(setback - self.far, setback / 2), setback + max(self.far, height * 10)
        fov = 2 * math.atan(height / 2 / setback)
        return View(self.eye + self.axes[2] * setback, self.axes, fov, near, far, self.size, self)

    @property
    def tangents(self) -> tuple[float, float]:
        """Half the picture's width and height, one unit in front of the eye."""
        up = math.tan(self.fov / 2)
        return up * self.size[0] / self.size[1], up

    def planes(self, origin: Floats) -> Floats:
        """Return the frustum as six rows (normal, offset), positive inside, about `origin`."""
        eye = (self.eye - origin).tolist()
        return np.reshape(frustum_planes(self, eye, self.axes.tolist()), (6, 4))

    def project(self, points: ArrayLike) -> Floats:
        """Return pixel coordinates, with NaN for points that are not in front of the eye."""
        local = (np.asarray(points, np.float64) - self.eye) @ self.axes.T
        depth = np.where(local[..., 2:] < 0, -local[..., 2:], np.nan)
        return (local[..., :2] / depth / self.tangents * (0.5, -0.5) + 0.5) * self.size

    def ray(self, x: float, y: float) -> Ray:
        """Return the ray through a point of the picture; the first pixel's middle is (0.5, 0.5)."""
        across, up = self.tangents
        local = ((2 * x / self.size[0] - 1) * across, (1 - 2 * y / self.size[1]) * up, -1.0)
        length = math.hypot(*local)
        return Ray(
            self.eye, local @ self.axes / length, self.near * length, self.far * length, True
        )


def frustum_planes(
    view: View, eye: Sequence[float], axes: Sequence[Sequence[float]]
) -> list[float]:
    """Return `View.planes` end to end, for an eye and axes that are given as plain numbers."""
    (ex, ey, ez), (right, up, (x, y, z)), (across, upwards) = eye, axes, view.tangents
    numbers: list[float] = []
    for (a, b, c), tangent in (right, across), (up, upwards):
        cos = 1 / math.hypot(1, tangent)
        sin = tangent * cos
        for side in cos, -cos:
            i, j, k = side * a - sin * x, side * b - sin * y, side * c - sin * z
            numbers += i, j, k, -(i * ex + j * ey + k * ez)
    depth = x * ex + y * ey + z * ez
    numbers += -x, -y, -z, depth - view.near, x, y, z, view.far - depth
    return numbers
