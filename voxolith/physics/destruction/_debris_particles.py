"""Crumbs: small cubes that fly, bounce off the world and shrink away. They are one draw."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from tecs import Transform3D, Vec3, component
from tecs.ecs import Ephemeral
from tecs.gfx import DrawOptions, MeshMaterial, Renderable3D, Tint, models, shapes
from tecs.support import srgb_to_linear

from .._components import Floats, Point
from ..bodies import _kernels

if TYPE_CHECKING:
    from .._physics import Physics

_LIFE = (0.9, 1.8)  # seconds
_UNSEEN = 1e-4


@component(transient=True)
class Crumb:
    velocity: Vec3 = (0, 0, 0)
    spin: Vec3 = (0, 0, 0)
    life: float = 1.0  # seconds left
    size: float = 1.0


@cache
def _material() -> MeshMaterial:
    return models.new_material(name="voxolith.crumb")


class Crumbs:
    """Collects the crumbs of one blast, to spawn them in one batch."""

    def __init__(self) -> None:
        self._rows: list[Floats] = []

    def add(
        self, places: Floats, colors: Floats, size: float, grow: bool = False, thrown: bool = True
    ) -> None:
        """With `grow` they appear only from the next frame, so that the hole is seen first."""
        rows = np.empty((len(places), 9))
        rows[:, :3], rows[:, 3:6], rows[:, 6:] = places, colors, (size, grow, thrown)
        self._rows.append(rows)

    def spawn(self, physics: "Physics", centre: Point, push: float) -> None:
        if not (self._rows and physics.max_crumbs):
            return
        world, rng, rows = physics._world, physics._random, np.concatenate(self._rows)
        if len(rows) > physics.max_crumbs:
            rows = rows[rng.permutation(len(rows))[: physics.max_crumbs]]
        if physics._crumbs is None:
            physics._crumbs = world.new_query(Crumb, Transform3D)
        if (excess := physics._crumbs.count() + len(rows) - physics.max_crumbs) > 0:
            old = physics._crumbs.entities()
            world.batch_despawn(old[np.argsort(world.gather(old, Crumb).life)[:excess]])
        count, places, size, grow = len(rows), rows[:, :3], rows[:, 6], rows[:, 7] > 0
        away = places - centre
        away /= np.maximum(np.linalg.norm(away, axis=1, keepdims=True), 1e-9)
        away[:, 1] += 0.8
        noise = rng.uniform(-1, 1, (4, count, 3))
        velocity = (away * (1.4 + 0.7 * noise[0, :, :1]) + 0.35 * noise[1]) * push * rows[:, 8:]
        colors = np.ones((count, 4))
        colors[:, :3] = srgb_to_linear(rows[:, 3:6])
        sizes = np.where(grow, size * (0.6 + 0.25 * noise[3, :, 0]), size)
        world.batch_spawn(
            count,
            Crumb(velocity, 8 * noise[2], rng.uniform(*_LIFE, count), sizes),  # type: ignore[arg-type]
            Transform3D(places, scale=np.where(grow, _UNSEEN, size)[:, None].repeat(3, axis=1)),
            shapes.box(),
            _material(),
            Tint(colors),
            DrawOptions(is_pickable=False),
            Renderable3D,
            Ephemeral,
        )


def fly(physics: "Physics", dt: float) -> None:
    voxels, gravity = physics._app.voxels, np.array(physics.gravity)
    chunks, heads = voxels._store.tables[:2]
    for archetype in physics._crumbs or ():
        at, crumbs = archetype.get_mut(Transform3D), archetype.get_mut(Crumb)
        if _kernels.fly(
            chunks, heads, voxels.palette.solid, gravity, float(dt), at.position,
            at.rotation, at.scale, crumbs.velocity, crumbs.spin, crumbs.life, crumbs.size,
        ):  # fmt: skip
            physics._world.batch_despawn(archetype.entities[crumbs.life <= 0])
