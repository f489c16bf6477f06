"""What a blast breaks off the world or a voxel body, before the cap says which become bodies."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tecs import Transform3D, World
from tecs.gfx import DrawOptions, LevelsOfDetail, Tint
from tecs.support import quaternion

from ...animation import VoxelAnimation
from ...components import VoxelInstance
from ...model import PLAIN, Entity, EntityModel, Role, voxel_count
from ...world import NO_ROLE, BrickWorld, blit_model_to_bricks
from .._cells import Loaded
from .._collider import Collider
from .._components import Debris, Floats, Ints, Point, RigidBody
from .._mass import solid_of, usable_scale
from ._anchoring import bases
from ._block_pieces import BlockPieces
from ._hole import Hole, cut_hole
from ._pieces import model_from_cells, role_of, world_piece
from ._search import ALL_SOLID, NO_ANCHORS, NO_LEVEL, Search


class Breakage(ABC):
    """A hole and the pieces around it. `loose` says which of them leave."""

    hole: Hole
    search: Search | BlockPieces
    loose: NDArray[np.bool_]

    def whole_sizes(self) -> Ints:
        """Return the size of each piece, or of the one that it was split from."""
        return self.search.sizes if isinstance(self.search, Search) else self.search.whole_sizes

    @abstractmethod
    def piece(self, index: int) -> tuple[Collider, Transform3D, RigidBody, list[Any]]:
        """Return a piece's voxels, place and motion, and any further components."""

    @abstractmethod
    def crumbs(self, cells: Ints, values: NDArray[Any]) -> tuple[Floats, Floats, float]:
        """Return where some cells are in the world, their sRGB colours and their width."""


def _color(role: Role) -> tuple[float, ...]:
    """A block's own color is often white, under its texture or the colors of its shape."""
    return role.color if role.block is None else _mean_color(role)


@lru_cache(maxsize=1024)
def _mean_color(role: Role) -> tuple[float, ...]:
    from ...blocks import mean_color

    return mean_color(role)


def _colors(values: NDArray[Any], role: Callable[[int], Role]) -> Floats:
    used, which = np.unique(values, return_inverse=True)
    return np.array([_color(role(value)) for value in used.tolist()]).reshape(-1, 3)[which]


def _as_numbers(model: EntityModel) -> EntityModel:
    """Return a model that a blit takes, with the same values: it refuses those that hold blocks."""
    if not model.has_blocks:
        return model
    data = model.data if model.sparse is None else ()
    return EntityModel(model.size, data, model.anchor, [NO_ROLE] * len(model.roles), model.sparse)


class WorldBreakage(Breakage):
    """Takes the loose pieces out of the bricks when it is made."""

    def __init__(
        self,
        voxels: BrickWorld,
        hole: Hole,
        level: int | None,
        limit: int,
        loaded: Loaded | None,
        radius: float,
        automatic: bool,
    ) -> None:
        self.hole = hole
        self._palette = voxels.palette
        level = NO_LEVEL if level is None else level
        tables = voxels.palette.solid, voxels.palette.hardness
        self.search = search = Search(voxels, hole.edge, *tables, level, limit, loaded)
        self.loose = np.ones(len(search.sizes), bool)

        def look(seeds: Ints, most: int) -> Search:
            return Search(voxels, seeds, *tables, NO_LEVEL, min(most, limit), loaded)

        if len(self.loose):
            if automatic:
                self.loose[bases(hole, search, radius, level, look)] = False
            search.remove(self.loose)
        if voxels.palette.has_blocks and self.loose.any():
            self.search = BlockPieces(voxels, search, self.loose)
            self.loose = np.ones(len(self.search.sizes), bool)

    def piece(self, index: int) -> tuple[Collider, Transform3D, RigidBody, list[Any]]:
        entity, position = world_piece(self._palette, *self.search.piece(index))
        return Collider.voxels(entity), Transform3D(position), RigidBody(), []

    def crumbs(self, cells: Ints, values: NDArray[Any]) -> tuple[Floats, Floats, float]:
        return cells + 0.5, _colors(values, lambda value: role_of(self._palette, value)), 1.0


class BodyBreakage(Breakage):
    """A voxel body, copied into a scratch world so that the same code cuts it in its own frame."""

    search: Search

    def __init__(self, world: World, entity: int, collider: Collider, at: Transform3D) -> None:
        assert collider.entity is not None
        self.entity = entity
        self._world = world
        self._at = at
        self._source = collider.entity
        self._shown = world.get(entity, VoxelInstance)
        self._model = collider.entity.model
        self._axes = quaternion.to_matrix(at.rotation)
        self._scale = usable_scale(at.scale)
        self._solid = solid_of(collider, at.scale)
        self._body = world.get(entity, RigidBody)

    def cut(self, centre: Point, radius: float, strength: float) -> bool:
        """Carve the copy and find its pieces. Returns whether any voxel gave way."""
        model, solid = self._model, self._solid
        local = (centre - self._at.position) @ self._axes
        if np.linalg.norm(local - np.clip(local, solid.lo, solid.hi)) > radius:
            return False
        if self._shown is not None and (drawn := self._shown.entity).model is not model:
            if not voxel_count(drawn.model):
                return False
            # What breaks is what is drawn; the collider was only a stand-in for it.
            self._source, self._model, model = drawn, drawn.model, drawn.model
            self._solid = solid_of(Collider.voxels(drawn), self._at.scale)
        self._scratch = scratch = BrickWorld()
        blit_model_to_bricks(
            scratch, _as_numbers(model), np.floor(model.anchor).astype(int).tolist(), 1
        )
        hardness = np.array(
            [0, *(min((r.material or PLAIN).hardness, 1e38) for r in model.roles)], np.float32
        )
        hardness[hardness >= 1e38] = np.inf
        hardness.flags.writeable = False
        middle, size = tuple(local / self._scale + model.anchor), tuple(np.abs(self._scale))
        hole = cut_hole(scratch, hardness, ALL_SOLID, middle, radius, strength, size)
        if hole is None:
            return False
        self.hole, self.search = hole, Search(scratch, hole.edge, ALL_SOLID, NO_ANCHORS)
        self.loose = np.ones(len(self.search.sizes), bool)
        if len(self.loose) and not self.search.met_ground:
            self.loose[self._kept_piece()] = False
        self.search.remove(self.loose)
        return True

    def _kept_piece(self) -> int:
        """Return the largest piece or, of a fixed body, the largest of those that reach lowest."""
        sizes = self.search.sizes
        if self._body is not None:
            return int(sizes.argmax())
        bottoms = np.array(
            [self._placed(self.search.piece(i)[0] + 0.5)[:, 1].min() for i in range(len(sizes))]
        )
        lowest = bottoms < bottoms.min() + np.abs(self._scale).min() / 2
        return int(np.where(lowest, sizes, 0).argmax())

    def remainder(self) -> tuple[Ints, NDArray[Any]]:
        """Return what stays with the entity: one piece, and parts away from the hole."""
        cells, values = [np.empty((0, 3), np.int64)], [np.empty(0, np.uint16)]
        if self._model.sparse is None and (box := self._scratch.bounds()):
            array = self._scratch.read(box).T
            z, y, x = at = np.nonzero(array)
            return np.column_stack([x, y, z]) + box.lo, array[at]
        for key in self._scratch.chunk_keys():
            if record := self._scratch.export_chunk(key):
                array = record.to_array()
                cells.append(np.argwhere(array) + np.multiply(key, len(array)))
                values.append(array[array != 0])
        return np.concatenate(cells), np.concatenate(values)

    def keep(self, cells: Ints, values: NDArray[Any]) -> None:
        """Give the entity these voxels. Its `Transform3D` stays as it is."""
        world, entity, source = self._world, self.entity, self._source
        model = model_from_cells(cells, values, self._model.roles, np.array(self._model.anchor))[0]
        smaller = Entity(source.id, source.kind, model, source.meta)
        collider = Collider.voxels(smaller)
        changes: list[Any] = [collider]
        if self._shown is not None:
            changes.append(VoxelInstance(smaller))
        if self._body is not None:
            changes.append(self._share(collider, self._at.position, self._body.kinematic))
        if world.has(entity, Debris):
            changes.append(Debris(len(values)))
        world.set(entity, *changes)
        for outdated in (LevelsOfDetail, VoxelAnimation):
            world.remove(entity, outdated)

    def piece(self, index: int) -> tuple[Collider, Transform3D, RigidBody, list[Any]]:
        model, anchor = model_from_cells(*self.search.piece(index), self._model.roles)
        meta = {key: value for key, value in self._source.meta.items() if key == "values"}
        collider = Collider.voxels(Entity("piece", "debris", model, meta))
        at = Transform3D(self._placed(anchor), self._at.rotation, self._at.scale)
        body = self._share(collider, at.position, False)
        looks = [self._world.get(self.entity, kind) for kind in (Tint, DrawOptions)]
        return collider, at, body, [look for look in looks if look is not None]

    def crumbs(self, cells: Ints, values: NDArray[Any]) -> tuple[Floats, Floats, float]:
        colors = _colors(values, lambda value: self._model.roles[value - 1])
        return self._placed(cells + 0.5), colors, float(np.abs(self._scale).min())

    def _placed(self, points: Floats) -> Floats:
        return ((points - self._model.anchor) * self._scale) @ self._axes.T + self._at.position

    def _share(self, collider: Collider, position: Floats, kinematic: bool) -> RigidBody:
        """Return the body for a part: its share of the mass, moving as it did in the whole."""
        if (body := self._body) is None:
            return RigidBody()
        part, whole = solid_of(collider, self._at.scale), self._solid
        arm = position - self._at.position + self._axes @ (part.centre - whole.centre)
        return RigidBody(
            body.mass * part.mass / whole.mass,
            body.velocity + np.cross(body.angular_velocity, arm),
            body.angular_velocity,
            body.friction,
            body.restitution,
            body.linear_damping,
            body.angular_damping,
            body.gravity_scale,
            kinematic,
        )
