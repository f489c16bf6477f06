"""Chunks as they were at one moment, for a save that is written while the game goes on."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ._box import ChunkKey
from ._record import ChunkRecord

if TYPE_CHECKING:
    from ._chunks import ChunkCalls


class FrozenChunks:
    """Nothing is copied until it is asked for, or is about to change. Any thread may ask."""

    def __init__(self, voxels: "ChunkCalls", keys: Iterable[ChunkKey]) -> None:
        self._voxels = voxels
        self._changed: dict[ChunkKey, ChunkRecord | None] = {}
        with voxels.turns.take():
            self.keys = set(keys)
            voxels._recording.append(self)

    def record(self, key: ChunkKey) -> ChunkRecord | None:
        """Return what a chunk held. One that is not among `keys` is air."""
        with self._voxels.turns.take():
            if key in self._changed or key not in self.keys:
                return self._changed.get(key)
            return self._voxels.export_chunk(key)

    def is_current(self, key: ChunkKey) -> bool:
        return key not in self._changed

    def close(self) -> None:
        with self._voxels.turns.take():
            self._voxels._recording.remove(self)

    def _remember(self, key: ChunkKey) -> None:
        if key in self.keys and key not in self._changed:
            self._changed[key] = self._voxels.export_chunk(key)

    def _close_chunks(self, keys: Sequence[ChunkKey]) -> None:
        for key in self.keys.intersection(keys):
            self._remember(key)
