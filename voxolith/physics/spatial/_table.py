"""One query's colliders as arrays and a tree, brought up to date from the ECS when asked."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from tecs import Query, Transform3D
from tecs.ecs import FlatQuery
from tecs.support import lazy_module

from .._collider import Collider
from .._components import CollisionLayers, Ints, RigidBody, Sensor
from ..characters import Character
from ._geometry import Geometry
from ._rows import DYNAMIC, FIXED, FRAME, KINEMATIC, Colliders, Placings
from ._tree import Tree

if TYPE_CHECKING:
    from . import _place_kernels
else:
    _place_kernels = lazy_module(f"{__package__}._place_kernels")

Holds = Literal["solids", "characters", "sensors"]
_WATCHED = {
    "solids": (Transform3D, CollisionLayers, RigidBody),
    "characters": (Transform3D, CollisionLayers, Character),
    "sensors": (Transform3D, CollisionLayers, Character),
}


class Table:
    """`ids` is a new array whenever rows change, and `revision` grows with any change."""

    def __init__(self, query: Query, holds: Holds) -> None:
        self.rows = FlatQuery(query)
        self._holds = holds
        self.revision = 0
        self._obstacles: Colliders | None = None
        self._geometry = Geometry()
        self._tree = Tree()
        self._structure = self._collider_writes = self._writes = -1
        self._resize(np.empty(0, np.int64))

    def refresh(self) -> None:
        rows = self.rows
        collider_writes = rows.write_count(Collider)  # which counts rows that come and go too
        writes = sum(map(rows.write_count, _WATCHED[self._holds]))
        if (collider_writes, writes) == (self._collider_writes, self._writes):
            return
        if self._structure != rows.structure_count:
            self._resize(rows.entities.copy())
        if collider_writes != self._collider_writes:
            self._find_shapes()
        self._place()
        self._structure = rows.structure_count
        self._collider_writes, self._writes = collider_writes, writes
        self._obstacles = None
        self.revision += 1

    @property
    def obstacles(self) -> Colliders:
        """`arrays` without missiles, which a character neither stands on nor makes way for.

        It would dodge an arrow that had come into its box and not yet reached its hitbox.
        """
        if self._obstacles is None:
            self._obstacles = self.arrays
            if self._marked.any():
                [velocity] = self.rows.arrays(RigidBody, "velocity")
                layers = np.empty_like(self.arrays.layers)
                _place_kernels.hide_missiles(self.arrays, velocity, layers)
                self._obstacles = self.arrays._replace(layers=layers)
        return self._obstacles

    def _resize(self, ids: Ints) -> None:
        count = len(ids)
        self.ids = ids
        self.colliders = np.full(count, None, object)  # None for a character's own box
        self.has_collider = np.zeros(count, bool)
        self._shapes = np.zeros(count, np.int64)
        self._character_sizes = np.zeros((count, 2))
        self._hulls = np.full(count, self._holds == "sensors")
        motion = np.full(count, KINEMATIC if self._holds == "characters" else FIXED, np.int8)
        layers, masks, roots = np.zeros((3, count), np.int64)
        frames, bounds, tree = np.zeros((count, FRAME)), np.zeros((count, 6)), self._tree
        self.arrays = Colliders(
            ids,
            layers,
            masks,
            motion,
            frames,
            bounds,
            roots,
            tree.nodes,
            tree.links,
            *self._parts(),
        )

    def _parts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._geometry.nodes.array, self._geometry.links.array, self._geometry.points.array

    def _find_shapes(self) -> None:
        self.colliders, self.has_collider = self.rows.objects(Collider), self.rows.has(Collider)
        if self._holds == "characters":
            self.has_collider &= ~self.rows.has(Sensor)
            self.colliders[~self.has_collider] = None
        self._shapes = self._geometry.numbers(self.colliders)
        if self._geometry.is_wasteful(self._shapes):
            self._geometry = Geometry()
            self._shapes = self._geometry.numbers(self.colliders)
        # The rows that have the one further component that matters to this table.
        self._marked = self.rows.has(RigidBody if self._holds == "solids" else Character)
        self.arrays = Colliders(*self.arrays[:-3], *self._parts())

    def _place(self) -> None:
        rows, arrays, geometry = self.rows, self.arrays, self._geometry
        if self._marked.any():
            if self._holds == "solids":
                [kinematic] = rows.arrays(RigidBody, "kinematic")
                moving = np.where(kinematic, KINEMATIC, DYNAMIC)
                arrays.motion[:] = np.where(self._marked, moving, FIXED)
                self._hulls = arrays.motion == DYNAMIC
            else:
                character = rows.get(Character)
                self._character_sizes[self._marked, 0] = np.asarray(character.width)[self._marked]
                self._character_sizes[self._marked, 1] = character.box_height[self._marked]
        layers, arrays.masks[:] = rows.arrays(CollisionLayers)
        position, rotation, scale = rows.arrays(Transform3D)
        given = Placings(
            position, rotation, scale, self._shapes, layers, self._character_sizes, self._hulls
        )
        _place_kernels.place(given, geometry.shapes.array, geometry.sizes.array, arrays)
        self._tree.fit(arrays.bounds)
        if self._tree.nodes is not arrays.nodes:
            self.arrays = arrays._replace(nodes=self._tree.nodes, links=self._tree.links)
