"""The loops of the page pool. Its callers have checked each index, and made room."""

from typing import Any

import numpy as np

from ...support.jit import helper, kernel
from ._layout import BRICKS, HASH_FACTORS, HASH_SHIFT, PAGE_STRIDE, RECENT, TABLE_TEXELS, UNCHANGED

_MOST_EVICTIONS = 64  # in a row, before a table is made larger
_WORD = 0xFFFFFFFF


@helper
def _differs(one: Any, other: Any) -> bool:
    bits = 0
    for word in range(len(one)):
        bits |= one[word] ^ other[word]
    return bits != 0


@kernel
def write(
    slots: Any, entries: Any, pages: Any, held: Any, counts: Any, changed: Any, freed: Any
) -> int:
    """Give the chunks in `slots` their entries, and pass over those at -1.

    `held` is the pool's entries, its recent pages and its settled ones. `counts` has the recent
    pages that are used and those that are sent. Returns how many settled pages it has `freed`.
    """
    table, recent, settled = held
    freed_count = 0
    for n in range(len(slots)):
        changed[n] = False
        for brick in range(BRICKS if slots[n] >= 0 else 0):
            before, after = table[slots[n], brick], entries[n, brick]
            if after == UNCHANGED or (after < 0 and after == before):
                continue
            index, was_recent = before // PAGE_STRIDE, before >= 0 and before & RECENT != 0
            if after >= 0:
                page = pages[after]
                if before >= 0 and not _differs(
                    page, recent[index] if was_recent else settled[index]
                ):
                    continue
                place = index if was_recent else counts[0]
                counts[0], counts[1] = max(counts[0], place + 1), min(counts[1], place)
                for word in range(len(page)):
                    recent[place, word] = page[word]
                after = place * PAGE_STRIDE | RECENT
            if before >= 0 and not was_recent:
                freed[freed_count] = index
                freed_count += 1
            table[slots[n], brick], changed[n] = after, True
    return freed_count


@helper
def _place(keys: Any, slot: int, choice: int) -> int:
    """Return one of the two places of a key, as the shader works it out in 32 bits."""
    x, y, z = HASH_FACTORS[choice]
    total = (np.int64(keys[slot, 0]) * x + keys[slot, 1] * y + keys[slot, 2] * z) & _WORD
    return int(((total ^ total >> HASH_SHIFT) * HASH_FACTORS[0][0] & _WORD) >> HASH_SHIFT)


@kernel
def seat(keys: Any, slots: Any, owners: Any) -> bool:
    """Give each place of a cuckoo table one of `slots`, or -1. Return whether all have a place."""
    mask = len(owners) - 1
    for place in range(len(owners)):
        owners[place] = -1
    for slot in slots:
        waiting, place = slot, _place(keys, slot, 0) & mask
        for _ in range(_MOST_EVICTIONS):
            waiting, owners[place] = owners[place], waiting
            if waiting < 0:
                break
            first = _place(keys, waiting, 0) & mask
            place = _place(keys, waiting, 1) & mask if place == first else first
        if waiting >= 0:
            return False
    return True


@kernel
def write_hash_table(texels: Any, owners: Any, keys: Any, heads: Any) -> None:
    """A texel is a key and its head, or zeros."""
    for place in range(len(owners)):
        slot = owners[place]
        for axis in range(3):
            texels[place, axis] = keys[slot, axis] if slot >= 0 else 0
        texels[place, 3] = heads[slot] if slot >= 0 else 0


@helper
def _is_mixed(entries: Any) -> bool:
    bits = 0
    for brick in range(BRICKS):
        bits |= entries[brick] ^ entries[0]
    return bits != 0


@kernel
def count_mixed(table: Any, slots: Any) -> int:
    """Return how many of some chunks need a table, as their bricks differ."""
    count = 0
    for slot in slots:
        count += _is_mixed(table[slot])
    return count


@kernel
def write_recent_tables(table: Any, slots: Any, texels: Any, start: int, heads: Any) -> None:
    """Write the tables of the mixed chunks from a texel on, and give every chunk its head."""
    for slot in slots:
        heads[slot] = table[slot, 0]
        if _is_mixed(table[slot]):
            heads[slot] = 2 * start | RECENT
            for brick in range(BRICKS):
                texels[start + brick // 4, brick % 4] = table[slot, brick]
            start += TABLE_TEXELS
