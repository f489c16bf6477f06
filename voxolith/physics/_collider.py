"""`Collider`: a shape as plain data, which can be shared and saved."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tecs import Transform3D, component
from tecs.gfx import Mesh

from ..model import Entity, EntityModel, voxel_count
from ..world import as_point

_KINDS = ("box", "sphere", "capsule", "convex", "mesh", "voxels")


@component(
    requires=[Transform3D],
    frozen=True,
    eq=False,
    name="voxolith.Collider",
    plugin="voxolith.physics.plugin",
)
class Collider:
    """A solid shape in the entity's own space. Without a `RigidBody` it is fixed in place.

    Make one with the class methods, which raise ValueError for a shape that is empty or not
    finite. The `Transform3D`'s scale applies. Entities that share a collider share its set-up.
    """

    kind: str = "box"
    size: tuple[float, float, float] = (1.0, 1.0, 1.0)
    points: NDArray[np.float64] | None = None
    triangles: NDArray[np.int64] | None = None
    entity: Entity | None = None

    def __post_init__(self) -> None:
        if self.kind not in _KINDS:
            raise ValueError(f"A collider is one of {', '.join(_KINDS)}, not {self.kind!r}")
        vars(self)["size"] = as_point(self.size, "A collider's size")
        if min(self.size) <= 0:
            raise ValueError(f"A collider's size must be above 0, not {self.size}")
        if self.kind in ("convex", "mesh"):
            vars(self)["points"] = points = _checked_points(self.points)
            if self.kind == "mesh":
                vars(self)["triangles"] = _checked_triangles(self.triangles, len(points))
        elif self.kind == "voxels":
            if not isinstance(self.entity, Entity):
                raise TypeError(f"A voxel collider takes a voxel Entity, not {self.entity!r:.80}")
            if not voxel_count(self.entity.model):
                raise ValueError(f"A collider cannot be empty: {self.entity.id!r} has no voxels")

    def __repr__(self) -> str:
        return f"<Collider: {self.kind}>"

    @classmethod
    def box(cls, size: tuple[float, float, float] = (1, 1, 1)) -> Self:
        """A box with these full sides, centred on the origin."""
        return cls("box", size)

    @classmethod
    def sphere(cls, radius: float = 0.5) -> Self:
        """A sphere. It stays round, and takes the largest of the three scales."""
        return cls("sphere", (_diameter(radius),) * 3)

    @classmethod
    def capsule(cls, radius: float = 0.5, height: float = 2.0) -> Self:
        """An upright capsule centred on the origin. `height` includes both caps."""
        width = _diameter(radius)
        if not width <= height < math.inf:
            raise ValueError(f"A capsule's height is at least twice its radius, not {height}")
        return cls("capsule", (width, height, width))

    @classmethod
    def convex(cls, points: Mesh | ArrayLike) -> Self:
        """The convex hull of (n, 3) points or of a mesh's vertices."""
        given: Any = points.positions if isinstance(points, Mesh) else points
        return cls("convex", points=given)

    @classmethod
    def mesh(cls, mesh: Mesh | ArrayLike, indices: ArrayLike | None = None) -> Self:
        """The triangles of a `Mesh`, or of (n, 3) points and their indices.

        It is exact when fixed or kinematic. A body that falls uses its convex hull.
        """
        points: Any = mesh
        corners: Any = indices
        if isinstance(mesh, Mesh):
            if mesh.mode != "triangles":
                raise ValueError(f"A mesh collider needs triangles, and {mesh} has {mesh.mode}")
            points, corners = mesh.positions, mesh.indices if indices is None else indices
        elif indices is None:
            corners = np.arange(len(points))
        return cls("mesh", points=points, triangles=corners)

    @classmethod
    def voxels(cls, entity: Entity | EntityModel) -> Self:
        """A voxel model, placed as a `VoxelInstance` is. Blasts carve and split it."""
        if isinstance(entity, EntityModel):
            entity = Entity("collider", "collider", entity)
        return cls("voxels", entity=entity)

    @cached_property
    def _reach(self) -> float:
        """A distance from the origin that no part exceeds, before scaling."""
        if self.entity is not None:
            size, anchor = self.entity.model.size, self.entity.model.anchor
            return math.hypot(*(max(abs(a), abs(s - a)) for s, a in zip(size, anchor, strict=True)))
        if self.points is not None:
            return float(np.linalg.norm(self.points, axis=1).max())
        return max(self.size)


def _diameter(radius: float) -> float:
    if not 0 < radius < math.inf:
        raise ValueError(f"A collider's radius must be finite and above 0, not {radius}")
    return 2.0 * radius


def _checked_points(given: Any) -> NDArray[np.float64]:
    points = np.array(() if given is None else given, np.float64)
    if points.ndim != 2 or points.shape[1] != 3 or len(points) < 3:
        raise ValueError(f"A collider needs (n, 3) points, three or more, not shape {points.shape}")
    if not np.isfinite(points).all():
        raise ValueError("A collider's points must be finite")
    if np.linalg.matrix_rank(points - points[0]) < 2:
        raise ValueError("A collider cannot be empty: its points lie on one line")
    points.flags.writeable = False
    return points


def _checked_triangles(given: Any, count: int) -> NDArray[np.int64]:
    indices = np.array(() if given is None else given)
    if not indices.size or indices.size % 3:
        raise ValueError(f"A mesh collider needs three indices a triangle, not {indices.size}")
    if indices.dtype.kind not in "iu" or indices.min() < 0 or indices.max() >= count:
        raise ValueError(f"A mesh collider's indices are integers from 0 to {count - 1}")
    triangles = indices.astype(np.int64).reshape(-1, 3)
    triangles.flags.writeable = False
    return triangles
