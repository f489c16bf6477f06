"""Remembers what edited chunks held, so that block rules can learn which cells changed, and how.

An edit pays for one copy of each chunk that it is the first to touch. Comparing is left to the
reader, who can spread a huge edit over many steps.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tecs.support import uninterrupted

from ._box import ChunkKey
from ._chunks import ChunkCalls
from ._layout import CHUNK, LIMIT
from ._record import AIR, ChunkRecord
from ._scattered import chunks_holding


class Journal:
    """The net effect of edits. It looks beneath stampers, and loading a chunk is no edit."""

    def __init__(self, voxels: ChunkCalls) -> None:
        self.edited: dict[ChunkKey, ChunkRecord] = {}  # what each held before, oldest edit first
        # Edited chunks that were then unloaded or replaced: what they held before and after.
        # None stands for whatever they come back with.
        self.shelved: dict[ChunkKey, tuple[ChunkRecord, ChunkRecord | None]] = {}
        self._imported: set[ChunkKey] = set()
        self._voxels, self._store = voxels, voxels._store
        self._revision = -1
        self._writing = False
        self.is_open = True
        with voxels.turns.take():
            voxels._recording.append(self)

    def close(self) -> None:
        with self._voxels.turns.take():
            self._voxels._recording.remove(self)
            self.is_open = False

    def has_news(self) -> bool:
        """Say whether any cell has changed since `take_imported`."""
        return self._store.revision != self._revision

    def take_imported(self) -> set[ChunkKey]:
        """Return the chunks that were loaded, dropped or replaced since the last call."""
        with self._voxels.turns.take():
            keys, self._imported = self._imported, set()
            self._revision = self._store.revision
        return keys

    def take(self) -> tuple[ChunkKey, ChunkRecord, ChunkRecord]:
        """Forget the chunk that has waited longest. Return it, before and after. Use a turn."""
        key = next(iter(self.edited))
        return key, self.edited.pop(key), self._record(key)

    def shelve(self) -> None:
        """Shelve every edited chunk, so that what happens to it from now on does not count."""
        with self._voxels.turns.take():
            if self.edited:
                self._close_chunks(list(self.edited))

    def reopen(self, key: ChunkKey) -> None:
        """Count those edits of a shelved chunk that it still has, now that it is loaded again."""
        with self._voxels.turns.take():
            if key in self.shelved:
                before, after = self.shelved.pop(key)
                if after is not None:
                    now = self._record(key).to_array()
                    cells = np.where(now == after.to_array(), before.to_array(), now)
                    before = ChunkRecord.from_array(cells) or AIR
                self.edited[key] = before

    def read(self, cells: NDArray[np.int64]) -> NDArray[np.uint16]:
        """Like `get_many`, without stampers. Cells beyond the world's end are air."""
        places = np.array(cells, np.int64, order="C")
        places.flags.writeable = False
        values = self._store.get_cells(places)
        if len(places) and (beneath := self._voxels._overlay.beneath):
            for key in beneath.keys() & chunks_holding(places):
                inside = (places // CHUNK == key).all(axis=1)
                values[inside] = (beneath[key] or AIR).to_array()[tuple(places[inside].T % CHUNK)]
        return values

    @uninterrupted
    def write(self, changes: NDArray[np.int64]) -> NDArray[np.int64]:
        """Edit loaded cells, given as rows that start (x, y, z, value), without copying chunks.

        Return the rows that `take` will not report, which are the caller's to follow up.
        """
        voxels = self._voxels
        if len(changes) and not -LIMIT <= changes.min() <= changes.max() < LIMIT:
            changes = changes[((changes >= -LIMIT) & (changes < LIMIT)).all(axis=1)]
        if not len(changes):
            return changes
        places, values = changes[:, :3].copy(), changes[:, 3].astype(np.uint16)
        places.flags.writeable = values.flags.writeable = False
        voxels.palette._note_written(int(values.max()))
        where = partial(chunks_holding, places)
        if voxels._edit_hooks:
            voxels._announce(where)
        with voxels.turns.take():
            keys = []
            try:
                if len(voxels._recording) > 1 or voxels._overlay.layers:
                    self._writing = True
                    keys = voxels._prepare(where)
                self._store.set_cells(places, values)
            finally:
                self._writing = False
                voxels._overlay.lay(keys)
            if not self.edited:
                return changes
            reported = np.zeros(len(changes), np.bool_)
            for key in self.edited.keys() & where():
                reported |= (places // CHUNK == key).all(axis=1)
        return changes[~reported]

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """Let this thread's edits be drawn when a worker has meshed them, and not at once."""
        self._store.background_thread = threading.get_ident()
        try:
            yield
        finally:
            self._store.background_thread = 0

    def _record(self, key: ChunkKey) -> ChunkRecord:
        return self._voxels.export_chunk(key) or AIR

    def _remember(self, key: ChunkKey) -> None:
        if key not in self.edited and not self._writing:
            self.reopen(key)
            if key not in self.edited:
                self.edited[key] = self._record(key)

    def _close_chunks(self, keys: Sequence[ChunkKey]) -> None:
        self._imported.update(keys)
        self._revision = -1
        for key in filter(self.edited.__contains__, keys):
            self.shelved[key] = self.edited.pop(key), self._record(key)
