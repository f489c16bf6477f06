"""Gives an ECS entity to each cell whose block has `components`."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tecs import Disabled, Transform3D, World

from ..blocks import Block
from ..world import CHUNK, BrickWorld, Cell, ChunkKey, Journal
from ._components import BlockEntity
from ._queues import is_loaded


class _Owned(NamedTuple):
    entity: int
    block: int


def _key_of(cell: Cell) -> ChunkKey:
    return cell[0] // CHUNK, cell[1] // CHUNK, cell[2] // CHUNK


class BlockEntities:
    """An index of the `BlockEntity` components, which are the only record that is saved."""

    def __init__(self, world: World, voxels: BrickWorld, journal: Journal) -> None:
        self.leaving: dict[Cell, list[int]] = {}  # their blocks have gone
        self.unchecked: set[Cell] = set()  # given an entity ahead of the step
        self.prefer_leaving = False  # while `on_removed` runs
        self._world, self._voxels, self._journal = world, voxels, journal
        self._by_chunk: dict[ChunkKey, dict[Cell, _Owned]] = {}
        self.reindex()

    def reindex(self) -> None:
        self._by_chunk, self.leaving = {}, {}
        entities = np.sort(self._world.new_query(BlockEntity, include_disabled=True).entities())
        if not len(entities):
            return
        found = self._world.gather(entities, BlockEntity)
        columns = (np.asarray(it).tolist() for it in (found.cell, found.block, found.removed))
        for entity, (x, y, z), block, removed in zip(entities.tolist(), *columns, strict=True):
            cell = x, y, z
            if removed or cell in self._by_chunk.get(_key_of(cell), ()):
                self.leaving.setdefault(cell, []).append(entity)
            else:
                self._by_chunk.setdefault(_key_of(cell), {})[cell] = _Owned(entity, block)

    def chunks(self) -> Iterable[ChunkKey]:
        return self._by_chunk.keys()

    def cells_in(self, key: ChunkKey) -> Iterable[Cell]:
        return self._by_chunk.get(key, {}).keys()

    def entity_at(self, cell: Cell) -> int | None:
        leaving = self.leaving.get(cell)
        if leaving and self.prefer_leaving:
            return leaving[0]
        key = _key_of(cell)
        if is_loaded(self._voxels, key):
            block = self._voxels.blocks.get(int(self._journal.read(np.array([cell]))[0]))
            if block is not None and block.components is not None and self._match(cell, block):
                self.unchecked.add(cell)
        owned = self._by_chunk.get(key, {}).get(cell)
        return owned.entity if owned else leaving[-1] if leaving else None

    def match(self, cells: Iterable[Cell], errors: list[Exception]) -> None:
        """Make the entities of loaded cells agree with their blocks."""
        ordered, blocks = sorted(cells), self._voxels.blocks
        values = self._journal.read(np.array(ordered, np.int64).reshape(-1, 3))
        for cell, value in zip(ordered, values.tolist(), strict=True):
            try:
                self._match(cell, blocks.get(value))
            except Exception as error:
                errors.append(error)

    def set_loaded(self, key: ChunkKey, loaded: bool) -> None:
        """Disable or enable a chunk's entities, except those that the game has disabled itself."""
        world = self._world
        for _, (entity, _) in sorted(self._by_chunk.get(key, {}).items()):
            if (mark := world.get_mut(entity, BlockEntity)) is None:
                continue
            if loaded and mark.unloaded:
                mark.unloaded = False
                world.remove(entity, Disabled)
            elif not loaded and not world.has(entity, Disabled):
                mark.unloaded = True
                world.set(entity, Disabled)

    def forget(self, key: ChunkKey) -> None:
        self._world.batch_despawn(sorted(it.entity for it in self._by_chunk.pop(key, {}).values()))

    def despawn(self, cells: Iterable[Cell]) -> None:
        """End the entities that are leaving these cells."""
        self._world.batch_despawn(sorted(it for cell in cells for it in self.leaving.pop(cell)))

    def _match(self, cell: Cell, block: Block | None) -> bool:
        """Return whether the cell got a new entity."""
        world, key = self._world, _key_of(cell)
        if (owned := self._by_chunk.get(key, {}).get(cell)) is not None:
            exists = world.is_alive(owned.entity) or world.is_staged(owned.entity)
            if exists and block is not None and owned.block in block:
                return False
            del self._by_chunk[key][cell]
            if not self._by_chunk[key]:
                del self._by_chunk[key]
            if exists:
                world.set(owned.entity, BlockEntity(cell, owned.block, removed=True))
                self.leaving.setdefault(cell, []).append(owned.entity)
        if block is None or block.components is None:
            return False
        with world.defer():  # so that whoever hears of the spawn finds it in the index
            entity = self._spawn(cell, block)
            self._by_chunk.setdefault(key, {})[cell] = _Owned(entity, int(block))
        return True

    def _spawn(self, cell: Cell, block: Block) -> int:
        assert block.components is not None
        try:
            made = block.components()
            if made is None:
                raise TypeError("components returned None, and not a list of components")
            parts = list(made) if isinstance(made, Iterable) else [made]
            if not any(isinstance(part, Transform3D) for part in parts):
                parts = [part for part in parts if part is not Transform3D]
                parts.append(Transform3D(np.add(cell, 0.5)))
            return self._world.spawn(BlockEntity(cell, int(block)), *parts)
        except Exception as error:
            error.add_note(f"in the components of the block {block.name!r}")
            raise
