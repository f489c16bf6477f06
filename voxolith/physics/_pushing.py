"""What the ECS alone says of a body: its shape, its centre, and what a push does to it."""

from typing import Any

import numpy as np

from tecs import Query, Transform3D, World
from tecs.support import quaternion

from ..components import VoxelInstance
from ..model import voxel_count
from ._collider import Collider
from ._components import Floats, RigidBody
from ._mass import Solid, solid_of


def collider_of(world: World, entity: int) -> Collider:
    """Raises ValueError if the entity is not a body."""
    if (collider := world.get(entity, Collider)) is not None:
        return collider
    if world.has(entity, RigidBody) and (shown := world.get(entity, VoxelInstance)):
        world.set(entity, collider := Collider.voxels(shown.entity))
        return collider
    raise ValueError(f"Entity {entity} is not a body: it has no Collider")


def give_colliders(world: World, bare: Query) -> None:
    """Give each voxel instance that has a `RigidBody` and no `Collider` its own voxels."""
    if not bare.count():
        return
    shared: dict[Any, Collider] = {}
    for entity in bare.entities().tolist():
        shown = world.get(entity, VoxelInstance)
        assert shown is not None
        if shown.entity not in shared:
            if not voxel_count(shown.entity.model):
                world.remove(entity, RigidBody)  # so that the next step goes on
            shared[shown.entity] = Collider.voxels(shown.entity)
        world.set(entity, shared[shown.entity])


def placed_solid(world: World, entity: int) -> tuple[Transform3D, Solid]:
    collider, at = collider_of(world, entity), world.get(entity, Transform3D) or Transform3D()
    if not np.isfinite(np.concatenate([at.position, at.rotation, at.scale])).all():
        raise ValueError(f"The transform of body {entity} is not finite: {at}")
    return at, solid_of(collider, at.scale)


def center_of_mass(world: World, entity: int) -> Floats:
    at, solid = placed_solid(world, entity)
    return at.position + quaternion.to_matrix(at.rotation) @ solid.centre


def kick(world: World, entity: int, impulse: Floats, moment: Floats) -> None:
    at, solid = placed_solid(world, entity)
    body = world.get_mut(entity, RigidBody)
    if body is None or body.kinematic:
        raise ValueError(f"Entity {entity} cannot be pushed: it is fixed or kinematic")
    mass = body.mass or solid.mass
    body.velocity = body.velocity + impulse / mass
    if moment.any():
        body.angular_velocity = body.angular_velocity + solid.spin(at.rotation, moment / mass)
