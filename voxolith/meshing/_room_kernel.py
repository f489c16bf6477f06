"""Finds the rooms of chunks that have just been meshed, and sorts their quads into groups.

A chunk with one room has its quads only measured.
"""

from typing import Any

from tecs.support.intrinsics import (
    load8,
    pointer,
)
from tecs.support.jit import helper, kernel

from ._boxes import cells_around
from ._quads import FACE_BIT, X_BIT, Y_BIT, Z_BIT
from ._rooms import find_rooms
from ._rows import address_of, int64
from ._windows import (
    BIN,
    BIN_ENDS,
    BINS,
    ENDS,
    GROUP_COUNTS,
    KEEP,
    RECORD,
    ROOM_MAP,
    SOLID,
)
from .group_layout import (
    GROUP_COUNT,
    GROUP_FACE,
    GROUP_HIGH,
    GROUP_LOW,
    GROUP_ROOM,
    ROOM_COUNT,
    ROOMS_WORDS,
)

_PAIRED_PLACE = 63 << X_BIT | 62 << Y_BIT | 62 << Z_BIT  # an index into ROOM_MAP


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
        find_rooms(s, pointer(window[KEEP]), own)
        stream = 0
        while stream < 2:
            end, found = window[ENDS + 2 * stream], groups[chunk, stream]
            window[GROUP_COUNTS + stream] = _group(s, quads, start, end, own[ROOM_COUNT], found)
            start = window[ENDS + 1 + stream]
            stream += 1
