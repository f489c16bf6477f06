"""Columns of chunks: which chunks each has, where their cells come from, and their tops."""

from collections.abc import Callable, Iterable
from sys import getsizeof

import numpy as np
from numpy.typing import NDArray

from ..world import AIR, CHUNK, LIMIT, ChunkCalls, ChunkKey, unpack
from . import _layout as at
from ._cache import table_size
from ._kernels import cache_kernels, cell_kernels
from ._workspace import empty_table, workspace

Place = tuple[int, int]  # a column's x and z, in chunks
Heights = NDArray[np.uint32]

_MOST_IDLE = 64  # cached columns in which no chunk is loaded or stored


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
        self._chunks: dict[Place, set[int]] = {}  # the y of each loaded, stored or edited chunk
        self._use_table(empty_table(table_size(0)), 0)
        generated = voxels.generated
        state[at.GENERATED] = generated is not None
        sources = () if generated is None else (generated.loaded, generated.packed)
        for keys in (voxels.stored_chunks(), *sources):
            for x, y, z in keys:
                self._chunks.setdefault((x, z), set()).add(y)

    @property
    def nbytes(self) -> int:
        index = getsizeof(self._chunks) + sum(map(getsizeof, self._chunks.values()))
        return self._table.nbytes + index + sum(it.nbytes for it in self.cached.values())

    def note_edited(self, keys: Iterable[ChunkKey]) -> None:
        """Learn of chunks whose cells have changed."""
        stored, listed = self._voxels.stored_chunks(), self._chunks.get
        if news := [k for k in keys if k not in stored or k[1] not in listed((k[0], k[2]), ())]:
            self.note_replaced(news)

    def note_replaced(self, keys: Iterable[ChunkKey]) -> None:
        """Learn of chunks that may have come or gone."""
        generated, stored = self._voxels.generated, self._voxels.stored_chunks()
        loaded, packed = ((), ()) if generated is None else (generated.loaded, generated.packed)
        places = set()
        for key in keys:
            place = key[0], key[2]
            places.add(place)
            if key in loaded or key in stored or key in packed:
                self._chunks.setdefault(place, set()).add(key[1])
            elif place in self._chunks:
                self._chunks[place].discard(key[1])
                if not self._chunks[place]:
                    del self._chunks[place]
        for place in places & self.cached.keys():
            self._list_chunks(place, self.cached[place])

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
        words, records, idle = [0], {}, True
        for y in sorted(self._chunks.get(place, ()), reverse=True):
            if generated is None or (x, y, z) in generated.loaded:
                words += y, at.LOADED
                idle = False
            elif (packed := generated.packed.get((x, y, z))) is None:
                words += y, at.STAND_IN
            else:
                known = column.records.get(y)
                if known is None or known[0] is not packed:
                    known = packed, np.frombuffer((unpack(packed) or AIR).data, np.uint8)
                records[y] = known
                words += y, known[1].ctypes.data
        words[0] = len(words) // 2
        chunk_list = np.array(words, np.int64)
        self._retire((column.chunk_list, column.records))
        column.words[at.CHUNK_LIST] = chunk_list.ctypes.data
        column.chunk_list, column.records = chunk_list, records
        if idle:
            self._idle[place] = None
        else:
            self._idle.pop(place, None)
