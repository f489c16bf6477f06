"""Owns the chunk table and the brick pool, makes room in them, and reports what changed."""

import threading
import weakref
from collections import deque
from collections.abc import Callable
from ctypes import memmove, string_at
from itertools import compress
from operator import not_
from sys import getsizeof
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tecs.support import lazy_module, uninterrupted

from . import _layout as at
from ._box import Box, Cell, ChunkKey
from ._keys import Keys, as_keys
from ._layout import BRICK_BYTES, CHUNK, LIMIT, VALUES
from ._record import ChunkRecord
from ._turns import Turns
from ._watch import Change, Watcher

if TYPE_CHECKING:
    from . import _edit_kernel, _read_kernels
    from ._change_log import ChangeLog
else:
    _edit_kernel = lazy_module(f"{__package__}._edit_kernel")
    _read_kernels = lazy_module(f"{__package__}._read_kernels")

_NOTHING = (LIMIT,) * 3 + (-LIMIT,) * 3  # a box that any cell widens
_LONGEST_REPORT = 8192  # chunks
_KEY_BYTES = 160  # a key's tuple and integers
CHUNK_BYTES = 8 * at.ROW + _KEY_BYTES


class Tables(NamedTuple):
    """All that a kernel reads. Holding `rows` keeps every address in it valid."""

    rows: NDArray[np.int64]
    heads: NDArray[np.int64]
    counters: NDArray[np.int64]
    pages: list[NDArray[np.uint8]]


class Bricks(NamedTuple):
    """What the helpers of `voxolith.world.kernels` take. Good until the next edit."""

    rows: NDArray[np.int64]
    heads: NDArray[np.int64]
    solid: NDArray[np.bool_]
    spans: NDArray[np.int64]  # scratch space for sweeps
    moves: NDArray[np.float64]


def record_piece(key: ChunkKey, record: ChunkRecord, expected: ChunkRecord) -> tuple[int, ...]:
    x, y, z = key[0] * CHUNK, key[1] * CHUNK, key[2] * CHUNK
    source = record._address()
    second = source if expected is record else expected._address()
    return x, y, z, x + CHUNK, y + CHUNK, z + CHUNK, source, second


class _QueryScratch(threading.local):
    def __init__(self) -> None:
        self.arrays = np.zeros((2, 6), np.int64), np.zeros((2, 3))


QUERY_SCRATCH = _QueryScratch()


class Store:
    """Whoever changes it has taken a turn. A reader needs none, and may see part of an edit."""

    def __init__(self) -> None:
        self.turns = Turns()
        self.watchers: tuple[weakref.ref[Watcher], ...] = ()
        self.log: ChangeLog | None = None
        self.revision = 0
        self.background_thread = 0  # the thread whose edits need not be drawn at once
        self._pool_size = 0
        self._bounds: tuple[int, Box | None] = (0, None)
        self._job = np.zeros(at.JOB, np.int64)
        self._piece = np.zeros((1, at.PIECE), np.int64)
        self.sphere = np.zeros(4)
        self._report = np.zeros((64, at.LINE), np.int64)
        self._scratch = np.zeros(3 * BRICK_BYTES + 64, np.uint8)
        self._scratch_address = self._scratch.ctypes.data + 63 & ~63
        self._index(np.zeros((1, at.ROW), np.int64), np.zeros(at.COUNTERS, np.int64), [], {})

    @property
    def nbytes(self) -> int:
        rows, heads, _, pages = self.tables
        pool = sum(page.nbytes for page in pages)
        tables = rows.nbytes + heads.nbytes + self._lines.nbytes
        return pool + tables + getsizeof(self.row_of) + _KEY_BYTES * len(self.row_of)

    def apply(
        self,
        pieces: NDArray[np.int64] | tuple[int, ...],
        mode: int,
        value: int = 0,
        strides: tuple[int, ...] = (0, 0, 0),
        *,
        edit: bool = True,
    ) -> None:
        """Run the edit kernel on one piece or an array of them. The caller has checked them."""
        if isinstance(pieces, tuple):
            self._piece[0] = pieces
            pieces = self._piece
        take_report = self._take_report if edit else self._take_quiet_report
        self._run_edit(pieces, (mode, value, *strides), self._report, take_report)

    def _run_edit(
        self,
        pieces: NDArray[np.int64],
        task: tuple[int, ...],
        report: NDArray[np.int64],
        take_report: Callable[[NDArray[np.int64]], None],
    ) -> None:
        job = self._job
        job[:] = (*task, 0, 0, 0, *_NOTHING)
        status = None
        while status != at.DONE:
            rows, heads, counters, _ = self.tables
            try:
                status = _edit_kernel.edit(
                    rows, heads, counters, pieces, job, self.sphere, self._scratch_address, report
                )
            finally:  # Ctrl-C arrives just as the kernel returns
                take_report(report)
            if status != at.DONE:
                self._make_room(status)
        self._shrink_if_sparse()

    def set_cells(self, cells: NDArray[np.int64], values: NDArray[np.uint16]) -> None:
        """Write checked cells, in order. It is an edit."""
        job = self._job
        job[at.AT_PIECE] = job[at.REPORTED] = 0
        report = np.empty((min(len(cells), _LONGEST_REPORT), at.LINE), np.int64)
        logged = self.log is not None and self.log.note_writes(cells, values)
        status = None
        while status != at.DONE:
            rows, heads, counters, _ = self.tables
            try:
                status = _edit_kernel.set_cells(
                    rows, heads, counters, cells, values, job, self._lines, report
                )
            finally:
                self._take_report(report, logged=logged, cells=cells)
            self._make_room(status, bricks=min(len(cells) - job.item(at.AT_PIECE), self._pool_size))
        self._shrink_if_sparse()

    def get_cells(self, cells: NDArray[np.int64]) -> NDArray[np.uint16]:
        values = np.empty(len(cells), np.uint16)
        rows, heads, _, _ = self.tables
        _read_kernels.get_cells(rows, heads, cells, values)
        return values

    def _make_room(self, status: int, bricks: int = 0) -> None:
        """Provide what a kernel stopped for. `bricks` is a guess at how many more it wants."""
        rows, _, counters, pages = self.tables
        if status == at.NEEDS_ROWS:
            self._index(rows, counters, pages, dict(self.row_of))
        elif status == at.NEEDS_BRICKS:
            size = self._pool_size
            self._add_page(counters, pages, min(max(size // 32, min(size, 256), bricks, 16), 4096))

    def _shrink_if_sparse(self) -> None:
        """Shrinking visits every chunk, so it waits until as much has been freed."""
        rows, _, counters, _ = self.tables
        spare = self._pool_size - 4 * counters.item(at.BRICKS)
        if spare > len(rows) or len(rows) > 4 * len(self.row_of) + self._pool_size + 64:
            self._shrink()

    def replace(self, key: ChunkKey, record: ChunkRecord) -> None:
        """Give a chunk other content, which does not count as an edit."""
        self.apply(record_piece(key, record, record), at.RECORD, edit=False)

    def page(self, keys: Keys, addresses: NDArray[np.int64]) -> None:
        """Like `replace` for distinct chunks, given their records' addresses. Nothing is logged."""
        pieces = np.empty((len(keys), at.PIECE), np.int64)
        pieces[:, :3] = keys * CHUNK
        pieces[:, 3:6] = pieces[:, :3] + CHUNK
        pieces[:, at.SOURCE :] = addresses[:, None]
        report = np.empty((min(len(keys), _LONGEST_REPORT), at.LINE), np.int64)
        self._run_edit(pieces, (at.RECORD, 0, 0, 0, 0), report, self._take_paging_report)

    def _take_paging_report(self, report: NDArray[np.int64]) -> None:
        lines = report[: self._job[at.REPORTED]]
        self._job[at.REPORTED] = 0
        if not len(lines):
            return
        keys, rows = as_keys(lines[:, :3]), lines[:, at.LINE_ROW].tolist()
        self.row_of.update(compress(zip(keys, rows, strict=True), rows))
        emptied = compress(keys, map(not_, rows))
        deque(map(self.row_of.pop, emptied), maxlen=0)  # a loop that runs no Python
        self.revision += 1
        for reference in self.watchers:
            if (watcher := reference()) is not None and watcher.follows_paging:
                watcher._paged.update(keys)

    def written(self) -> Box | None:
        """Return the box around the model cells of the last `apply`."""
        box = self._job[at.WRITTEN :].tolist()
        return Box(box[:3], box[3:]) if box[0] < box[3] else None

    def _take_quiet_report(self, report: NDArray[np.int64]) -> None:
        self._take_report(report, edit=False)

    def _take_report(
        self,
        report: NDArray[np.int64],
        edit: bool = True,
        logged: bool = False,
        cells: NDArray[np.int64] | None = None,
    ) -> None:
        lines = report[: self._job[at.REPORTED]].tolist()
        self._job[at.REPORTED] = 0
        changes = []
        for line in lines:
            key = line[0], line[1], line[2]
            if line[at.LINE_ROW]:
                self.row_of[key] = line[at.LINE_ROW]
            else:
                self.row_of.pop(key, None)
            changes.append((key, line[at.LINE_SEEN_BY], line[at.LINE_BOX : at.LINE_BRICKS]))
        if changes:
            self.announce(changes, edit, logged, cells)

    def announce(
        self,
        changes: list[Change],
        edit: bool,
        logged: bool = False,
        cells: NDArray[np.int64] | None = None,
    ) -> None:
        """`logged` says that the log has the very `cells`, and so needs no boxes."""
        self.revision += 1
        if self.log is not None:
            self.log.note(changes, logged)
        background = self.background_thread and self.background_thread == threading.get_ident()
        for reference in self.watchers:
            watcher = reference()
            if watcher is not None and (edit or not watcher._edits_only):
                changed = watcher._changed
                if background and watcher._background is not None:
                    changed = watcher._background
                for key, bits, _ in changes:
                    changed[key] = changed.get(key, 0) | bits
                if watcher._boxes is not None:
                    watcher._note_boxes(changes, cells)

    def watch(self, watcher: Watcher) -> None:
        with self.turns.take():
            self.watchers = (*(r for r in self.watchers if r() is not None), weakref.ref(watcher))

    def read(self, corner: Cell, out: NDArray[np.uint16]) -> None:
        """Fill a C-order `out[z, y, x]`, on any thread."""
        while True:
            tables = self.tables
            _read_kernels.read(tables.rows, tables.heads, tables.counters, *corner, out)
            if self.tables is tables:
                return

    def gather(self, keys: NDArray[np.int64], cubes: NDArray[np.uint16]) -> list[bool]:
        mixed = np.empty(len(keys), np.bool_)
        while True:
            tables = self.tables
            _read_kernels.gather(tables.rows, tables.heads, tables.counters, keys, cubes, mixed)
            if self.tables is tables:  # or else an edit moved the world, and this copy is stale
                return mixed.tolist()

    def export(self, key: ChunkKey) -> ChunkRecord | None:
        row = self.row_of.get(key)
        if row is None:
            return None
        codes = self.tables.rows[row, :64].tolist()
        bricks: list[bytes] = []
        for brick, entry in enumerate(codes):
            if entry >= VALUES:
                codes[brick] = VALUES + len(bricks)
                bricks.append(string_at(entry, BRICK_BYTES))
        return ChunkRecord(b"".join([np.array(codes, "<u4").tobytes(), *bricks]))

    @uninterrupted
    def bounds(self) -> Box | None:
        if self._bounds[0] != self.revision:
            with self.turns.take():  # the kernel writes what it learns into the rows
                box = np.array(_NOTHING, np.int64)
                _read_kernels.widen_to_all(self.tables.rows, box)
                self._bounds = self.revision, Box(box[:3], box[3:]) if self.row_of else None
        return self._bounds[1]

    def _add_page(self, counters: NDArray[np.int64], pages: list[Any], bricks: int) -> None:
        page = np.empty(bricks * BRICK_BYTES + 64, np.uint8)
        pages.append(page)
        counters[at.FRESH] = page.ctypes.data + 63 & ~63
        counters[at.FRESH_END] = counters[at.FRESH] + bricks * BRICK_BYTES
        self._pool_size += bricks

    def _index(
        self,
        used: NDArray[np.int64],
        counters: NDArray[np.int64],
        pages: list[Any],
        row_of: dict[ChunkKey, int],
    ) -> None:
        """Start new tables from rows that are all in use, with room for half as many again."""
        count = len(used)
        rows = np.zeros((count + max(count // 2, 31), at.ROW), np.int64)
        rows[:count] = used
        rows[count:-1, at.NEXT] = np.arange(count + 1, len(rows))
        heads = np.zeros(2 << len(rows).bit_length(), np.int64)
        counters[at.REACH :] = _NOTHING
        if count > 1:
            keys = used[1:, at.KEY : at.KEY + 3]
            buckets = at.bucket(keys[:, 0], keys[:, 1], keys[:, 2], len(heads))
            order = np.argsort(buckets)
            buckets, order = buckets[order], order + 1
            first = np.append(True, buckets[1:] != buckets[:-1])
            heads[buckets[first]] = order[first]
            rows[order, at.NEXT] = np.append(np.where(first[1:], 0, order[1:]), 0)
            counters[at.REACH :] = (*keys.min(axis=0), *keys.max(axis=0) + 1)
        counters[at.FREE_ROW] = count
        self._lines = np.zeros(len(rows), np.int32)
        weakref.finalize(rows, id, pages).atexit = False  # it only keeps the pages alive
        self.tables = Tables(rows, heads, counters, pages)
        self.entries = memoryview(rows.reshape(-1))  # type: ignore[arg-type]
        self.row_of = row_of
        self.lookup = row_of, self.entries  # of one moment, for a reader on another thread

    def _shrink(self) -> None:
        """Move what is left into new tables. The old ones go when their last reader does."""
        used = self.tables.rows[[0, *self.row_of.values()]]
        entries = used[:, :64]
        mixed = entries >= VALUES
        sources = entries[mixed].tolist()
        counters = np.zeros(at.COUNTERS, np.int64)
        pages: list[Any] = []
        self._pool_size = 0
        self._add_page(counters, pages, len(sources))
        targets = range(counters[at.FRESH], counters[at.FRESH_END], BRICK_BYTES)
        for target, source in zip(targets, sources, strict=True):
            memmove(target, source, BRICK_BYTES)
        entries[mixed] = targets
        counters[at.FRESH], counters[at.BRICKS] = counters[at.FRESH_END], len(sources)
        self._index(used, counters, pages, {key: row for row, key in enumerate(self.row_of, 1)})
