"""The pages of a light volume, in two buffers that all draws share.

Panda3D uploads a buffer whole. So changes go to a small buffer of recent chunks, which the shader
tries first, and move to the large settled one only when that costs less than sending them again.
Each buffer holds pages, then tables of bricks, then a hash table of chunks. A settled page
or table keeps its place, so settling costs what has changed and not what is held.
"""

from itertools import compress, repeat
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...support import lazy_module
from .._buffers import Buffer, Uploads
from ._layout import (
    BRICKS,
    DEFAULTS,
    GRIDS,
    PAGE_STRIDE,
    PAGE_TEXELS,
    PAGE_WORDS,
    RECENT,
    TABLE_TEXELS,
    UNCHANGED,
)

if TYPE_CHECKING:
    from . import _kernels
else:
    _kernels = lazy_module(f"{__package__}._kernels")

Words = NDArray[np.int32]
Slots = NDArray[np.intp]

_TEXEL_BYTES = 16
_BLANKS = ~np.array(DEFAULTS, np.int32)
_SETTLED_ROOM, _RECENT_ROOM = 2.5, 4  # places of a hash table for each key
_SMALL = 256 * 1024  # bytes of recent pages that may stay so for good
_QUIET_UPLOADS = 30  # without a change, after which more than that are settled


def _grown(array: Words, rows: int) -> Words:
    if rows <= len(array):
        return array
    larger = np.zeros((max(rows, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def _copy_pages(pages: Words, rows: Words, out: Words) -> None:
    if len(rows):
        pages.take(rows, axis=0, out=out, mode="wrap")  # the default mode makes a second copy


def _tables_start(pages: int) -> int:
    """Return the first texel after so many pages at which a table of bricks may start.

    It is never 0, which as an address would say that the chunk is not there.
    """
    return max(-(-pages * PAGE_TEXELS // TABLE_TEXELS), 1) * TABLE_TEXELS


def _are_settled(entries: Words) -> NDArray[np.bool_]:
    return (entries >= 0) & (entries & RECENT == 0)


def _are_mixed(entries: Words) -> NDArray[np.bool_]:
    return np.asarray((entries != entries[:, :1]).any(axis=1))


def seat_all(keys: Words, slots: Slots, room: float) -> Slots:
    """Return the slot at each place, or -1, of a cuckoo table, which a shader reads with no loop.

    It has over `room` places a key.
    """
    owners = np.empty(1 << int(room * len(slots)).bit_length(), np.intp)
    while not _kernels.seat(keys, slots, owners):
        owners = np.empty(2 * len(owners), np.intp)
    return owners


class PagePool:
    """`tables` gives where each buffer's hash table starts, in brick tables, and its length."""

    def __init__(self, uploads: Uploads) -> None:
        self.settled = Buffer(uploads, np.int32, 4, rotating=True)
        self.recent = Buffer(uploads, np.int32, 4, rotating=True)
        self.tables = [0, 1, 0, 1]
        self._uploads = uploads
        self._slots: dict[tuple[int, ...], int] = {}  # rows of the next three
        self._keys: Words = np.zeros((0, 3), np.int32)
        self._entries: Words = np.zeros((0, BRICKS), np.int32)
        self._heads: Words = np.zeros(0, np.int32)  # what the settled hash table has, or 0
        self._free_slots: list[int] = []
        self._changed: set[int] = set()  # slots, since the last settling
        self._recent_pages: Words = np.zeros((0, PAGE_WORDS), np.int32)
        self._recent_count = self._settled_count = 0  # pages, used or not
        self._sent_count = 0  # recent pages that are in their buffer as they are now
        self._free_pages: list[int] = []  # of the settled ones
        self._table_count = 0  # slots that the settled buffer has a table for
        self._resent = 0  # bytes of the recent buffer since the last settling
        self._quiet = 0
        self._is_behind = False

    @property
    def page_count(self) -> int:
        return int((self._entries[list(self._slots.values())] >= 0).sum())

    def write(self, grid: int, keys: NDArray[np.int64], entries: Words, pages: Words) -> None:
        if entries.shape != (len(keys), BRICKS) or pages.shape[1:] != (PAGE_WORDS,):
            raise ValueError(f"{entries.shape} entries and {pages.shape} pages do not fit a volume")
        if (highest := entries.max(initial=-1)) >= len(pages):
            raise IndexError(f"An entry names page {highest} of {len(pages)}")
        slots = self._slots_of(grid, keys, entries)
        added = int(np.count_nonzero(entries >= 0))
        self._recent_pages = _grown(self._recent_pages, self._recent_count + added)
        counts = np.array([self._recent_count, self._sent_count], np.int64)
        changed, freed = np.empty(len(slots), np.bool_), np.empty(entries.size, np.intp)
        held = self._entries, self._recent_pages, self._settled_pages()
        count = _kernels.write(slots, entries, pages, held, counts, changed, freed)
        self._recent_count, self._sent_count = counts.tolist()
        self._free_pages += freed[:count].tolist()
        if news := list(compress(slots.tolist(), changed.tolist())):
            self._changed.update(news)
            self._is_behind = True

    def _slots_of(self, grid: int, keys: NDArray[np.int64], entries: Words) -> Slots:
        """Find or add chunks. One that is not stored, and has nothing to store, gets -1."""
        names = [(x * GRIDS + grid, y, z) for x, y, z in keys.tolist()]
        found = list(map(self._slots.get, names, repeat(-1)))
        slots, default = np.array(found, np.intp), ~DEFAULTS[grid]
        if -1 in found:
            has_content = ((entries != default) & (entries != UNCHANGED)).any(axis=1)
            if new := np.flatnonzero(has_content & (slots < 0)).tolist():
                taken = slots[new] = self._take_slots(len(new))
                new_names = [names[i] for i in new]
                self._slots.update(zip(new_names, taken, strict=True))
                self._keys[taken], self._entries[taken] = np.array(new_names), default
        return slots

    def _take_slots(self, count: int) -> list[int]:
        free = self._free_slots
        if len(free) < count:
            first, end = len(self._slots) + len(free), len(self._slots) + count
            free += range(first, end)
            self._keys, self._entries = _grown(self._keys, end), _grown(self._entries, end)
            self._heads = _grown(self._heads, end)
        taken = free[-count:]
        del free[-count:]
        return taken

    def _settled_pages(self) -> Words:
        return self.settled.array[: self._settled_count * PAGE_TEXELS].reshape(-1, PAGE_WORDS)

    def upload(self) -> None:
        """Send what has changed. Call it regularly, even if nothing has."""
        size = 4 * (self._recent_count * PAGE_WORDS + len(self._changed) * BRICKS)
        whole = self.settled.array.nbytes
        self._quiet = 0 if self._is_behind else self._quiet + 1
        if self._is_behind:
            self._resent += size
            if self._resent > whole:
                self._merge_recent()
        elif self._quiet == _QUIET_UPLOADS and size > max(_SMALL, whole // 8):
            self._merge_recent()
        else:
            return
        self._send_recent()
        self._is_behind = False

    def _send_recent(self) -> None:
        slots = np.array(sorted(self._changed), np.intp)
        owners = seat_all(self._keys, slots, _RECENT_ROOM)
        start = _tables_start(self._recent_count)
        hashed = start + TABLE_TEXELS * _kernels.count_mixed(self._entries, slots)
        end = hashed + len(owners)
        if not end <= len(self.recent.array) <= (2 * end if _TEXEL_BYTES * end > _SMALL else end):
            spare = end // 2 if _TEXEL_BYTES * end > _SMALL else 0  # as it will go on growing
            self.recent.resize(end + spare if self._fits(end + spare) else end)
            self._sent_count = 0
        texels, first, count = self.recent.array, self._sent_count, self._recent_count
        unsent = self._recent_pages[first:count].reshape(-1, 4)
        texels[first * PAGE_TEXELS : count * PAGE_TEXELS] = unsent
        heads = np.empty(len(self._keys), np.int32)
        _kernels.write_recent_tables(self._entries, slots, texels, start, heads)
        _kernels.write_hash_table(texels[hashed:end], owners, self._keys, heads)
        self.recent.upload()
        self.tables[2:], self._sent_count = (hashed // TABLE_TEXELS, len(owners)), count

    def _fits(self, texels: int) -> bool:
        return texels < self._uploads.most_texels

    def _merge_recent(self) -> None:
        """Move the recent pages into the settled buffer's gaps, after making room if need be.

        If the driver's limit makes it raise, all is as it was.
        """
        slots = np.array(sorted(self._changed), np.intp)
        entries = self._entries[slots]
        is_blank = (entries == _BLANKS[self._keys[slots, :1] % GRIDS]).all(axis=1)
        is_held = self._heads != 0
        is_held[slots] = ~is_blank
        held = np.flatnonzero(is_held)
        owners = seat_all(self._keys, held, _SETTLED_ROOM)
        moving = int(np.count_nonzero((entries >= 0) & (entries & RECENT != 0)))
        used = self._settled_count - len(self._free_pages) + moving
        tables = int(held[-1]) + 1 if len(held) else 0
        if not (
            used <= self._settled_count <= 3 * used
            and tables <= self._table_count
            and self._hash_start() + len(owners) <= len(self.settled.array)
        ):
            self._lay_out(held, used, tables, len(owners))
            self._move_in(held)
        else:
            self._move_in(slots[~is_blank])
        blank, start = slots[is_blank], self._hash_start()
        self._heads[blank] = 0
        self._free_slots += map(self._slots.pop, zip(*self._keys[blank].T.tolist(), strict=True))
        texels = self.settled.array[start : start + len(owners)]
        _kernels.write_hash_table(texels, owners, self._keys, self._heads)
        self.settled.upload()
        self.tables[:2] = start // TABLE_TEXELS, len(owners)
        self._changed.clear()
        if len(self._recent_pages) > self._settled_count // 2:  # far more than a flight needs
            self._recent_pages = np.zeros((0, PAGE_WORDS), np.int32)
        self._recent_count = self._sent_count = self._resent = 0

    def _hash_start(self) -> int:
        return _tables_start(self._settled_count) + TABLE_TEXELS * self._table_count

    def _lay_out(self, slots: NDArray[np.intp], pages: int, tables: int, hashed: int) -> None:
        """Start a settled buffer with room for so much and more, and copy these slots' pages."""
        roomy = pages + pages // 4, tables + tables // 4, 2 * hashed
        if self._fits(_tables_start(roomy[0]) + TABLE_TEXELS * roomy[1] + roomy[2]):
            pages, tables, hashed = roomy
        old = self._settled_pages()
        self.settled.resize(_tables_start(pages) + TABLE_TEXELS * tables + hashed)
        self._settled_count, self._table_count = pages, tables
        entries = self._entries[slots]
        kept = _are_settled(entries)
        places = entries[kept] // PAGE_STRIDE
        _copy_pages(old, places, self._settled_pages()[: len(places)])
        entries[kept] = np.arange(len(places)) * PAGE_STRIDE
        self._entries[slots] = entries
        self._free_pages = list(range(len(places), pages))

    def _move_in(self, slots: NDArray[np.intp]) -> None:
        """Write these slots' tables and recent pages to the settled buffer, which has room."""
        entries, start = self._entries[slots], _tables_start(self._settled_count)
        is_recent = (entries >= 0) & (entries & RECENT != 0)
        sources = entries[is_recent] // PAGE_STRIDE
        first = len(self._free_pages) - len(sources)
        gaps = np.array(self._free_pages[first:], np.intp)
        del self._free_pages[first:]
        self._settled_pages()[gaps] = self._recent_pages[sources]
        entries[is_recent] = gaps * PAGE_STRIDE
        self._entries[slots] = entries
        self.settled.array[start : self._hash_start()].reshape(-1, BRICKS)[slots] = entries
        tables = 2 * (start + TABLE_TEXELS * slots)
        self._heads[slots] = np.where(_are_mixed(entries), tables, entries[:, 0])


def warm_up() -> None:
    pool, entries = PagePool(Uploads()), np.zeros((1, BRICKS), np.int32)
    pool.write(0, np.zeros((1, 3), np.int64), entries, np.zeros((1, PAGE_WORDS), np.int32))
    pool.upload()
