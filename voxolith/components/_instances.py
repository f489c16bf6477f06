"""`VoxelInstance`: a voxel model on an entity."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY

import numpy as np
from numpy.typing import NDArray

from tecs import Disabled, Transform3D, World, component
from tecs.ecs import identities

from ..model import Entity, EntityModel, orient_anchor, orientation_yaw
from ..world import as_cell, model_of


@component(requires=[Transform3D], frozen=True, eq=False)
class VoxelInstance:
    """Draws a voxel entity with its anchor on the `Transform3D`, at any heading and scale.

    A model is meshed once and all of its instances are one draw. To change it, set another.
    A `ghost` is a see-through preview with no shadow, depth or id, which picks pass through. Its
    opacity is the alpha of its `Tint` if that is below one, and otherwise a half.
    """

    entity: Entity
    _: KW_ONLY
    ghost: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.entity, Entity):
            raise TypeError(f"VoxelInstance takes a voxel Entity, not {self.entity!r:.80}")
        if self.ghost not in (True, False):
            raise TypeError(f"ghost is True or False, not {self.ghost!r:.80}")


def find_instances(world: World, kind: str = "") -> NDArray[np.int64]:
    """Return the sorted ids of the voxel instances of a kind, hidden ones included.

    "tree" takes in "tree.conifer" but not "treehouse", and "" takes in everything.
    """
    if not isinstance(kind, str):
        raise TypeError(f"A kind is a string, not {kind!r:.80}")
    found = [np.empty(0, np.int64)]
    for archetype in world.new_query(VoxelInstance, include_disabled=True):
        values = archetype.objects(VoxelInstance)
        _, firsts, groups = np.unique(identities(values), return_index=True, return_inverse=True)
        wanted = [not kind or f"{v.entity.kind}.".startswith(f"{kind}.") for v in values[firsts]]
        found.append(archetype.entities[np.array(wanted, bool)[groups]])
    return np.sort(np.concatenate(found))


def hide_instances(world: World, kind: str) -> NDArray[np.int64]:
    """Put `Disabled` on what `find_instances` gives, and return it."""
    found = find_instances(world, kind)
    world.batch_set(found, Disabled)
    return found


def show_instances(world: World, kind: str) -> NDArray[np.int64]:
    """Take `Disabled` off what `find_instances` gives, and return it."""
    found = find_instances(world, kind)
    world.batch_remove(found, Disabled)
    return found


def instance_transform(
    model: EntityModel | Entity, origin: Iterable[int], o: int = 0
) -> Transform3D:
    """Return the transform with which an instance covers the cells of a stamp at `origin`."""
    model, (yaw, mirror) = model_of(model), orientation_yaw(o)
    anchor = orient_anchor(model.size, model.anchor, o)
    position = [
        cell + part % 1 for cell, part in zip(as_cell(origin, "origin"), anchor, strict=True)
    ]
    turn = (0, math.sin(yaw / 2), 0, math.cos(yaw / 2))
    return Transform3D(position, turn, (-1 if mirror else 1, 1, 1))
