"""Characters against colliders: they stand on them, ride them, are stopped by them and push them.

A character is no Bullet body. It meets the solids of the spatial index, and so neither sensors nor
hitboxes.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tecs import World
from tecs.support import lazy_module

from .._components import CollisionLayers, Ints, RigidBody
from .._settings import Settings
from ..characters import Crowd, Floors
from ..spatial import FIXED, Table

if TYPE_CHECKING:
    from . import _character_kernels as k
    from . import _surface_velocity
    from ._simulation import Simulation
else:
    k = lazy_module(f"{__package__}._character_kernels")
    _surface_velocity = lazy_module(f"{__package__}._surface_velocity")

Floats = NDArray[np.float64]
_SHORT = 1e-3  # cells; a step up that ends so much lower has met a ceiling of voxels


class CharacterVsBodies:
    """The `Solids` of one step."""

    def __init__(
        self, world: World, settings: Settings, table: Table, simulation: "Simulation | None"
    ) -> None:
        self._world, self._settings = world, settings
        self._table, self._simulation = table, simulation
        self._layers: list[NDArray[Any]] = []

    def limit(self, crowd: Crowd) -> None:
        colliders, walkers, count = self._table.obstacles, self._walkers(crowd), len(crowd.start)
        end, near = crowd.outcome.end, np.empty(count, np.int64)
        near = near[: k.find_near(colliders, walkers, end, crowd.moving, near)]
        if not len(near):
            return
        changed, climbed = np.zeros((2, count), bool)
        limits = k.Limits(end - crowd.start, changed, np.full(count, -1, np.int64), climbed)
        steering = k.Steering(crowd.walking, crowd.state.walk, crowd.state.velocity)
        loads = self._loads(crowd.dt)
        k.limit(colliders, loads, walkers, steering, near, crowd.outcome, limits)
        if changed.any():
            crowd.sweep_again(limits.motion, changed)
        if climbed.any():
            climbed &= end[:, 1] < crowd.start[:, 1] + limits.motion[:, 1] - _SHORT
            end[climbed], limits.floor[climbed] = crowd.start[climbed], -1
        self._find_velocities(limits.floor, end, crowd.dt, crowd.ground_velocity)
        if loads.pushed.any():
            pushed = self._table.ids[loads.pushed]
            bodies = self._world.gather(pushed, RigidBody)
            bodies.velocity = loads.velocity[loads.pushed]
            self._world.batch_set(pushed, bodies)

    def raise_floors(
        self, crowd: Crowd, rows: NDArray[Any], depths: Floats, floors: Floors
    ) -> None:
        found = np.full(len(rows), -1, np.int64)
        k.raise_floors(self._table.obstacles, self._walkers(crowd), rows, depths, floors, found)
        feet = floors.places.copy()
        feet[:, 1] = floors.heights
        self._find_velocities(found, feet, crowd.dt, floors.velocity)

    def overlap(self, crowd: Crowd, rows: NDArray[Any], heights: Floats) -> NDArray[np.bool_]:
        inside = np.empty(len(rows), bool)
        k.overlap(self._table.obstacles, self._walkers(crowd), rows, heights, inside)
        return inside

    def _walkers(self, crowd: Crowd) -> "k.Walkers":
        self._layers = self._layers or crowd.characters.arrays(CollisionLayers)
        return k.Walkers(crowd.start, crowd.size, *self._layers)

    def _loads(self, dt: float) -> "k.Loads":
        mass, friction, velocity = self._table.rows.arrays(
            RigidBody, "mass", "friction", "velocity"
        )
        gravity, force = abs(self._settings.gravity[1]), float(self._settings.character_force)
        pushed = np.zeros(len(mass), bool)
        return k.Loads(mass, friction, velocity.astype(np.float64), pushed, gravity, force, dt)

    def _find_velocities(self, floors: Ints, feet: Floats, dt: float, out: Floats) -> None:
        """Write how fast each floor moves under these feet. A floor is a collider's row, or -1."""
        riders = np.flatnonzero((floors >= 0) & (self._table.obstacles.motion[floors] != FIXED))
        if len(riders) and self._simulation is not None:
            entities = self._table.ids[floors[riders]]
            out[riders] = _surface_velocity.at(self._simulation, entities, feet[riders], dt)
