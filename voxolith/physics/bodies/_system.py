"""A world's rigid bodies. Bullet is loaded, and a simulation kept, only while there are any."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from tecs import Transform3D, World
from tecs.support import lazy_module

from .._cells import Ground
from .._collider import Collider
from .._components import Contact, ContactEnded, Debris, Ints, RigidBody, Sensor
from .._settings import Settings
from ..characters import Character
from ..spatial import SpatialIndex
from ._character_vs_bodies import CharacterVsBodies

if TYPE_CHECKING:
    from . import _kernels, _simulation
else:
    _kernels = lazy_module(f"{__package__}._kernels")
    _simulation = lazy_module(f"{__package__}._simulation")


class RigidBodies:
    def __init__(self, world: World, settings: Settings, index: SpatialIndex) -> None:
        self._world, self._settings, self.index = world, settings, index
        self.ground = Ground(world)
        self._checked = world.new_query(Collider, Transform3D, on_added=self._check_places)
        self.colliders = (  # all but hitboxes, and sensors that do not move by themselves
            world.new_query(Collider, Transform3D, exclude=(Character, Sensor)),
            world.new_query(Collider, Transform3D, Sensor, RigidBody, exclude=(Character,)),
        )
        self.simulation: _simulation.Simulation | None = None

    def step(self, dt: float) -> list[Contact | ContactEnded]:
        """Returns what there is to report."""
        if self.colliders[0].count() or self.colliders[1].count():
            if self.simulation is None:
                self.simulation = _simulation.Simulation(
                    self._world, self.colliders, self._settings, self.ground, self.index
                )
            return self.simulation.step(float(dt))
        ended, self.simulation = self.simulation, None
        return ended.finish() if ended else []

    def reset(self) -> None:
        self.simulation = None

    def is_asleep(self, entity: int) -> bool:
        bodies = self.simulation.bodies if self.simulation else None
        row = None if bodies is None else bodies.row_of(entity)
        return bodies is not None and row is not None and not bodies.awake[row]

    def wake(self, entity: int) -> None:
        if self.simulation is not None:
            self.simulation.bodies.wake(self.simulation.bodies.ids == entity)

    def solids_for_characters(self) -> CharacterVsBodies | None:
        if (table := self.index.solids()) is None:
            return None
        return CharacterVsBodies(self._world, self._settings, table, self.simulation)

    def count_rest(self, dt: float, longest: float) -> list[int]:
        """Add a step to the time that debris has slept. Returns those that have for longer."""
        if self.simulation is None:
            return []
        self.simulation.follow()
        bodies, due = self.simulation.bodies, []
        for archetype, span in bodies.spans:
            if archetype.has(Debris):
                rested: Any = archetype.get_mut(Debris).rested
                rested[:] = np.where(bodies.awake[span], 0, rested + dt)
                due += archetype.entities[(rested > longest) & bodies.attached[span]].tolist()
        return due

    def _check_places(self, entities: Ints) -> None:
        if self._world.is_loading:  # a save must open; the next step deals with what is wrong in it
            return
        at = self._world.gather(entities, Transform3D)
        if not math.isfinite(at.position.sum() + at.rotation.sum() + at.scale.sum()):
            bad = ~np.isfinite(np.hstack([at.position, at.rotation, at.scale])).all(axis=1)
            self._world.batch_despawn(entities[bad])
            if bad.any():
                position = at.position[bad][0]
                raise ValueError(f"A collider's transform must be finite; it is at {position}")


def warm_up_sites() -> None:
    """Use the kernels that only several sites need, on no bodies."""
    none, boxes = np.empty(0, np.int64), np.empty((0, 6))
    rows = _kernels.Rows(boxes, boxes, boxes, np.empty((0, 6), np.int64))
    _kernels.survey_sites(none, np.empty(0, bool), none, rows, 0.0, none, boxes, boxes)
    _kernels.join_groups(none, boxes, none)
