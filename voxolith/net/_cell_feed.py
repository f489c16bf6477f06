"""Which chunks one client holds and lacks, and what it is sent next.

Nothing is queued for a client that is behind. It is only noted which chunks it has missed, so
what the server keeps for it is bounded by its range.
"""

import heapq
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from tecs import net

from ..streaming import KEPT, as_array, as_keys, within
from ..world import ChunkKey
from ._cell_source import CellSource, News
from ._patches import MOST_PATCHES, encode_drop

_WANTED = KEPT - 1  # layers beyond the radius, as a streamer has them
_ROOM_FOR_CHUNKS = 12_000  # bytes waiting to be sent, above which no more chunks are added
_ROOM_FOR_CHANGES = 48_000
_MOST_ENCODED = 12  # chunks for one client in one send
_MOST_ADDED = 64  # with those that were encoded already


class CellFeed:
    def __init__(self, source: CellSource, edited_only: bool) -> None:
        self.edited_only = edited_only  # whether the client generates the rest itself
        self.current: set[ChunkKey] = set()  # the client has these as they are now
        self._source = source
        self._held: set[ChunkKey] = set()  # and these in some state
        self._missing: set[ChunkKey] = set()
        self._leaving: set[ChunkKey] = set()
        self._place: tuple[ChunkKey, float] | None = None

    def lacks_any(self, keys: Collection[ChunkKey]) -> bool:
        return not self._missing.isdisjoint(keys)

    def next_record(self, news: News, center: ChunkKey, radius: float, backlog: int) -> bytes:
        """Return the patches to send now, or no bytes if there are none."""
        moved = self._place != (center, radius)
        if not (moved or news.touched or self._missing or self._leaving):
            return b""
        self._place = center, radius
        patches: list[bytes] = []
        for key in news.touched & self._held:
            patch = news.changes.get(key)
            if patch is not None and key in self.current and backlog < _ROOM_FOR_CHANGES:
                patches.append(patch)
                backlog += len(patch)
            elif key not in self._leaving:
                self.current.discard(key)
                self._missing.add(key)
        if moved:
            self._survey()
        elif others := news.touched - self._held:
            needed = self._source.needed(others, self.edited_only)
            self._missing |= self._in_range(as_array(needed), _WANTED)
        if backlog < _ROOM_FOR_CHUNKS:
            self._add_drops(patches)
            self._add_nearest(patches, center, _ROOM_FOR_CHUNKS - backlog)
        return net.varint(len(patches)) + b"".join(patches) if patches else b""

    def _in_range(self, keys: NDArray[np.int64], layers: int) -> set[ChunkKey]:
        assert self._place is not None
        center, radius = self._place
        return set(as_keys(keys[within(keys - center, radius, layers)]))

    def _survey(self) -> None:
        kept = self._in_range(as_array(self._held), KEPT)
        self._leaving = self._held - kept
        self.current &= kept
        wanted = self._in_range(self._source.keys(self.edited_only), _WANTED)
        self._missing = (wanted | kept) - self.current

    def _add_drops(self, patches: list[bytes]) -> None:
        while self._leaving and len(patches) < MOST_PATCHES // 2:
            self._held.remove(key := self._leaving.pop())
            patches.append(encode_drop(key))

    def _add_nearest(self, patches: list[bytes], center: ChunkKey, room: int) -> None:
        """Drops go first, so that a client never holds more than its range."""

        def distance(key: ChunkKey) -> tuple[int, ChunkKey]:
            x, y, z = key[0] - center[0], key[1] - center[1], key[2] - center[2]
            return x * x + y * y + z * z, key

        if self._leaving:
            return
        work = _MOST_ENCODED
        most = min(MOST_PATCHES - len(patches), _MOST_ADDED)
        for key in heapq.nsmallest(most, self._missing, distance):
            if room <= 0 or not work:
                return
            if not self._source.is_ready(key, self.edited_only):
                work -= 1
            patches.append(self._source.patch(key, self.edited_only))
            room -= len(patches[-1])
            self._missing.remove(key)
            self._held.add(key)
            self.current.add(key)

    def is_catching_up(self) -> bool:
        """Say whether a chunk that the client holds has missed a change."""
        return not self._missing.isdisjoint(self._held)
