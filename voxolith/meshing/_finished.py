"""The chunks that a mesher accounts for: those that are drawn, and those with nothing to draw."""

import weakref

import numpy as np

from voxolith.world import NO_KEYS, ChunkKey, Keys, as_array


class Flips:
    """Collects the chunks that join or leave. It is held weakly, so drop it to stop."""

    def __init__(self, keys: set[ChunkKey]) -> None:
        self.keys = keys

    def take(self) -> set[ChunkKey]:
        keys, self.keys = self.keys, set()
        return keys


class Finished:
    """A set of chunks that is also kept as an array, at the cost of its changes."""

    def __init__(self) -> None:
        self._rows: dict[ChunkKey, int] = {}
        self._free: list[int] = []
        self._table = NO_KEYS
        self._is_used = np.zeros(0, np.bool_)
        self._array: Keys | None = None
        self._watchers: weakref.WeakSet[Flips] = weakref.WeakSet()

    def __contains__(self, key: ChunkKey) -> bool:
        return key in self._rows

    def array(self) -> Keys:
        """Return the keys. It is the same array, which is read-only, until they change."""
        if self._array is None:
            self._array = self._table.compress(self._is_used, axis=0)
            self._array.flags.writeable = False
        return self._array

    def watch(self) -> Flips:
        """The first `take` gives all that there are."""
        watcher = Flips(set(self._rows))
        self._watchers.add(watcher)
        return watcher

    def add(self, keys: set[ChunkKey]) -> None:
        if not (keys := keys.difference(self._rows)):
            return
        if len(self._free) < len(keys):
            self._grow(len(keys) + len(self._table) // 2)
        rows = self._free[-len(keys) :]
        del self._free[-len(keys) :]
        self._rows.update(zip(keys, rows, strict=True))
        self._table[rows], self._is_used[rows] = as_array(keys), True
        self._note(keys)

    def remove(self, keys: set[ChunkKey]) -> None:
        if not (keys := self._rows.keys() & keys):
            return
        rows = list(map(self._rows.pop, keys))
        self._free += rows
        self._is_used[rows] = False
        self._note(keys)

    def keep(self, keys: set[ChunkKey]) -> None:
        """Remove all others."""
        self.remove(self._rows.keys() - keys)

    def _grow(self, count: int) -> None:
        self._free += range(len(self._table), len(self._table) + count)
        self._table = np.concatenate([self._table, np.zeros((count, 3), np.int64)])
        self._is_used = np.concatenate([self._is_used, np.zeros(count, np.bool_)])

    def _note(self, keys: set[ChunkKey]) -> None:
        self._array = None
        for watcher in self._watchers or ():
            watcher.keys |= keys
