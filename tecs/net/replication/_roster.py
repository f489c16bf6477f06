"""Gives each replicated entity of a server a slot: its row in every table and every mask."""

import numpy as np
from numpy.typing import NDArray

from ...ecs import Archetype, World
from ...support import log
from ._components import Replicated
from ._layout import Slots, grown

Home = tuple[Archetype, Slots]  # and the slot of each of its rows

_NO_SLOTS = np.empty(0, np.int64)


class IdTable:
    """Looks numbers up by entity id."""

    def __init__(self, ids: Slots = _NO_SLOTS, values: Slots = _NO_SLOTS) -> None:
        order = np.argsort(ids)
        self._ids = ids[order]
        self._values = values[order]

    def find(self, ids: Slots, missing: int) -> Slots:
        if not len(self._ids):
            return np.full(np.shape(ids), missing, np.int64)
        places = np.minimum(np.searchsorted(self._ids, ids), len(self._ids) - 1)
        return np.where(self._ids[places] == ids, self._values[places], missing)


class Roster:
    """A slot's generation tells its entities apart. A free slot has the entity 0."""

    def __init__(self, world: World, limit: int) -> None:
        self.entities: Slots = _NO_SLOTS
        self.generations: Slots = _NO_SLOTS
        self.alive: NDArray[np.bool_] = np.zeros(0, bool)
        self.born: Slots = _NO_SLOTS  # in the last `update`
        self.homes: list[Home] = []
        self._query = world.new_query(Replicated, include_disabled=True)
        self._limit = limit
        self._table = IdTable()
        self._structure: list[int] | None = None
        self._warned = False

    def slots_of(self, entities: Slots) -> Slots:
        """Return -1 for an entity that is not replicated."""
        return self._table.find(entities, -1)

    def forget(self) -> None:
        """Take every entity for a new one, as after a load."""
        self._table = IdTable()
        self._structure = None

    def update(self) -> bool:
        """Return whether any entity has come, gone or changed its components."""
        self.born = _NO_SLOTS
        structure = [archetype.structure_count for archetype in self._query.archetypes]
        if structure == self._structure:
            return False
        self._structure = structure
        archetypes = [archetype for archetype in self._query.archetypes if len(archetype)]
        ids = np.concatenate([_NO_SLOTS, *(archetype.entities for archetype in archetypes)])
        slots = self.slots_of(ids)
        self.entities[:] = 0
        self.entities[slots[slots >= 0]] = ids[slots >= 0]
        newcomers = np.flatnonzero(slots < 0)
        self.born = self._free_slots(len(newcomers))
        newcomers = newcomers[: len(self.born)]
        slots[newcomers] = self.born
        self.entities[self.born] = ids[newcomers]
        self.generations[self.born] = self.generations[self.born] % (2**32 - 1) + 1
        self.alive = self.entities != 0
        self._table = IdTable(self.entities[self.alive], np.flatnonzero(self.alive))
        parts = np.split(slots, np.cumsum([len(archetype) for archetype in archetypes]))
        self.homes = list(zip(archetypes, parts, strict=False))
        return True

    def _free_slots(self, count: int) -> Slots:
        wanted = int(np.count_nonzero(self.entities)) + count
        if wanted > self._limit and not self._warned:
            self._warned = True
            log.warning("Only %d entities are replicated: see Limits.entities", self._limit)
        if wanted > len(self.entities):
            length = max(min(-(-wanted // 64) * 64, self._limit), len(self.entities))
            self.entities = grown(self.entities, length)
            self.generations = grown(self.generations, length)
        return np.flatnonzero(self.entities == 0)[:count]
