"""`Mesh`: immutable geometry that any number of entities share."""

from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..ecs import Vec3, component

Float32s = NDArray[np.float32]


@component
class Bounds3D:
    """A sphere in the entity's own space that encloses what it draws, in every pose."""

    center: Vec3 = (0, 0, 0)
    radius: float = 1.0


class Extent(NamedTuple):
    """An axis-aligned box, by its lowest and highest corner."""

    lo: NDArray[Any]
    hi: NDArray[Any]

    @property
    def center(self) -> NDArray[Any]:
        return (self.lo + self.hi) / 2

    @property
    def radius(self) -> float:
        return float(np.linalg.norm(self.hi - self.lo)) / 2


@component(frozen=True, eq=False)
class Mesh:
    """Indexed geometry. Get one from `models.new_mesh`, `shapes` or a model, which check it.

    Arrays are C-contiguous, finite and read-only, with a row for each vertex. Front faces wind
    anticlockwise, and texture coordinate (0, 0) is the top left of an image.
    """

    name: str
    positions: Float32s  # (n, 3)
    indices: NDArray[np.uint32]  # flat: 3, 2 or 1 for each triangle, line or point
    mode: Literal["triangles", "lines", "points"] = "triangles"
    normals: Float32s | None = None  # (n, 3); without them, triangles are shaded flat
    tangents: Float32s | None = None  # (n, 4); without them, they follow from the UVs
    uv0: Float32s | None = None  # (n, 2)
    uv1: Float32s | None = None
    colors: Float32s | None = None  # (n, 4) linear RGBA
    joints: NDArray[np.uint16] | None = None  # (n, 4 * sets)
    weights: Float32s | None = None  # (n, 4 * sets); each row sums to one
    morph_targets: Float32s | None = None  # (targets, n, 3) offsets from the positions
    morph_normal_targets: Float32s | None = None
    morph_tangent_targets: Float32s | None = None

    def __repr__(self) -> str:
        return f"<Mesh {self.name!r}: {len(self.positions)} vertices>"

    @cached_property
    def extent(self) -> Extent:
        """The box around the unposed vertices."""
        columns = np.ascontiguousarray(self.positions.T)
        return Extent(columns.min(axis=1), columns.max(axis=1))

    @property
    def bounds(self) -> Bounds3D:
        """The sphere around the unposed vertices."""
        return Bounds3D(self.extent.center, self._radius)

    @cached_property
    def joint_count(self) -> int:
        """How many joints a skin needs to pose this mesh; 0 if it has no weights."""
        return 0 if self.joints is None else int(self.joints.max()) + 1

    @cached_property
    def _radius(self) -> float:
        offsets = self.positions.astype(np.float64) - self.extent.center
        return float(np.sqrt(np.einsum("ij,ij->i", offsets, offsets).max()))
