"""`SpatialIndex`: a world's tables of colliders. Until one is asked for it costs nothing."""

from tecs import Transform3D, World

from ...components import VoxelInstance, VoxelWorld
from .._collider import Collider
from .._components import Ints, RigidBody, Sensor
from .._pushing import give_colliders
from ..characters import Character
from ._table import Table


class SpatialIndex:
    """A resource. Each method returns a table that agrees with the ECS now, or None if it is empty.

    There are three so that a walking crowd does not make the level's tree stale.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        solids = world.new_query(Collider, Transform3D, exclude=(Character, Sensor))
        self._solids = Table(solids, "solids")
        self._characters = Table(world.new_query(Character, Transform3D), "characters")
        self._sensors = Table(world.new_query(Sensor, Collider, Transform3D), "sensors")
        self._bare = world.new_query(RigidBody, VoxelInstance, exclude=(Collider,))
        self._voxels = world.new_query(VoxelWorld, include_disabled=True)

    def is_voxels_among(self, ids: Ints) -> bool:
        """Return whether `app.voxels_entity` is one of these, without spawning it."""
        marked = (archetype.entities.tolist() for archetype in self._voxels.archetypes)
        return any(entity in ids for entities in marked for entity in entities)

    def give_colliders(self) -> None:
        give_colliders(self.world, self._bare)

    def solids(self) -> Table | None:
        """Bodies and fixed colliders."""
        return _current(self._solids)

    def characters(self) -> Table | None:
        """Each character's hitbox, or else its own box."""
        return _current(self._characters)

    def sensors(self) -> Table | None:
        return _current(self._sensors)


def _current(table: Table) -> Table | None:
    if not table.rows.query.count():
        return None
    table.refresh()
    return table
