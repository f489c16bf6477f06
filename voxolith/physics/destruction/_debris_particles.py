"""Crumbs: small cubes that fly, bounce off the world and shrink away. They are one draw.

They fly as the particles of emitters do, but are entities, with a depth and an id in captures.
"""

from functools import cache
from typing import Any

import numpy as np

from tecs import TTL, Time, Transform3D, Vec3, World, component
from tecs.ecs import Ephemeral
from tecs.gfx import DrawOptions, MeshMaterial, Renderable3D, Tint, models, shapes
from tecs.gfx.particles import Flight, flight_rules, fly
from tecs.support import srgb_to_linear

from ...particles import VoxelWall
from .._components import Floats, Point
from .._settings import Settings
from . import _kernels

_LIFE = (0.9, 1.8)  # seconds
_FADE = 0.4  # seconds over which one shrinks away
_BOUNCE, _SLIDE = 0.3, 0.7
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


# A collected crumb is a row of numbers.
_PLACE, _COLOR = slice(0, 3), slice(3, 6)
_SIZE, _GROWS, _THROWN, _COLUMNS = range(6, 10)


class Crumbs:
    """Collects the crumbs of one blast, to spawn them in one batch."""

    def __init__(self) -> None:
        self.rows: list[Floats] = []

    def add(
        self, places: Floats, colors: Floats, size: float, grow: bool = False, thrown: bool = True
    ) -> None:
        """With `grow` they appear only from the next frame, so that the hole is seen first."""
        rows = np.empty((len(places), _COLUMNS))
        rows[:, _PLACE] = places
        rows[:, _COLOR] = colors
        rows[:, _SIZE:] = size, grow, thrown
        self.rows.append(rows)


class Particles:
    """They move with the frames, but a `TTL` despawns them, so that no id depends on those."""

    def __init__(self, world: World, settings: Settings) -> None:
        self._world, self._settings = world, settings
        self._crumbs = world.new_query(Crumb, Transform3D, TTL)
        self._walls = [VoxelWall(world)]
        self._random = np.random.default_rng(0)

    def spawn(self, crumbs: Crumbs, centre: Point, push: float) -> None:
        world, rng, most = self._world, self._random, self._settings.max_crumbs
        if not (crumbs.rows and most):
            return
        rows = np.concatenate(crumbs.rows)
        if len(rows) > most:
            rows = rows[rng.permutation(len(rows))[:most]]
        if (excess := self._crumbs.count() + len(rows) - most) > 0:
            old = self._crumbs.entities()
            world.batch_despawn(old[np.argsort(world.gather(old, TTL).remaining)[:excess]])
        count = len(rows)
        places, size, grow = rows[:, _PLACE], rows[:, _SIZE], rows[:, _GROWS] > 0
        away = places - centre
        away /= np.maximum(np.linalg.norm(away, axis=1, keepdims=True), 1e-9)
        away[:, 1] += 0.8
        noise = rng.uniform(-1, 1, (4, count, 3))
        velocity = (away * (1.4 + 0.7 * noise[0, :, :1]) + 0.35 * noise[1]) * push
        velocity[rows[:, _THROWN] == 0] = 0
        colors = np.ones((count, 4))
        colors[:, :3] = srgb_to_linear(rows[:, _COLOR])
        sizes = np.where(grow, size * (0.6 + 0.25 * noise[3, :, 0]), size)
        lives: Any = rng.uniform(*_LIFE, count)
        world.batch_spawn(
            count,
            Crumb(velocity, 8 * noise[2], lives, sizes),  # type: ignore[arg-type]
            TTL(lives + world.resources[Time].fixed_step),
            Transform3D(places, scale=np.where(grow, _UNSEEN, size)[:, None].repeat(3, axis=1)),
            shapes.box(),
            _material(),
            Tint(colors),
            DrawOptions(is_pickable=False),
            Renderable3D,
            Ephemeral,
        )

    def fly(self, dt: float) -> None:
        if not self._crumbs.count():
            return
        for archetype in self._crumbs:
            at: Any = archetype.get_mut(Transform3D)
            crumbs: Any = archetype.get_mut(Crumb)
            crumbs.life = crumbs.life.astype(np.float64) - dt
            widths = crumbs.size * np.clip(crumbs.life.astype(np.float64) / _FADE, _UNSEEN, 1)
            at.scale[:] = widths[:, None]
            rules = flight_rules(widths, dt, self._settings.gravity, _BOUNCE, _SLIDE)
            fly(Flight(at.position, crumbs.velocity, crumbs.spin), rules, self._walls)
            _kernels.tumble(at.rotation, crumbs.spin, float(dt))
