"""Finds changed cells, whom they concern, and cells for random ticks."""

import math
from typing import Any

import numpy as np

from tecs.support.intrinsics import load16
from tecs.support.jit import helper, kernel

from ..world import CHUNK, VALUES
from ..world.kernels import brick_of, cell_of, find_row, record_entry
from . import _layout as at

_BRICK_CELLS = 512


@helper
def locate(rows: Any, heads: Any, x: int, y: int, z: int) -> tuple[int, int, int, int]:
    """Return a cell with the row of its chunk, for `value_near`."""
    return x, y, z, find_row(rows, heads, x >> 5, y >> 5, z >> 5)


@helper
def value_near(rows: Any, heads: Any, place: Any, i: int, j: int, k: int) -> int:
    """Return the value at an offset from a located cell, which is mostly in the same chunk."""
    x, y, z, row = place[0] + i, place[1] + j, place[2] + k, place[3]
    if (x ^ place[0] | y ^ place[1] | z ^ place[2]) >> 5:
        row = find_row(rows, heads, x >> 5, y >> 5, z >> 5)
    return cell_of(rows[row, brick_of(x, y, z)], x, y, z)


@helper
def side_of(side: int) -> tuple[int, int, int]:
    """Return `SIDES[side]`."""
    step, axis = 2 * (side & 1) - 1, side >> 1
    return (step if axis == 0 else 0), (step if axis == 1 else 0), (step if axis == 2 else 0)


@helper
def put_row(out: Any, i: int, x: int, y: int, z: int, value: int, previous: int) -> None:
    out[i, 0] = x
    out[i, 1] = y
    out[i, 2] = z
    out[i, at.VALUE] = value
    out[i, at.PREVIOUS] = previous


@helper
def probe(index: Any, stored: Any, x: int, y: int, z: int) -> int:
    """Return a cell's place in a hash table, whose entries are 0 or a row of `stored` plus one."""
    mask = len(index) - 1
    mixed = x * 0x1E3779B97F4A7C15 + y * 0x42B2AE3D27D4EB4F + z * 0x165667B19E3779F9
    place = (mixed >> 32) & mask
    while index[place]:
        row = index[place] - 1
        if stored[row, 0] == x and stored[row, 1] == y and stored[row, 2] == z:
            break
        place = (place + 1) & mask
    return place


@kernel
def look_up(index: Any, stored: Any, count: int, rows: Any, insert: bool, found: Any) -> int:
    """Find each row's cell among the first `count` of `stored`, and return how many there now are.

    A row whose cell is missing is found at -1, or else copied to the end with `insert`.
    """
    for i in range(len(rows)):
        x, y, z = rows[i, 0], rows[i, 1], rows[i, 2]
        place = probe(index, stored, x, y, z)
        if insert and not index[place]:
            put_row(stored, count, x, y, z, rows[i, at.VALUE], rows[i, at.PREVIOUS])
            count += 1
            index[place] = count
        found[i] = index[place] - 1
    return count


@helper
def _nth(entry: int, i: int) -> int:
    return entry if entry < VALUES else load16(entry + 2 * i)


@helper
def _differ(one: int, other: int) -> bool:
    if one < VALUES or other < VALUES:
        return one != other
    bits = 0
    for i in range(_BRICK_CELLS):
        bits |= load16(one + 2 * i) ^ load16(other + 2 * i)
    return bits != 0


@helper
def _is_noticed(rows: Any, heads: Any, flags: Any, cell: Any, step: int, unloaded: int) -> bool:
    """Say whether anything next to a cell, or with `step` 8 a brick, may be sensitive."""
    for side in range(6):
        i, j, k = side_of(side)
        x, y, z = cell[0] + i * step, cell[1] + j * step, cell[2] + k * step
        leaves = (x ^ cell[0] | y ^ cell[1] | z ^ cell[2]) >> 5
        if leaves and unloaded >> side & 1:
            return True
        entry = rows[find_row(rows, heads, x >> 5, y >> 5, z >> 5), brick_of(x, y, z)]
        if (step > 1 and entry >= VALUES) or flags[cell_of(entry, x, y, z)] & at.SENSITIVE:
            return True
    return False


@kernel
def compare(
    rows: Any,
    heads: Any,
    flags: Any,
    key: Any,
    before: Any,
    after: Any,
    look_around: bool,
    unloaded: int,
    out: Any,
) -> tuple[int, int]:
    """List the cells that differ between two records of a chunk, if that can matter to a rule.

    Without `look_around`, only the cells' own flags count. `unloaded` has a bit for each side on
    which the next chunk is not known. Returns the rows written and the bricks looked into.
    """
    count = bricks = 0
    for brick in range(64):
        old = record_entry(before.ctypes.data, brick)
        new = record_entry(after.ctypes.data, brick)
        x = key[0] * CHUNK + (brick & 3) * 8
        y = key[1] * CHUNK + (brick >> 2 & 3) * 8
        z = key[2] * CHUNK + (brick >> 4) * 8
        if not _differ(old, new):
            continue
        plain = old < VALUES and new < VALUES and not flags[old] and not flags[new]
        if plain and not (look_around and _is_noticed(rows, heads, flags, (x, y, z), 8, unloaded)):
            continue
        bricks += 1
        for i in range(_BRICK_CELLS):
            previous, value = _nth(old, i), _nth(new, i)
            if previous != value:
                cell = x + (i & 7), y + (i >> 3 & 7), z + (i >> 6)
                own = flags[previous] | flags[value]
                if own or (look_around and _is_noticed(rows, heads, flags, cell, 1, unloaded)):
                    put_row(out, count, cell[0], cell[1], cell[2], value, previous)
                    count += 1
    return count, bricks


@kernel
def wake(rows: Any, heads: Any, flags: Any, changes: Any, out: Any, reasons: Any) -> int:
    """List the cells that changes concern, with the flags that make each care. Cells may repeat.

    `out` has seven rows for each change.
    """
    count = 0
    for n in range(len(changes)):
        x, y, z, value = changes[n, 0], changes[n, 1], changes[n, 2], changes[n, at.VALUE]
        reason = flags[value] & (at.LIQUID | at.FALLS | at.MEETS)
        place, wanted = locate(rows, heads, x, y, z), at.NEIGHBOR | at.LIQUID
        # A flooded block above may fill this one, or be shut out by its new shape.
        fed = flags[value] & (at.FLOODABLE | flags[changes[n, at.PREVIOUS]] & at.FLOODED)
        if fed and flags[value_near(rows, heads, place, 0, 1, 0)] & at.FLOODED:
            reason |= fed
        if reason:
            put_row(out, count, x, y, z, value, value)
            reasons[count] = reason
            count += 1
        if flags[value] & at.WET:
            wanted |= at.FLOODABLE | at.MEETS
        if flags[changes[n, at.PREVIOUS]] & at.WET:
            wanted |= at.FLOODED
        for side in range(6):
            i, j, k = side_of(side)
            other = value_near(rows, heads, place, i, j, k)
            reason = flags[other] & wanted
            if j > 0:
                reason |= flags[other] & at.FALLS
            if reason:
                put_row(out, count, x + i, y + j, z + k, other, other)
                reasons[count] = reason
                count += 1
    return count


@kernel
def count_cells(rows: Any, heads: Any, keys: Any, wanted: Any, counts: Any) -> None:
    """Count the cells in each brick of some chunks whose values are `wanted`."""
    for n in range(len(keys)):
        row = find_row(rows, heads, keys[n, 0], keys[n, 1], keys[n, 2])
        for brick in range(64):
            entry = rows[row, brick]
            count = 0
            if entry < VALUES:
                count = _BRICK_CELLS if wanted[entry] else 0
            else:
                for i in range(_BRICK_CELLS):
                    count += wanted[load16(entry + 2 * i)]
            counts[n, brick] = count


@helper
def _random(stream: int, draw: int) -> float:
    """Return a number from 0 up to 1: the mixer of SplitMix64."""
    bits = np.uint64(stream) + np.uint64(draw) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@kernel
def random_gap(stream: int, draw: int) -> float:
    """Return the time to the next event of a Poisson process whose rate is 1."""
    return -math.log1p(-_random(stream, draw))


@kernel
def pick_cells(
    rows: Any, heads: Any, census: Any, stream: int, draw: int, times: Any, out: Any
) -> int:
    """Choose cells of a census at random, at the moments of a Poisson process, until now.

    `times` holds the next moment, now, and the mean gap. Each row of `out` uses two draws.
    With a gap of 0 it fills `out` with cells in their order, from number `draw` on.
    """
    count = 0
    while times[0] <= times[1] and count < len(out):
        nth = int(_random(stream, draw + 2 * count) * census.ends[-1])
        if times[2] == 0:
            nth = (draw + count) % census.ends[-1]
        low, high = 0, len(census.ends) - 1
        while low < high:
            middle = (low + high) >> 1
            if census.ends[middle] > nth:
                high = middle
            else:
                low = middle + 1
        nth -= census.ends[low - 1] if low else 0
        brick = 0
        while brick < 63 and nth >= census.counts[low, brick]:
            nth -= census.counts[low, brick]
            brick += 1
        x, y, z = census.keys[low, 0], census.keys[low, 1], census.keys[low, 2]
        entry = rows[find_row(rows, heads, x, y, z), brick]
        i = nth
        if entry >= VALUES:
            for i in range(_BRICK_CELLS):
                nth -= census.wanted[load16(entry + 2 * i)]
                if nth < 0:
                    break
        x = x * CHUNK + (brick & 3) * 8 + (i & 7)
        y = y * CHUNK + (brick >> 2 & 3) * 8 + (i >> 3 & 7)
        z = z * CHUNK + (brick >> 4) * 8 + (i >> 6)
        put_row(out, count, x, y, z, 0, 0)
        times[0] += random_gap(stream, draw + 2 * count + 1) * times[2]
        count += 1
    return count
