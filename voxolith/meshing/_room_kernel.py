"""Finds the rooms of chunks that have just been meshed, and sorts their quads into groups.

The runs of open cells along X are joined by union-find. Most rows repeat the one before, and share
its runs. Nothing is done for each cell, and a chunk with one room has its quads only measured.
"""

from typing import Any

from tecs.support.intrinsics import bit_length, least, pointer, trailing_zeros
from tecs.support.jit import helper, kernel

from ._quads import FACE_BIT, HEIGHT_BIT, WIDTH_BIT, X_BIT, Y_BIT, Z_BIT
from ._rows import address_of, count_bits, int64
from ._windows import (
    BIN,
    BIN_ENDS,
    BINS,
    CHUNK_PITCH,
    ENDS,
    FIRST_RUN,
    GROUP_COUNTS,
    KEEP,
    OPEN,
    PAIRS,
    PARENT,
    RECORD,
    RIMMED,
    ROOM_OF,
    RUN,
    SOLID,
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
_LAST = RIMMED - 1


@helper
def _note_sides(rows: Any, rooms: Any) -> None:
    every, some = -1, 0
    for z in range(1, _LAST):
        for r in range(z * CHUNK_PITCH + 1, z * CHUNK_PITCH + _LAST):
            every &= rows[r]
            some |= rows[r]
    opened = (~every >> _LAST - 1 & 1) | (~every >> 1 & 1) << 1
    rock = (some >> _LAST & 1) | (some & 1) << 1
    for side in range(2, 6):
        across = 1 if side < 4 else CHUNK_PITCH
        along = CHUNK_PITCH + 1 - across
        own = across if side & 1 else (_LAST - 1) * across
        beyond = 0 if side & 1 else _LAST * across
        every, some, r = -1, 0, along
        while r != _LAST * along:
            every &= rows[own + r]
            some |= rows[beyond + r]
            r += along
        opened |= (~every & _OWN != 0) << side
        rock |= (some & _OWN != 0) << side
    rooms[OPEN_SIDES] = opened
    rooms[ROCK_BEYOND] = rock


@helper
def _run_at(s: Any, row: int, x: int) -> int:
    cells = s[OPEN + row]
    return s[FIRST_RUN + row] + count_bits(cells & ~(cells << 1) & (2 << x) - 1) - 1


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
    both = s[OPEN + row] & s[OPEN + other]
    starts = both & ~(both << 1)
    while starts:
        x = trailing_zeros(starts)
        starts &= starts - 1
        one, two = _root(s, _run_at(s, row, x)), _root(s, _run_at(s, other, x))
        earlier = least(one, two)
        s[PARENT + one + two - earlier] = earlier


@helper
def _find_runs(s: Any, rows: Any) -> int:
    """Fill OPEN, FIRST_RUN, RUN and PARENT from the top down, and return the number of runs."""
    runs = 0
    for y in range(PAIRS - 1, -1, -1):
        for z in range(PAIRS):
            r, row = 2 * (z * CHUNK_PITCH + y), y * PAIRS + z
            shut = rows[r] & rows[r + 1] & rows[r + CHUNK_PITCH] & rows[r + CHUNK_PITCH + 1]
            cells = s[OPEN + row] = ~shut & _ROW
            above = row + PAIRS
            if z and cells == s[OPEN + row - 1]:
                s[FIRST_RUN + row] = s[FIRST_RUN + row - 1]
                if y == PAIRS - 1 or s[OPEN + above] == s[OPEN + above - 1]:
                    continue
            else:
                s[FIRST_RUN + row] = runs
                while cells:
                    rest = cells & cells + (cells & -cells)
                    s[RUN + runs] = cells ^ rest
                    s[PARENT + runs] = runs
                    runs += 1
                    cells = rest
                if z:
                    _join(s, row, row - 1)
            if y < PAIRS - 1:
                _join(s, row, above)
    return runs


@helper
def _patches(cells: int) -> int:
    """Return a bit for each four cells that a run reaches."""
    first, last = trailing_zeros(cells) >> 2, bit_length(cells) - 1 >> 2
    return (2 << least(last, 7)) - (1 << least(first, 7))


@helper
def _find_rooms(s: Any, rows: Any, rooms: Any) -> None:
    """Fill `rooms`, and ROOM_OF for each run."""
    for word in range(ROOMS_WORDS):
        rooms[word] = 0
    count = 0
    for run in range(_find_runs(s, rows)):
        parent = s[PARENT + run]
        s[ROOM_OF + run] = least(count, MAX_ROOMS - 1) if parent == run else s[ROOM_OF + parent]
        count += parent == run
    rooms[ROOM_COUNT] = least(count, MAX_ROOMS)
    _note_sides(rows, rooms)
    for y in range(PAIRS):
        for z in range(PAIRS):
            left, run = s[OPEN + y * PAIRS + z], s[FIRST_RUN + y * PAIRS + z]
            patch_y, patch_z = least(y >> 1, 7), least(z >> 1, 7)
            while left:
                cells, room = s[RUN + run], FIRST_ROOM + ROOM_WORDS * s[ROOM_OF + run]
                rooms[room] |= (cells >> _LAST - 1 != 0) << 8 * patch_y + patch_z
                rooms[room + 1] |= (cells & 3 != 0) << 8 * patch_y + patch_z
                if y == 0 or y == PAIRS - 1:
                    rooms[room + 2 + (y == 0)] |= _patches(cells) << 8 * patch_z
                if z == 0 or z == PAIRS - 1:
                    rooms[room + 4 + (z == 0)] |= _patches(cells) << 8 * patch_y
                rooms[room + ROOM_XS] |= cells
                rooms[room + ROOM_YZS] |= 1 << y | 1 << Z_PAIRS + z
                left ^= cells
                run += 1


@helper
def _measure(quads: Any, count: int, face: int, group: Any) -> None:
    """Fill a group's box. Unlike least and most, masks have vector instructions."""
    u_bit, v_bit = Z_BIT if face < 2 else X_BIT, Z_BIT if face >> 1 == 1 else Y_BIT
    xs = ys = zs = 0
    for i in range(count):
        low = quads[i]
        high = low + ((low >> WIDTH_BIT & 63) << u_bit) + ((low >> HEIGHT_BIT & 63) << v_bit)
        xs |= 1 << (low >> X_BIT & 63) | 1 << (high >> X_BIT & 63)
        ys |= 1 << (low >> Y_BIT & 63) | 1 << (high >> Y_BIT & 63)
        zs |= 1 << (low >> Z_BIT & 63) | 1 << (high >> Z_BIT & 63)
    for axis in range(3):
        layers = xs if axis == 0 else ys if axis == 1 else zs
        group[GROUP_LOW + axis] = trailing_zeros(layers) + (face == 2 * axis)
        group[GROUP_HIGH + axis] = bit_length(layers) - (face == 2 * axis + 1)


@helper
def _sort_by_room(s: Any, quads: Any, start: int, end: int, face: int, rooms: int) -> None:
    """Sort quads of one face by the room in front of them, and count each room's in BIN_ENDS."""
    ahead = (1 - 2 * (face & 1)) << (X_BIT if face < 2 else Y_BIT if face < 4 else Z_BIT)
    ahead += 1 << X_BIT | 1 << Y_BIT | 1 << Z_BIT
    for room in range(rooms):
        s[BIN_ENDS + room] = 0
    for i in range(start, end):
        front = quads[i] + ahead
        row = (front >> Y_BIT + 1 & 31) * PAIRS + (front >> Z_BIT + 1 & 31)
        room = s[ROOM_OF + _run_at(s, row, front >> X_BIT & 63)]
        s[BINS + BIN * room + s[BIN_ENDS + room]] = quads[i]
        s[BIN_ENDS + room] += 1
    for room in range(rooms):
        count = s[BIN_ENDS + room]
        for i in range(count):
            quads[start + i] = s[BINS + BIN * room + i]
        start += count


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
                _measure(pointer(address_of(quads, start)), size, face, group)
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
