"""A hash table of how many of the 27 chunks round each one are loaded.

An entry is a key and a count, which has `_LOADED` added if that chunk itself is. A count of 0 is an
empty entry. The table's length is a power of two, and at most half of it is used.
"""

from typing import Any

from tecs.support.jit import helper, kernel

from ..world.kernels import bucket

_AROUND, _LOADED = 27, 32
SURROUNDED = _AROUND + _LOADED


@helper
def _find(table: Any, x: int, y: int, z: int) -> int:
    """Return a key's entry, or the empty one that it would get."""
    i = bucket(x, y, z, len(table))
    while table[i, 3] and (table[i, 0] != x or table[i, 1] != y or table[i, 2] != z):
        i = (i + 1) & (len(table) - 1)
    return i


@helper
def _close_gap(table: Any, gap: int) -> None:
    """Move back the entries that an emptied one would hide from `_find`."""
    mask = len(table) - 1
    i = (gap + 1) & mask
    while table[i, 3]:
        home = bucket(table[i, 0], table[i, 1], table[i, 2], len(table))
        if (i - home) & mask >= (i - gap) & mask:
            for word in range(4):
                table[gap, word] = table[i, word]
            table[i, 3], gap = 0, i
        i = (i + 1) & mask


@kernel
def count_around(table: Any, used: Any, keys: Any, change: int, flipped: Any) -> tuple[int, int]:
    """Count chunks in, or out for a `change` of -1, and list those that become or were complete.

    It stops when the table is full. Returns the chunks that it has done, and those it has listed.
    """
    count = 0
    for done in range(len(keys)):
        if change > 0 and 2 * (used[0] + _AROUND) > len(table):
            return done, count
        is_loaded = table[_find(table, keys[done, 0], keys[done, 1], keys[done, 2]), 3] >= _LOADED
        for near in range(_AROUND if is_loaded == (change < 0) else 0):
            x = keys[done, 0] + near % 3 - 1
            y = keys[done, 1] + near // 3 % 3 - 1
            z = keys[done, 2] + near // 9 - 1
            i = _find(table, x, y, z)
            before = table[i, 3]
            after = before + change * (1 + _LOADED if near == _AROUND // 2 else 1)
            table[i, 0], table[i, 1], table[i, 2], table[i, 3] = x, y, z, after
            if before == SURROUNDED or after == SURROUNDED:
                flipped[count, 0], flipped[count, 1], flipped[count, 2] = x, y, z
                count += 1
            if not (before and after):
                used[0] += change
            if not after:
                _close_gap(table, i)
    return len(keys), count


@kernel
def move_counts(old: Any, new: Any) -> None:
    for i in range(len(old)):
        if old[i, 3]:
            entry = _find(new, old[i, 0], old[i, 1], old[i, 2])
            for word in range(4):
                new[entry, word] = old[i, word]
