"""Where voxels meet the ECS."""

import math
from collections.abc import Iterable

from tecs import Transform3D, component

from .model import Entity, EntityModel, orient_anchor, orientation_yaw
from .world._box import as_cell
from .world._palette import model_of

__all__ = ["VoxelInstance", "instance_transform"]


@component(requires=[Transform3D], frozen=True, eq=False)
class VoxelInstance:
    """Draws a voxel entity with its anchor on the `Transform3D`, at any heading and scale.

    A model is meshed once and all of its instances are one draw. To change it, set another.
    """

    entity: Entity

    def __post_init__(self) -> None:
        if not isinstance(self.entity, Entity):
            raise TypeError(f"VoxelInstance takes a voxel Entity, not {self.entity!r:.80}")


@component
class VoxelWorld:
    """Marks the entity that captures and picks report for the world's own voxels."""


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
