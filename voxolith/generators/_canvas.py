"""A scratch volume to sculpt in, which becomes a cropped, connected `Entity`."""

import random
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model import Entity, EntityModel, Role
from ._checks import whole

Mask = NDArray[np.bool_]
Field = NDArray[np.float64]
Span = int | tuple[int, int]

LARGEST = 128


def shades(prefix: str, colors: str) -> tuple[Role, ...]:
    """Return roles `prefix.0`, `prefix.1`, ... for colours that spaces separate."""
    return tuple(Role(f"{prefix}.{i}", color) for i, color in enumerate(colors.split()))


class Canvas:
    """Cells from `-reach` to `reach` in x and z, and from 0 to `height - 1` in y.

    `x`, `y` and `z` broadcast to the cells' coordinates. Cell (0, 0, 0) becomes the anchor. The
    random numbers are the standard library's, which stay the same from version to version.
    """

    def __init__(self, kind: str, seed: int, reach: int, height: int, roles: Sequence[Role]):
        self.kind, self.seed, self.reach = kind, whole("seed", seed), reach
        self.roles = tuple(roles)
        self.between = random.Random(f"{kind} {self.seed}").uniform
        self.x, self.y, self.z = np.ogrid[-reach : reach + 1, :height, -reach : reach + 1]
        self.cells = np.zeros((2 * reach + 1, height, 2 * reach + 1), np.uint8)
        self._values = {role.id: value for value, role in enumerate(self.roles, 1)} | {"air": 0}

    def paint(self, mask: Mask, role: str) -> None:
        np.copyto(self.cells, self._values[role], where=mask)

    def shade(self, mask: Mask, prefix: str, light: Field, steps: Iterable[float]) -> None:
        """Paint the next of `prefix`'s shades each time that `light` passes one of `steps`."""
        values = self._values[f"{prefix}.0"] + np.digitize(light, list(steps))
        np.copyto(self.cells, values, where=mask, casting="unsafe")

    def box(self, x: Span, y: Span, z: Span) -> Mask:
        """Select cells. A span is one coordinate, or two that are both included."""
        inside = [
            (axis >= np.min(span)) & (axis <= np.max(span))
            for axis, span in ((self.x, x), (self.y, y), (self.z, z))
        ]
        return inside[0] & inside[1] & inside[2]

    def ball(self, center: Sequence[float], radius: float, squash: float = 1.0) -> Field:
        """Return each cell's distance from `center`, where 1 is the ellipsoid's surface."""
        x, y, z = self.x - center[0], (self.y - center[1]) / squash, self.z - center[2]
        return np.sqrt(x * x + y * y + z * z) / radius

    def limb(self, start: Sequence[float], end: Sequence[float], radii: Sequence[float]) -> Mask:
        """Select a tapering rod, whose cells touch by faces however thin it is."""
        a, along = np.array(start, float), np.subtract(end, start)
        x, y, z = self.x - a[0], self.y - a[1], self.z - a[2]
        t = np.clip((x * along[0] + y * along[1] + z * along[2]) / max(along @ along, 1e-9), 0, 1)
        squared = (x - t * along[0]) ** 2 + (y - t * along[1]) ** 2 + (z - t * along[2]) ** 2
        mask = squared <= (radii[0] + t * (radii[1] - radii[0])) ** 2
        points = np.linspace(a, a + along, int(np.abs(along).max() * 2) + 2)
        path = np.rint(points).astype(int) + np.array([self.reach, 0, self.reach])
        path = path.clip(0, np.array(mask.shape) - 1)
        for moved in range(4):  # take each step one axis at a time
            mask[tuple(np.hstack([path[1:, :moved], path[:-1, moved:]]).T)] = True
        return mask

    def patches(self, size: float) -> Field:
        """Return smooth noise from -1 to 1, with features about `size` cells across."""
        counts = [int(side / size) + 2 for side in self.cells.shape]
        field = np.array([self.between(-1, 1) for _ in range(np.prod(counts))]).reshape(counts)
        for side in self.cells.shape:
            index, t = np.divmod(np.arange(side) / size, 1)
            t = (t * t * (3 - 2 * t))[:, None, None]
            below, above = field[index.astype(int)], field[index.astype(int) + 1]
            field = np.moveaxis(below + (above - below) * t, 0, -1)
        return field

    def entity(
        self,
        generator: str,
        parameters: dict[str, Any],
        *,
        bones: NDArray[np.uint8] | None = None,
    ) -> Entity:
        """Keep the piece that stands nearest the anchor, and crop to it."""
        solid = self.cells != 0
        distances = np.where(solid[:, :1], self.x**2 + self.z**2, np.inf)
        kept = _connected(solid, np.unravel_index(distances.argmin(), distances.shape))
        x, y, z = (slice(axis.min(), axis.max() + 1) for axis in kept.nonzero())
        model = EntityModel.from_array(
            (self.cells * kept)[x, y, z],
            self.roles,
            (self.reach + 0.5 - x.start, 0, self.reach + 0.5 - z.start),
            bones=None if bones is None else bones[x, y, z],
        )
        meta = {"generator": generator, "seed": self.seed, "parameters": parameters}
        return Entity(f"{generator}.{self.seed}", self.kind, model, meta)


def rounded(mask: Mask) -> Mask:
    """Drop the cells that stick out on five sides, which read as specks."""
    padded = np.pad(mask, 1).astype(np.uint8)
    touching = sum(np.roll(padded, step, axis) for axis in range(3) for step in (1, -1))
    return mask & (np.asarray(touching)[1:-1, 1:-1, 1:-1] > 1)


def _connected(solid: Mask, start: tuple[Any, ...]) -> Mask:
    reached = np.zeros_like(solid)
    reached[start] = True
    count = 0
    while count != (count := int(np.count_nonzero(reached))):
        for axis in range(3):
            grown, allowed = np.moveaxis(reached, axis, 0), np.moveaxis(solid, axis, 0)
            grown[1:] |= grown[:-1] & allowed[1:]
            grown[:-1] |= grown[1:] & allowed[:-1]
    return reached
