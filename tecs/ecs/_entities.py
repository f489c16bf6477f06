"""Issues entity ids and records where each entity's row is.

An id is `generation << 32 | index`. Index 0 is never used, so 0 is never an id.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]

INDEX_MASK = 0xFFFF_FFFF
NEXT_GENERATION = 1 << 32
# The archetype of an entity that has an id and no row yet. It has no columns.
STAGED = 0


class EntityTable:
    """Arrays by index for batches, and memoryviews of them for single entities."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.used = 1
        self.free: list[int] = []  # the next id of each unused index
        self.ids: NDArray[np.int64] = np.full(1, -1, np.int64)  # -1 while unused
        self.archetypes: NDArray[np.int32] = np.zeros(1, np.int32)
        self.rows: NDArray[np.int32] = np.zeros(1, np.int32)
        self.capacity = 1
        self.reserve(64)

    def reserve(self, size: int) -> None:
        if size <= self.capacity:
            return
        self.capacity = max(size, self.capacity * 2)

        def grown(array: NDArray[Any], fill: int) -> NDArray[Any]:
            larger = np.full(self.capacity, fill, array.dtype)
            larger[: len(array)] = array
            return larger

        self.ids, self.archetypes = grown(self.ids, -1), grown(self.archetypes, STAGED)
        self.rows = grown(self.rows, 0)
        self.id_at, self.archetype_at = self.ids.data, self.archetypes.data
        self.row_at = self.rows.data

    def issue(self) -> int:
        if self.free:
            entity = self.free.pop()
        else:
            entity = self.used
            self.used += 1
            if entity == self.capacity:
                self.reserve(entity + 1)
        self.id_at[entity & INDEX_MASK] = entity
        return entity

    def issue_many(self, count: int) -> NDArray[np.int64]:
        reused = min(count, len(self.free))
        self.reserve(self.used + count - reused)
        entities = np.arange(self.used - reused, self.used + count - reused, dtype=np.int64)
        self.used += count - reused
        if reused:
            entities[:reused] = self.free[: -reused - 1 : -1]
            del self.free[-reused:]
        self.ids[entities[:reused] & INDEX_MASK] = entities[:reused]
        self.ids[self.used - count + reused : self.used] = entities[reused:]
        return entities

    def assign(self, entities: Ids, archetype: int, rows: slice) -> None:
        """Record where distinct entities are."""
        indices: Any = entities & INDEX_MASK
        first, last = indices[0], indices[-1]
        if last - first == len(indices) - 1 and (indices[1:] > indices[:-1]).all():
            indices = slice(first, last + 1)
        self.archetypes[indices] = archetype
        self.rows[indices] = np.arange(rows.start, rows.stop, dtype=np.int32)

    def has_repeats(self, entities: Ids) -> bool:
        if (entities[1:] > entities[:-1]).all():
            return False
        if len(entities) * 16 < self.used:
            return bool((np.diff(np.sort(entities)) == 0).any())
        seen = np.zeros(self.used, bool)
        seen[entities & INDEX_MASK] = True
        return bool(np.count_nonzero(seen) != len(entities))

    def retire(self, entity: int) -> None:
        index = entity & INDEX_MASK
        self.id_at[index], self.archetype_at[index] = -1, STAGED
        self.free.append(int(entity) + NEXT_GENERATION)

    def retire_many(self, entities: NDArray[np.int64]) -> None:
        indices = entities & INDEX_MASK
        self.ids[indices], self.archetypes[indices] = -1, STAGED
        self.free += (entities + NEXT_GENERATION).tolist()

    def is_alive(self, entity: int) -> bool:
        index = entity & INDEX_MASK
        return index < self.used and bool(self.id_at[index] == entity)

    def are_alive(self, entities: NDArray[np.int64]) -> NDArray[np.bool_]:
        return (self.ids.take(entities & INDEX_MASK, mode="clip") == entities) & (entities > 0)
