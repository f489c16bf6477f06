"""Adds physics to a world, with the small scenes that warm its kernels up."""

from tecs import Transform3D, World, world_of
from tecs.ecs import HasWorld

from .. import components
from ..model import Liquid
from ..world import Box, BrickWorld
from . import bodies
from ._collider import Collider
from ._components import RigidBody, Sensor
from ._physics import Physics, blast, install
from .characters import Character


def plugin(app: World | HasWorld) -> None:
    """Add rigid bodies, blasts and characters. A voxolith `App` does this."""
    world = world_of(app)
    components.plugin(app)
    world.add_plugin(install, name=Physics.__plugin__)
    for job in (
        _warm_up_bodies,
        bodies.warm_up_sites,
        _warm_up_blasts,
        _warm_up_blocks,
        _warm_up_queries,
        _warm_up_walkers,
    ):
        world.add_warm_up(job)


def _floor() -> World:
    world = World()
    world.add_plugin(install, name=Physics.__plugin__)
    world.resources[BrickWorld].fill(Box((-4, -1, -4), (4, 0, 4)), 1)
    return world


def _warm_up_bodies() -> None:
    world = _floor()
    world.spawn(Collider.box(), RigidBody(velocity=(0, -60, 0)), Transform3D((0, 1, 0)))
    world.spawn(Collider.sphere(), RigidBody, Transform3D((0, 0.5, -2)))  # on a seam
    world.spawn(Character, Collider.box(), Transform3D((2, 0, 2)))
    world.update(1 / 60)


def _warm_up_walkers() -> None:
    """One stands up on a collider, and walks off it."""
    world = _floor()
    world.spawn(Collider.box())
    walker = Character(walk=(9, 0, 0), on_ground=True, crouching=True)
    world.spawn(walker, Transform3D((0.795, 0.5, 0)))
    world.update(1 / 60)


def _warm_up_blasts() -> None:
    world = _floor()
    world.resources[BrickWorld].fill(Box((0, 0, 0), (1, 3, 1)), 1)
    blast(world, (0.5, 1.5, 0.5), 0.6)
    world.update(1 / 600)


def _warm_up_blocks() -> None:
    world = _floor()
    voxels = world.resources[BrickWorld]
    voxels.set(0, 0, 0, voxels.blocks.add("fence", shape="fence"))
    voxels.blocks.add("water", liquid=Liquid())
    world.spawn(Collider.box(), RigidBody, Transform3D((0, 2, 0)))
    world.update(1 / 60)
    world.resources[Physics].raycast_many((0, 5, 0), (0, -1, 0))


def _warm_up_queries() -> None:
    world = _floor()
    physics = world.resources[Physics]
    world.spawn(Sensor)
    world.spawn(Character)
    world.update(1 / 60)
    physics.raycast((0, 5, 0), (0, -1, 0))
    physics.raycast_many((0, 5, 0), (0, -1, 0))
    physics.overlap_sphere((0, 0, 0), 1)
