"""The pages of a light volume, in two buffers that all draws share.

Panda3D uploads a buffer whole. So changes go to a small buffer of recent chunks, which the shader
tries first, and move to the large settled one only when that costs less than sending them again.
Each buffer holds pages, then tables of bricks, then a hash table of chunks.
"""

import numpy as np
from numpy.typing import NDArray

from .._buffers import Buffer, Uploads
from ._layout import (
    BRICKS,
    DEFAULTS,
    GRIDS,
    HASH_FACTORS,
    HASH_SHIFT,
    PAGE_TEXELS,
    PAGE_WORDS,
    TABLE_TEXELS,
    UNCHANGED,
)

Words = NDArray[np.int32]
_RECENT = 1  # the lowest bit of an address
_PAGE_STRIDE = 2 * PAGE_TEXELS  # between the addresses of pages
_MOST_EVICTIONS = 48  # in a row, before a hash table is made larger
_SMALL = 256 * 1024  # bytes of recent pages that may stay so for good
_QUIET_UPLOADS = 30  # without a change, after which more than that are settled


def _grown(array: Words, rows: int) -> Words:
    if rows <= len(array):
        return array
    larger = np.zeros((max(rows, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def _seat(places: NDArray[np.intp], length: int) -> NDArray[np.intp] | None:
    """Return the key in each slot, or -1, with every key in one of its two places. It may fail."""
    owners, choices = np.full(length, -1), np.zeros(len(places), np.intp)
    waiting = np.arange(len(places))
    for _ in range(_MOST_EVICTIONS):
        if not len(waiting):
            return owners
        wanted = places[waiting, choices[waiting]] & (length - 1)
        before = owners[wanted]
        owners[wanted] = waiting
        has_won = owners[wanted] == waiting
        waiting = np.concatenate([waiting[~has_won], before[has_won & (before >= 0)]])
        choices[waiting] ^= 1
    return None


def _hash_table(keys: Words, entries: Words) -> Words:
    """Return the texels, (key, entry), of a cuckoo table, which a shader reads with no loop."""
    sums = keys.view(np.uint32) @ np.array(HASH_FACTORS, np.uint32).T
    places = ((sums ^ sums >> HASH_SHIFT) * np.uint32(HASH_FACTORS[0][0]) >> HASH_SHIFT).astype(
        np.intp
    )
    length = 1 << (5 * len(keys) // 2).bit_length()
    while (owners := _seat(places, length)) is None:
        length *= 2
    table = np.zeros((length, 4), np.int32)
    used = np.flatnonzero(owners >= 0)
    table[used, :3], table[used, 3] = keys[owners[used]], entries[owners[used]]
    return table


def _index(keys: Words, entries: Words, pages: int, flag: int) -> tuple[Words, list[int]]:
    """Return the texels that follow so many pages, and their part of `PagePool.tables`."""
    heads = entries[:, 0].copy()
    mixed = np.flatnonzero((entries != heads[:, None]).any(axis=1))
    padding = np.zeros((-pages * PAGE_TEXELS % TABLE_TEXELS, 4), np.int32)
    start = pages * PAGE_TEXELS + len(padding)
    heads[mixed] = 2 * (start + TABLE_TEXELS * np.arange(len(mixed))) | flag
    hashed = _hash_table(keys, heads)
    texels = np.concatenate([padding, entries[mixed].reshape(-1, 4), hashed])
    return texels, [start // TABLE_TEXELS + len(mixed), len(hashed)]


class PagePool:
    """`tables` gives where each buffer's hash table starts, in brick tables, and its length."""

    def __init__(self, uploads: Uploads) -> None:
        self.settled = Buffer(uploads, np.int32, 4, rotating=True)
        self.recent = Buffer(uploads, np.int32, 4, rotating=True)
        self.tables = [0, 1, 0, 1]
        self._slots: dict[tuple[int, ...], int] = {}  # rows of the next two
        self._keys: Words = np.zeros((0, 3), np.int32)
        self._entries: Words = np.zeros((0, BRICKS), np.int32)
        self._changed: set[int] = set()  # slots, since the last settling
        self._recent_pages: Words = np.zeros((0, PAGE_WORDS), np.int32)
        self._recent_count = self._settled_count = 0  # pages, used or not
        self._resent = 0  # bytes of the recent buffer since the last settling
        self._quiet = 0
        self._is_behind = False

    @property
    def page_count(self) -> int:
        return int((self._entries[: len(self._slots)] >= 0).sum())

    def write(self, grid: int, keys: NDArray[np.int64], entries: Words, pages: Words) -> None:
        named = keys * (GRIDS, 1, 1) + (grid, 0, 0)
        slots = self._slots_of(named, entries, ~DEFAULTS[grid])
        kept = slots >= 0
        slots, entries = slots[kept], entries[kept]
        before = self._entries[slots]
        after = np.where(entries == UNCHANGED, before, entries)
        paged = entries >= 0
        after[paged], rewritten = self._store(pages[entries[paged]], before[paged])
        differs = after != before
        differs[paged] |= rewritten
        self._entries[slots] = after
        if len(changed := slots[differs.any(axis=1)]):
            self._changed.update(changed.tolist())
            self._is_behind = True

    def _slots_of(self, named: NDArray[np.int64], entries: Words, default: int) -> NDArray[np.intp]:
        """Find or add chunks. One that is not stored, and has nothing to store, gets -1."""
        has_content = ((entries != default) & (entries != UNCHANGED)).any(axis=1).tolist()
        known, count = self._slots, len(self._slots)
        found = [
            known.setdefault(key, len(known)) if needed else known.get(key, -1)
            for key, needed in zip(map(tuple, named.tolist()), has_content, strict=True)
        ]
        slots = np.array(found, np.intp)
        self._keys = _grown(self._keys, len(known))
        self._entries = _grown(self._entries, len(known))
        self._keys[slots[slots >= count]] = named[slots >= count]
        self._entries[count : len(known)] = default
        return slots

    def _store(self, pages: Words, before: Words) -> tuple[Words, NDArray[np.bool_]]:
        """Return the addresses of pages that replace entries, and which of the pages are new."""
        was_page, index = before >= 0, before // _PAGE_STRIDE
        was_recent = was_page & (before & _RECENT != 0)
        is_new = ~was_page
        for held, rows in (
            (self._recent_pages, was_recent),
            (self._settled_pages(), was_page & ~was_recent),
        ):
            is_new[rows] = (held[index[rows]] != pages[rows]).any(axis=1)
        added = np.flatnonzero(is_new & ~was_recent)
        index[added] = self._recent_count + np.arange(len(added))
        self._recent_count += len(added)
        self._recent_pages = _grown(self._recent_pages, self._recent_count)
        self._recent_pages[index[is_new]] = pages[is_new]
        return np.where(is_new, index * _PAGE_STRIDE | _RECENT, before), is_new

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
                self._settle()
        elif self._quiet == _QUIET_UPLOADS and size > max(_SMALL, whole // 8):
            self._settle()
        else:
            return
        slots = np.array(sorted(self._changed), np.intp)
        index, table = _index(self._keys[slots], self._entries[slots], self._recent_count, _RECENT)
        pages = self._recent_pages[: self._recent_count].reshape(-1, 4)
        self.recent.fill(np.concatenate([pages, index]))
        self.tables[2:], self._is_behind = table, False

    def _settle(self) -> None:
        """Move the recent pages into the settled buffer's gaps, or pack it anew.

        If the driver's limit makes it raise, all is as it was.
        """
        keys, entries = self._keys[: len(self._slots)], self._entries[: len(self._slots)]
        has_content = (entries != ~np.array(DEFAULTS)[keys[:, :1] % GRIDS]).any(axis=1)
        keys, entries = keys[has_content], entries[has_content]
        is_recent = (entries >= 0) & (entries & _RECENT != 0)
        is_settled = (entries >= 0) & ~is_recent
        moved = self._recent_pages[entries[is_recent] // _PAGE_STRIDE]
        places = old_places = entries[is_settled] // _PAGE_STRIDE
        used, count = len(moved) + len(places), self._settled_count
        packs = not used <= count <= 2 * used
        if packs:
            places, count = np.arange(len(places), dtype=np.int32), used + used // 8
        is_free = np.ones(count, np.bool_)
        is_free[places] = False
        gaps = np.flatnonzero(is_free)[: len(moved)]
        entries[is_settled], entries[is_recent] = places * _PAGE_STRIDE, gaps * _PAGE_STRIDE

        index, table = _index(keys, entries, count, 0)
        start = count * PAGE_TEXELS
        if packs or start + len(index) > len(self.settled.array):
            kept = self._settled_pages()[old_places]
            self.settled.resize(start + len(index) + len(index) // 4)
            self._settled_count = count
            self._settled_pages()[places] = kept
        self._settled_pages()[gaps] = moved
        self.settled.array[start : start + len(index)] = index
        self.settled.upload()
        self._keys, self._entries, self.tables[:2] = keys, entries, table
        if not has_content.all():
            self._slots = {tuple(key): slot for slot, key in enumerate(keys.tolist())}
        self._changed.clear()
        self._recent_pages = np.zeros((0, PAGE_WORDS), np.int32)
        self._recent_count = self._resent = 0
