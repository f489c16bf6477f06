"""The box around what a world shows, worked out with no renderer."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..ecs import Archetype, Transform3D, World, identities
from ..support import quaternion
from ._components import Renderable3D
from ._instances import MeshInstances
from ._mesh import Bounds3D, Extent, Mesh
from ._pose import MeshSkin
from ._view import Floats

_CORNERS = np.array(list(itertools.product((False, True), repeat=3)))


def enclosing(extents: Iterable[Extent | None]) -> Extent | None:
    present = [extent for extent in extents if extent is not None]
    if len(present) < 2:
        return present[0] if present else None
    return Extent(np.min([e.lo for e in present], axis=0), np.max([e.hi for e in present], axis=0))


def _placed(corners: Floats, at: Any) -> Floats:
    """Move (n, k, 3) points by n transforms."""
    matrices = quaternion.affine(at.position, at.rotation, at.scale)
    return corners @ matrices[:, :3, :3].transpose(0, 2, 1) + matrices[:, None, :3, 3]


def _around(points: Floats) -> Extent | None:
    points = points.reshape(-1, 3)
    points = points[np.isfinite(points).all(axis=1)]
    return Extent(points.min(axis=0), points.max(axis=0)) if len(points) else None


def shapes_extent(
    archetype: Archetype, component: type, box_of: Callable[[Any], Extent]
) -> Extent | None:
    """Return the box around an archetype whose `component` has a box in the entity's space."""
    shapes = archetype.objects(component)
    _, firsts, which = np.unique(identities(shapes), return_index=True, return_inverse=True)
    return _boxes_extent(archetype, np.array([box_of(shape) for shape in shapes[firsts]])[which])


def _boxes_extent(archetype: Archetype, boxes: Floats) -> Extent | None:
    corners = np.where(_CORNERS, boxes[:, None, 1], boxes[:, None, 0])
    if archetype.has(MeshInstances):
        for row, copies in enumerate(archetype.objects(MeshInstances)):
            whole = _around(_placed(corners[row, None], copies))
            corners[row] = np.where(_CORNERS, whole.hi, whole.lo) if whole else np.nan
    return _around(_placed(corners, archetype.get(Transform3D)))


def _mesh_extents(world: World) -> Iterator[Extent | None]:
    for archetype in world.new_query(Renderable3D, Mesh, Transform3D):
        if archetype.has(MeshSkin) and archetype.has(Bounds3D):  # the sphere holds every pose
            spheres: Any = archetype.get(Bounds3D)
            reach = spheres.radius[:, None]
            boxes = np.stack([spheres.center - reach, spheres.center + reach], axis=1)
            yield _boxes_extent(archetype, boxes)
        else:
            yield shapes_extent(archetype, Mesh, lambda mesh: mesh.extent)


@dataclass
class Extents:
    """A resource. Each of `sources` yields boxes around one kind of thing that a world shows."""

    sources: list[Callable[[World], Iterable[Extent | None]]] = field(
        default_factory=lambda: [_mesh_extents]
    )

    def of(self, world: World) -> Extent | None:
        return enclosing(extent for source in self.sources for extent in source(world))


def extents_of(world: World) -> Extents:
    return world.resources.get(Extents) or world.resources.add(Extents())
