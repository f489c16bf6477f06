"""Finds the rooms of chunks that have just been meshed, and sorts their quads into groups.

The runs of open cells along X are joined by union-find. Most rows repeat the one before, and share
its runs. Nothing is done for each cell, and a chunk with one room has its quads only measured.
"""

from typing import Any

import numpy as np

from tecs.support.intrinsics import (
    LANES,
    any_set,
    bit_length,
    least,
    load8,
    load_lanes,
    pointer,
    trailing_zeros,
)
from tecs.support.jit import helper, kernel

from ._boxes import cells_around
from ._quads import FACE_BIT, X_BIT, Y_BIT, Z_BIT
from ._rows import address_of, count_bits, fill_bytes, in_register, int64
from ._windows import (
    BIN,
    BIN_ENDS,
    BINS,
    CHUNK_PITCH,
    ENDS,
    GROUP_COUNTS,
    KEEP,
    MAIN,
    OPEN,
    PAIRS,
    PARENT,
    RECORD,
    RIMMED,
    ROOM_MAP,
    ROOM_OF,
    RUN,
    RUN_BEFORE,
    SOLID,
    SPANS,
    STARTS,
)
from .group_layout import (
    FIRST_ROOM,
    GROUP_COUNT,
    GROUP_FACE,
    GROUP_HIGH,
    GROUP_LOW,
    GROUP_ROOM,
    MAX_ROOMS,
    OPEN_SIDES,
    ROCK_BEYOND,
    ROOM_COUNT,
    ROOM_WORDS,
    ROOM_XS,
    ROOM_YZS,
    ROOMS_WORDS,
    Z_PAIRS,
)

_ROW, _OWN = (1 << RIMMED) - 1, (1 << RIMMED - 1) - 2
_PAIRED_PLACE = 63 << X_BIT | 62 << Y_BIT | 62 << Z_BIT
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
def _find_rooms(s: Any, rows: Any, rooms: Any) -> None:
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


@helper
def _measure(quads: int, count: int, face: int, group: Any) -> None:
    """Fill a group's box, given the address of its quads."""
    u_bit, v_bit = Z_BIT if face < 2 else X_BIT, Z_BIT if face >> 1 == 1 else Y_BIT
    cells = cells_around(quads, count, u_bit, v_bit)
    for axis in range(3):
        bit = X_BIT + (Y_BIT - X_BIT) * axis
        group[GROUP_LOW + axis] = (cells >> bit & 63) + (face == 2 * axis)
        group[GROUP_HIGH + axis] = (cells >> 32 + bit & 63) + (face != 2 * axis + 1)


@helper
def _sort_by_room(s: Any, quads: Any, start: int, end: int, face: int, rooms: int) -> None:
    """Sort quads of one face by the room in front of them, and count each room's in BIN_ENDS."""
    ahead = (1 - 2 * (face & 1)) << (X_BIT if face < 2 else Y_BIT if face < 4 else Z_BIT)
    ahead += 1 << X_BIT | 1 << Y_BIT | 1 << Z_BIT
    s[BIN_ENDS] = address_of(quads, start)  # those of the first room close up where they are
    for room in range(1, rooms):
        s[BIN_ENDS + room] = address_of(s, BINS + BIN * room)
    room_map = address_of(s, ROOM_MAP)
    for i in range(start, end):
        quad = quads[i]
        room = load8(room_map + (quad + ahead & _PAIRED_PLACE))
        to = s[BIN_ENDS + room]
        s[BIN_ENDS + room] = to + 8
        pointer(to)[0] = quad
    s[BIN_ENDS] = s[BIN_ENDS] - address_of(quads, start) >> 3
    first = start + s[BIN_ENDS]
    for room in range(1, rooms):
        count = s[BIN_ENDS + room] = s[BIN_ENDS + room] - address_of(s, BINS + BIN * room) >> 3
        for i in range(count):
            quads[first + i] = s[BINS + BIN * room + i]
        first += count


@helper
def _group(s: Any, quads: Any, start: int, end: int, rooms: int, groups: Any) -> int:
    """Group quads that are in the order of their faces, and return the number of groups."""
    count = 0
    while start < end:
        face = quads[start] >> 32 + FACE_BIT & 7
        low, high = start + 1, end
        while low < high:
            middle = low + high >> 1
            if quads[middle] >> 32 + FACE_BIT & 7 == face:
                low = middle + 1
            else:
                high = middle
        if rooms > 1:
            _sort_by_room(s, quads, start, high, face, rooms)
        else:
            s[BIN_ENDS] = high - start
        room = 0
        while start < high:
            size = s[BIN_ENDS + room]
            if size:
                group = groups[count]
                group[GROUP_COUNT], group[GROUP_FACE], group[GROUP_ROOM] = size, face, room
                _measure(address_of(quads, start), size, face, group)
                start += size
                count += 1
            room += 1
    return count


@kernel
def group_chunks(records: int, memory: int, scratch: int, groups: Any, rooms: Any) -> None:
    """Sort the quads at `memory` in place, and fill `groups[chunk, stream]` and `rooms[chunk]`.

    The streams are the opaque and the cut-out. Their numbers of groups go to the chunk's record.
    """
    s, quads = pointer(scratch), pointer(memory)
    start = int64(0)
    for chunk in range(len(rooms)):
        window = pointer(records + 8 * RECORD * chunk)
        if not window[SOLID]:
            continue
        own = pointer(rooms.ctypes.data + 8 * ROOMS_WORDS * chunk)
        _find_rooms(s, pointer(window[KEEP]), own)
        stream = 0
        while stream < 2:
            end, found = window[ENDS + 2 * stream], groups[chunk, stream]
            window[GROUP_COUNTS + stream] = _group(s, quads, start, end, own[ROOM_COUNT], found)
            start = window[ENDS + 1 + stream]
            stream += 1
