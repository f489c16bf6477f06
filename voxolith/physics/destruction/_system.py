"""A world's blasts, crumbs and resting debris. Their kernels are loaded at the first blast."""

from typing import TYPE_CHECKING

from tecs import World
from tecs.support import lazy_module

from ...world import Box, BrickWorld
from .._components import Point
from .._pushing import collider_of, placed_solid
from .._settings import Settings
from ..bodies import RigidBodies
from ._ledger import Ledger

if TYPE_CHECKING:
    from . import _blast, _debris_particles, _stamping
else:
    _blast = lazy_module(f"{__package__}._blast")
    _debris_particles = lazy_module(f"{__package__}._debris_particles")
    _stamping = lazy_module(f"{__package__}._stamping")


class Destruction:
    def __init__(self, world: World, settings: Settings, bodies: RigidBodies) -> None:
        self._world, self._settings, self._bodies = world, settings, bodies
        self._ledger = Ledger(world)
        self._particles: _debris_particles.Particles | None = None

    def blast(self, centre: Point, radius: float, strength: float, push: float) -> list[int]:
        if not self._world.is_deferring:
            self._ledger.forget()
        if self._particles is None:
            self._particles = _debris_particles.Particles(self._world, self._settings)
        scene = _blast.Scene(
            self._world, self._settings, self._bodies, self._ledger, self._particles
        )
        return _blast.Blast(scene, centre, radius, strength, push).run()

    def stamp(self, entity: int) -> Box | None:
        at, _ = placed_solid(self._world, entity)
        collider = collider_of(self._world, entity)
        if collider.entity is None:
            raise ValueError(f"Only voxels can be stamped, and {entity} has a {collider.kind}")
        box = _stamping.stamp_body(self._world.resources[BrickWorld], collider.entity, at)
        self._ledger.despawn(entity)
        return box

    def stamp_resting(self, dt: float) -> None:
        world, after = self._world, self._settings.settle_after
        if after is not None and self._ledger.debris.count():
            for entity in self._bodies.count_rest(dt, after):
                if world.is_alive(entity) and collider_of(world, entity).entity is not None:
                    self.stamp(entity)

    def fly(self, dt: float) -> None:
        if self._particles is not None and dt:
            self._particles.fly(dt)

    def forget_staged(self) -> None:
        self._ledger.forget()
