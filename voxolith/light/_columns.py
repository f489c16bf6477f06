"""Columns of chunks: which chunks each has, where their cells come from, and their tops."""

from collections.abc import Callable, Collection, Iterable
from itertools import chain, compress, repeat
from operator import itemgetter
from sys import getsizeof

import numpy as np
from numpy.typing import NDArray

from ..world import AIR, CHUNK, LIMIT, ChunkCalls, ChunkKey, Keys, as_keys, unpack
from . import _layout as at
from ._cache import table_size
from ._kernels import cache_kernels, cell_kernels
from ._workspace import empty_table, workspace

Place = tuple[int, int]  # a column's x and z, in chunks
Heights = NDArray[np.uint32]

_MOST_IDLE = 64  # cached columns in which no chunk is loaded or stored
_GROUP = 4  # chunks above one another that are listed together, so that a list seldom changes
_SPARE_LEVELS = 64


def _cells_of(place: Place) -> NDArray[np.int64]:
    x, z = CHUNK * place[0], CHUNK * place[1]
    return np.array([x, at.BOTTOMLESS, z, x + CHUNK, LIMIT + 2 * CHUNK, z + CHUNK], np.int64)


class Column:
    """Owns all that its words point to."""

    def __init__(self, heights: Heights | None) -> None:
        self.words = np.full(at.TOPS + CHUNK * CHUNK, at.BOTTOMLESS, np.int64)
        self.words[at.HEIGHTS] = 0 if heights is None else heights.ctypes.data
        self.heights = heights
        self.chunk_list = np.zeros(1, np.int64)
        # By y, the edits that are put away, and the record that they unpack to.
        self.records: dict[int, tuple[bytes, NDArray[np.uint8]]] = {}

    @property
    def nbytes(self) -> int:
        own = sum(map(getsizeof, (self.words, self.chunk_list, self.heights)))
        return own + sum(record.nbytes for _, record in self.records.values())


class Columns:
    """Use it in a turn of the world. `retire` is given what a running flood may still read."""

    def __init__(
        self, voxels: ChunkCalls, state: NDArray[np.int64], retire: Callable[[object], None]
    ) -> None:
        self._voxels, self._state, self._retire = voxels, state, retire
        self._state_address = state.ctypes.data
        self.cached: dict[Place, Column] = {}
        self._idle: dict[Place, None] = {}  # oldest first
        # The chunks that are stored or edited, and not loaded: as keys, and the y of each by place.
        self._others: set[ChunkKey] = set()
        self._chunks: dict[Place, set[int]] = {}
        self._levels: set[int] = set()  # the y of every loaded chunk, and some more
        self._most_levels = 0
        self._use_table(empty_table(table_size(0)), 0)
        generated = voxels.generated
        state[at.GENERATED] = generated is not None
        self._find_levels()
        loaded, packed = self._origins()
        self.note_replaced({*voxels.stored_chunks(), *packed}.difference(loaded))

    @property
    def nbytes(self) -> int:
        index = sum(map(getsizeof, (self._others, self._chunks, *self._chunks.values())))
        return self._table.nbytes + index + sum(it.nbytes for it in self.cached.values())

    def note_edited(self, keys: Iterable[ChunkKey]) -> None:
        """Learn of chunks whose cells have changed."""
        stored, others = self._voxels.stored_chunks(), self._others
        loaded, _ = self._origins()
        if news := [k for k in keys if k not in loaded and not (k in stored and k in others)]:
            self.note_replaced(news)

    def note_paged(self, keys: Keys, is_loaded: bool) -> None:
        """Like `note_replaced` for what a streamer has loaded or unloaded, with no loop here."""
        if is_loaded:
            self._levels.update(keys[:, 1].tolist())
            if len(self._levels) > self._most_levels:
                self._find_levels()
        unlisted = np.zeros(len(keys), np.bool_)
        source = at.LOADED if is_loaded else at.STAND_IN
        cell_kernels.note_sources(self._state_address, keys, source, unlisted)
        special = as_keys(keys[unlisted])
        _, packed = self._origins()
        if self._others or packed:
            listed = as_keys(keys)
            special += filter(self._others.__contains__, listed)
            special += filter(packed.__contains__, listed)
        self.note_replaced(special)

    def note_replaced(self, keys: Iterable[ChunkKey]) -> None:
        """Learn of chunks that may have come or gone."""
        stored = self._voxels.stored_chunks()
        loaded, packed = self._origins()
        places = set()
        for key in keys:
            place = key[0], key[2]
            places.add(place)
            if key in loaded:
                self._levels.add(key[1])
            if key not in loaded and (key in stored or key in packed):
                self._others.add(key)
                self._chunks.setdefault(place, set()).add(key[1])
            elif key in self._others:
                self._others.remove(key)
                self._chunks[place].remove(key[1])
                if not self._chunks[place]:
                    del self._chunks[place]
        for place in self.cached.keys() & places:
            self._list_chunks(place, self.cached[place])

    def _origins(self) -> tuple[Collection[ChunkKey], Collection[ChunkKey]]:
        """Return the chunks that are loaded, and those that have edits put away."""
        generated = self._voxels.generated
        return ((), ()) if generated is None else (generated.loaded, generated.packed)

    def _find_levels(self) -> None:
        loaded, _ = self._origins()
        self._levels = set(map(itemgetter(1), loaded))
        self._most_levels = 2 * len(self._levels) + _SPARE_LEVELS

    def fetch_heights(self, place: Place) -> Heights | None:
        """Ask the generator. This needs no turn."""
        generated = self._voxels.generated
        if generated is None or generated.heights is None:
            return None
        return (np.clip(generated.heights(*place), -LIMIT, LIMIT - 1) + LIMIT).astype(np.uint32)

    def add(self, place: Place, heights: Heights | None) -> None:
        """Cache a column that is not cached."""
        column = Column(heights)
        self._list_chunks(place, column)
        everything, address = _cells_of(place), column.words.ctypes.data
        cell_kernels.update_tops(
            self._state_address, workspace().address, address, everything.ctypes.data
        )
        if 2 * self._count >= len(self._table):
            self._retire(self._table)
            table = empty_table(table_size(2 * int(np.count_nonzero(self._table[:, at.HELD]))))
            self._use_table(table, cache_kernels.rehash(self._table, table))
        self.cached[place] = column
        self._count += 1
        self._entry(place)[: at.HELD + 1] = place[0], 0, place[1], address

    def drop_idle(self) -> None:
        """Let go of the columns that have long had no chunks. They are made again if needed."""
        while len(self._idle) > _MOST_IDLE:
            place = next(iter(self._idle))
            del self._idle[place]
            if place in self.cached:
                everything = _cells_of(place)
                needed = cache_kernels.touch(self._state_address, everything.ctypes.data, at.PROBE)
                self._entry(place)[at.HELD] = at.DROPPED if needed else 0
                self._retire(self.cached.pop(place))

    def _entry(self, place: Place) -> NDArray[np.int64]:
        table, mask = self._table, len(self._table) - 1
        i = at.bucket(place[0], 0, place[1], mask)
        while table.item(i, 0) != at.EMPTY and (table.item(i, 0), table.item(i, 2)) != place:
            i = (i + 1) & mask
        entry: NDArray[np.int64] = table[i]
        return entry

    def _use_table(self, table: NDArray[np.int64], count: int) -> None:
        self._state[[at.COLUMNS, at.COLUMN_MASK]] = table.ctypes.data, len(table) - 1
        self._table, self._count = table, count

    def _list_chunks(self, place: Place, column: Column) -> None:
        generated, (x, z) = self._voxels.generated, place
        keys = zip(repeat(x), self._levels, repeat(z))
        loaded = list(compress(self._levels, map(self._origins()[0].__contains__, keys)))
        sources = {}
        for first in {y - y % _GROUP for y in loaded}:
            sources.update(dict.fromkeys(range(first, first + _GROUP), at.STAND_IN))
        records = {}
        for y in self._chunks.get(place, ()):
            if generated is None:
                loaded.append(y)
            elif (packed := generated.packed.get((x, y, z))) is None:
                sources[y] = at.STAND_IN
            else:
                known = column.records.get(y)
                if known is None or known[0] is not packed:
                    known = packed, np.frombuffer((unpack(packed) or AIR).data, np.uint8)
                records[y] = known
                sources[y] = known[1].ctypes.data
        sources.update(dict.fromkeys(loaded, at.LOADED))
        from_the_top = chain.from_iterable(sorted(sources.items(), reverse=True))
        chunk_list = np.array([len(sources), *from_the_top], np.int64)
        self._retire((column.chunk_list, column.records))
        column.words[at.CHUNK_LIST] = chunk_list.ctypes.data
        column.chunk_list, column.records = chunk_list, records
        if not loaded:
            self._idle[place] = None
        else:
            self._idle.pop(place, None)
