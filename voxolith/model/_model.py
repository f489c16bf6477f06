"""A box of role values with an anchor, which never changes once it is made.

Kernels index a model's arrays unchecked and the renderer keeps one mesh for each model, so all
checks happen here, and the arrays are private read-only copies.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from ._checks import Anchor, Cell, Point, Voxels, as_anchor, as_bytes, as_size, frozen
from ._role import Role
from ._sparse import SparseVoxels, as_brick_grid, check_inside, to_dense, unchecked_sparse

MAX_ROLES = 255
NO_DATA = frozen(np.empty(0, np.uint8))

# Kept apart from the models, so that `vars(model)` stays their fields.
_HAS_BLOCKS: "WeakKeyDictionary[EntityModel, bool]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, init=False, repr=False)
class EntityModel:
    """Voxels in a Y-up box. Value 0 is air, and value `i + 1` is `roles[i]`.

    A dense model has `data`, flat, with cell (x, y, z) at `x + sx * (y + sy * z)`. A sparse one
    has `sparse` and an empty `data`. `bones`, in a rigged model, holds a bone index for each cell
    and has the shape of `data` or of `sparse.bricks`. Models compare and hash by identity.

    Raises ValueError or TypeError when the fields disagree or a value has no role.
    """

    size: Cell
    data: Voxels
    anchor: Point
    roles: tuple[Role, ...]
    sparse: SparseVoxels | None
    bones: Voxels | None

    def __init__(
        self,
        size: Iterable[int],
        data: ArrayLike = (),
        anchor: Anchor = "base",
        roles: Iterable[Role] = (),
        sparse: SparseVoxels | None = None,
        bones: ArrayLike | None = None,
    ) -> None:
        box, kinds, flat = as_size(size), _as_roles(roles), as_bytes(data, "Voxel values")
        point = as_anchor(anchor, box)
        if sparse is None:
            if flat.shape != (math.prod(box),):
                raise ValueError(
                    f"A model of size {box} takes flat data of {math.prod(box)} values, not shape "
                    f"{flat.shape}. EntityModel.from_array takes an [x, y, z] array"
                )
            values = flat = frozen(flat.copy())
        elif not isinstance(sparse, SparseVoxels):
            raise TypeError(f"sparse is a SparseVoxels or None, not {type(sparse).__name__}")
        elif flat.size:
            raise ValueError("A model has data or sparse voxels, not both")
        else:
            check_inside(sparse, box)
            values, flat = sparse.bricks, NO_DATA
        if (highest := int(values.max(initial=0))) > len(kinds):
            raise ValueError(f"Voxel value {highest} has no role: there are {len(kinds)} roles")
        if bones is not None:
            bones = as_bytes(bones, "Bone indices")
            if bones.shape != values.shape:
                raise ValueError(f"bones has shape {bones.shape}, and the voxels {values.shape}")
            bones = frozen(np.ascontiguousarray(bones * (values != 0)))
        vars(self).update(
            size=box, data=flat, anchor=point, roles=kinds, sparse=sparse, bones=bones
        )

    @classmethod
    def from_array(
        cls,
        array: ArrayLike,
        roles: Iterable[Role],
        anchor: Anchor = "base",
        *,
        bones: ArrayLike | None = None,
    ) -> "EntityModel":
        """Copy an [x, y, z] array of integers or booleans, in either memory order.

        The model keeps the array's box, empty margins included, and a named anchor refers to that
        box. `bones` is a second array of the same shape.
        """
        values = as_bytes(array, "Voxel values")
        if values.ndim != 3:
            raise ValueError(f"A voxel array is indexed [x, y, z], not of shape {values.shape}")
        if bones is not None:
            if np.shape(bones) != values.shape:
                raise ValueError(
                    f"bones has shape {np.shape(bones)}, and the voxels {values.shape}"
                )
            bones = np.ravel(bones, order="F")
        return cls(values.shape, values.ravel(order="F"), anchor, roles, bones=bones)

    @property
    def has_blocks(self) -> bool:
        """Whether one of the roles is a state of a block."""
        known = _HAS_BLOCKS.get(self)
        if known is None:
            known = _HAS_BLOCKS[self] = any(role.block is not None for role in self.roles)
        return known

    def to_array(self) -> Voxels:
        """Return the values, read-only, indexed [x, y, z] with x fastest.

        It is a view of a dense model. For a sparse one it is built anew, at a byte a cell.
        """
        return self._as_array(self.data if self.sparse is None else self.sparse.bricks)

    def bone_array(self) -> Voxels | None:
        """Return `bones` as `to_array` returns the values. Air has bone 0."""
        return None if self.bones is None else self._as_array(self.bones)

    def _as_array(self, stored: Voxels) -> Voxels:
        if self.sparse is None:
            return stored.reshape(self.size, order="F")
        return frozen(to_dense(self.sparse.coords, stored, self.size)).T

    def to_sparse(self) -> "EntityModel":
        """Return the same model as bricks, leaving out the empty ones; itself if it is sparse."""
        if self.sparse is not None:
            return self
        grid = as_brick_grid(self.to_array().T)
        used = grid.any(axis=(3, 4, 5))
        coords = np.ascontiguousarray(np.argwhere(used)[:, ::-1], np.int32)
        sparse = unchecked_sparse(coords, np.ascontiguousarray(grid[used]))
        bones = self.bone_array()
        if bones is not None:
            bones = np.ascontiguousarray(as_brick_grid(bones.T)[used])
        return unchecked_model(self.size, sparse, self.anchor, self.roles, bones)

    def __repr__(self) -> str:
        form = "dense" if self.sparse is None else "sparse"
        size = "x".join(map(str, self.size))
        return f"<EntityModel {size}, {form}, {len(self.roles)} roles, anchor {self.anchor}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy through the constructor, as a plain copy of an array would be writable."""
        fields = (self.size, self.data, self.anchor, self.roles, self.sparse, self.bones)
        return (EntityModel, fields)


def unchecked_model(
    size: Cell,
    voxels: Voxels | SparseVoxels,
    anchor: Point,
    roles: tuple[Role, ...],
    bones: Voxels | None = None,
) -> EntityModel:
    """Take over flat data or bricks that are known to be good, with no copy."""
    model = object.__new__(EntityModel)
    data, sparse = (NO_DATA, voxels) if isinstance(voxels, SparseVoxels) else (frozen(voxels), None)
    bones = None if bones is None else frozen(bones)
    vars(model).update(size=size, data=data, anchor=anchor, roles=roles, sparse=sparse, bones=bones)
    return model


def _as_roles(roles: Iterable[Role]) -> tuple[Role, ...]:
    kinds = tuple(roles)
    for role in kinds:
        if not isinstance(role, Role):
            raise TypeError(f"A model's roles are Role objects, not {role!r}")
    if len(kinds) > MAX_ROLES:
        raise ValueError(f"A model has at most {MAX_ROLES} roles, not {len(kinds)}")
    return kinds
