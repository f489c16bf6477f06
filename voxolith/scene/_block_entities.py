"""Gives block entities the components that a scene holds for their cells."""

import json
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from tecs import World
from tecs.ecs import Query

from ..rules import BlockEntity
from ..world import BrickWorld, Cell
from . import _components
from ._problems import Mistakes


def mistakes(texts: Iterable[str]) -> Iterator[ValueError]:
    """Yield what is wrong with some cells' components."""
    for text in dict.fromkeys(filter(None, texts)):
        for name, fields in json.loads(text).items():
            try:
                _components.build(name, fields)
            except Mistakes as several:
                yield from several.found
            except ValueError as error:
                yield error


class WaitingComponents:
    """Sets each cell's components once, when its entity comes.

    That may be much later: a game may add its blocks after loading, or the chunk may be far away.
    """

    def __init__(self, world: World, voxels: BrickWorld, data: Mapping[Cell, str]) -> None:
        self._world, self._voxels = world, weakref.ref(voxels)
        self._waiting = {cell: (_block_at(voxels, cell), text) for cell, text in data.items()}
        self._query: Query | None = None  # until it has told of those that are there already
        self._query = world.new_query(BlockEntity, include_disabled=True, on_added=self._arrived)
        if not self._waiting:
            self.close()

    def close(self) -> None:
        self._waiting = {}
        if self._query is not None:
            self._query.stop_callbacks()

    def _arrived(self, entities: NDArray[np.int64]) -> None:
        world, voxels = self._world, self._world.resources[BrickWorld]
        if world.is_loading or voxels is not self._voxels():
            self._waiting = {}  # a saved game or another level has taken the scene's place
        for entity in entities.tolist() if self._waiting else ():
            mark = world.get(entity, BlockEntity)
            assert mark is not None
            name, text = self._waiting.pop(cell := tuple(mark.cell.tolist()), (None, "{}"))
            if name in (None, _block_at(voxels, cell)):
                for component, fields in json.loads(text).items():
                    with suppress(ValueError):  # it was reported when the scene was opened
                        world.set(entity, _components.build(component, fields))
        if not self._waiting:
            self.close()


def _block_at(voxels: BrickWorld, cell: Cell) -> str | None:
    block = voxels.blocks.get(voxels.get(*cell))
    return None if block is None else block.name
