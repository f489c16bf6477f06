"""The server's cells as patches. Each is worked out once, however many clients need it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..streaming import as_array
from ..world import BrickWorld, ChunkKey, ChunkRecord, Journal
from ._greeting import generator_signature
from ._patches import Kind, encode_difference, encode_whole

_MOST_COMPARED = 64  # chunks in one send; further ones are sent anew, as each client has room
_MOST_CACHED = 1024  # patches


class News(NamedTuple):
    """What has happened since the last send."""

    changes: dict[ChunkKey, bytes]  # patches for chunks that some client holds
    touched: set[ChunkKey]  # those and all others that may have changed


class CellSource:
    def __init__(self, voxels: BrickWorld) -> None:
        self.voxels = voxels
        self.signature = generator_signature(voxels)
        self._pager = voxels.pager
        self._journal = Journal(voxels)
        self._patches: dict[tuple[ChunkKey, bool], bytes] = {}
        self._keys: dict[bool, NDArray[np.int64]] = {}

    def close(self) -> None:
        self._journal.close()

    def describes(self, voxels: BrickWorld) -> bool:
        return voxels is self.voxels and voxels.pager is self._pager

    def take_news(self, held: list[set[ChunkKey]]) -> News:
        """`held` has the chunks that each client is up to date with."""
        journal, news = self._journal, News({}, set())
        if not journal.has_news():
            return news
        with self.voxels.turns.take():
            # Unloading changes no cell, unless an edit went with it.
            replaced = set(filter(self.voxels.is_chunk_loaded, journal.take_imported()))
            replaced |= journal.shelved.keys()
            journal.shelved.clear()
            while journal.edited:
                key = next(iter(journal.edited))
                is_wanted = key not in replaced and any(key in keys for keys in held)
                if is_wanted and len(news.changes) < _MOST_COMPARED:
                    _, before, after = journal.take()
                    if before == after:
                        continue
                    news.changes[key] = encode_difference(Kind.CHANGE, key, before, after)
                else:
                    del journal.edited[key]
                news.touched.add(key)
        news.touched.update(replaced)
        self._keys.clear()
        for key in news.touched:
            self._patches.pop((key, False), None)
            self._patches.pop((key, True), None)
        return news

    def keys(self, edited_only: bool) -> NDArray[np.int64]:
        """Return the chunks that a client cannot do without."""
        if edited_only not in self._keys:
            generated = self.voxels.generated
            with self.voxels.turns.take():
                if edited_only and generated is not None:
                    found = generated.packed.keys() | generated.edited
                else:
                    found = self.voxels.own_chunks()
            self._keys[edited_only] = as_array(found)
        return self._keys[edited_only]

    def needed(self, keys: set[ChunkKey], edited_only: bool) -> set[ChunkKey]:
        """Return those of some chunks that are among `keys(edited_only)`."""
        generated = self.voxels.generated
        with self.voxels.turns.take():
            if edited_only and generated is not None:
                return (keys & generated.edited) | (keys & generated.packed.keys())
            return set(filter(self.voxels.has_own_cells, keys))

    def is_ready(self, key: ChunkKey, edited_only: bool) -> bool:
        """Say whether `patch` has nothing to work out."""
        return (key, edited_only) in self._patches

    def patch(self, key: ChunkKey, edited_only: bool) -> bytes:
        """Return all of a chunk as it was at the last `take_news`, which must have just run."""
        if (patch := self._patches.get((key, edited_only))) is None:
            record = self._record(key)
            if edited_only:
                patch = encode_difference(Kind.OVER_GENERATED, key, self._make(key, None), record)
            else:
                patch = encode_whole(key, record)
            if len(self._patches) == _MOST_CACHED:
                del self._patches[next(iter(self._patches))]
            self._patches[key, edited_only] = patch
        return patch

    def _record(self, key: ChunkKey) -> ChunkRecord | None:
        generated = self.voxels.generated
        if generated is None or self.voxels.is_chunk_loaded(key):
            return self.voxels.export_chunk(key)
        return self._make(key, generated.packed.get(key))

    def _make(self, key: ChunkKey, packed: bytes | None) -> ChunkRecord | None:
        generated = self.voxels.generated
        assert generated is not None and generated.make is not None
        return generated.make(key, packed)
