"""Cells that lose their support become entities, drop, and become cells again."""

import numpy as np
from numpy.typing import NDArray

from tecs import TTL, Interpolated, PerRow, Transform3D, World

from ..components import VoxelInstance
from ..model import Entity, EntityModel, Role
from ..world import LIMIT, NO_ROLE, BrickWorld, Journal
from . import _layout as at
from ._cells import CellTable
from ._components import FallingBlock
from ._layout import VALUE, Rows, ValueTables, as_rows
from ._queues import are_loaded

_MAX_SPEED = 40.0  # cells a second
_LINGER = 0.1  # seconds that a landed block is still drawn for, while a worker meshes its cell
_UP = np.array([0, 1, 0, 0, 0])


class Falling:
    def __init__(self, world: World, voxels: BrickWorld, journal: Journal) -> None:
        self.is_moving = False  # whether any is, and does not just wait for a chunk
        self._query = world.new_query(FallingBlock, Transform3D)
        self._unseen = world.new_query(FallingBlock, exclude=[VoxelInstance])
        self._world, self._voxels, self._journal = world, voxels, journal
        self._looks: dict[Role, VoxelInstance] = {}

    def release(self, tables: ValueTables, rows: Rows) -> None:
        """Let go of those of these cells that fall and have nothing beneath them."""
        rows = as_rows(rows, self._journal.read(rows[:, :3]), 0)
        rows = rows[(tables.flags[rows[:, VALUE]] & at.FALLS != 0) & (rows[:, 1] > -LIMIT)]
        rows = rows[self._are_free(tables, rows - _UP)]
        if len(rows):
            self.is_moving = True
            self._voxels.set_many(rows[:, :3], 0)
            flooded = tables.flags[rows[:, VALUE]] & at.FLOODED != 0
            rows[flooded, VALUE] = tables.toggled[rows[flooded, VALUE]]
            self._world.batch_spawn(
                len(rows),
                FallingBlock(rows[:, VALUE]),
                Transform3D(rows[:, :3] + (0.5, 0.0, 0.5)),
                self._looks_of(rows[:, VALUE]),
                Interpolated,
            )

    def move(self, tables: ValueTables, dt: float, gravity: float, max_fall: int) -> None:
        world = self._world
        self.is_moving = bool(self._query.count())
        if not self.is_moving:
            return
        if self._unseen.count():  # the game has spawned some itself
            unseen = self._unseen.entities().copy()
            values = np.asarray(world.gather(unseen, FallingBlock).value)
            world.batch_set(unseen, self._looks_of(values), Interpolated)
        entities = np.sort(self._query.entities())
        blocks, places = world.gather(entities, FallingBlock), world.gather(entities, Transform3D)
        position = places.position
        if not (inside := (np.abs(position) <= LIMIT).all(axis=1)).all():
            world.batch_despawn(entities[~inside])
            return
        speed = np.clip(np.nan_to_num(blocks.speed + gravity * dt), 0, _MAX_SPEED)
        height = position[:, 1] - speed * dt
        rows = as_rows(np.floor(position).astype(np.int64), blocks.value, 0)
        landed, held = self._descend(tables, rows, np.floor(height))
        height = np.where(landed | held, rows[:, 1], height)
        if landed.any():
            placed = self._land(tables, rows, np.flatnonzero(landed))
            height[placed] = rows[placed, 1]
            held |= landed
            landed = np.zeros_like(landed)
            landed[placed] = True
        self.is_moving = not (held | landed).all()
        fallen = blocks.fallen + position[:, 1] - height
        position[:, 1] = height
        moved = FallingBlock(blocks.value, np.where(held, 0, speed), fallen)  # type: ignore[arg-type]
        world.batch_set(entities, moved, places)
        if landed.any():
            world.batch_remove(entities[landed], FallingBlock)
            world.batch_set(entities[landed], TTL(_LINGER))
        if (lost := ~landed & (fallen > max_fall)).any():
            world.batch_despawn(entities[lost])

    def _descend(
        self, tables: ValueTables, rows: Rows, floors: NDArray[np.float64]
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Lower rows to `floors`. Say which a cell has stopped, and which a missing chunk."""
        landed, held = np.zeros((2, len(rows)), np.bool_)
        moving = np.flatnonzero(rows[:, 1] > floors)
        while len(moving):
            below = rows[moving] - _UP
            known = are_loaded(self._voxels, below, 0) & are_loaded(self._voxels, rows[moving], 0)
            free = self._are_free(tables, below)
            held[moving[~known]] = True
            landed[moving[known & ~free]] = True
            moving = moving[known & free]
            rows[moving, 1] -= 1
            moving = moving[rows[moving, 1] > floors[moving]]
        return landed, held

    def _land(self, tables: ValueTables, rows: Rows, which: NDArray[np.intp]) -> NDArray[np.intp]:
        """Put blocks into the first free cell at or above their own. Return those with one."""
        taken, placed = CellTable(len(which)), [which[:0]]
        while len(which):
            which = which[are_loaded(self._voxels, rows[which], 0) & (rows[which, 1] < LIMIT)]
            trying = which[self._are_free(tables, rows[which]) & (taken.find(rows[which]) < 0)]
            placed.append(trying[np.unique(taken.add(rows[trying]), return_index=True)[1]])
            which = np.setdiff1d(which, placed[-1], assume_unique=True)
            rows[which, 1] += 1
        self._voxels.set_many(taken.rows[:, :3], taken.rows[:, VALUE])
        return np.concatenate(placed)

    def _are_free(self, tables: ValueTables, rows: Rows) -> NDArray[np.bool_]:
        values = self._journal.read(rows[:, :3])
        return np.asarray((tables.vacant[values] | tables.fragile[values]) != 0)

    def _looks_of(self, values: NDArray[np.integer]) -> PerRow:
        kinds, which = np.unique(values, return_inverse=True)
        looks = np.empty(len(kinds), object)
        looks[:] = [self._look_of(value) for value in kinds.tolist()]
        return PerRow(VoxelInstance, looks[which].tolist())

    def _look_of(self, value: int) -> VoxelInstance:
        palette = self._voxels.palette
        role = palette[value] if 0 < value <= len(palette) else NO_ROLE
        if role not in self._looks:
            model = EntityModel((1, 1, 1), [1], (0.5, 0.0, 0.5), [role])
            self._looks[role] = VoxelInstance(Entity(role.id, "block.falling", model))
        return self._looks[role]
