"""The world's voxels as a resource, and the entity that stands for them."""

from collections.abc import Iterator

import numpy as np

from tecs import Phase, Transform3D, World, component, world_of
from tecs.ecs import HasWorld
from tecs.gfx import Extent, extents_of, shapes_extent

from ..aliases import follow_voxels_attribute
from ..world import BrickWorld, warm_up, warm_up_blocks
from ._instances import VoxelInstance


@component
class VoxelWorld:
    """Marks the entity that captures and picks report for the world's own voxels."""


class VoxelsEntity:
    """A resource. The entity is spawned when it is asked for, or once there are any voxels."""

    def __init__(self, world: World) -> None:
        self._world, self._entity = world, 0
        self._marked = world.new_query(VoxelWorld, include_disabled=True)
        self._shown = world.new_query(VoxelWorld)

    @property
    def is_hidden(self) -> bool:
        return bool(self._marked.count()) and not self._shown.count()

    def find(self) -> int:
        world = self._world
        if not (world.has(self._entity, VoxelWorld) or world.is_staged(self._entity)):
            found = self._marked.entities()
            self._entity = int(found[0]) if len(found) else world.spawn(VoxelWorld)
        return self._entity

    def _spawn_if_due(self, dt: float) -> None:
        if not self._marked.count() and self._world.resources[BrickWorld].stored_chunks():
            self.find()


def plugin(app: World | HasWorld) -> None:
    """Give a world its voxels, as the resource `BrickWorld`, unless it has them.

    Every plugin that needs voxels does this. Add another `BrickWorld` to replace them.
    """
    world = world_of(app)
    if BrickWorld not in world.resources:
        world.resources.add(BrickWorld())
        follow_voxels_attribute(app, world, BrickWorld)
    world.add_plugin(_install)


def _install(world: World) -> None:
    marker = world.resources.add(VoxelsEntity(world))
    for phase, suffix in ((Phase.POST_UPDATE, ""), (Phase.FIXED_UPDATE, ".fixed")):
        world.add_system(
            marker._spawn_if_due,
            phase=phase,
            name=f"voxolith.voxels{suffix}",
            after=f"voxolith.streaming{suffix}",
            derived=True,
        )
    world.add_system(
        lambda dt: world.resources[BrickWorld].palette.declare(with_changes=True),
        phase=Phase.STARTUP,
        name="voxolith.palette",
        late=True,
    )
    world.add_warm_up(warm_up)
    world.add_warm_up(lambda: warm_up_blocks(world.resources[BrickWorld].palette))
    world.add_warm_up(_warm_up_light)
    extents_of(world).sources.append(_extents)


def _warm_up_light() -> None:
    """Light may be turned on at any time. Until then, only a warm-up imports it."""
    from .. import light

    light.warm_up()


def _extents(world: World) -> Iterator[Extent | None]:
    box = None if world.resources[VoxelsEntity].is_hidden else world.resources[BrickWorld].bounds()
    yield None if box is None else Extent(np.array(box.lo, float), np.array(box.hi, float))
    for archetype in world.new_query(VoxelInstance, Transform3D):
        yield shapes_extent(archetype, VoxelInstance, _instance_box)


def _instance_box(instance: VoxelInstance) -> Extent:
    model = instance.entity.model
    anchor = np.array(model.anchor, float)
    return Extent(-anchor, model.size - anchor)
