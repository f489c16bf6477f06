"""Finds the rooms of a chunk from its rows of opaque cells.

The runs of open cells along X are joined by union-find. Most rows repeat the one before, and share
its runs. Nothing is done for each cell.
"""

from typing import Any

import numpy as np

from tecs.support.intrinsics import (
    LANES,
    any_set,
    bit_length,
    least,
    load_lanes,
    pointer,
    trailing_zeros,
)
from tecs.support.jit import helper

from ._quads import Y_BIT, Z_BIT
from ._rows import address_of, count_bits, fill_bytes, in_register, int64
from ._windows import (
    CHUNK_PITCH,
    MAIN,
    OPEN,
    PAIRS,
    PARENT,
    RIMMED,
    ROOM_MAP,
    ROOM_OF,
    RUN,
    RUN_BEFORE,
    SPANS,
    STARTS,
)
from .group_layout import (
    BLOCK,
    BLOCKS,
    FIRST_ROOM,
    MAX_ROOMS,
    OPEN_SIDES,
    ROCK_BEYOND,
    ROOM_COUNT,
    ROOM_WORDS,
    ROOM_XS,
    ROOM_YZS,
    ROOMS_WORDS,
    SOLID_BLOCKS,
    Z_PAIRS,
)

_ROW, _OWN = (1 << RIMMED) - 1, (1 << RIMMED - 1) - 2
_EACH_BYTE = 0x0101_0101_0101_0101
_LAST = RIMMED - 1
_OUTER_YS = 1 | 1 << PAIRS - 1
_OUTER_PAIRS = _OUTER_YS | _OUTER_YS << Z_PAIRS


def _span_marks(y: int, z: int) -> list[int]:
    """Return two marks for a span that starts at this pair of rows, and two for one that ends here.

    Their differences are the span's patches on an X side, and its shadows on Y and Z.
    """
    patch, shadow = 1 << 8 * min(y >> 1, 7) + min(z >> 1, 7), 1 << Z_PAIRS + z
    return [patch, shadow, 2 * patch % 2**64, 2 * shadow + (1 << y)]


_SPAN_MARKS = np.array(
    [_span_marks(y, z) for y in reversed(range(PAIRS)) for z in range(PAIRS)], np.uint64
)


@helper
def _note_sides(rows: Any, rooms: Any) -> None:
    some = load_lanes(rows, CHUNK_PITCH + 1)
    gaps = ~some
    for z in range(1, _LAST):
        for y in range(1, _LAST, LANES):
            cells = load_lanes(rows, z * CHUNK_PITCH + y)
            some, gaps = some | cells, gaps | ~cells
    opened = any_set(gaps >> _LAST - 1 << 63) | any_set(gaps >> 1 << 63) << 1
    rock = any_set(some >> _LAST << 63) | any_set(some << 63) << 1
    for side in range(2, 6):
        across = 1 if side < 4 else CHUNK_PITCH
        along = CHUNK_PITCH + 1 - across
        own = across if side & 1 else (_LAST - 1) * across
        beyond = 0 if side & 1 else _LAST * across
        every, any_rock, r = -1, 0, along
        while r != _LAST * along:
            every &= rows[own + r]
            any_rock |= rows[beyond + r]
            r += along
        opened |= (~every & _OWN != 0) << side
        rock |= (any_rock & _OWN != 0) << side
    rooms[OPEN_SIDES] = opened
    rooms[ROCK_BEYOND] = rock


@helper
def _note_solid_blocks(rows: Any, rooms: Any) -> None:
    for z in range(BLOCKS):
        word = 0
        for y in range(BLOCKS):
            first, shut = (BLOCK * z + 1) * CHUNK_PITCH + BLOCK * y + 1, -1
            for i in range(BLOCK):
                row = first + i * CHUNK_PITCH
                shut &= rows[row] & rows[row + 1] & rows[row + 2] & rows[row + 3]
            shut &= shut >> 1
            bits = (shut & shut >> 2) >> 1 & 0x1111_1111  # one for each four cells, past the rim
            bits = (bits | bits << 16) & 0x0000_FFFF_0000_FFFF
            bits = (bits | bits << 8) & 0x00FF_00FF_00FF_00FF
            word |= ((bits | bits << 4) & _EACH_BYTE) << y
        rooms[SOLID_BLOCKS + z] = word


@helper
def _run_at(s: Any, row: int, x: int) -> int:
    return s[RUN_BEFORE + row] + count_bits(s[STARTS + row] << (63 - x))


@helper
def _root(s: Any, run: int) -> int:
    while s[PARENT + run] != run:
        above = s[PARENT + s[PARENT + run]]
        s[PARENT + run] = above
        run = above
    return run


@helper
def _join(s: Any, row: int, other: int) -> None:
    """Join the runs of two rows where they touch. The earlier run becomes the root."""
    both = s[OPEN + row] & s[OPEN + other] & ~(s[MAIN + row] & s[MAIN + other])
    starts = both & ~(both << 1)
    while starts:
        x = trailing_zeros(starts)
        starts &= starts - 1
        one, two = _root(s, _run_at(s, row, x)), _root(s, _run_at(s, other, x))
        earlier = least(one, two)
        s[PARENT + one + two - earlier] = earlier


@helper
def _find_runs(s: Any, rows: Any) -> tuple[int, int]:
    """Fill the tables from the top down, and return the numbers of runs and of spans.

    MAIN has the cells that were joined to the first run when they were met. That is mostly the
    sky, which then needs no union-find. A span is equal rows, which share their runs.
    """
    runs = spans = 0
    for y in range(PAIRS):
        pair, first = 2 * (PAIRS - 1 - y), y * PAIRS
        before = above_before = -1
        main = starts = run_before = 0
        for row in range(first, first + PAIRS):
            shut = rows[pair] & rows[pair + 1] & rows[pair + CHUNK_PITCH]
            cells = s[OPEN + row] = ~(shut & rows[pair + CHUNK_PITCH + 1]) & _ROW
            pair += 2 * CHUNK_PITCH
            above, is_new = s[OPEN + row - PAIRS], cells != before
            if is_new:
                s[SPANS + spans] = row
                spans += 1
                seeds, left = main | s[MAIN + row - PAIRS], cells
                main, starts, run_before = 0, cells & ~(cells << 1), runs - 1
                while left:
                    run = left & ~(left + (left & -left))
                    is_main = run & seeds != 0 or runs == 0
                    s[RUN + runs], s[PARENT + runs] = run, 0 if is_main else runs
                    main |= run if is_main else 0
                    runs += 1
                    left ^= run
            s[MAIN + row], s[STARTS + row], s[RUN_BEFORE + row] = main, starts, run_before
            if is_new and row != first:
                _join(s, row, row - 1)
            if is_new or above != above_before:
                _join(s, row, row - PAIRS)
            before, above_before = cells, above
    s[SPANS + spans] = PAIRS * PAIRS
    return runs, spans


@helper
def _patches(cells: int) -> int:
    """Return a bit for each four cells that a run reaches."""
    first, last = trailing_zeros(cells) >> 2, bit_length(cells) - 1 >> 2
    return (2 << least(last, 7)) - (1 << least(first, 7))


@helper
def _note_outer_run(cells: int, on_x_side: int, shadows: int, room: Any) -> None:
    """Add a run to its room's sides along Y and Z."""
    patches, patch_y = _patches(cells), trailing_zeros(on_x_side) & 56
    if shadows & _OUTER_YS:
        low, high = trailing_zeros(on_x_side) & 7, bit_length(on_x_side) - 1 & 7
        room[2 + (shadows & 1)] |= patches * (_EACH_BYTE >> 8 * (7 - high + low) << 8 * low)
    room[4] |= patches << patch_y if shadows >> Z_PAIRS + PAIRS - 1 else 0
    room[5] |= patches << patch_y if shadows >> Z_PAIRS & 1 else 0


@helper
def _note_span(s: Any, row: int, end: int, rooms: Any) -> None:
    """Add the runs of equal rows to their rooms."""
    marks = pointer(in_register(int64(_SPAN_MARKS.ctypes.data)))
    on_x_side = marks[4 * (end - 1) + 2] - marks[4 * row]
    shadows = marks[4 * (end - 1) + 3] - marks[4 * row + 1]
    left, run = s[OPEN + row], s[RUN_BEFORE + row]
    while left:
        run += 1
        cells, room = s[RUN + run], FIRST_ROOM + ROOM_WORDS * s[ROOM_OF + run]
        left ^= cells
        rooms[room] |= on_x_side if cells >> _LAST - 1 else 0
        rooms[room + 1] |= on_x_side if cells & 3 else 0
        rooms[room + ROOM_XS] |= cells
        rooms[room + ROOM_YZS] |= shadows
        if shadows & _OUTER_PAIRS:
            _note_outer_run(cells, on_x_side, shadows, pointer(address_of(rooms, room)))


@helper
def find_rooms(s: Any, rows: Any, rooms: Any) -> None:
    """Fill `rooms`, and ROOM_MAP if there are several."""
    for word in range(ROOMS_WORDS):
        rooms[word] = 0
    runs, spans = _find_runs(s, rows)
    count = 0
    for run in range(runs):
        parent = s[PARENT + run]
        s[ROOM_OF + run] = least(count, MAX_ROOMS - 1) if parent == run else s[ROOM_OF + parent]
        count += parent == run
    rooms[ROOM_COUNT] = least(count, MAX_ROOMS)
    _note_sides(rows, rooms)
    _note_solid_blocks(rows, rooms)
    if count > 1:
        _map_rooms(s, spans)
    for span in range(spans):
        if s[OPEN + s[SPANS + span]]:
            _note_span(s, s[SPANS + span], s[SPANS + span + 1], rooms)


@helper
def _map_rooms(s: Any, spans: int) -> None:
    """Fill ROOM_MAP. Each run overwrites the rest of its row, which later runs put right."""
    for span in range(spans):
        first, end = s[SPANS + span], s[SPANS + span + 1]
        down = first // PAIRS
        place = (PAIRS - 1 - down << Y_BIT + 1) + (first - down * PAIRS << Z_BIT + 1)
        left, run = s[OPEN + first], s[RUN_BEFORE + first]
        while left:
            run += 1
            at = address_of(s, ROOM_MAP) + place + trailing_zeros(left)
            left ^= s[RUN + run]
            room, row = s[ROOM_OF + run], first
            while row != end:
                fill_bytes(at, room)
                at, row = at + (2 << Z_BIT), row + 1
